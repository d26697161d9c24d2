#pragma once

// Small vibrations about the present state. The stiffness is the exact Hessian of all that stores energy,
// with the stress that it is under. Whatever dissipates is left out, friction too. Hard pins and ties hold.

#include "engine/simulation/time/stepper.h"

namespace yasps {

class Vibrations {
 public:
  // It compiles some kernels.
  Vibrations(ModelContext& context, const BodyModel& bodies, Stepper& stepper);

  // The shapes are of these points, in the world's own numbering. The state is left as it is.
  Modes find(int world, int count, std::span<const int> points);

 private:
  // Of one world: three times the node of each free value, plus its axis.
  std::vector<int> list_values(int world) const;
  // How the world's points move, at most by 1.
  std::vector<Vec3> shape_of(int world, std::span<const int> values, std::span<const double> mode);

  ModelContext* context_;
  const BodyModel* bodies_;
  Stepper* stepper_;
  Attribute* hardening_;  // of the hard ties
  std::optional<ExactHessian> stiffness_;
  std::optional<ExactHessian> mass_;
};

}  // namespace yasps
