#pragma once

#include <vector>

#include "engine/collision/collision_mesh.h"
#include "engine/collision/collision_shapes.h"

namespace yasps {

// What collides, beyond the mesh's topology. Per-vertex arrays are over the full mesh.
struct CollisionSetup {
  std::vector<Vec3> rest;
  std::vector<int> body_of;
  std::vector<double> vertex_area;
  std::vector<double> edge_area;  // by the collision mesh's edges
  std::vector<Triangle> planes;   // see plane_distance
  std::vector<Form> forms;        // of each body; with none, all deform
  bool planar = false;            // then no two edges can meet before a vertex meets an edge
};

// Finds the pairs of primitives that may come within the contact distance during a motion. One sweep serves
// CCD and the contact sets of every state along the way. The table must outlive it.
class BroadPhase {
 public:
  BroadPhase(Device& device, const CollisionMesh& mesh, const CollisionSetup& setup, const PairTable& table);

  Device& device() const { return candidates_.device(); }
  CollisionShapes shapes() const;

  // Sorts the trees for these positions. They stay correct without it, but slow down as things move.
  void rebuild(const Vec3* positions);
  // Has the next search do that first.
  void outdate_trees() { built_ = false; }
  // Has the next sweep search, in new trees.
  void forget() {
    margins_ = {};
    margins_within_.zero(shifts_.size());
    outdate_trees();
  }
  // A short motion is searched with a margin, and its candidates serve until a vertex leaves that margin.
  void sweep(const Motion& motion);
  // From now on, pairs are searched for and listed only if one of their bodies is `awake`, and bodies on
  // different islands may go along a motion at different paces. Both arrays are in device memory, with an
  // entry for each body; null means all are awake, or on one island. A body that is not awake must not move.
  void divide(const std::uint8_t* awake, const int* island_of);
  // After the flags in `awake` have changed. `some_asleep` says that a body which collides is not awake, and
  // may wake again; `woke` says that such a one has.
  void refocus(bool some_asleep, bool woke);
  int vertex_count() const { return boxes_.count(); }
  int searches() const { return searches_; }
  // Keys of CollisionShapes, in no promised order.
  const Buffer<Key>& candidates() const { return candidates_; }

  // The pairs (edge << 32 | cell) that pass through each other at these positions, ascending.
  std::vector<Key> find_crossings(const Vec3* positions);
  std::vector<Cell> edges() const { return download(device(), edges_.cells(), edges_.size()); }
  std::vector<Cell> cells() const { return download(device(), cells_.cells(), cells_.size()); }

  // Pairs within one body and pairs between two are searched for, and kept, separately.
  struct Margins {
    double within = 0;
    double between = 0;

    YASPS_HD Margins operator+(const Margins& other) const {
      return {greater(within, other.within), greater(between, other.between)};
    }
  };
  // What earlier motions left, and later ones depend on. It is whole while no body is asleep. Whoever puts it
  // back must call `outdate_trees`.
  struct Memory {
    Buffer<Key>& candidates;
    Buffer<Vec3>& anchor_within;
    Buffer<Vec3>& anchor_between;
    Buffer<double>& margins_within;
    double& margin_between;
  };
  Memory memory() {
    return {candidates_, anchor_within_, anchor_between_, margins_within_, margins_.between};
  }

  // How far a motion's vertices stray from their starts, and from where the last search's motion ended.
  // Within a body that is measured in a frame that moves with it.
  struct Reach {
    Margins from_start;
    double from_anchor = 0;  // for pairs between bodies
    bool outdates_within = false;

    YASPS_HD Reach operator+(const Reach& other) const {
      return {from_start + other.from_start, greater(from_anchor, other.from_anchor),
              outdates_within || other.outdates_within};
    }
  };
  struct BodyShift {
    Vec3 before;  // from the anchor to the motion's start
    Vec3 move;

    YASPS_HD BodyShift operator+(const BodyShift& other) const {
      return {before + other.before, move + other.move};
    }
  };
  Reach measure(const Motion& motion);
  // After `measure`.
  void refit(const Motion& motion);
  void anchor_outdated(const Vec3* positions);
  void find_crowding();
  void set_sleepers_aside();

 private:
  // `vertices` are the mesh's, in the order that they are kept in.
  void add_features(const CollisionMesh& mesh, const CollisionSetup& setup, std::span<const Cell> vertices);

  const PairTable* table_;
  double useful_margin_;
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
  Buffer<Key> dormant_;  // the candidates that have no body awake
  Buffer<Vec3> anchor_within_;
  Buffer<Vec3> anchor_between_;
  Margins margins_;                // of the last search
  Buffer<double> margins_within_;  // for each body, that of the last search within it
  Buffer<std::uint8_t> outdated_;  // for each body: the last motion measured leaves that margin
  int searches_ = 0;
  const std::uint8_t* awake_ = nullptr;
  const int* island_of_ = nullptr;
  Buffer<std::uint8_t> fitted_;  // for each body: it has been at rest since its boxes were made
  bool some_asleep_ = false;
  bool missed_sleepers_ = false;  // the last search, so its margins do not hold for them
};

}  // namespace yasps
