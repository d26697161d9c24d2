#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/symbolic/formula.h"
#include "engine/symbolic/matrix.h"

namespace yasps {

// Named formulas, in the order written.
using Bindings = std::vector<std::pair<std::string, Formula>>;

struct FunctionDefinition {
  std::vector<std::string> arguments;
  Bindings let;
  Formula value;
};

// Gives formulas their meaning: names, functions and JOINs. Inner scopes hide outer ones, which must
// outlive them. Values are made when first used, so what no formula mentions costs nothing.
class Scope {
 public:
  // Makes join, sum or mean (`kind`) of a formula that is evaluated where the connectivity points.
  using Gather = std::function<Matrix(const std::string& kind, const Formula& attribute)>;
  // A function that is written in C++.
  using Native = std::function<Matrix(const std::vector<Matrix>& arguments)>;
  // Gives the value of a name with dots in it. `row` is the i of NAME.x[i].
  using Reader = std::function<Matrix(const Formula& name, std::optional<int> row)>;

  // The most entries in a value that is computed, as against listed.
  static constexpr int kMaxEntries = 1024;

  Scope() = default;
  explicit Scope(const Scope* outer) : outer_(outer), work_(outer->work_) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  void define(const std::string& name, Matrix value);
  void define_lazily(const std::string& name, std::function<Matrix()> make);
  // The formulas, which must outlive the scope, may use each other in any order. One that uses its own name
  // sees the outer value.
  void define_formulas(const Bindings& bindings);
  void define_formula(const std::string& name, const Formula& formula);
  // Its body sees its arguments and this scope.
  void define_function(const std::string& name, const FunctionDefinition& function);
  void define_connectivity(const std::string& name, Gather gather);
  void define_native(const std::string& name, Native function) { natives_[name] = std::move(function); }
  void define_readings(Reader reader) { reader_ = std::move(reader); }

  // Throws InputError, at the place of the part that is wrong.
  Matrix evaluate(const Formula& formula) const;
  Matrix evaluate(const std::string& source) const { return evaluate(parse_formula(source)); }
  // As `evaluate`, for a value that must have this shape.
  Matrix evaluate_as(const Formula& formula, Shape shape) const;
  Matrix value_of(const std::string& name, const SourceLocation& where = {}) const;

  // Whether a formula has used this name of this very scope.
  bool was_used(const std::string& name) const;

 private:
  struct Entry {
    std::function<Matrix()> make;
    std::optional<Matrix> value;
    bool in_progress = false;
    bool used = false;
  };

  // Shared by nested scopes, to bound recursion and time.
  struct Work {
    int depth = 0;
    long steps = 0;
  };

  Matrix evaluate_node(const Formula& formula) const;
  Matrix evaluate_list(const Formula& formula) const;
  Matrix evaluate_chain(const Formula& formula) const;
  Matrix evaluate_gather(const Formula& formula) const;
  Matrix evaluate_call(const Formula& formula) const;
  Matrix read(const Formula& name, std::optional<int> row) const;
  Matrix read_row(const Formula& indexing) const;
  template <class Table>
  std::vector<std::string> names_in(Table Scope::*table) const;

  const Scope* outer_ = nullptr;
  std::shared_ptr<Work> work_ = std::make_shared<Work>();
  mutable std::map<std::string, Entry> values_;
  std::map<std::string, const FunctionDefinition*> functions_;
  std::map<std::string, Gather> connectivities_;
  std::map<std::string, Native> natives_;
  Reader reader_;
};

}  // namespace yasps
