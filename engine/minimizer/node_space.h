#pragma once

// Numbers the *nodes*, which are the blocks of three values that derivatives pass through.
//
// The targets' blocks come first, as level 0. They are the unknowns, and the rows of the matrix. Then come
// the blocks of UNIONs and other stored attributes. Each is one level above the highest node that it reads,
// and has a row of a sparse Jacobian by the nodes that it reads.
//
// For example, an affine body has four nodes at level 0. Each of its vertices in the UNION of points is a
// node at level 1, whose row has four blocks. A soft body's vertex in the UNION is only a copy of a target's
// block, so it gets no node of its own, and uses that block's.

#include <deque>
#include <map>
#include <vector>

#include "engine/compiler/derivative_kernel.h"
#include "engine/compiler/evaluator.h"
#include "engine/device/key_groups.h"
#include "engine/linear/block_matrix.h"
#include "engine/linear/chunk_layout.h"
#include "engine/minimizer/composed_jacobian.h"
#include "engine/minimizer/tile_masks.h"

namespace yasps {

// The node of a block that does not depend on the targets.
constexpr int kNoNode = -1;

class NodeSpace {
 public:
  // Where a target's blocks are: block b of instance i is node first + i * stride + b.
  struct Placement {
    int first;
    int stride;
  };

  // Those instances of a stored attribute that come from one formula, or from one sum over lists. A UNION has
  // a piece for each of its members.
  struct Piece {
    const Attribute* attribute;
    const Domain* domain;
    std::optional<Port> shown;  // if the piece is a plain copy of another attribute, the way to that
    DerivativeKernel jacobian;
    DerivativeKernel curvature;
    int level = 0;  // 0 if it has no nodes of its own
    int first_node = 0;
    int first_entry = 0;  // in the Jacobian
    Stamp computed = -1;  // when its Jacobian was last computed in full
  };

  NodeSpace(Evaluator& evaluator, std::vector<Attribute*> targets);

  // Whether an attribute depends on the targets.
  bool varies(const Attribute& attribute) const;
  // Makes the attributes behind these ports part of the space.
  void include(const std::vector<Port>& ports);
  // Numbers the nodes again if any counts or connectivities have changed. Returns whether it did.
  bool update_structure();
  // Computes the Jacobian's blocks for the present values, where they are out of date. Returns whether any
  // were.
  bool update_jacobian(const TileMasks& awake);

  Device& device() const { return evaluator_->device(); }
  const std::vector<Attribute*>& targets() const { return targets_; }
  Placement placement(const Attribute& target) const;
  const std::vector<RowGroups>& row_groups() const { return row_groups_; }
  const std::deque<Piece>& pieces() const { return pieces_; }
  int levels() const { return static_cast<int>(level_starts_.size()) - 1; }
  int level_start(int level) const { return level_starts_[level]; }
  int target_nodes() const { return level_starts_[1]; }
  int size() const { return level_starts_.back(); }

  // A row for every node; a target's is the identity. Columns may be kNoNode, and are not sorted.
  BlockRows jacobian() const { return composed_ ? composed_->rows() : jacobian_.rows(); }
  // Consecutive nodes whose rows have the same columns form a *run*, as the vertices of one affine body do.
  // This gives each node the first of its run, which is its *leader*.
  const int* leaders() const { return leaders_.data(); }
  // An attribute's nodes, instance after instance.
  const int* nodes_of(const Attribute& attribute) const { return tables_.at(&attribute).nodes.data(); }

  // A request to write the node of each port, for each instance of `domain`, to `nodes`.
  struct PortNodes {
    const std::vector<Port>* ports;
    const Domain* domain;
    int* nodes;
  };
  void write_nodes(const std::vector<PortNodes>& lists) const;
  // Adds J'g to the gradient of the levels below, where g is the gradient by this level's nodes.
  void pull_back(int level, Vec3* gradient) const;

 private:
  struct Table {
    Buffer<int> nodes;
    int top_level = 0;
  };

  const Table& include(const Attribute& attribute);
  int add_piece(Piece piece, const Attribute::Piece* formula);
  Stamp structure_stamp() const;
  int number_targets();
  void number_pieces(int next_node);
  void fill_tables();
  void build_jacobian_pattern();
  void compose_lists(const std::vector<int>& bounds);

  Evaluator* evaluator_;
  std::vector<Attribute*> targets_;
  std::map<const Attribute*, Placement> placements_;
  std::vector<RowGroups> row_groups_;
  mutable std::map<const Attribute*, bool> varies_;
  std::map<const Attribute*, Table> tables_;
  std::deque<Piece> pieces_;  // each after those it reads
  std::vector<int> level_starts_{0, 0};
  int entries_ = 0;
  Stamp numbered_ = -1;
  BlockMatrix jacobian_;
  std::optional<ComposedJacobian> composed_;  // for Hessians; gradients pass through every level
  Buffer<int> leaders_;
  Buffer<int> entry_rows_;
  std::vector<KeyGroups> entries_by_column_;  // for each level
};

// When a port's route last changed.
Stamp route_stamp(const Port& port);

}  // namespace yasps
