// Sums each of an instance's N Hessian blocks into one that neighbouring instances share; see block_tiles.h in
// minimizer/. The arguments follow KernelArgument in compiler/derivative_kernel.h, from `hessian` on.

// A task runs the tiles that start within it, each to its end. `tiles` are their starts, and then the last one's end.
INLINE int next_tile(const int* tiles, int count, int instance) {
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = (low + high) / 2;
    if (tiles[middle] < instance) low = middle + 1;
    else high = middle;
  }
  return tiles[low];
}
// Here the arguments count from the first.
#undef TASK_BOUND
#define TASK_BOUND(w, i) next_tile((const int*)w[6], (int)w[7], i)

template <int N>
ROUTINE void merge(const real* local, const word* w, const instance& i) {
  static const double zeros[9] = {};
  for (int l = 0; l < LANES && (l == 0 || lane_of(i, l) != lane_of(i, l - 1)); ++l) {
    const int* places = (const int*)w[2] + lane_of(i, l) * N;
    ROLLED for (int k = 0; k < N; ++k) {
      double* sum = (double*)w[0] + 9LL * (places[k] >> 2);
      const double* old = places[k] & 2 ? zeros : sum;
      const double* block = (const double*)(local + 9 * k) + l;
      const int down = (places[k] & 1 ? 1 : 3) * LANES;
      const int across = 4 * LANES - down;
      typedef double four __attribute__((vector_size(32), aligned(8)));
      *(four*)sum = *(const four*)old + four{block[0], block[across], block[2 * across], block[down]};
      *(four*)(sum + 4) = *(const four*)(old + 4) + four{block[4 * LANES], block[down + 2 * across], block[2 * down], block[2 * down + across]};
      sum[8] = old[8] + block[8 * LANES];
    }
  }
}
