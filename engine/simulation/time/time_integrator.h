#pragma once

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/time/guess_kernels.h"

namespace yasps {

// Inertia and gravity, as the energy |x - x̃|²_M / 2h² over the points that carry mass. It works on positions
// and velocities in the world, so it serves every parameterization. History gives h and x̃.
class TimeIntegrator {
 public:
  TimeIntegrator(ModelContext& context, const BodyModel& bodies);

  // Once the model can be evaluated.
  void start();
  // `supported` says, for each instance, whether others press on it (see BodyLoad), or is null.
  void guess(const double* supported, int stride);
  // Any other places for the points, by slot and in device memory.
  void set_guess(const Vec3* places) {
    context_->device().copy(guess_->overwrite(), places, guess_->size() * sizeof(double));
  }
  // For each instance: whether it ended its last step in free fall.
  const std::uint8_t* falling() const { return falling_.data(); }
  // Before the model's updates, which advance the positions and velocities.
  void end_step();
  // In statics, gravity is an energy of its own, and inertia is the damping ε |x - anchor|²_M / 2. These hold
  // ε and the anchor for each point; in dynamics they are null.
  Attribute* damping() const { return damping_; }
  Attribute* anchor() const { return anchor_; }

  // The least of this energy is a first guess of the step: every point keeps its velocity, and bodies that
  // have been falling freely go on falling. The misfit is weighted by mass.
  const Attribute& guess_energy() const { return *guess_energy_; }

  // For vibrations: energies whose Hessian is the mass matrix, and the potential of gravity, which in
  // dynamics is part of inertia.
  const std::vector<const Attribute*>& mass_norms() const { return mass_norms_; }
  const Attribute& weight_energy() const { return *weight_energy_; }

 private:
  Prediction prediction() const;
  void add_guess(Mesh& mesh);
  void add_energies(Mesh& mesh);

  ModelContext* context_;
  const BodyModel* bodies_;
  const Attribute* predicted_;
  Attribute* damping_ = nullptr;
  Attribute* anchor_ = nullptr;
  Attribute* guess_ = nullptr;
  std::vector<const Attribute*> mass_norms_;
  const Attribute* weight_energy_ = nullptr;
  const Attribute* guess_energy_ = nullptr;
  Buffer<int> carriers_;  // the slots that have mass, instance after instance
  Buffer<double> carrier_masses_;
  Buffer<int> carrier_starts_;
  Buffer<std::uint8_t> falling_;
};

}  // namespace yasps
