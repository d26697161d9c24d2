#pragma once

// The backward differentiation formulas that a step is made of.

#include <cstdint>

#include "engine/base/vec3.h"
#include "engine/spec/host_scope.h"

namespace yasps {

// From the most damped to the most exact. Each island takes a step by one of them.
enum class Scheme : std::uint8_t {
  euler,
  // Implicit Euler, but exact for a steady spin, as the two below are under the automatic integrator.
  turning_euler,
  bdf2,
  // Between BDF2 and BDF3. It is still A-stable, with a tenth of BDF2's damping and about half of its error
  // of phase (Vatsa, Carpenter and Lockard 2010).
  blend,
};

// Any quantity y has the rate (y - base) / step at the end of a time step, where the base is extrapolated
// from its values y₀, y₁ and y₂ at the starts of this step and of the two before.
struct StepWeights {
  double step = 0;
  double last = 0;
  double older = 0;

  template <class T>
  YASPS_HD T base(const T& y0, const T& y1, const T& y2) const {
    return y0 + last * (y0 - y1) + older * (y1 - y2);
  }
};

// The lengths of the present step and of the two before it, which are zero if there were none.
struct StepTimes {
  double present = 0;
  double last = 0;
  double older = 0;

  // The rate is the slope of the polynomial through the values, in Newton's form.
  YASPS_HD StepWeights weights(Scheme scheme) const {
    constexpr double kThirdOrder = 0.45;  // above 0.5 it would not be A-stable
    if (scheme < Scheme::bdf2 || last == 0) return {present};
    const double two = present + last;
    const double third =
        scheme == Scheme::blend && older > 0 ? kThirdOrder * present * two / (two + older) : 0;
    const double newest = (1 + (present + third) / two) / present;
    const double middle = ((present + third) / two + third / (last + older)) / last;
    return {1 / newest, middle / newest, third == 0 ? 0 : -third / ((last + older) * older * newest)};
  }

  // Extrapolation needs steps behind it, and is stable only while they do not grow fast.
  YASPS_HD Scheme highest() const {
    if (present > 2.1 * last) return Scheme::turning_euler;
    return present > 1.6 * last || last > 2.1 * older ? Scheme::bdf2 : Scheme::blend;
  }
};

// The lengths of an instance's last two steps.
struct PastSteps {
  double last = 0;
  double older = 0;

  // Bodies that act on each other must extrapolate alike. This is the highest scheme that lets them.
  YASPS_HD Scheme shared_with(const PastSteps& other) const {
    return last != other.last ? Scheme::turning_euler : (older != other.older ? Scheme::bdf2 : Scheme::blend);
  }
};

// The present step of each instance, as the loops see it.
struct SchemeView {
  const Clock* clocks;
  // Both are null if all take implicit Euler.
  const PastSteps* past = nullptr;
  const Scheme* schemes = nullptr;

  YASPS_HD PastSteps past_of(int instance) const { return past == nullptr ? PastSteps{} : past[instance]; }
  YASPS_HD StepTimes times_of(int instance) const {
    return {clocks[instance].step, past_of(instance).last, past_of(instance).older};
  }
  YASPS_HD Scheme scheme_of(int instance) const {
    return schemes == nullptr ? Scheme::euler : schemes[instance];
  }
  YASPS_HD StepWeights weights_of(int instance) const {
    return times_of(instance).weights(scheme_of(instance));
  }
};

}  // namespace yasps
