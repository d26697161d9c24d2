#pragma once

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/frame.h"

namespace yasps {

// Scripted bodies that give way where they would crush something, as a character's limbs do when they pass
// through each other with cloth between them.
//
// Their vertices are DOFs with no mass, each on a spring to its goal. The spring's force is to level off at
// the yield pressure, since a pinch may be of any depth. A force that is constant has no curvature, and
// Newton's steps would overshoot. So the spring is linear within a step, with the stiffness that gives that
// force at the lag which the last step left (iteratively reweighted least squares).
class Yielding {
 public:
  // The goals of an instance's points, in their order, start at this row.
  struct Script {
    const Instance* instance;
    int first_goal;
  };

  // The scripts are world after world.
  Yielding(ModelContext& context, const BodyModel& bodies, std::span<const Script> scripts,
           const Attribute& goals);

  void report(Segment worlds, std::span<Frame> frames) const;
  // For each world, into device memory: the furthest that a point of these instances is from its goal.
  void read(Segment instances, double* values) const;

 private:
  ModelContext* context_;
  std::vector<int> owners_;  // the instance of each spring
  Buffer<int> device_owners_;
  Attribute* lags_;  // after the last step, and the most so far
};

}  // namespace yasps
