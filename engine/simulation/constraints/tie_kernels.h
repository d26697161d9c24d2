#pragma once

// The loops behind Ties.

#include "engine/base/portable.h"
#include "engine/device/device.h"

namespace yasps {

// Of the step: a time this near the end of a window is inside it.
constexpr double kWindowSlack = 1e-6;

struct TiedParts {
  int first;
  int second;
};

// What a tie is to do in one step.
struct TieSettings {
  double goal;
  double stiffness;
  double least;
  double most;
  double tolerance;  // zero unless it is hard
  double lever;      // its force over this is in newtons: 1 for a length, and a length for an angle
};

// What the energy reads, as the library's `bounded_spring` takes it. A multiplier λ shifts the goal by -λ /
// stiffness.
struct TieSpring {
  double goal = 0;
  double stiffness = 1;
  double least = 0;
  double most = 0;
  // See follow_ties. The brake's energy is brake (value - braked_at)² / 2.
  double brake = 0;
  double braked_at = 0;

  YASPS_HD double force(double value) const {
    return lesser(greater(stiffness * (value - goal), least), most);
  }
};

struct TieWork {
  double excess;  // as last measured
  int rounds;     // of tightening, in this step
  bool is_hard;
};

struct TieArrays {
  int count;
  int width;
  const TiedParts* parts;  // for each instance
  const double* values;
  const TieSettings* settings;
  TieSpring* springs;
  double* multipliers;
  double* hardness;  // times the settings' stiffness; it grows where ties are slow to hold
  TieWork* work;
};

// Of the ties on one part. Forces are in newtons.
struct TieReading {
  double excess;  // the error of a hard tie, over its tolerance
  double load;
  double hard_load;
  double stop_load;  // of hard ties that push only one way, as a joint's limits do
};

// The move that the bodies have just made. The arrays are by part.
struct TieMove {
  const std::uint8_t* awake;
  const double* step_lengths;  // null if it was no Newton step
  TieReading* readings;        // each entry is raised to the largest of its ties
};

// Multipliers keep the forces of the last step.
// Only the parts whose flag is set in `chosen` count, here and below.
void start_ties(Device& device, const TieArrays& ties, const std::uint8_t* chosen);
// After the settings have changed.
void refresh_ties(Device& device, const TieArrays& ties, const std::uint8_t* chosen);

// Measures the ties, and brakes them. A tie at a bound of its force has no curvature, so Newton's step
// overshoots the narrow band in which it is a spring, and the line search stalls. One that the last step
// would have carried into that band gets a spring at rest where it now is, just stiff enough to supply the
// change of force that the step foresaw by the time it gets there. As for friction, this is a primal-dual
// Newton method, and moves no minimum.
void follow_ties(Device& device, const TieArrays& ties, const TieMove& move);

// For the parts whose `growth` is not zero: gives the multipliers the present forces, and multiplies the
// hardness.
void tighten_ties(Device& device, const TieArrays& ties, const double* growth);
// The first half of that, for ties that hold already. It does not count as a round.
void renew_multipliers(Device& device, const TieArrays& ties, const std::uint8_t* chosen);

// At the end of a step. The springs stay as they are, so that their forces can be reported.
void settle_ties(Device& device, const TieArrays& ties, const std::uint8_t* chosen);

}  // namespace yasps
