// Projects a symmetric matrix, given as its upper triangle by rows, onto the positive semidefinite ones:
// A - mode Σ min(λ, 0) v v'. Mode 0 leaves it, 1 clamps negative eigenvalues, and 2 mirrors them.
// Jacobi's method has no branch that depends on one lane. Loops have constant bounds so that they unroll,
// which keeps a matrix of up to 12x12 in registers.

#define FOR_UPPER(i, j) UNROLL(U) for (int i = 0; i < N; ++i) UNROLL(U) for (int j = 0; j < N; ++j) if (i <= j)

template <int N>
INLINE constexpr int upper(int i, int j) {
  return i <= j ? i * N - i * (i + 1) / 2 + j : j * N - j * (j + 1) / 2 + i;
}

// By elimination, which costs a small part of one Jacobi sweep.
template <int N>
INLINE bool is_positive_definite(const real* matrix) {
  constexpr int U = N <= 12 ? N * N : 1;
  real a[N * (N + 1) / 2];
  FOR_UPPER(i, j) a[upper<N>(i, j)] = matrix[upper<N>(i, j)];
  mask positive = a[0] > 0.0;
  UNROLL(U) for (int p = 0; p + 1 < N; ++p) {
    const real reciprocal = 1.0 / a[upper<N>(p, p)];
    FOR_UPPER(i, j) {
      if (p < i) a[upper<N>(i, j)] -= a[upper<N>(p, i)] * reciprocal * a[upper<N>(p, j)];
    }
    positive = both(positive, a[upper<N>(p + 1, p + 1)] > 0.0);
  }
  return !any_lane(opposite(positive));
}

// One round of Jacobi's method: rotations in disjoint planes, which can overlap in time, and then a cyclic shift
// of the first M indices. M such rounds meet every pair and restore the order, so one round's code serves for all.
template <int N>
INLINE void jacobi_round(real* a, real* v, int round) {
  constexpr int U = N <= 12 ? N * N : 1;
  constexpr int M = N - 1 + N % 2;
  UNROLL(U) for (int p = 0; p < N / 2; ++p) {
    const int q = p < M / 2 ? M - 1 - p : N - 1;
    const auto [c, s, shift] = jacobi_rotation(a[upper<N>(p, p)], a[upper<N>(q, q)], a[upper<N>(p, q)]);
    a[upper<N>(p, p)] -= shift;
    a[upper<N>(q, q)] += shift;
    a[upper<N>(p, q)] = number(0.0);
    real* first = v + (p + round) % M * N;
    real* second = v + (q < M ? (q + round) % M : q) * N;
    UNROLL(U) for (int k = 0; k < N; ++k) {
      if (k != p && k != q) rotate(a[upper<N>(k, p)], a[upper<N>(k, q)], c, s);
      rotate(first[k], second[k], c, s);
    }
  }
  real shifted[N * (N + 1) / 2];
  FOR_UPPER(i, j) shifted[upper<N>(i, j)] = a[upper<N>(i < M ? (i + 1) % M : i, j < M ? (j + 1) % M : j)];
  FOR_UPPER(i, j) a[upper<N>(i, j)] = shifted[upper<N>(i, j)];
}

template <int N>
INLINE void subtract_outer(real* matrix, real scale, const real* vector) {
  constexpr int U = N <= 12 ? N : 1;
  FOR_UPPER(i, j) matrix[upper<N>(i, j)] -= scale * vector[i] * vector[j];
}

template <int N>
ROUTINE void project(real* matrix, real mode) {
  constexpr int U = N <= 12 ? N * N : 1;
  if (!any_lane(mode > 0.0) || is_positive_definite<N>(matrix)) return;
  real a[N * (N + 1) / 2];
  real v[N * N];  // eigenvectors, by rows
  FOR_UPPER(i, j) a[upper<N>(i, j)] = matrix[upper<N>(i, j)];
  UNROLL(U) for (int k = 0; k < N * N; ++k) v[k] = number(k % (N + 1) == 0 ? 1.0 : 0.0);

  ROLLED for (int sweep = 0; sweep < 30; ++sweep) {
    real diagonal = number(0.0);
    real rest = number(0.0);
    FOR_UPPER(i, j) (i == j ? diagonal : rest) += a[upper<N>(i, j)] * a[upper<N>(i, j)];
    if (!any_lane(rest > 1e-24 * diagonal)) break;
    if constexpr (N == 3) {  // with constant rounds, the eigenvectors stay in registers too
      UNROLL(3) for (int round = 0; round < 3; ++round) jacobi_round<N>(a, v, round);
    } else {
      ROLLED for (int round = 0; round < N - 1 + N % 2; ++round) jacobi_round<N>(a, v, round);
    }
  }

  real shifts[N];
  UNROLL(U) for (int e = 0; e < N; ++e) shifts[e] = choose(a[upper<N>(e, e)] < 0.0, mode * a[upper<N>(e, e)], number(0.0));
  if constexpr (N <= 3) {
    UNROLL(3) for (int e = 0; e < N; ++e) subtract_outer<N>(matrix, shifts[e], v + e * N);
  } else {
    ROLLED for (int e = 0; e < N; ++e) {
      if (any_lane(shifts[e] < 0.0)) subtract_outer<N>(matrix, shifts[e], v + e * N);
    }
  }
}
