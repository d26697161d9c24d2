// CUDA's meaning of the names in generated kernels: each thread is an instance. Threads past the end, in the last
// warp, repeat the last instance.

#define LANES 1
#define INLINE static __device__ __forceinline__
#define ROUTINE static __device__ __forceinline__
#define NEVER_INLINE static __device__ __noinline__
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
    if (i / 32 * 32 < count) element(arguments.w, i < count ? i : count - 1);              \
  }

// For the routines; see single.h.
constexpr double kRoundOffSquare = 1e-30;
constexpr double kSmallSquare = 1e-14;
constexpr double kTinyLength = 1e-150;
constexpr double kTinySquare = 1e-290;

INLINE real number(double value) { return value; }
INLINE real from_bits(word bits) { return __longlong_as_double(bits); }
INLINE real choose(mask condition, real a, real b) { return condition ? a : b; }
INLINE mask both(mask a, mask b) { return a && b; }
INLINE mask either(mask a, mask b) { return a || b; }
INLINE mask opposite(mask a) { return !a; }
INLINE bool any_lane(mask condition) { return condition; }
INLINE real while_running(mask, real next, real) { return next; }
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

// A warp gathers a run of entries of all its rows in shared memory, and then stores them coalesced.
template <int N, class T = double>
struct Output {
  static constexpr int kRun = (N - 1) / ((N - 1) / 31 + 1) + 1;
  static constexpr int kPitch = kRun | 1;
  T* rows;
  int row_count;

  __device__ Output(word values, instance i) {
    const instance first = N <= 3 ? i : __shfl_sync(~0U, i, 0);
    rows = (T*)values + first * N;
    row_count = N <= 3 ? 1 : (int)(__shfl_sync(~0U, i, 31) - first) + 1;
  }

  template <int kLength>
  __device__ __forceinline__ void store_run(const T* tile, int first) {
    __syncwarp();
#pragma unroll 2
    for (int k = threadIdx.x % 32; k < row_count * kLength; k += 32)
      rows[k / kLength * N + first + k % kLength] = tile[k / kLength * kPitch + k % kLength];
    __syncwarp();
  }

  __device__ __forceinline__ void set(int k, T value) {
    if constexpr (N <= 3) {
      rows[k] = value;
    } else {
      __shared__ T tiles[64 * kPitch];
      tiles[threadIdx.x * kPitch + k % kRun] = value;
      const T* tile = tiles + threadIdx.x / 32 * 32 * kPitch;
      if (k == N - 1) store_run<(N - 1) % kRun + 1>(tile, k / kRun * kRun);
      else if (k % kRun == kRun - 1) store_run<kRun>(tile, k / kRun * kRun);
    }
  }
  __device__ void flush(word, instance) {}
};
