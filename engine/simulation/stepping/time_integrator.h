#pragma once

#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// Inertia and gravity, as the energy |x - x̃|²_M / 2h² over the points that carry mass. It works on positions
// and velocities in the world, so it serves every parameterization. For implicit Euler h = dt and
// x̃ = x + dt v + dt² g; BDF2 extrapolates from two steps, with h = 2/3 dt when they are equal.
class TimeIntegrator {
 public:
  TimeIntegrator(ModelContext& context, const BodyModel& bodies);

  // Once the model can be evaluated.
  void start();
  // `supported` says, for each instance, whether others press on it (see BodyLoad), or is null.
  void begin_step(double dt, const double* supported, int stride);
  void end_step();
  void transfer(StateArchive archive);
  // For statics, where gravity is an energy of its own: makes inertia weight |x - present x|²_M / 2.
  void anchor(double weight);

  // The least of this energy is a first guess of the step: every point keeps its velocity, and bodies that
  // have been falling freely go on falling.
  const Attribute& guess_energy() const { return *guess_energy_; }

 private:
  void add_energies(Mesh& mesh);

  ModelContext* context_;
  const BodyModel* bodies_;
  Attribute* weight_ = nullptr;  // 1 / h²
  Attribute* predicted_ = nullptr;
  Attribute* guess_ = nullptr;
  const Attribute* guess_energy_ = nullptr;
  Buffer<Vec3> older_positions_;
  Buffer<Vec3> older_velocities_;
  Buffer<int> carriers_;  // the slots that have mass, instance after instance
  Buffer<double> carrier_masses_;
  Buffer<int> carrier_starts_;
  Buffer<int> instance_of_;
  Buffer<std::uint8_t> falling_;
  double dt_ = 0;
  double previous_dt_ = 0;
  double memory_ = 0;  // x̂ = x + memory (x - older x)
  double h_ = 0;
};

}  // namespace yasps
