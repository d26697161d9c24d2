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

    // `velocity_of` may give any other vector of a slot, to be fitted as a linear function of its position.
    template <class VelocityOf>
    YASPS_HD static Moments of(const MassEntry& entry, const Vec3* positions, Vec3 origin,
                               const VelocityOf& velocity_of) {
      const Vec3 arm = entry.mass * (positions[entry.second] - origin);
      const Vec3 velocity = velocity_of(entry.first);
      return {entry.mass,
              arm,
              entry.mass * velocity,
              outer(positions[entry.first] - origin, arm),
              outer(velocity, arm),
              entry.mass * dot(velocity, velocity_of(entry.second))};
    }
    // The means, about the centre. Its `position` stays that of the centre.
    YASPS_HD Moments centered() const {
      const double scale = 1 / mass;
      const Vec3 center = scale * position;
      const Vec3 mean = scale * velocity;
      return {mass,
              center,
              mean,
              scale * spread - outer(center, center),
              scale * flow - outer(mean, center),
              scale * squared_speed};
    }
    YASPS_HD Moments operator+(const Moments& other) const {
      return {mass + other.mass,     position + other.position, velocity + other.velocity,
              spread + other.spread, flow + other.flow,         squared_speed + other.squared_speed};
    }
  };

  // Appends those of an instance.
  static void list_masses(const Instance& instance, std::vector<MassEntry>& entries);
  // The same for readings, in which the points of what has no mass count alike.
  static void list_weights(const Instance& instance, std::vector<MassEntry>& entries);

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

// The moments are about `origin`, a point of the body, which keeps their round-off small.
YASPS_HD inline BulkMotion motion_of(const BulkMeter::Moments& sum, Vec3 origin) {
  const BulkMeter::Moments mean = sum.centered();
  const Mat3& spread = mean.spread;
  const Mat3& flow = mean.flow;
  const double squared_radius = trace(spread);
  BulkMotion motion{sum.mass, origin + mean.position, mean.velocity, {}, {}, {}, mean.squared_speed};
  if (!(squared_radius > 0)) return motion;
  motion.inertia = squared_radius * Mat3::identity() - spread;
  const Vec3 momentum{flow.z.y - flow.y.z, flow.x.z - flow.z.x, flow.y.x - flow.x.y};
  // A straight rod has no inertia about itself.
  motion.spin =
      inverse((1 / squared_radius) * motion.inertia + 1e-9 * Mat3::identity()) * momentum / squared_radius;
  motion.swell = (1 / std::sqrt(squared_radius)) * (flow - cross_matrix(motion.spin) * spread);
  return motion;
}

// Its `spin`, without the small error that guards against a body with no inertia about some axis.
YASPS_HD inline Vec3 exact_spin(const BulkMotion& motion) {
  const double guard = 1e-9 * trace(motion.inertia) / 2;
  if (!(guard > 0)) return {};
  return motion.spin + inverse((1 / guard) * motion.inertia + Mat3::identity()) * motion.spin;
}

}  // namespace yasps
