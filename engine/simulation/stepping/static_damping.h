#pragma once

#include "engine/simulation/stepping/time_integrator.h"

namespace yasps {

// The energy has no least value, so no shorter step would help.
class UnsupportedError : public SolverError {
 public:
  using SolverError::SolverError;
};

// Levenberg-Marquardt damping for statics. Each Newton step is tied to its start by ε M, which moves no
// equilibrium but lets a loose body fall to its support in steps of bounded length.
class StaticDamping {
 public:
  StaticDamping(const ModelContext& context, const BodyModel& bodies, TimeIntegrator& integrator);

  void begin_step();
  // Before each assembly.
  void anchor() { integrator_->anchor(weight_); }
  // No vertex may go further in one Newton step.
  double radius() const { return radius_; }
  // After a step of this size, of which CCD and the radius allowed `allowed` and the line search took
  // `taken`. Throws UnsupportedError.
  void adapt(double size, double allowed, double taken);

  // After a step that lowered nothing, as when round-off drives a loose body. False if damping cannot help.
  bool stiffen();

 private:
  const ModelContext* context_;
  const BodyModel* bodies_;
  TimeIntegrator* integrator_;
  std::vector<Vec3> start_;
  double extent_ = 0;
  double radius_ = 0;
  double weight_ = 0;  // ε
  double least_weight_ = 0;
  int stiffenings_ = 0;
};

}  // namespace yasps
