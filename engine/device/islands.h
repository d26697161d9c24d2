#pragma once

#include "engine/device/kernel_types.h"

namespace yasps {

// Unknowns belong to parts, such as bodies, and parts that act on each other form an island. An island is
// named by its root, the lowest of its parts, so arrays with an entry for each island are as long as those
// with one for each part. All pointers are to device memory.
struct Islands {
  int parts = 0;
  int count = 0;
  const int* root_of = nullptr;  // for each part
  // The k-th island has the parts members[offsets[k]] up to members[offsets[k + 1]], ascending.
  const int* offsets = nullptr;
  const int* members = nullptr;
  const std::uint8_t* awake = nullptr;  // for each part; an island that is not awake is left alone

  YASPS_HD int root(int k) const { return members[offsets[k]]; }
  // Empty unless the island is awake.
  YASPS_HD Segment awake_members(int k) const {
    return awake[root(k)] != 0 ? Segment{offsets[k], offsets[k + 1]} : Segment{};
  }
};

// A fixed part never moves. A scripted one moves only while it is awake, on its way to its goals.
enum class Role : std::uint8_t { fixed, scripted, free };

// Union-find that any number of threads may use at once. A set's root is its lowest member, so the result
// does not depend on their order.
struct IslandJoiner {
  int* parents = nullptr;
  const Role* roles = nullptr;
  const std::uint8_t* awake = nullptr;

  // What does not move passes nothing on from one of its neighbours to another.
  YASPS_HD bool may_join(int part) const {
    return roles[part] == Role::free || (roles[part] == Role::scripted && awake[part] != 0);
  }

  YASPS_HD int find(int part) const {
    for (int parent = atomic_read(parents + part); parent != part;) {
      const int above = atomic_read(parents + parent);
      if (above != parent) atomic_replace(parents + part, parent, above);
      part = parent;
      parent = above;
    }
    return part;
  }

  // Returns whether this call has made one island of two.
  YASPS_HD bool join(int a, int b) const {
    if (a == b || !may_join(a) || !may_join(b)) return false;
    while (true) {
      a = find(a);
      b = find(b);
      if (a == b) return false;
      if (atomic_replace(parents + greater(a, b), greater(a, b), lesser(a, b))) return true;
    }
  }

 private:
  YASPS_HD static int atomic_read(const int* value) {
#ifdef __CUDA_ARCH__
    return *static_cast<const volatile int*>(value);
#else
    return __atomic_load_n(value, __ATOMIC_RELAXED);
#endif
  }

  // NOLINTNEXTLINE(readability-non-const-parameter)
  YASPS_HD static bool atomic_replace(int* value, int expected, int replacement) {
#ifdef __CUDA_ARCH__
    return atomicCAS(value, expected, replacement) == expected;
#else
    return __atomic_compare_exchange_n(value, &expected, replacement, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
#endif
  }
};

// Many threads may set one flag.
YASPS_HD inline void set_flag(std::uint8_t* flag) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
  *flag = 1;
#else
  __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

// NOLINTNEXTLINE(readability-non-const-parameter)
YASPS_HD inline void atomic_set_bits(std::uint64_t* target, std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  if ((*target & bits) != bits) atomicOr(reinterpret_cast<unsigned long long*>(target), bits);
#else
  __atomic_fetch_or(target, bits, __ATOMIC_RELAXED);
#endif
}

// For values that are not negative, whose bit patterns sort as they do.
YASPS_HD inline void atomic_raise(double* target, double value) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
  if (value > *target) atomicMax(reinterpret_cast<long long*>(target), __double_as_longlong(value));
#else
  double seen = 0;
  __atomic_load(target, &seen, __ATOMIC_RELAXED);
  while (value > seen &&
         !__atomic_compare_exchange(target, &seen, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

}  // namespace yasps
