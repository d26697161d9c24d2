#pragma once

#include "engine/simulation/edit/edit_kernels.h"
#include "engine/simulation/report/readings.h"
#include "engine/simulation/time/stepper.h"

namespace yasps {

// Sets where bodies are and how they move, between steps.
class StateEditor {
 public:
  StateEditor(ModelContext& context, const BodyModel& bodies, Stepper& stepper, Readings& readings);

  // For an array of a body or a joint. `values` is device memory, and finite. A world whose row is the
  // present one is not touched. Throws ModelError or InputError if the state is impossible; the model must
  // then be restored.
  void write(const ArrayName& name, const double* values);
  // Gives the instances that are `chosen` these positions, which are by slot, and leaves their velocities.
  // Nothing checks that a step could start there.
  void put(std::span<const Vec3> positions, std::span<const std::uint8_t> chosen);

 private:
  void write_body(const ArrayName& name, const double* values);
  void write_joint(const ArrayName& name, const double* values);
  // The instances that hang on one side of a joint, by their flags. It is empty if they cannot move without
  // the other.
  std::vector<std::uint8_t> carried_by(const Joint& joint, int side) const;
  // Chooses those instances in the worlds that differ. Their goals are at first where they are.
  PointGoals begin(const std::vector<std::uint8_t>& own);
  void apply(PointGoals goals, bool moves);
  void place(PointGoals goals);
  void fit(PointGoals goals, const Vec3* places, int iterations);
  // Returns false, and does nothing, if the joint is part of a closed loop.
  bool move_joint(const std::string& name, bool is_velocity, const double* values);
  // The joints of the instances that were changed forget their past.
  void restart_links();
  void require_start();

  ModelContext* context_;
  const BodyModel* bodies_;
  Stepper* stepper_;
  Readings* readings_;
  Buffer<double> present_;
  Buffer<std::uint8_t> differs_;  // by world
  Buffer<std::uint8_t> own_;
  Buffer<std::uint8_t> chosen_;
  Buffer<std::uint8_t> unsettled_;
  Buffer<std::uint8_t> next_unsettled_;
  Buffer<double> sizes_;
  Buffer<Move> moves_;
  Buffer<BodyReading> staying_;
  Buffer<AffineChange> changes_;
  Buffer<Quaternion> turns_;
  Buffer<Vec3> positions_;
  Buffer<Vec3> velocities_;
  Buffer<Vec3> halfway_;
  Buffer<Vec3> before_;
};

}  // namespace yasps
