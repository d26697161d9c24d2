#pragma once

#include "engine/simulation/solver/scheme_control.h"
#include "engine/simulation/time/rebound.h"

namespace yasps {

// A step brings bodies that do not yield to rest against each other. This then changes their velocities so
// that each pair parts at its `restitution` times the speed at which it met (Newton's law of impact). No
// position changes, so nothing can come to cross.
class Restitution {
 public:
  Restitution(const StepProblem& problem, std::span<const Role> roles);

  // For the steps that are kept. `falling` says, for each instance, whether it began the step in free fall.
  // Returns whether anything rebounds.
  bool find(const std::uint8_t* falling);
  // If so: the impulse of each contact, divided by its step, and for each instance whether it is struck.
  const Vec3* forces() const { return forces_.data(); }
  const std::uint8_t* struck() const { return struck_.data(); }
  // After the model's updates.
  void apply();

  // What `find` last solved, on the host. The contacts' rows come first, and then those of each set of
  // joints.
  struct Impacts {
    struct Island {
      std::vector<int> rows;
      double slowest;
    };

    std::vector<ReboundBody> bodies;  // the instances, and then the world
    std::vector<ReboundRow> rows;
    std::vector<Island> islands;
  };
  Impacts read() const;

 private:
  StepProblem problem_;
  Partition islands_;  // of the bodies that the rows join
  Buffer<ReboundBody> bodies_;
  Buffer<ReboundRow> rows_;
  KeyGroups by_island_;
  Buffer<Vec3> forces_;
  Buffer<std::uint8_t> struck_;
  bool has_rebounded_ = false;
};

}  // namespace yasps
