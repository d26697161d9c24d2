// Projects a symmetric matrix, given as its upper triangle by rows, onto the positive semidefinite ones:
// A - mode Σ min(λ, 0) v v'. Mode 0 leaves it, 1 clamps negative eigenvalues, and 2 mirrors them.
// Cyclic Jacobi has no branch that depends on one lane, and up to 9x9 it stays in a GPU's registers.

template <int N>
INLINE constexpr int upper(int i, int j) {
  return i <= j ? i * N - i * (i + 1) / 2 + j : j * N - j * (j + 1) / 2 + i;
}

// By elimination, which costs a small part of one Jacobi sweep.
template <int N>
INLINE bool is_positive_definite(const real* matrix) {
  constexpr int U = N <= 9 ? N * N : 1;
  real a[N * (N + 1) / 2];
  UNROLL(U) for (int k = 0; k < N * (N + 1) / 2; ++k) a[k] = matrix[k];
  UNROLL(U) for (int p = 0; p < N; ++p) {
    if (any_lane(opposite(a[upper<N>(p, p)] > 0.0))) return false;
    const real reciprocal = 1.0 / a[upper<N>(p, p)];
    UNROLL(U) for (int i = p + 1; i < N; ++i) {
      const real factor = a[upper<N>(p, i)] * reciprocal;
      UNROLL(U) for (int j = i; j < N; ++j) a[upper<N>(i, j)] -= factor * a[upper<N>(p, j)];
    }
  }
  return true;
}

template <int N>
ROUTINE void project(real* matrix, real mode) {
  constexpr int U = N <= 9 ? N * N : 1;
  if (!any_lane(mode > 0.0) || is_positive_definite<N>(matrix)) return;
  real a[N * (N + 1) / 2];
  real v[N * N];  // eigenvectors, by rows
  UNROLL(U) for (int k = 0; k < N * (N + 1) / 2; ++k) a[k] = matrix[k];
  UNROLL(U) for (int k = 0; k < N * N; ++k) v[k] = number(k % (N + 1) == 0 ? 1.0 : 0.0);

  UNROLL(1) for (int sweep = 0; sweep < 30; ++sweep) {
    real diagonal = number(0.0);
    real rest = number(0.0);
    UNROLL(U) for (int i = 0; i < N; ++i) {
      diagonal += a[upper<N>(i, i)] * a[upper<N>(i, i)];
      UNROLL(U) for (int j = i + 1; j < N; ++j) rest += a[upper<N>(i, j)] * a[upper<N>(i, j)];
    }
    if (!any_lane(rest > 1e-26 * diagonal)) break;
    UNROLL(U) for (int p = 0; p < N; ++p) {
      UNROLL(U) for (int q = p + 1; q < N; ++q) {
        const real off = a[upper<N>(p, q)];
        const real t = jacobi_tangent(a[upper<N>(p, p)], a[upper<N>(q, q)], off);
        const real c = rsqrt(1.0 + t * t);
        const real s = t * c;
        a[upper<N>(p, p)] -= t * off;
        a[upper<N>(q, q)] += t * off;
        a[upper<N>(p, q)] = number(0.0);
        UNROLL(U) for (int k = 0; k < N; ++k) {
          if (k != p && k != q) rotate(a[upper<N>(k, p)], a[upper<N>(k, q)], c, s);
          rotate(v[p * N + k], v[q * N + k], c, s);
        }
      }
    }
  }

  UNROLL(U) for (int e = 0; e < N; ++e) {
    const real shift = choose(a[upper<N>(e, e)] < 0.0, mode * a[upper<N>(e, e)], number(0.0));
    UNROLL(U) for (int i = 0; i < N; ++i) {
      const real scaled = shift * v[e * N + i];
      UNROLL(U) for (int j = i; j < N; ++j) matrix[upper<N>(i, j)] -= scaled * v[e * N + j];
    }
  }
}
