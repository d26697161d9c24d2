// Fused assembly: multiplies each of an instance's N Hessian blocks by the Jacobian blocks of its two nodes.
// The arguments follow KernelArgument in compiler/derivative_kernel.h, from `hessian` on.

template <int N>
ROUTINE void lift(const real* local, const word* w, const instance& i) {
  const int* nodes = (const int*)w[1];
  const int* starts = (const int*)w[2];
  const int* offsets = (const int*)w[3];
  const double* jacobian = (const double*)w[4];
  for (int l = 0; l < LANES; ++l) {
    ROLLED for (int k = 0; k < N; ++k) {
      const long long slot = lane_of(i, l) * N + k;
      const int row = nodes[2 * slot];
      const int column = nodes[2 * slot + 1];
      if (row < 0 || column < 0) continue;
      double* out = (double*)w[0] + 9LL * starts[slot];
      for (int a = offsets[row]; a < offsets[row + 1]; ++a) {
        double left[9] = {};
        for (int e = 0; e < 9; ++e) {
          for (int m = 0; m < 3; ++m)
            left[e] += jacobian[9LL * a + 3 * m + e / 3] * lane_of(local[9 * k + 3 * m + e % 3], l);
        }
        for (int b = offsets[column]; b < offsets[column + 1]; ++b, out += 9) {
          for (int e = 0; e < 9; ++e) {
            double sum = 0;
            for (int m = 0; m < 3; ++m) sum += left[e / 3 * 3 + m] * jacobian[9LL * b + 3 * m + e % 3];
            out[e] = sum;
          }
        }
      }
    }
  }
}
