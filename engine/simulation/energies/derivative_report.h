#pragma once

#include <string>

namespace yasps {

// How one energy's derivatives compare with finite differences.
struct DerivativeReport {
  std::string energy;
  std::string over;
  int instances = 0;
  double gradient_error = 0;
  double hessian_error = 0;

  static constexpr double kTolerance = 1e-4;
  bool passes() const { return gradient_error < kTolerance && hessian_error < kTolerance; }
};

}  // namespace yasps
