#pragma once

#include <compare>

namespace yasps {

// What happens to the negative eigenvalues of each instance's Hessian.
enum class Projection { automatic, abs, clamp, none };

// Where the Jacobian of a UNION or of a stored attribute is applied to an instance's Hessian.
enum class Assembly {
  automatic,
  fused,     // in the kernel that makes the Hessian
  separate,  // in a second stage, which sums instances that share DOFs as it goes
};

// An energy is a scalar attribute, summed over its instances, with these policies.
struct EnergyOptions {
  Projection projection = Projection::automatic;
  Assembly assembly = Assembly::automatic;

  auto operator<=>(const EnergyOptions&) const = default;
};

}  // namespace yasps
