#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "engine/spec/scene_spec.h"
#include "engine/symbolic/scope.h"

namespace yasps {

// The end of a time step, and its length.
struct Clock {
  double time = 0;
  double step = 0;
};

// What tells one world from another.
struct WorldValues {
  int number = 0;
  // Of parameters that have been given values in place of their formulas, and of the state once it has
  // changed.
  std::map<std::string, std::vector<double>> values = {};

  bool operator==(const WorldValues&) const = default;
};

// What `random(argument)` is in a world: uniform in [0, 1).
double random_in_world(int seed, int world, double argument);
// Throws ModelError unless these are one number.
double argument_of_random(const std::vector<Matrix>& arguments);

// The names of a scene for formulas that the host evaluates: its parameters, state and functions, `world`,
// `random`, `gravity`, `dimension`, and the variables `t`, `dt`, `X`, `center` and `region`. The spec must
// outlive it.
//
// There are two scopes with those names. In the plain one, a parameter is its value in one world. In the
// *live* one it is a variable, an Entry, so a formula there holds in every world and after any change.
class HostScope {
 public:
  // For the first world.
  explicit HostScope(const SceneSpec& spec) : HostScope(spec, {spec.all_worlds().first}) {}
  HostScope(const SceneSpec& spec, WorldValues world);

  const WorldValues& world() const { return world_; }

  // What the library's own definitions see, and what the scene's see.
  const Scope& scope(bool built_in = false) const { return built_in ? library_ : scene_; }
  const Scope& live_scope(bool built_in = false) const { return built_in ? live_library_ : live_; }

  // One number that each world has of its own.
  struct Entry {
    enum class Kind {
      given,   // to a parameter. One more follows its values, and is 1 once they replace its formula
      listed,  // an element's own row of such a parameter, which has `argument` rows
      table,   // at the end of the step; the row at the step's middle follows
      state,
      world,
      random,
    };

    Kind kind;
    std::string name;
    int index = 0;
    double argument = 0;  // of `random`
  };
  const Entry* entry_of(Expr variable) const;

  // A formula in the live scope or, if it needs the numbers, as an index or a size does, in the other. The
  // parameters that it reads are then among `fixed_uses`.
  Matrix evaluate_live(const Formula& formula) const;
  void fix(const Formula& formula) const;
  const FixedUses& fixed_uses() const { return fixed_uses_; }

  // If the formula merely names a parameter that is written as numbers: variables for one of its rows.
  std::optional<Matrix> listed_row(const Formula& formula) const;

  // The live formula of a state's initial value.
  Matrix initial_state(const std::string& name) const;
  // A live formula in the middle of the step.
  Matrix in_middle_of_step(const Matrix& formula) const;

  Graph& graph() const { return graph_; }
  // In the order of `values`.
  const std::vector<Expr>& variables() const { return variables_; }
  static std::vector<double> values(Clock clock, Vec3 point = {}, Vec3 center = {}, double region = 0);
  // A plain formula with numbers for the tables and the state, so that it reads only those variables.
  Matrix at_time(const Matrix& formula, double time) const;

  // Tables and the state count.
  bool varies_in_time(const Matrix& formula) const;
  bool varies_in_space(const Matrix& formula) const;
  bool reads_region(const Matrix& formula) const;
  // Whether it reads the time or any Entry.
  bool is_live(const Matrix& formula) const;

  std::vector<double> evaluate(const Matrix& formula, Clock clock) const;
  // The results for all points, one after another.
  std::vector<double> evaluate_at(const Matrix& formula, Clock clock, std::span<const Vec3> points,
                                  Vec3 center = {}) const;

 private:
  void define_library(Scope& scope, bool is_live);
  void define_world(Scope& scope, bool is_live);
  void define_parameter(const std::string& name, const std::function<Matrix(const Scope&)>& formula);
  Expr variable_for(const Entry& entry) const;
  Matrix variables_for(Entry::Kind kind, const std::string& name, Shape shape) const;

  std::vector<double> state_values(const std::string& name) const;

  const SceneSpec* spec_;
  WorldValues world_;
  mutable Graph graph_;
  std::vector<Expr> variables_;
  Scope library_;
  Scope world_names_{&library_};
  Scope scene_{&world_names_};
  Scope live_library_;
  Scope live_world_names_{&live_library_};
  Scope live_{&live_world_names_};
  mutable std::map<int, Entry> entries_;  // by symbol
  mutable std::map<std::tuple<Entry::Kind, std::string, int>, Expr> variables_by_entry_;
  mutable FixedUses fixed_uses_;
};

// Whether `formula` reads any of `inputs`.
bool reads_any(const Matrix& formula, std::span<const Expr> inputs);

}  // namespace yasps
