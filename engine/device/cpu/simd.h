#pragma once

// For fixed loops that are written for the CPU alone.

#include <cstring>

// Compiles a function, and all that it calls, for AVX2 too, and picks by the processor at run time.
// That choice is made before the thread sanitizer has started, and crashes it. With -march=native there is
// nothing to choose, and a clone for less than the rest of the file crashes GCC 12.
#if defined(__AVX2__)
#define YASPS_FOR_EACH_PROCESSOR __attribute__((flatten))
#elif !defined(__x86_64__) || defined(__clang__) || defined(__SANITIZE_THREAD__)
#define YASPS_FOR_EACH_PROCESSOR
#elif __GNUC__ >= 12
#define YASPS_FOR_EACH_PROCESSOR __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
// GCC 11 can pick by only one feature, so its clone goes without FMA.
#define YASPS_FOR_EACH_PROCESSOR __attribute__((flatten, target_clones("avx2", "default")))
#endif

// The vector of type `Result` whose lanes are those of `vector` at the given constant places.
#if __has_builtin(__builtin_shufflevector)
#define YASPS_SHUFFLE(Result, vector, ...) __builtin_shufflevector(vector, vector, __VA_ARGS__)
#else
#define YASPS_SHUFFLE(Result, vector, ...) (::yasps::Shuffled<Result, __VA_ARGS__>(vector).lanes)
#endif

namespace yasps {

using Floats = float __attribute__((vector_size(16)));

#ifndef __clang__
// GCC 11 shuffles only within one width. A function could not return a wide vector without a warning about
// its ABI.
template <class Result, int... kPlaces>
struct Shuffled {
  template <class Vector>
  explicit Shuffled(const Vector& vector) {
    if constexpr (sizeof(Vector) == sizeof(Result)) {
      lanes = __builtin_shuffle(vector, decltype(vector < vector){kPlaces...});
    } else if constexpr (sizeof(Vector) == 16 && sizeof(Result) == 32) {
      // It widens lane by lane, so the fewer lanes the better.
      using Two = double __attribute__((vector_size(16)));
      using Four = double __attribute__((vector_size(32)));
      const auto two = reinterpret_cast<Two>(vector);
      const auto wide = reinterpret_cast<Result>(Four{two[0], two[1], two[0], two[1]});
      lanes = __builtin_shuffle(wide, decltype(wide < wide){kPlaces...});
    } else {
      lanes = Result{vector[kPlaces]...};
    }
  }

  Result lanes;
};
#endif

inline Floats load_floats(const void* from) {
  Floats values;
  std::memcpy(&values, from, sizeof(values));
  return values;
}

}  // namespace yasps
