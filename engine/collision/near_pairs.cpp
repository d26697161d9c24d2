// Finds near pairs with a spatial hash. Space is cut into cubic cells whose side is the distance, and the
// points are sorted by their cells. All partners of a point then lie in the 27 cells around it.

#include "engine/collision/near_pairs.h"

#include "engine/base/error.h"
#include "engine/device/parallel.h"
#include "engine/geometry/near_pairs.h"

namespace yasps {
namespace {

// A key has this many bits of each of a cell's coordinates. Far cells may share a key, and the test of the
// distance tells their points apart.
constexpr int kCellBits = 21;
// Each thread reports its count once in this many pairs, so that counting can stop soon after the limit is
// passed.
constexpr int kBatch = 1024;

struct Grid {
  NearPairs::Points points;
  double distance;
  int split;
  const Key* cells;  // of the points from `split` on, ascending
  const int* order;

  YASPS_HD Vec3 point(int i) const {
    const double* x = points.coordinates + static_cast<std::size_t>(points.dimension) * i;
    return {x[0], x[1], points.dimension == 3 ? x[2] : 0};
  }

  YASPS_HD int world(int i) const { return points.world_of == nullptr ? 0 : points.world_of[i]; }

  // The key of one of the 27 cells around point i. `neighbour` holds the three offsets as digits in base 3.
  YASPS_HD Key key(int i, int neighbour) const {
    const Vec3 x = point(i);
    Key result = 0;
    for (int axis = 0; axis < 3; ++axis, neighbour /= 3) {
      const double cell = std::fmod(std::floor(x[axis] / distance), 1 << kCellBits);
      const int wrapped = is_finite(cell) ? static_cast<int>(cell) : 0;
      result = result << kCellBits | static_cast<Key>((wrapped + neighbour % 3 - 1) & ((1 << kCellBits) - 1));
    }
    // Worlds lie in the same space, so each shifts its keys by a different amount.
    return (result + world(i) * Key{0x9E3779B97F4A7C15U}) & ((Key{1} << (3 * kCellBits)) - 1);
  }

  // Calls visit(j) for the partners of i, until it returns false.
  template <class Visit>
  YASPS_HD void for_partners(int i, const Visit& visit) const {
    const Vec3 x = point(i);
    const int count = points.count - split;
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const Key cell = key(i, neighbour);
      for (int k = lower_bound_index(cells, 0, count, cell); k < count && cells[k] == cell; ++k) {
        if (order[k] > i && world(order[k]) == world(i) && norm(point(order[k]) - x) <= distance &&
            !visit(order[k]))
          return;
      }
    }
  }
};

}  // namespace

int NearPairs::find(Points points, double distance, int split) {
  constexpr int kOwnCell = 13;
  Device& device = cells_.device();
  Key* cells = cells_.resize(points.count - split);
  int* order = order_.resize(cells_.size());
  const Grid grid{points, distance, split, cells, order};
  for_each(device, cells_.count(), [=] YASPS_HD(int k) {
    cells[k] = grid.key(split + k, kOwnCell);
    order[k] = split + k;
  });
  device.sort(cells, order, cells_.count(), 3 * kCellBits);

  // Count before listing, so that a distance which is far too long gives an error and does not exhaust
  // memory.
  const int firsts = split > 0 ? split : points.count;
  int* batches = found_.zero(1);
  const std::int64_t total = reduce(
      device, firsts, std::int64_t{0}, Plus{},
      [=] YASPS_HD(int i) {
        std::int64_t count = 0;
        grid.for_partners(i, [&](int /*j*/) {
          return ++count % kBatch != 0 || atomic_increment(batches) <= kMaxNearPairs / kBatch;
        });
        return count;
      },
      kHeavyGrain);
  if (total > kMaxNearPairs)
    throw ModelError("more than ", kMaxNearPairs, " pairs lie within ", distance, " m; shorten the distance");
  collect(device, firsts, pairs_, [=] YASPS_HD(int i, const KeySink& sink) {
    grid.for_partners(i, [&](int j) {
      sink.push(static_cast<Key>(i) << 32 | static_cast<Key>(j));
      return true;
    });
  });
  device.sort(pairs_.data(), nullptr, pairs_.count(), 32 + bits_for(points.count));
  return pairs_.count();
}

void NearPairs::write(int* pairs) const {
  const Key* keys = pairs_.data();
  for_each(pairs_.device(), pairs_.count(), [=] YASPS_HD(int k) {
    pairs[2 * k] = static_cast<int>(keys[k] >> 32);
    pairs[2 * k + 1] = static_cast<int>(keys[k] & 0xFFFFFFFFU);
  });
}

}  // namespace yasps
