#pragma once

// The loops that turn contacts into the rows of energies.

#include "engine/collision/narrow_phase.h"
#include "engine/simulation/contact/impact_stiffness.h"
#include "engine/spec/host_scope.h"

namespace yasps {

// The rows of the contact primitives' constant attributes.
struct BarrierTerms {
  double scale;  // stiffness x area
  double offset;
  double reach;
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

// Some contacts, and the rows of the primitive that they are to fill.
struct BarrierRows {
  int count;
  int arity;
  const Contact* contacts;
  int* corners;
  BarrierTerms* terms;
};
void write_barrier_rows(Device& device, const std::vector<BarrierRows>& parts, PairTable::View table,
                        StiffnessView stiffness);

// The rows of one iteration, by ascending pair.
struct ObstacleRows {
  int count;
  const Key* pairs;
  int* corners;
  ObstacleTerms* terms;
};
struct ObstacleScales {
  PairTable::View table;
  StiffnessView stiffness;
  const double* masses;  // of the bodies; infinite if one is not free
  const Clock* clocks;
};
// Pairs that are in `earlier` have their multipliers and penalties updated for the trial positions.
void write_obstacle_rows(const Buffer<Contact>& obstacles, ObstacleScales scales, const Vec3* trial,
                         ObstacleRows earlier, ObstacleRows rows);

// Each has friction, stiffness and restitution. `rules` are those of each world's that get them, up to its
// last.
void write_body_settings(Device& device, int count, const Vec3* settings, ContactBody* bodies);
void write_rule_settings(Device& device, int worlds, Segment rules, const Vec3* settings,
                         double* rule_values);

// Of the contacts of one world.
struct ContactTally {
  int count = 0;
  double least_distance = kInfinity;

  YASPS_HD ContactTally operator+(const ContactTally& other) const {
    return {count + other.count, lesser(least_distance, other.least_distance)};
  }
};

std::vector<ContactTally> tally_contacts(const Buffer<Contact>& contacts, PairTable::View table,
                                         Segment worlds);
// The place of the one with the smallest gap in a world; negative if that has none.
int tightest_contact(const Buffer<Contact>& contacts, PairTable::View table, int world);
// Those of the bodies whose flag is set in `chosen` (device memory; null means all) and whose gap is at most
// this share of their reach, with their places, in order.
std::vector<std::pair<int, Contact>> read_contacts(const Buffer<Contact>& contacts,
                                                   const std::uint8_t* chosen, double largest_share);

}  // namespace yasps
