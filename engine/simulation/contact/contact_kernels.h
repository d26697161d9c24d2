#pragma once

// The loops that turn contacts into the rows of energies.

#include "engine/collision/narrow_phase.h"
#include "engine/simulation/contact/stiffness_kernels.h"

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
};
// Pairs that are in `earlier` have their multipliers and penalties updated for the trial positions.
void write_obstacle_rows(const Buffer<Contact>& obstacles, ObstacleScales scales, const Vec3* trial,
                         ObstacleRows earlier, ObstacleRows rows);

// Infinite with no contacts.
double least_distance(const Buffer<Contact>& contacts);

}  // namespace yasps
