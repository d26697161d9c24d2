#pragma once

#include <optional>
#include <vector>

#include "engine/minimizer/block_gather.h"
#include "engine/minimizer/instance_owners.h"

namespace yasps {

// Derivative kernels whose results are assembled together, and replanned together when any of their
// counts or connectivities changes.
class TermSet {
 public:
  struct Term {
    const DerivativeKernel* derivatives;
    const Attribute* attribute;     // the energy, or the stored attribute whose curvature this is
    const NodeSpace::Piece* piece;  // null for an energy
    double mode;                    // of projection; see compiler/runtime/project.h
    int planned_count = 0;
    int first_port = 0;
    int first_pair = 0;           // among the gather's, or the fused ones
    int first_place = 0;          // if merged
    std::vector<int> tiles = {};  // likewise; see block_tiles.h
    Stamp steady_since = -1;      // of a steady Hessian that is in place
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
  // Makes room for what the kernels write. Does nothing, and returns false, if nothing has changed. If it
  // has, `plan_sums` must follow before the results are used; the kernels may run meanwhile. Ports that
  // are not `kept` count as constants; `outdated` says that they, or the nodes, are other ones than before.
  bool plan_blocks(const NodeSpace& space, bool outdated, NodeChoice kept = {});
  void plan_sums(const NodeSpace& space);
  bool has_curvature() const { return !terms_.empty() && terms_.back().piece != nullptr; }
  bool has_single() const { return !terms_.empty() && terms_.front().has_single(); }

  // Level 0 runs the energies, and a higher level the curvature of its pieces, which reads `gradient`. With
  // `single`, the energies that have a kernel in single precision run that.
  void launch(Evaluator& evaluator, const NodeSpace& space, int level, const Vec3* gradient, bool project,
              const TileMasks& masks, bool single = false);
  // Instead of `launch`, for fixed primitives: their blocks stay as they are.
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
