#pragma once

// The backward differentiation formulas that a step is made of.

#include <cstdint>

#include "engine/base/vec3.h"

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
constexpr int kSchemes = 4;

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
  StepWeights weights(Scheme scheme) const {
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
  Scheme highest() const {
    if (present > 2.1 * last) return Scheme::turning_euler;
    return present > 1.6 * last || last > 2.1 * older ? Scheme::bdf2 : Scheme::blend;
  }
};

// The present step, as the loops see it.
struct SchemeView {
  StepTimes times;
  StepWeights weights[kSchemes];
  const Scheme* schemes = nullptr;  // for each instance; null if all take implicit Euler

  YASPS_HD Scheme scheme_of(int instance) const {
    return schemes == nullptr ? Scheme::euler : schemes[instance];
  }
  YASPS_HD StepWeights weights_of(Scheme scheme) const { return weights[static_cast<int>(scheme)]; }
  YASPS_HD StepWeights weights_of(int instance) const { return weights_of(scheme_of(instance)); }
};

}  // namespace yasps
