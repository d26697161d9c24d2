#pragma once

// The narrow phase of collision detection, which applies exact tests to the broad phase's candidates. It
// answers two questions: how much of a motion is safe, and which pairs are in contact at given positions.

#include <array>
#include <optional>

#include "engine/collision/near_candidates.h"

namespace yasps {

// The *stencil* of a contact is the kind of its two closest features. It decides which formula gives the
// distance, and each stencil has its own kernel.
enum class Stencil { point_point, point_edge, point_triangle, edge_edge, point_plane };
constexpr int kStencils = 5;

// The number of vertices that a stencil's energy depends on. A plane has three.
YASPS_HD constexpr int arity_of(Stencil stencil) {
  return stencil == Stencil::point_point ? 2 : (stencil == Stencil::point_edge ? 3 : 4);
}

// A pair that is within its reach. It takes the stencil of its closest features, so a point that is nearest
// to a triangle's side is a `point_edge`. The exception is two edges that are nearly parallel. They stay an
// `edge_edge`, because their barrier is faded out by a *mollifier* that depends on all four corners.
struct Contact {
  int vertices[4];  // a point or an edge first; unused ones repeat the first
  int bodies[2];
  double weights[4];  // Σ weights[i] x[i] goes from the second's closest point to the first's
  Vec3 normal;        // the unit vector in that direction
  double gap;         // the distance, less the offset
  double offset;      // the distance at which the two touch
  double reach;       // the gap at which it starts to push
  double area;        // negative if it takes back what others count twice; see CellFeatures
  // For two edges u and v, the mollifier applies where |u x v|² is below `threshold`. `ends` counts the
  // closest points that are at ends of their edges. If there is one, it is vertex 0, and if there are two,
  // they are vertices 0 and 2.
  double threshold;
  int ends;
  int side;  // 1 if its two sides are in the same order as in the key, and otherwise -1
  Key key;   // see CollisionShapes::key
};

// The BroadPhase must outlive it.
class NarrowPhase {
 public:
  // Ties are broken by the key, so that the result does not depend on the order of the candidates.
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

  // The time up to which the motion is safe for every pair, or with an `island`, for the pairs that have a
  // body on it. The motion must be the one that was swept.
  Impact earliest_impact(const Motion& motion, int island = -1) const;
  // Lowers each body's entry of `times`, in device memory, to the time that is safe for its pairs. Two
  // islands are joined if a pair between them could come into contact, wherever each is on its own path. So
  // each island may afterwards go up to the least time of its own bodies. Returns whether any islands were
  // joined.
  bool bound_bodies(const Motion& motion, const IslandJoiner& joiner, double* times) const;
  // For a time from either of those: whether it is short mainly because of the doubt in a curved path. That
  // doubt falls with the square of the step, so a shorter motion may prove safe for longer.
  YASPS_HD static bool is_due_to_sway(double time) { return time < 1 && (bits_of(time) & 1) != 0; }
  // For such a time: whether straight paths would get much further.
  YASPS_HD static bool is_due_to_bend(double time) { return time < 1 && (bits_of(time) & 2) != 0; }
  // For such a time: whether its pair had almost no gap left to begin with.
  YASPS_HD static bool is_due_to_crush(double time) { return time < 1 && (bits_of(time) & 4) != 0; }
  YASPS_HD static std::uint64_t bits_of(double value) {
    std::uint64_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
  }
  PrimitivePair describe(Key pair) const;
  // Finds the *obstacles* of a motion, for augmented-Lagrangian contact. Each pair goes by itself along the
  // swept motion, as far as it safely can. `pairs` gets the ascending keys of those that are then in contact,
  // and of those in `kept`. `obstacles` describes each as it is at that time, except that `gap` is the one at
  // the start of the motion, and `area` includes the mollifier.
  void find_obstacles(const Motion& motion, const Buffer<Key>& kept, Buffer<Key>& pairs,
                      Buffer<Contact>& obstacles) const;

  // Lists the contacts at `positions`, which must lie on the motion that was swept. They are sorted by
  // stencil and then by key, so their order does not depend on that of the candidates.
  void find_contacts(const Vec3* positions);
  const Buffer<Contact>& contacts() const { return contacts_; }
  // The range of `contacts` that has this stencil.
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
