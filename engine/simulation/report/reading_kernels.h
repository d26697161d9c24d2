#pragma once

// The loops that read bodies, joints and energies. All arrays are in device memory.

#include "engine/simulation/constraints/joint_set.h"

namespace yasps {

// The same consecutive rows in each of some worlds, as one list.
struct WorldSlice {
  Segment worlds;
  Segment own;  // within a world
  int in_world;

  YASPS_HD int each() const { return own.end - own.begin; }
  YASPS_HD int count() const { return (worlds.end - worlds.begin) * each(); }
  YASPS_HD int operator[](int k) const {
    return (worlds.begin + k / each()) * in_world + own.begin + k % each();
  }
};

// How an instance, or a body with several, lies and moves as a whole.
struct BodyReading {
  Vec3 center_of_mass;
  Vec3 velocity;
  Vec3 spin;              // in radians a second
  Vec3 angular_velocity;  // the same in the scene's unit
  Mat3 orientation;
};

struct Placement {
  Vec3 center;
  Mat3 rotation;
};

struct Weighing {
  const BulkMeter::MassEntry* entries;
  const int* starts;  // of each instance's
  const Placement* placements;
  const Vec3* rest;
  const Vec3* positions;
  const Vec3* velocities;
  double angle_unit;
};

// There is one reading for each instance of the slice or, if they go `together`, for each of its worlds.
void read_bodies(const Weighing& weighing, WorldSlice instances, bool together,
                 Buffer<BodyReading>& readings);
// The total on the instances of each world. `pairs` is empty without contact.
void read_contact_forces(Device& device, LedgerView pairs, WorldSlice instances, Vec3* forces);

// Some points of every world, by their places in its own numbering.
struct PointList {
  const int* places;
  int count;
  const int* slots;  // see BodyModel::slots
  int in_world;
  int worlds;

  YASPS_HD int size() const { return count * worlds; }
  YASPS_HD int world_of(int k) const { return k / count; }
  YASPS_HD int place(int k) const { return world_of(k) * in_world + places[k % count]; }
  YASPS_HD int slot(int k) const { return slots[place(k)]; }
};
void read_points(Device& device, PointList points, const Vec3* by_slot, Vec3* values);
void read_vertex_forces(Device& device, PointList points, LedgerView vertices, Vec3* forces);

enum class JointQuantity { coordinate, velocity, motor_force };
void read_joints(Device& device, const JointSet::Readout& readout, int joint, int worlds,
                 JointQuantity quantity, double* values);

// Copies `width` numbers from each of `rows` rows that start `stride` apart.
void copy_columns(Device& device, const double* from, int stride, int rows, int width, double* to);

// An attribute's rows in one world, on the host.
std::vector<double> read_world(ModelContext& context, const Attribute& attribute, int world);
// The sum of a scalar attribute in each of these worlds.
std::vector<double> sum_by_world(ModelContext& context, const Attribute& attribute, Segment worlds,
                                 KeyGroups& groups, Buffer<double>& totals);

}  // namespace yasps
