#pragma once

// Finds unstable equilibria in statics. Newton's method stops at any equilibrium, such as a straight column
// past its buckling load. This looks for a *mode* along which the energy still falls, which is a vector x
// with x'Hx < 0 for the exact Hessian H.
//
// It minimises the Rayleigh quotient x'Hx / x'Ax by nonlinear conjugate gradients, where A is the projected
// Hessian and is also the preconditioner. H and A differ only by what projection has removed. So the quotient
// is 1 for all but the few modes that stress softens, and a few solves with A find the lowest of them.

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
    double last_size;  // the last r·A⁻¹r, where r is the residual
    double memory;     // the weight β of the last direction in the next
    double length;     // of the step along that, or at the end the scale of the mode
  };
  // Products of the mode x and the direction p with A and H. For example, `xap` is x'Ap.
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
  // The largest entry of a vector, and a dot product, found in one reduction.
  struct Extent {
    Farthest largest;
    double sum = 0;

    YASPS_HD Extent operator+(const Extent& other) const {
      return {largest + other.largest, sum + other.sum};
    }
  };

  Stability(const StepProblem& problem, IslandSet& islands, Direction& direction, ExactHessian& exact);

  // The islands that are awake must be at equilibria. Those that are stable fall asleep, and each of the
  // others gets its mode as its next step.
  void find_modes();
  // To be called after the line search along the modes. Returns a flag for each instance that is on a clock
  // on which some island has moved, or null if none has.
  const std::uint8_t* list_moved();
  // Likewise, for the clocks that are still being solved and on which the move lowered the energy by more
  // than its slope explains.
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
