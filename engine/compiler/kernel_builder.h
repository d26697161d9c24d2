#pragma once

// What every generated kernel has in common: how its formulas are gathered, and the order of its arguments.

#include <map>
#include <memory>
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

struct HoistedValues;

// A mask has a byte for each tile of this many consecutive instances. A kernel leaves out the tiles whose
// byte is zero, and their results stay as they were.
constexpr int kTileSize = 64;

// A kernel over the instances of a domain. Its arguments are the caller's, then the `hoisted` values, then
// those of `attributes`, then the indices of `connectivities`, and last its mask or null.
struct GeneratedKernel {
  const Jit::Kernel* code = nullptr;
  const Domain* domain = nullptr;
  std::vector<AttributeUse> attributes;
  std::vector<const Connectivity*> connectivities;
  std::vector<std::shared_ptr<HoistedValues>> hoisted;
};

// Parts of a formula that depend on no data attribute. They are computed only when a constant changes.
struct HoistedValues {
  GeneratedKernel kernel;
  int width;
  Buffer<double> values;
  Stamp computed = -1;
};

// Holds the expressions of one kernel in a graph of its own, so that equal formulas give equal source
// whatever else is in the scene.
class KernelBuilder {
 public:
  struct Input {
    enum class Kind { attribute, row, uniform_row, number };
    Kind kind = Kind::attribute;
    Reference reference{};  // the component also picks from a row
    bool lagged = false;
    int argument = 0;
    int row_size = 0;
  };

  struct Output {
    int argument;
    std::vector<Expr> values;
    std::string routine =
        {};  // "lift" or "merge", from runtime/, takes the values as blocks; else they are stored
    // They are a Hessian that may be computed in single precision, which a GPU also stores them in.
    bool is_single = false;
  };

  KernelBuilder(const Domain& domain, int caller_arguments)
      : domain_(&domain), caller_arguments_(caller_arguments) {}

  // Copies a formula from the scene's graph, hoisting its costly constant parts.
  std::vector<Expr> import(const std::vector<Expr>& formula);
  // The same with no hoisting, so that the copy can be differentiated by its constants.
  std::vector<Expr> import_whole(const std::vector<Expr>& formula) { return copy(formula, false); }
  // A caller's argument that is an array with a row for each instance, or is the bits of a double.
  std::vector<Expr> row_argument(int argument, int size);
  Expr number_argument(int argument);
  // Whether an input stays as it is while data attributes change.
  bool is_steady(Expr node);

  // Asks `jit` for a kernel, unless there is nothing to write; `label` names it in dumps.
  GeneratedKernel finish(Jit& jit, const std::string& label, std::vector<Output> outputs);

  const Domain& domain() const { return *domain_; }
  const Input& input(Expr node) const { return inputs_.at(node.index()); }

 private:
  struct Hoisted {
    std::vector<Expr> values;
    bool uniform;
    std::shared_ptr<HoistedValues> result;
  };

  Expr add_input(const Input& input);
  std::vector<Expr> copy(const std::vector<Expr>& formula, bool lagged);
  bool is_steady(const Attribute& attribute);
  std::vector<Expr> hoist(const std::vector<Expr>& formula, bool uniform);

  const Domain* domain_;
  int caller_arguments_;
  Graph graph_;
  std::map<int, Input> inputs_;  // by symbol
  std::map<std::pair<Reference, bool>, Expr> imported_;
  std::map<const Attribute*, bool> steady_;
  std::vector<Hoisted> hoisted_;
};

}  // namespace yasps
