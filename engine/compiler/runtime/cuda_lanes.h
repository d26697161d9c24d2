// CUDA's meaning of the names in generated kernels: each thread is an instance.

#define LANES 1
#define INLINE static __device__ __forceinline__
#define ROUTINE static __device__ __forceinline__
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(count) PRAGMA(unroll(count))
#define ROLLED UNROLL(1)

typedef unsigned long long word;
typedef double real;
typedef bool mask;
typedef long long instance;

#define KERNEL(words)                                                                      \
  struct Words {                                                                           \
    word w[words];                                                                         \
  };                                                                                       \
  extern "C" __global__ void __launch_bounds__(64) generated(int count, Words arguments) { \
    const instance i = blockIdx.x * 64LL + threadIdx.x;                                    \
    if (i < count) element(arguments.w, i);                                                \
  }

INLINE real number(double value) { return value; }
INLINE real from_bits(word bits) { return __longlong_as_double(bits); }
INLINE real choose(mask condition, real a, real b) { return condition ? a : b; }
INLINE mask both(mask a, mask b) { return a && b; }
INLINE mask either(mask a, mask b) { return a || b; }
INLINE mask opposite(mask a) { return !a; }
INLINE bool any_lane(mask condition) { return condition; }
INLINE double lane_of(real value, int) { return value; }
INLINE instance lane_of(instance i, int) { return i; }

INLINE instance follow(word indices, instance i, int arity, int slot) {
  return __ldg((const int*)indices + i * arity + slot);
}

INLINE real load_uniform(word values, int k) { return __ldg((const double*)values + k); }

template <int N>
INLINE void load(word values, instance i, real* row) {
#pragma unroll
  for (int k = 0; k < N; ++k) row[k] = __ldg((const double*)values + i * N + k);
}

template <int N>
struct Output {
  double* row;

  __device__ Output(word values, instance i) : row((double*)values + i * N) {}
  __device__ void set(int k, real value) { row[k] = value; }
  __device__ void flush(word, instance) {}
};
