#pragma once

// The loops that turn contacts into the rows of energies, and their forces into loads.

#include "engine/collision/narrow_phase.h"
#include "engine/device/key_groups.h"
#include "engine/simulation/contact/stiffness_kernels.h"

namespace yasps {

// The rows of the contact primitives' constant attributes.
struct BarrierTerms {
  double scale;  // stiffness x area
  double offset;
  double threshold;
  double ends;
  double distance;
};

// A pair's gap, linearised as normal · Σ weights[i] x[i] - offset, and its augmented Lagrangian.
struct ObstacleTerms {
  BarrierTerms barrier;
  double weights[4];
  Vec3 normal;
  double least_gap;
  double multiplier;
  double penalty;
  // A pair that has just let go is held at its present gap with this share of the penalty, which fades.
  double memory;
  double present_gap;
};

struct FrictionTerms {
  double weights[4];
  Vec3 tangents[2];
  double bound;  // friction coefficient x normal force
  // See brake_reversals. The brake's energy is (brake · slip - braked_slip)² / 2.
  double brake[2];
  double braked_slip;
  double braking;
};

struct BodyPair {
  int first;
  int second;
};

// What other bodies exert on one.
struct BodyLoad {
  Vec3 force;
  double magnitude = 0;  // the sum of the single forces' sizes

  YASPS_HD BodyLoad operator+(const BodyLoad& other) const {
    return {force + other.force, magnitude + other.magnitude};
  }
};

// Some contacts, and the rows of the primitive that they are to fill.
struct BarrierRows {
  int count;
  int arity;
  const Contact* contacts;
  int* corners;
  BarrierTerms* terms;
};
void write_barrier_rows(Device& device, const std::vector<BarrierRows>& parts, PairTable::View table,
                        const BodyStiffness* stiffness);

// The rows of one iteration, by ascending pair.
struct ObstacleRows {
  int count;
  const Key* pairs;
  int* corners;
  ObstacleTerms* terms;
};
struct ObstacleScales {
  PairTable::View table;
  const BodyStiffness* stiffness;
  const double* masses;  // of the bodies; infinite if one is not free
  double step;
  double distance;
};
// Pairs that are in `earlier` have their multipliers and penalties updated for the trial positions.
void write_obstacle_rows(const Buffer<Contact>& obstacles, ObstacleScales scales, const Vec3* trial,
                         ObstacleRows earlier, ObstacleRows rows);

struct FrictionRows {
  int count;
  int* corners;
  FrictionTerms* terms;
  BodyPair* bodies;
};

// Friction's next rows: those of `earlier` that have no chosen body, and then the contacts that have one, and
// friction.
struct FrictionSources {
  int count;
  const Contact* contacts;
  const double* normal_forces;
  PairTable::View table;
  const std::uint8_t* chosen;  // null means all
  FrictionRows earlier;

  YASPS_HD bool is_chosen(int a, int b) const {
    return chosen == nullptr || chosen[a] != 0 || chosen[b] != 0;
  }
};

// Numbers those rows, and returns how many there are.
int rank_rubbing(const FrictionSources& sources, Buffer<int>& ranks);
// Also sets the flags of their bodies in `rubs`.
void write_friction_rows(Device& device, const FrictionSources& sources, const int* ranks, FrictionRows rows,
                         std::uint8_t* rubs);

// Positions at the start of the time step, before a Newton step, after all of it, and after the part taken.
struct NewtonPath {
  const Vec3* previous;
  const Vec3* start;
  const Vec3* end;
  const Vec3* taken;
};

// Sliding friction has no curvature along the slip, so Newton's step overshoots the narrow band of sticking
// and the line search stalls. A contact that the last step would have reversed gets a spring along its slip,
// at rest where it now is, as stiff as friction's secant; it fades as the contact stops heading for rest.
// This is the primal-dual Newton method of Chan, Golub and Mulet (1999), and it moves no minimum.
void brake_reversals(const Buffer<BodyPair>& rubbing, PairTable::View table, const int* corners,
                     NewtonPath path, double creep, FrictionTerms* terms);

void sum_loads(const Buffer<Contact>& contacts, const double* normal_forces, const Buffer<BodyPair>& rubbing,
               const Vec3* friction_forces, KeyGroups& groups, Buffer<BodyLoad>& loads);

// Infinite with no contacts.
double least_distance(const Buffer<Contact>& contacts);

}  // namespace yasps
