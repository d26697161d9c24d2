#pragma once

// A set of derivative kernels whose results are assembled together into one gradient and one matrix. The
// whole set is planned again when the count or a connectivity of any of its primitives changes. So Minimizer
// keeps two: a *lasting* one for fixed primitives, and a *changing* one for dynamic primitives such as
// contacts.

#include <optional>
#include <vector>

#include "engine/minimizer/block_gather.h"
#include "engine/minimizer/instance_owners.h"

namespace yasps {

class TermSet {
 public:
  // An energy, or the curvature of one piece of a stored attribute; see derivative_kernel.h.
  struct Term {
    const DerivativeKernel* derivatives;
    const Attribute* attribute;     // the energy, or the stored attribute whose curvature this is
    const NodeSpace::Piece* piece;  // null for an energy
    double mode;                    // the mode of projection; see compiler/runtime/project.h
    int planned_count = 0;
    int first_port = 0;
    int first_pair = 0;           // its first block in the gather, or its first pair among the fused ones
    int first_place = 0;          // if merged
    std::vector<int> tiles = {};  // likewise; see block_tiles.h
    Stamp steady_since = -1;      // when its steady Hessian was last written, or -1
    bool steady_projected = false;

    const Domain& domain() const { return *derivatives->kernel.domain; }
    int count() const { return domain().count(); }
    bool has_single() const { return derivatives->single.code != nullptr; }
  };

  struct Fault {
    const Attribute* attribute;
    int instance;
  };

  TermSet(Device& device, bool lasting);

  void add(const Term& term);
  void clear();
  // See Partition::worlds.
  void set_worlds(int worlds) { worlds_ = worlds; }
  // Makes room for what the kernels write, and returns true. If nothing has changed since the last plan, it
  // does nothing and returns false. After a new plan, `plan_sums` must be called before the results are used,
  // and the kernels may run in the meantime. Ports whose nodes are not `kept` count as constants. `outdated`
  // forces a new plan, for when `kept` or the numbering of the nodes has changed.
  bool plan_blocks(const NodeSpace& space, bool outdated, NodeChoice kept = {});
  void plan_sums(const NodeSpace& space);
  bool has_curvature() const { return !terms_.empty() && terms_.back().piece != nullptr; }
  bool has_single() const { return !terms_.empty() && terms_.front().has_single(); }

  // At level 0, runs the kernels of the energies. At a higher level, runs the curvature kernels of that
  // level's pieces, which read `gradient`. With `single`, an energy that has a kernel in single precision
  // runs that one.
  void launch(Evaluator& evaluator, const NodeSpace& space, int level, const Vec3* gradient, bool project,
              const TileMasks& masks, bool single = false);
  // In place of `launch`, for fixed primitives: computes only the gradients, and leaves the Hessian's blocks
  // as they are.
  void launch_gradients(Evaluator& evaluator, const TileMasks& masks);
  void add_gradient(Vec3* gradient, NodeChoice choice = {}) const;
  // Does nothing if neither the blocks nor the Jacobian have changed.
  void gather_hessian(const NodeSpace& space, bool new_jacobian, NodeChoice choice = {});
  BlockRows hessian() const { return hessian_.matrix(); }

  // The first instance whose last derivatives were not finite, among those owned by the parts that `choice`
  // names.
  std::optional<Fault> find_fault(const NodeSpace& space, ChosenInstances choice);

 private:
  void write_pairs(const NodeSpace& space, int most_pairs, NodeChoice kept);
  int first_faulty_block(const Term& term, const ChosenInstances& instances);

  bool lasting_;
  int worlds_ = 0;
  std::vector<Term> terms_;
  Stamp planned_ = -1;
  Buffer<int> port_nodes_;
  Buffer<Vec3> port_gradients_;
  KeyGroups ports_by_node_;
  Buffer<NodePair> fused_pairs_;
  Buffer<int> fused_starts_;
  int first_fused_block_ = 0;
  Buffer<int> merged_places_;
  bool new_blocks_ = true;
  int singles_ = 0;  // the first blocks, which were last written as floats
  BlockGather hessian_;
};

}  // namespace yasps
