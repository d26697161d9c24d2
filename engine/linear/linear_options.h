#pragma once

namespace yasps {

struct LinearOptions {
  double tolerance = 0.01;  // on sqrt(r'M⁻¹r / b'M⁻¹b)
  int max_iterations = 10'000;
};

struct LinearReport {
  int iterations = 0;
  double residual = 0;  // what `tolerance` bounds
  bool converged = false;
  bool finite = true;
};

}  // namespace yasps
