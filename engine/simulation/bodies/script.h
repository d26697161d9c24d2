#pragma once

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Where a `motion` puts some points of an instance, worked out on the host: for the start, and for messages.
// Keyframes turn them about the placed mesh's origin.
class Script {
 public:
  Script(const HostScope& host, const MotionSpec& motion, const Instance& instance, std::vector<Vec3> points);

  // Throws InputError if a position is not finite.
  std::vector<Vec3> at(Clock clock) const;

 private:
  const HostScope* host_;
  const MotionSpec* motion_;
  Vec3 pivot_;
  Vec3 center_;
  std::vector<Vec3> points_;
  Matrix formula_;
};

}  // namespace yasps
