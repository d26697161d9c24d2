#pragma once

#include <array>
#include <optional>

#include "engine/collision/near_candidates.h"

namespace yasps {

enum class Stencil { point_point, point_edge, point_triangle, edge_edge, point_plane };
constexpr int kStencils = 5;

YASPS_HD constexpr int arity_of(Stencil stencil) {
  return stencil == Stencil::point_point ? 2 : (stencil == Stencil::point_edge ? 3 : 4);
}

// A pair within the contact distance. A pair of edges that is not mollified, or a point and a triangle,
// becomes the stencil of its closest features.
struct Contact {
  int vertices[4];  // a point or an edge first; unused ones repeat the first
  int bodies[2];
  double weights[4];  // Σ weights[i] x[i] goes from the second's closest point to the first's
  Vec3 normal;        // the same way
  double gap;         // beyond the offset
  double offset;
  double reach;  // the gap at which it starts to push
  double area;   // negative if it takes back what others count twice; see CellFeatures
  // For two edges: the value of |u x v|² below which they are mollified, and how many of the closest
  // features are ends. With one, it is vertex 0; with two, vertices 0 and 2.
  double threshold;
  int ends;
  int side;  // 1 if its first body is that of the key, and otherwise -1
  Key key;   // of CollisionShapes
};

// Exact tests of the broad phase's candidates.
class NarrowPhase {
 public:
  struct Impact {
    double time = 1;
    Key pair = 0;

    YASPS_HD bool operator<(const Impact& other) const {
      return time < other.time || (time == other.time && pair < other.pair);
    }
  };

  explicit NarrowPhase(const BroadPhase& broad)
      : broad_(&broad),
        keys_(broad.device()),
        contacts_(broad.device()),
        ranks_(broad.device()),
        starts_(broad.device()),
        near_(broad) {}

  // The time up to which the motion, which must be the one swept, is safe for every pair; or only for those
  // with a body on one island.
  Impact earliest_impact(const Motion& motion, int island = -1) const;
  // The same for each body: lowers its entry of `times` (device memory) to the time that is safe for its
  // pairs. Each island may then go up to the least time of its bodies, because two whose pairs could come
  // into contact at any times of their own are joined first. Returns whether any were.
  bool bound_bodies(const Motion& motion, const IslandJoiner& joiner, double* times) const;
  // Whether such a time is short mainly because a path is curved, so that a shorter motion would get further.
  YASPS_HD static bool is_due_to_sway(double time) { return time < 1 && (bits_of(time) & 1) != 0; }
  // Whether straight paths would get much further.
  YASPS_HD static bool is_due_to_bend(double time) { return time < 1 && (bits_of(time) & 2) != 0; }
  YASPS_HD static std::uint64_t bits_of(double value) {
    std::uint64_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
  }
  PrimitivePair describe(Key pair) const;
  // Each pair goes by itself along the swept motion as far as it safely can. Gives those that are then in
  // contact and those in `kept`, ascending, as they are there; but `gap` is that at the start, and `area` is
  // mollified.
  void find_obstacles(const Motion& motion, const Buffer<Key>& kept, Buffer<Key>& pairs,
                      Buffer<Contact>& obstacles) const;

  // `positions` must lie on the motion that was swept. The order depends on nothing but the contacts.
  void find_contacts(const Vec3* positions);
  const Buffer<Contact>& contacts() const { return contacts_; }
  int first(Stencil stencil) const { return firsts_[static_cast<int>(stencil)]; }
  int count(Stencil stencil) const { return firsts_[static_cast<int>(stencil) + 1] - first(stencil); }

 private:
  const BroadPhase* broad_;
  Buffer<Key> keys_;
  Buffer<Contact> contacts_;
  Buffer<int> ranks_;
  Buffer<int> starts_;
  std::array<int, kStencils + 1> firsts_{};
  mutable NearCandidates near_;
};

}  // namespace yasps
