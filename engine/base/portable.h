#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

// Marks code that runs on both back ends.
#ifdef __CUDACC__
#define YASPS_HD __host__ __device__
#else
#define YASPS_HD
#endif

// Before a short loop with constant bounds, whose arrays can then live in registers.
#if defined(__CUDA_ARCH__)
#define YASPS_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define YASPS_UNROLL
#else
#define YASPS_UNROLL _Pragma("GCC unroll 16")
#endif

namespace yasps {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kPi = 3.14159265358979323846;

template <class T>
YASPS_HD constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
YASPS_HD constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
YASPS_HD constexpr void exchange_values(T& a, T& b) {
  const T old = a;
  a = b;
  b = old;
}

// False for NaN too.
YASPS_HD inline bool is_finite(double value) { return std::fabs(value) < kInfinity; }

// The first index in [begin, end) whose value is not below `value`.
template <class T>
YASPS_HD int lower_bound_index(const T* sorted, int begin, int end, T value) {
  while (begin < end) {
    const int middle = begin + (end - begin) / 2;
    if (sorted[middle] < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// The index of `value`, or -1.
template <class T>
YASPS_HD int find_sorted(const T* sorted, int count, T value) {
  const int index = lower_bound_index(sorted, 0, count, value);
  return index < count && sorted[index] == value ? index : -1;
}

// The number of bits that hold every value from 0 to `largest`.
inline int bits_for(std::int64_t largest) {
  int bits = 1;
  while ((largest >> bits) != 0) ++bits;
  return bits;
}

template <class Container>
int count_of(const Container& container) {
  return static_cast<int>(container.size());
}

}  // namespace yasps
