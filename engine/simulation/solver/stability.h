#pragma once

// Newton's method stops at any equilibrium, such as a straight column past its buckling load. This looks for
// a way in which the energy still falls: a vector x with x'Hx < 0, for the exact Hessian H.
//
// It minimises the quotient x'Hx / x'Ax by conjugate gradients, where A is the projected Hessian, which is
// also the preconditioner. The two differ only by what projection has removed, so the quotient is 1 for all
// but the few modes that stress softens, and some solves with A find the lowest.

#include "engine/minimizer/exact_hessian.h"
#include "engine/simulation/solver/direction.h"

namespace yasps {

class Stability {
 public:
  // The search of one island.
  struct Search {
    bool goes_on;
    bool was_slow;  // its last iteration gained little
    double quotient;
    double last_size;  // of the residual
    double memory;     // the share of the last direction in the next
    double length;     // of the step along that, or at the end the scale of the mode
  };
  // With the direction p.
  struct Products {
    double xax = 0;
    double xhx = 0;
    double xap = 0;
    double xhp = 0;
    double pap = 0;
    double php = 0;

    YASPS_HD Products operator+(const Products& other) const {
      return {xax + other.xax, xhx + other.xhx, xap + other.xap,
              xhp + other.xhp, pap + other.pap, php + other.php};
    }
  };
  struct Extent {
    Farthest largest;
    double sum = 0;

    YASPS_HD Extent operator+(const Extent& other) const {
      return {largest + other.largest, sum + other.sum};
    }
  };

  Stability(const StepProblem& problem, IslandSet& islands, Direction& direction, ExactHessian& exact);

  // The islands that are awake must be at equilibria. Those that are stable fall asleep, and the others get
  // their modes for their steps.
  void find_modes();
  // After the line search along those. Returns a flag for each instance whose clock has moved, or null if
  // none has.
  const std::uint8_t* list_moved();
  // The same for the clocks in which it lowered the energy by more than the slope explains, and which are
  // still being solved.
  const std::uint8_t* list_fallen();

 private:
  enum Vector {
    kMode,
    kProjected,
    kExact,
    kDirection,
    kProjectedDirection,
    kExactDirection,
    kResidual,
    kSolved,
    kVectors
  };

  Vec3* vector(Vector which);
  void multiply(Vector which);
  bool start();
  bool iterate(int iteration);

  StepProblem problem_;
  IslandSet* islands_;
  Direction* direction_;
  ExactHessian* exact_;
  Buffer<Vec3> vectors_;
  Buffer<Search> searches_;  // by root
  Buffer<Products> products_;
  Buffer<Extent> extents_;
  Buffer<std::uint8_t> departures_;  // by the clocks' roots: which have moved, and then which have fallen
  Buffer<std::uint8_t> listed_;
};

}  // namespace yasps
