#pragma once

#include <functional>
#include <span>

#include "engine/minimizer/partition.h"
#include "engine/model/scene.h"
#include "engine/spec/host_scope.h"

namespace yasps {

// What has become of one clock's try at a step.
struct Attempt {
  bool is_rough = false;       // it is to be taken by implicit Euler
  bool is_first = true;        // no earlier one has been kept within the scene's step
  bool defers_growth = false;  // see Pace
  std::uint8_t has_failed = 0;
  std::uint8_t is_unconverged = 0;
  std::uint8_t has_stiffened = 0;  // a barrier or a parameter that grows, on its way
};

// What one world has done in a frame; see StepStatistics.
struct WorldWork {
  int steps = 0;
  int unconverged_steps = 0;
  int retried_steps = 0;
  int newton_iterations = 0;
  long linear_iterations = 0;
  double pending = 0;  // 1 more than the linear iterations of a Newton iteration that is still to be counted

  YASPS_HD void count_iteration() {
    if (pending == 0) return;
    ++newton_iterations;
    linear_iterations += static_cast<long>(pending) - 1;
    pending = 0;
  }
};

// The arrays, as the loops see them. They are by instance, unless they say otherwise.
struct ClockView {
  Islands groups;  // of the instances that share a clock. Those that are awake are trying a step
  Clock* clocks;
  Attempt* attempts;      // by the group's root
  std::uint8_t* solving;  // it takes part in the next solve of that step
  std::uint8_t* kept;     // its step has been accepted
  WorldWork* work;        // by world
  int in_world;

  YASPS_HD bool is_stepping(int instance) const { return groups.awake[instance] != 0; }
  YASPS_HD Attempt& attempt_of(int instance) const { return attempts[groups.root_of[instance]]; }
  YASPS_HD int world_of(int instance) const { return instance / in_world; }
};

// The time and the step of every instance of a body. Each world has a clock of its own, and so may each group
// of its bodies that stays away from the rest; see ClockGroups.
//
// It also has the two ambient primitives, through which formulas see their time and their world's parameters.
class Clocks {
 public:
  // All start at 0, with the scene's step.
  Clocks(Scene& scene, int worlds, int instances_in_world, double step);

  Device& device() const { return clocks_.device(); }
  Primitive& worlds() const { return *worlds_; }
  Primitive& instances() const { return *instances_; }
  int in_world() const { return instances_->count() / worlds_->count(); }
  const Attribute& time() const { return *time_; }
  const Attribute& step() const { return *step_; }

  ClockView view();
  Partition& groups() { return groups_; }
  Clock read(int instance) const { return clocks_.read(instance); }

  // What each world has done since the last call.
  std::vector<WorldWork> take_work();

  // Gives each instance its world's clock. `by_world` may be host or device memory.
  void set(std::span<const Clock> by_world);
  // After the clocks have changed: shows them to the formulas. What reads only the step is not computed again
  // unless `steps_differ`.
  void show(bool steps_differ);
  // Shows the formulas another time: this fraction of the way through each instance's span.
  void look_at(const Clock* spans, double fraction);
  // It is called whenever the time that formulas see has changed.
  void follow_with(std::function<void()> follower) { follower_ = std::move(follower); }

 private:
  Primitive* worlds_;
  Primitive* instances_;
  Attribute* time_;
  Attribute* step_;
  Partition groups_;
  Buffer<Clock> clocks_;
  Buffer<Clock> by_world_;
  Buffer<Attempt> attempts_;
  Buffer<std::uint8_t> solving_;
  Buffer<std::uint8_t> kept_;
  Buffer<WorldWork> work_;
  std::function<void()> follower_ = [] {};
};

// Has every instance of a fixed domain belong to the first body of its world.
void belong_to_worlds(Domain& domain, const Clocks& clocks);

}  // namespace yasps
