#pragma once

// Reverse-mode differentiation of a whole model (Griewank and Walther 2008). The caller *seeds* some
// attributes with their adjoints. A sweep then passes those down through formulas, JOINs, UNIONs and sums, to
// the stored values that they were computed from.

#include <deque>
#include <set>

#include "engine/compiler/evaluator.h"
#include "engine/compiler/row_scatter.h"

namespace yasps {

// A constant that a fixed kernel fills has no formula, so a sweep would stop there. These say what such
// constants depend on. They are only differentiated, and never evaluated.
struct Explanations {
  // Each row of `terms` is added to the row that `into` points at.
  struct Share {
    Hop into;
    const Attribute* terms;
  };

  // Where a formula reads the constant itself, that is its present value, with no derivative.
  std::map<const Attribute*, Matrix> formulas;
  std::map<const Attribute*, std::vector<Share>> totals;
};

class ReverseSweep {
 public:
  // What a quantity depends on, or how far a sweep goes. Each includes those after it.
  enum class Reach { nothing, inputs, unknowns };

  // Every sweep finds the adjoints of the `unknowns`. The other arguments must outlive it.
  ReverseSweep(Evaluator& evaluator, Tangents& tangents, const Explanations& explanations,
               std::set<const Attribute*> unknowns);

  // A sweep that goes so far finds the adjoints of this too. Nothing that reads it may have been prepared.
  void add_input(const Attribute& attribute) { inputs_.insert(&attribute); }
  // Requests the kernels that a seed there will need, so that many compile at once.
  void prepare(Quantity quantity) { node_of(quantity); }

  // The attribute's adjoints, in device memory and laid out as its values, to be added to.
  double* seed(const Attribute& attribute) { return touch(node_of({&attribute, false})); }
  // Seeds the sum of a scalar's tangent over its instances. For an energy that is gradient · direction.
  void seed_slope(const Attribute& energy);
  void run(Reach reach);
  // Null if nothing has reached it.
  const double* adjoints(const Attribute& attribute) const;
  // Forgets all seeds and adjoints.
  void clear();

 private:
  struct Node;

  struct Stage {
    ReverseKernel reverse;
    std::vector<std::pair<Node*, RowScatter>> scatters;
  };

  struct Node {
    Quantity quantity;
    Reach reach;
    std::vector<Stage> stages;  // for each piece
    Node* members;              // of a sum over lists
    std::vector<std::pair<Node*, Hop>> shares;
    Buffer<double> adjoints;
    KeyGroups memberships;
    Stamp planned = -1;
    bool is_touched = false;
  };

  Node& node_of(Quantity quantity);
  void add_stage(Node& node, const Attribute::Piece& piece);
  static double* touch(Node& node);
  void pass_down(Node& node, Reach reach);

  Evaluator* evaluator_;
  Tangents* tangents_;
  const Explanations* explanations_;
  std::set<const Attribute*> unknowns_;
  std::set<const Attribute*> inputs_;
  std::deque<Node> nodes_;  // each after those that it reads
  std::map<Quantity, Node*> by_quantity_;
  Buffer<double> rows_;
};

}  // namespace yasps
