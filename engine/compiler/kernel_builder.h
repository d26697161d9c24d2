#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "engine/device/jit.h"
#include "engine/model/scene.h"

namespace yasps {

// An attribute as a kernel reads it. A lagged one is read under constant(): during a line search it keeps
// the values it had at the start.
struct AttributeUse {
  const Attribute* attribute;
  bool lagged;

  bool operator==(const AttributeUse&) const = default;
};

// A kernel over the instances of a domain. Its arguments are the caller's, then the values of `attributes`,
// then the indices of `connectivities`.
struct GeneratedKernel {
  const Jit::Kernel* code = nullptr;
  const Domain* domain = nullptr;
  std::vector<AttributeUse> attributes;
  std::vector<const Connectivity*> connectivities;
};

// Holds the expressions of one kernel in a graph of its own, so that equal formulas give equal source
// whatever else is in the scene.
class KernelBuilder {
 public:
  struct Input {
    enum class Kind { attribute, row, number };
    Kind kind = Kind::attribute;
    Reference reference{};  // the component also picks from a row
    bool lagged = false;
    int argument = 0;
    int row_size = 0;
  };

  struct Output {
    int argument;
    std::vector<Expr> values;
    bool lifted;  // through runtime/lift.h, not stored
  };

  KernelBuilder(const Domain& domain, int caller_arguments)
      : domain_(&domain), caller_arguments_(caller_arguments) {}

  // Copies a formula from the scene's graph.
  std::vector<Expr> import(const std::vector<Expr>& formula, bool lagged = false);
  // A caller's argument that is an array with a row for each instance, or is the bits of a double.
  std::vector<Expr> row_argument(int argument, int size);
  Expr number_argument(int argument);
  void add_output(int argument, std::vector<Expr> values, bool lifted = false);

  // Asks `jit` for the kernel; `label` names it in dumps.
  GeneratedKernel finish(Jit& jit, const std::string& label) const;

  const Domain& domain() const { return *domain_; }
  int caller_arguments() const { return caller_arguments_; }
  const Input& input(Expr node) const { return inputs_.at(node.index()); }
  const std::vector<Output>& outputs() const { return outputs_; }

 private:
  Expr add_input(const Input& input);

  const Domain* domain_;
  int caller_arguments_;
  Graph graph_;
  std::map<int, Input> inputs_;  // by symbol
  std::map<std::pair<Reference, bool>, Expr> imported_;
  std::vector<Output> outputs_;
};

}  // namespace yasps
