#pragma once

#include "engine/simulation/solver/step_problem.h"

namespace yasps {

// A step of a stated length is solved with the scripts at one waypoint after another, wherever their chords
// would cut a corner. The way from one to the next is a *leg*.
class ScriptLegs {
 public:
  struct Leg {
    double remaining;  // of the step, before this leg
    double length;
    bool is_chosen;
  };
  // Of the clocks.
  struct Tally {
    int choosing = 0;

    int going_on = 0;  // after this leg
    YASPS_HD Tally operator+(const Tally& other) const {
      return {choosing + other.choosing, going_on + other.going_on};
    }
  };

  explicit ScriptLegs(const StepProblem& problem);

  // For each clock that has a leg left, aims its scripts at the end of that, and has it be `solving`.
  Tally aim_at_next(bool is_first);
  // After the last: has all clocks that took part, and have not failed, be `solving` again.
  void finish();

 private:
  StepProblem problem_;
  Buffer<Leg> legs_;  // by the clock's root
  Buffer<double> deviations_;
  Buffer<Clock> spans_;  // by instance
};

}  // namespace yasps
