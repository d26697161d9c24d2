#pragma once

#include "engine/minimizer/part_runs.h"
#include "engine/simulation/bodies/instance.h"

namespace yasps {

// How an instance moves as a whole, whatever its parameterization. With r and u a point's position and
// velocity less those of the centre, all means are by mass. It is zero for one that is not free.
struct BulkMotion {
  double mass = 0;
  Vec3 center;
  Vec3 velocity;
  Vec3 spin;     // of a rigid body with the same angular momentum, in radians a second
  Mat3 inertia;  // for each kilogram
  Mat3 swell;    // the mean of (u - spin × r) rᵀ over the radius of gyration: the speed of its mean strain
  double squared_speed = 0;  // the mean over its points

  YASPS_HD double kinetic_energy() const { return mass * squared_speed / 2; }
};

// Measures that, on the device.
class BulkMeter {
 public:
  // One entry of the mass matrix between two slots.
  struct MassEntry {
    int first;
    int second;
    double mass;
  };
  // The means of r, v, r rᵀ, v rᵀ and v², times the mass.
  struct Moments {
    double mass = 0;
    Vec3 position;
    Vec3 velocity;
    Mat3 spread;
    Mat3 flow;
    double squared_speed = 0;

    YASPS_HD Moments operator+(const Moments& other) const {
      return {mass + other.mass,     position + other.position, velocity + other.velocity,
              spread + other.spread, flow + other.flow,         squared_speed + other.squared_speed};
    }
  };

  // The instances must have their slots.
  BulkMeter(Device& device, const std::vector<Instance>& instances);

  // For the instances whose flag in `chosen` is set, or for all. All arrays are in device memory.
  void measure(const Vec3* positions, const Vec3* velocities, Buffer<BulkMotion>& motions,
               const std::uint8_t* chosen = nullptr);

 private:
  Buffer<MassEntry> entries_;
  PartRuns runs_;
  Buffer<std::uint8_t> all_;
  Buffer<Moments> sums_;
};

}  // namespace yasps
