// Projects a symmetric matrix, given as its upper triangle by rows, onto the positive semidefinite ones:
// A - mode Σ min(λ, 0) v v'. Mode 0 leaves it, 1 clamps negative eigenvalues, and 2 mirrors them.
// No lane's result depends on another. Loops have constant bounds so that they unroll, which keeps a matrix of up to
// 12x12 in registers.

#define FOR_UPPER(i, j) UNROLL(U) for (int i = 0; i < N; ++i) UNROLL(U) for (int j = 0; j < N; ++j) if (i <= j)

template <int N>
INLINE constexpr int upper(int i, int j) {
  return i <= j ? i * N - i * (i + 1) / 2 + j : j * N - j * (j + 1) / 2 + i;
}

// By elimination in `a`, which costs a small part of the eigenvalues.
template <int N>
INLINE mask is_positive_definite(const real* matrix, real* a) {
  constexpr int U = N <= 12 ? N * N : 1;
  FOR_UPPER(i, j) a[upper<N>(i, j)] = matrix[upper<N>(i, j)];
  mask positive = a[0] > number(0.0);
  UNROLL(U) for (int p = 0; p + 1 < N; ++p) {
    const real reciprocal = number(1.0) / a[upper<N>(p, p)];
    FOR_UPPER(i, j) {
      if (p < i) a[upper<N>(i, j)] -= a[upper<N>(p, i)] * reciprocal * a[upper<N>(p, j)];
    }
    positive = both(positive, a[upper<N>(p + 1, p + 1)] > number(0.0));
  }
  return positive;
}

// Householder's reflections leave a diagonal d and an off-diagonal e. The rows of v are the new basis, and
// u and q are room to work in.
template <int N>
INLINE void tridiagonalize(real* a, real* d, real* e, real* v, real* u, real* q) {
  constexpr int U = N <= 12 ? N * N : 1;
  UNROLL(U) for (int k = 0; k < N; ++k) {
    UNROLL(U) for (int j = 0; j < N; ++j) v[k * N + j] = number(j == k ? 1.0 : 0.0);
  }
#define FOR_REST(i) UNROLL(U) for (int i = 0; i < N; ++i) if (i > k)
  UNROLL(U) for (int k = 0; k + 2 < N; ++k) {
    real squared = number(0.0);
    FOR_REST(i) {
      u[i] = a[upper<N>(k, i)];
      squared += u[i] * u[i];
    }
    e[k] = choose(u[k + 1] < number(0.0), sqrt(squared), -sqrt(squared));
    const real scale = choose(squared > number(kTinySquare), number(1.0) / (squared - u[k + 1] * e[k]), number(0.0));
    u[k + 1] -= e[k];
    real along = number(0.0);
    FOR_REST(i) {
      q[i] = number(0.0);
      FOR_REST(j) q[i] += a[upper<N>(i, j)] * u[j];
      q[i] = q[i] * scale;
      along += q[i] * u[i];
    }
    FOR_REST(i) q[i] -= number(0.5) * scale * along * u[i];
    FOR_REST(i) FOR_REST(j) if (i <= j) a[upper<N>(i, j)] -= u[i] * q[j] + q[i] * u[j];
    UNROLL(U) for (int j = 1; j < N; ++j) {
      real part = number(0.0);
      FOR_REST(i) part += u[i] * v[i * N + j];
      FOR_REST(i) v[i * N + j] -= scale * part * u[i];
    }
  }
  UNROLL(U) for (int k = 0; k < N; ++k) d[k] = a[upper<N>(k, k)];
  e[N - 2] = a[upper<N>(N - 2, N - 1)];
}

// One QL step on the rows from `first` on (Bowdler, Martin, Reinsch and Wilkinson 1968). Wilkinson's shift is
// subtracted outright, so the step passes through zeros of e, which differ from lane to lane.
template <int N>
INLINE void ql_step(real* d, real* e, real* v, int first, mask running) {
  constexpr int U = N <= 12 ? N : 1;
  const real shift = d[first] - jacobi_rotation(d[first], d[first + 1], e[first]).shift;
  real p = d[N - 1] - shift;
  real c = number(1.0);
  real s = number(0.0);
  UNROLL(U) for (int i = N - 2; i >= 0; --i) {
    if (i < first) continue;
    const real squared = p * p + e[i] * e[i];
    const mask turns = squared > number(kTinySquare);
    const real reciprocal = rsqrt(choose(turns, squared, number(1.0)));
    const real g = c * e[i];
    const real h = c * p;
    const real diagonal = d[i] - shift;
    e[i + 1] = while_running(running, s * squared * reciprocal, e[i + 1]);
    s = e[i] * reciprocal;
    c = choose(turns, p * reciprocal, number(1.0));
    p = c * diagonal - s * g;
    d[i + 1] = while_running(running, h + s * (c * g + s * diagonal) + shift, d[i + 1]);
    const real cosine = while_running(running, c, number(1.0));
    const real sine = while_running(running, s, number(0.0));
    UNROLL(U) for (int k = 0; k < N; ++k) rotate(v[i * N + k], v[(i + 1) * N + k], cosine, sine);
  }
  e[first] = while_running(running, s * p, e[first]);
  d[first] = while_running(running, c * p + shift, d[first]);
}

template <int N>
INLINE void project_in(real* matrix, real mode, real* a, real* d, real* e, real* v, real* u, real* q) {
  constexpr int U = N <= 12 ? N * N : 1;
  if (!any_lane(mode > number(0.0))) return;
  const mask indefinite = opposite(is_positive_definite<N>(matrix, a));
  if (!any_lane(indefinite)) return;
  real negligible = number(0.0);
  FOR_UPPER(i, j) {
    a[upper<N>(i, j)] = matrix[upper<N>(i, j)];
    negligible += number(kRoundOffSquare) * a[upper<N>(i, j)] * a[upper<N>(i, j)];
  }
  tridiagonalize<N>(a, d, e, v, u, q);
  constexpr int V = N <= 3 ? N : 1;
  UNROLL(V) for (int first = 0; first + 1 < N; ++first) {
    ROLLED for (int step = 0; step < 40; ++step) {
      const mask running = both(indefinite, e[first] * e[first] > negligible);
      if (!any_lane(running)) break;
      ql_step<N>(d, e, v, first, running);
    }
  }
  UNROLL(U) for (int k = 0; k < N; ++k) {
    const mask negative = both(indefinite, d[k] < number(0.0));
    if (!any_lane(negative)) continue;
    const real excess = mode * d[k];
    FOR_UPPER(i, j) {
      real& entry = matrix[upper<N>(i, j)];
      entry = while_running(negative, entry - excess * v[k * N + i] * v[k * N + j], entry);
    }
  }
}

// Arrays that are too large for registers are cut from one, which is alone in its stack frame. Given several with
// unlike lifetimes, the compiler of CUDA 13.0 lets two that are in use share their memory.
template <int N>
NEVER_INLINE void project_large(real* matrix, real mode) {
  real work[4 * N + N * N + N * (N + 1) / 2];
  project_in<N>(matrix, mode, work + 4 * N + N * N, work, work + N, work + 4 * N, work + 2 * N, work + 3 * N);
}

template <int N>
ROUTINE void project(real* matrix, real mode) {
  if constexpr (N > 12) {
    project_large<N>(matrix, mode);
  } else {
    real a[N * (N + 1) / 2], d[N], e[N], v[N * N], u[N], q[N];
    project_in<N>(matrix, mode, a, d, e, v, u, q);
  }
}
