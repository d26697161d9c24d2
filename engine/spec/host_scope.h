#pragma once

#include <vector>

#include "engine/spec/scene_spec.h"
#include "engine/symbolic/numeric.h"

namespace yasps {

// The end of a time step, and its length.
struct Clock {
  double time = 0;
  double step = 0;
};

// The names of a scene for formulas that the host evaluates: its parameters and functions, `gravity`,
// `dimension`, and the variables `t`, `dt`, `X`, `center` and `region`. The spec must outlive it.
class HostScope {
 public:
  explicit HostScope(const SceneSpec& spec);

  // What the library's own definitions see, and what the scene's see.
  const Scope& scope(bool built_in = false) const { return built_in ? library_ : scene_; }
  // The same names, but a parameter that is given as numbers is a variable here, and not those numbers.
  const Scope& live_scope(bool built_in = false) const { return built_in ? library_ : live_; }
  // One entry of such a parameter.
  struct Entry {
    std::string parameter;
    int index;
  };
  const Entry* entry_of(Expr variable) const;
  // A formula in the live scope or, if it needs the numbers, as an index or a size does, in the other.
  Matrix evaluate_live(const Formula& formula) const;
  Graph& graph() const { return graph_; }

  // In the order of `values`.
  const std::vector<Expr>& variables() const { return variables_; }
  static std::vector<double> values(Clock clock, Vec3 point = {}, Vec3 center = {}, double region = 0);
  bool varies_in_time(const Matrix& formula) const;
  bool varies_in_space(const Matrix& formula) const;
  bool reads_region(const Matrix& formula) const;

  std::vector<double> evaluate(const Matrix& formula, Clock clock) const;
  // The results for all points, one after another.
  std::vector<double> evaluate_at(const Matrix& formula, Clock clock, std::span<const Vec3> points,
                                  Vec3 center = {}) const;

 private:
  mutable Graph graph_;
  std::vector<Expr> variables_;
  Scope library_;
  Scope scene_{&library_};
  Scope live_{&library_};
  mutable std::map<int, Entry> entries_;  // by symbol
};

// Whether `formula` reads any of `inputs`.
bool reads_any(const Matrix& formula, std::span<const Expr> inputs);

}  // namespace yasps
