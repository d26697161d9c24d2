#pragma once

// How the automatic stiffness of the barrier follows the gaps.

#include "engine/collision/narrow_phase.h"

namespace yasps {

// The automatic stiffness of a body: against others, and against itself.
struct BodyStiffness {
  struct Adaptive {
    double pascals;
    double tight_for = 0;  // in the units of `elapsed`, below
  };

  double initial;
  Adaptive outer;
  Adaptive inner;
};

// Raises the stiffness of bodies whose gaps are nearly closed, and lowers it again as they open.
// Stiffening a barrier adds to the energy that it holds, so it waits until an impact would be over: `elapsed`
// is the step in units of the time to fall through the contact distance. Returns whether any changed.
bool adapt_stiffness(const Buffer<Contact>& contacts, double distance, double elapsed, Buffer<double>& gaps,
                     Buffer<BodyStiffness>& stiffness);

// Within a step that is slow to converge: stiffens bodies with a gap so small that it cramps every move.
bool reopen_gaps(const Buffer<Contact>& contacts, double distance, Buffer<double>& gaps,
                 Buffer<BodyStiffness>& stiffness);

}  // namespace yasps
