#pragma once

// The loops that set a state from outside. All arrays are in device memory, and `chosen` has a flag for each
// instance.

#include "engine/simulation/bodies/nearest_rotation.h"
#include "engine/simulation/report/reading_kernels.h"

namespace yasps {

// Sets each world's flag to whether its row differs, and returns whether any does.
bool find_changes(Device& device, int worlds, int width, const double* before, const double* after,
                  std::uint8_t* differs);
// Chooses the instances whose flag in `own` (one for each place within a world) is set, in the worlds that
// differ.
void choose_instances(const std::uint8_t* differs, const Buffer<std::uint8_t>& own,
                      Buffer<std::uint8_t>& chosen);

// All points of a model, and where some of them are to go.
struct PointGoals {
  int count;
  int instances;
  const int* instance_of;
  const std::uint8_t* chosen;
  const Vec3* positions;
  const Vec3* velocities;
  Vec3* new_positions;
  Vec3* new_velocities;
  Quaternion* turns;  // of each instance, roughly, on its way there
};

// A rigid change of place and of motion, for some instances of one world.
struct Move {
  Vec3 pivot;
  Quaternion turn = {};
  Vec3 shift = {};
  // The motion that does not turn with them, at the pivot, and what is added to it.
  Vec3 velocity = {};
  Vec3 spin = {};
  Vec3 added_velocity = {};
  Vec3 added_spin = {};
};
void aim_by_moves(Device& device, const PointGoals& goals, const Move* by_world, int in_world);

// These three return the first world whose value is impossible, or else the number of worlds.
enum class BodyQuantity { center_of_mass, orientation, velocity, angular_velocity };
int find_body_moves(const BodyReading* readings, BodyQuantity quantity, const double* values,
                    const SceneSpec& spec, Buffer<Move>& moves);
struct JointChange {
  JointSet::Readout readout;
  const JointSet::Placing* placings;
  int joint;
  bool is_angular;
  double sign;  // of the coordinate, as the side that moves goes along the axis
  bool is_velocity;
  const double* values;
  const BodyReading* moving;
  const BodyReading* staying;  // null for the world
};
int find_joint_moves(const JointChange& change, const std::uint8_t* differs, Buffer<Move>& moves);
// Afterwards: whether the coordinate is the one that was asked for.
int check_joints(Device& device, const JointChange& change, const std::uint8_t* differs, int worlds);

// Writes the given coordinates or velocities into the joints' past.
void remember_joints(Device& device, const JointChange& change, const std::uint8_t* differs,
                     JointSet::Past past);
// The joints of chosen instances have always been where they are.
void restart_joints(Device& device, const JointSet::Readout& readout, const std::uint8_t* chosen,
                    JointSet::Past past);

// Some points' velocities, or the change of their positions, as an affine function of their present
// positions.
struct AffineChange {
  Vec3 center;
  Vec3 mean;
  Mat3 gradient;
};
// The vertices, of which each instance has `each`, take the values. An instance's other points follow the
// affine motion that fits those best.
void aim_by_vertices(const PointGoals& goals, PointList vertices, int each, const Vec3* values,
                     bool are_velocities, Buffer<AffineChange>& changes);

// The new positions, turned half of the way back. Any pivot will do.
void aim_halfway(Device& device, const PointGoals& goals, Vec3* places);
// For a target whose rows are the positions of these slots.
void write_positions(Device& device, const PointGoals& goals, Segment slots, int dimension, double* rows);

// Flags the instances with a point that is further from its place in `b` than `share` of their size, beyond
// round-off, and clears the others. It returns the first, or else their number.
int find_apart(const PointGoals& goals, const Vec3* a, const Vec3* b, const double* sizes, double share,
               Buffer<std::uint8_t>& flags);

}  // namespace yasps
