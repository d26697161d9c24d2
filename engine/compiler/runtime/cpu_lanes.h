// The CPU's meaning of the names in generated kernels: `real` holds one number for each SIMD lane, and each
// lane is an instance. Lanes past the end repeat the last instance.

#if __has_include(<features.h>)
#include <features.h>
#endif

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX__)
#define LANES 4
#else
#define LANES 2
#endif

#define INLINE static inline __attribute__((always_inline))
#define ROUTINE static __attribute__((noinline))
#define NEVER_INLINE ROUTINE
// GCC takes only a literal count. It unrolls a loop fully if it is short enough, and otherwise hardly at all.
#define UNROLL(count) _Pragma("GCC unroll 16")
#define ROLLED _Pragma("GCC unroll 1")

typedef unsigned long long word;
typedef double real __attribute__((vector_size(8 * LANES)));
typedef decltype(real{} < real{}) mask;
struct instance {
  long lane[LANES];
};

// Where a task begins or ends that was asked to do so at instance i; merge.h moves it.
#define TASK_BOUND(w, i) i

#define KERNEL(words)                                                                    \
  extern "C" void generated(int begin, int end, const word* w) {                         \
    begin = TASK_BOUND(w, begin);                                                        \
    end = TASK_BOUND(w, end);                                                            \
    for (; begin < end; begin += LANES) {                                                \
      instance i;                                                                        \
      for (int l = 0; l < LANES; ++l) i.lane[l] = begin + l < end ? begin + l : end - 1; \
      element(w, i);                                                                     \
    }                                                                                    \
  }

// For the routines; see single.h.
constexpr double kRoundOffSquare = 1e-30;
constexpr double kSmallSquare = 1e-14;
constexpr double kTinyLength = 1e-150;
constexpr double kTinySquare = 1e-290;

INLINE real number(double value) { return value - real{}; }
INLINE real from_bits(word bits) { return number(__builtin_bit_cast(double, bits)); }
INLINE real choose(mask condition, real a, real b) { return condition ? a : b; }
INLINE mask both(mask a, mask b) { return a & b; }
INLINE mask either(mask a, mask b) { return a | b; }
INLINE mask opposite(mask a) { return ~a; }
INLINE bool any_lane(mask condition) {
  long found = 0;
  for (int l = 0; l < LANES; ++l) found |= condition[l];
  return found != 0;
}
// A loop goes on while any lane is `running`. The others must keep their values, or an instance's result would
// depend on its neighbours.
INLINE real while_running(mask running, real next, real kept) { return running ? next : kept; }
INLINE double lane_of(real value, int l) { return value[l]; }
INLINE long lane_of(const instance& i, int l) { return i.lane[l]; }

// GNU's C library has these for whole vectors, to within four units in the last place.
#if defined(__x86_64__) && defined(__AVX2__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#if LANES == 8
#define VECTOR_PREFIX "_ZGVeN8"
#else
#define VECTOR_PREFIX "_ZGVdN4"
#endif
#define LANEWISE(name) real name(real) __asm__(VECTOR_PREFIX "v_" #name);
#define LANEWISE2(name) real name(real, real) __asm__(VECTOR_PREFIX "vv_" #name);
#else
#define LANEWISE(name)                                             \
  ROUTINE real name(real a) {                                      \
    for (int l = 0; l < LANES; ++l) a[l] = __builtin_##name(a[l]); \
    return a;                                                      \
  }
#define LANEWISE2(name)                                                  \
  ROUTINE real name(real a, real b) {                                    \
    for (int l = 0; l < LANES; ++l) a[l] = __builtin_##name(a[l], b[l]); \
    return a;                                                            \
  }
#endif
// clang-format off
LANEWISE(exp) LANEWISE(log) LANEWISE(sin) LANEWISE(cos) LANEWISE(tan) LANEWISE(asin) LANEWISE(acos)
LANEWISE(tanh) LANEWISE2(pow) LANEWISE2(atan2)

INLINE real floor(real a) {
  // clang-format on
#pragma GCC unroll 8
  for (int l = 0; l < LANES; ++l) a[l] = __builtin_floor(a[l]);
  return a;
}
INLINE real sqrt(real a) {
  real root;
#pragma GCC unroll 8
  for (int l = 0; l < LANES; ++l) root[l] = __builtin_sqrt(a[l]);
  return root;
}
INLINE real rsqrt(real a) { return 1.0 / sqrt(a); }

ROUTINE instance follow(word indices, const instance& i, int arity, int slot) {
  instance next;
  for (int l = 0; l < LANES; ++l) next.lane[l] = ((const int*)indices)[i.lane[l] * arity + slot];
  return next;
}

INLINE real load_uniform(word values, int k) { return number(((const double*)values)[k]); }

template <int N>
ROUTINE void load(word values, const instance& i, real* row) {
  for (int k = 0; k < N; ++k) {
    real entry;
#pragma GCC unroll 8
    for (int l = 0; l < LANES; ++l) entry[l] = ((const double*)values)[i.lane[l] * N + k];
    row[k] = entry;
  }
}

template <int N>
struct Output {
  real row[N];

  Output(word, const instance&) {}
  void set(int k, real value) { row[k] = value; }
  __attribute__((noinline)) void flush(word values, const instance& i) {
    for (int l = 0; l < LANES; ++l) {
      double* target = (double*)values + i.lane[l] * N;
#pragma GCC unroll 4
      for (int k = 0; k < N; ++k) target[k] = row[k][l];
    }
  }
};
