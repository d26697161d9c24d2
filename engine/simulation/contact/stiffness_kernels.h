#pragma once

// How the automatic stiffness of the barrier follows the gaps.

#include "engine/collision/narrow_phase.h"
#include "engine/simulation/context/clocks.h"

namespace yasps {

// The automatic stiffness of a body: against others, and against itself.
struct BodyStiffness {
  struct Adaptive {
    double pascals;
    double tight_for = 0;  // in times to fall through the contact distance
  };

  double initial;
  Adaptive outer;
  Adaptive inner;
};

// What tells how long a step is for a body: its clock and its gravity, by instance.
struct StepPace {
  ClockView clocks;
  const Vec3* gravity;  // null in statics
  bool is_graded;       // see tuning::kStiffnessGrade
};

// Raises the stiffness of bodies whose gaps are nearly closed, and lowers it again as they open.
// Stiffening a barrier adds to the energy that it holds, so it waits until an impact would be over: the time
// to fall through the contact distance. Only bodies that are awake count.
// `raised_at` has the two gaps at which each body was last stiffened. Returns whether any changed.
bool adapt_stiffness(const Buffer<Contact>& contacts, PairTable::View table, const StepPace& pace,
                     Buffer<double>& gaps, Buffer<double>& raised_at, Buffer<BodyStiffness>& stiffness);

// Within a step that is slow to converge: stiffens bodies with a gap so small that it cramps every move. A
// short step would turn the energy that this adds into a bounce, so it waits for more iterations, unless
// the gap is about to close to round-off. It marks the attempts in which it has done so. In a long solve it
// also softens bodies whose gaps are all open. `iterations` is zero if only crushed gaps are due.
// `step_lengths` has the share of its Newton step that each body has just taken, and `last_gaps` has two
// numbers for each body, which are zero when a step begins.
bool reopen_gaps(const Buffer<Contact>& contacts, PairTable::View table, const StepPace& pace, int iterations,
                 const double* step_lengths, Buffer<double>& gaps, Buffer<double>& last_gaps,
                 Buffer<BodyStiffness>& stiffness);

}  // namespace yasps
