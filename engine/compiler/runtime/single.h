// Single precision, for the parts of a Hessian that only set the rate of convergence. The routines that a kernel
// needs follow once more within this namespace, where the names that they use have these meanings.

namespace single {

constexpr double kRoundOffSquare = 1e-13;  // a few units in the last place, squared
constexpr double kSmallSquare = 1e-7;      // of an angle whose own square is round-off
constexpr double kTinyLength = 1e-15;      // whose square can still be divided by
constexpr double kTinySquare = 1e-30;

#if LANES == 1
typedef float real;
INLINE real narrow(::real a) { return (float)a; }
INLINE ::real widen(real a) { return a; }
INLINE real number(double value) { return (float)value; }
INLINE real sqrt(real a) { return sqrtf(a); }
INLINE real rsqrt(real a) { return rsqrtf(a); }
INLINE real while_running(mask, real next, real) { return next; }
#else
typedef float real __attribute__((vector_size(4 * LANES)));
typedef decltype(real{} < real{}) mask;
INLINE real narrow(::real a) { return __builtin_convertvector(a, real); }
INLINE ::real widen(real a) { return __builtin_convertvector(a, ::real); }
INLINE real number(double value) { return (float)value - real{}; }
INLINE real sqrt(real a) {
  real root;
#pragma GCC unroll 8
  for (int l = 0; l < LANES; ++l) root[l] = __builtin_sqrtf(a[l]);
  return root;
}
INLINE real rsqrt(real a) { return 1.0F / sqrt(a); }
INLINE real while_running(mask running, real next, real kept) { return running ? next : kept; }
INLINE mask both(mask a, mask b) { return a & b; }
INLINE mask either(mask a, mask b) { return a | b; }
INLINE mask opposite(mask a) { return ~a; }
INLINE bool any_lane(mask condition) {
  int found = 0;
  for (int l = 0; l < LANES; ++l) found |= condition[l];
  return found != 0;
}
#endif
INLINE real choose(mask condition, real a, real b) { return condition ? a : b; }

template <int N>
ROUTINE void project(real* matrix, real mode);

// The squares of entries in the scene's units could leave the range.
template <int N>
INLINE void project_scaled(real* matrix, real mode) {
  constexpr int kSize = N * (N + 1) / 2;
  constexpr int U = N <= 12 ? kSize : 1;
  real size = number(kTinySquare);
  UNROLL(U) for (int k = 0; k < kSize; ++k) size += choose(matrix[k] < number(0.0), -matrix[k], matrix[k]);
  const real reciprocal = number(1.0) / size;
  UNROLL(U) for (int k = 0; k < kSize; ++k) matrix[k] *= reciprocal;
  project<N>(matrix, mode);
  UNROLL(U) for (int k = 0; k < kSize; ++k) matrix[k] *= size;
}

}  // namespace single
