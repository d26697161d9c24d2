#pragma once

// The broad phase of collision detection. It finds the *candidates* of a motion: the pairs of primitives that
// may come within the contact distance at some time during it. One sweep serves CCD, and the contact set of
// every state along the way.
//
// Searching the trees is costly, so a short motion is searched with boxes that are wider by a *margin*. The
// positions at which it ends become the *anchors*. Its candidates then serve later motions too, until some
// vertex gets further than the margin from its anchor.

#include <vector>

#include "engine/collision/box_search.h"
#include "engine/collision/collision_lists.h"
#include "engine/collision/collision_mesh.h"
#include "engine/collision/collision_shapes.h"

namespace yasps {

// The PairTable must outlive it.
class BroadPhase {
 public:
  BroadPhase(Device& device, const CollisionMesh& mesh, const CollisionSetup& setup, const PairTable& table)
      : BroadPhase(device, CollisionLists(device, mesh, {{&setup}}, table), table) {}
  BroadPhase(Device& device, const CollisionLists& lists, const PairTable& table);

  Device& device() const { return candidates_.device(); }
  CollisionShapes shapes() const;

  // Sorts the trees for these positions. The trees stay correct without that, but searches slow down as the
  // bodies move.
  void rebuild(const Vec3* positions);
  // Makes the next search rebuild the trees first.
  void outdate_trees() { built_ = false; }
  // Drops the margins, so that the next sweep rebuilds the trees and searches them.
  void forget();
  // Brings `candidates` up to date for this motion. `chosen` has a flag for each body, in device memory, and
  // promises that no other body has moved. Null means that any may have.
  void sweep(const Motion& motion, const std::uint8_t* chosen = nullptr);
  // To be called after bodies have been moved while they were asleep, since their boxes are otherwise kept.
  void outdate_boxes() { fitted_.zero(fitted_.size()); }
  // From now on, pairs are searched for and listed only if one of their bodies is `awake`, and bodies on
  // different islands may go along a motion at different paces. Both arrays are in device memory, with an
  // entry for each body; null means all are awake, or on one island. A body that is not awake must not move.
  void divide(const std::uint8_t* awake, const int* island_of);
  // See PairTable::View::shares. The search always covers the whole distance.
  void narrow_by(const double* shares) { shares_ = shares; }
  // See CollisionShapes::clock_of. Candidates do not depend on it.
  void set_clocks(const int* clock_of) { clock_of_ = clock_of; }
  // To be called after the flags in `awake` have changed. `some_asleep` says that a body which collides is
  // not awake, and may wake again. `woke` says that such a body has woken, so its candidates must come back.
  void refocus(bool some_asleep, bool woke);
  int vertex_count() const { return boxes_.count(); }
  int searches() const { return searches_; }  // how many sweeps have had to search the trees
  // The keys of the pairs (see CollisionShapes::key), in no particular order.
  const Buffer<Key>& candidates() const { return candidates_; }

  // The pairs (edge << 32 | cell) that pass through each other at these positions, ascending.
  std::vector<Key> find_crossings(const Vec3* positions);
  std::vector<Cell> edges() const { return download(device(), edges_.cells(), edges_.size()); }
  std::vector<Cell> cells() const { return download(device(), cells_.cells(), cells_.size()); }

  // What earlier motions have left behind and later ones depend on, so that it can be saved with the state.
  // It is complete only while no body is asleep. Whoever restores it must call `outdate_boxes`.
  struct Memory {
    Buffer<Key>& candidates;
    Buffer<Vec3>& anchor_within;
    Buffer<Vec3>& anchor_between;
    Buffer<double>& margins_within;
    Buffer<double>& margins_between;
    Buffer<std::uint8_t>& missed;
  };
  Memory memory() {
    return {candidates_, anchor_within_, anchor_between_, margins_within_, margins_between_, missed_};
  }

  // The rest is public only because CUDA allows no device lambda in a private function.
  //
  // Whether a motion leaves the margins of any world.
  struct alignas(int) Reach {
    bool within = false;
    bool between = false;
    YASPS_HD Reach operator+(const Reach& other) const {
      return {within || other.within, between || other.between};
    }
  };

  // The mean displacements of one body, which define the frame that moves with it.
  struct BodyShift {
    Vec3 before;  // from the anchor to the motion's start
    Vec3 move;    // from the motion's start to its end

    YASPS_HD BodyShift operator+(const BodyShift& other) const {
      return {before + other.before, move + other.move};
    }
  };
  // Compares the motion with the anchors, and returns which pairs must be searched for again. For pairs
  // within a body, the comparison is made in a frame that moves with that body.
  Wanted measure(const Motion& motion, const std::uint8_t* chosen);
  // Makes the boxes of the vertices and of the trees. `measure` must have been called for this motion.
  void refit(const Motion& motion, const Wanted& wanted);
  // Records the anchors and margins of the search that is being made.
  void anchor(const Vec3* positions, const Wanted& wanted);
  void find_crowding();
  void set_sleepers_aside();

 private:
  const PairTable* table_;
  WorldSizes each_;
  Buffer<double> useful_margins_;
  bool planar_;
  bool crowded_at_rest_ = false;
  Buffer<Cell> vertices_;
  Buffer<int> body_starts_;  // in `vertices_`
  Buffer<Cell> planes_;
  Buffer<Vec3> rest_;
  Buffer<double> vertex_area_;
  Buffer<double> edge_area_;
  Buffer<CellFeatures> features_;
  Buffer<std::uint8_t> buried_edges_;
  Buffer<std::uint8_t> buried_vertices_;
  Buffer<double> area_caps_;
  Bvh cells_;
  Bvh edges_;
  bool built_ = false;
  Buffer<Bounds> body_bounds_;
  Buffer<BodyShift> shifts_;
  Buffer<SweptBox> boxes_;
  Buffer<Key> candidates_;
  Buffer<Key> earlier_candidates_;
  Buffer<Key> dormant_;          // the candidates that have no body awake
  Buffer<Vec3> anchor_within_;   // for each vertex, where the last search within its body ended
  Buffer<Vec3> anchor_between_;  // and where the last search between bodies did
  Buffer<WorldSearch> world_searches_;
  Buffer<double> margins_between_;  // for each world, that of its last search
  // For each body, whether it slept through that search. Pairs between it and other sleepers were then not
  // found, so it needs a new search when it wakes.
  Buffer<std::uint8_t> missed_;
  Buffer<double> margins_within_;  // for each body, that of the last search within it
  Buffer<std::uint8_t> outdated_;  // for each body: the last motion measured leaves that margin
  int searches_ = 0;
  const std::uint8_t* awake_ = nullptr;
  const double* shares_ = nullptr;
  const int* island_of_ = nullptr;
  Buffer<std::uint8_t> fitted_;  // for each body: it has been at rest since its boxes were made
  Buffer<std::uint8_t> kept_;    // for each body: the present search leaves its boxes alone
  const int* clock_of_ = nullptr;
};

}  // namespace yasps
