#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/compiler/evaluator.h"
#include "engine/simulation/state/state.h"
#include "engine/spec/host_scope.h"

namespace yasps {

// An energy of the scene, with what its errors and reports need.
struct EnergyTerm {
  std::string name;
  SourceLocation where;
  const Attribute* attribute;
  EnergyOptions options;
  std::function<std::string(int instance)> describe;  // "tet 12 of 'jelly.0'"
  bool reported = true;                               // its total is a potential energy, worth listing
  bool guarded = false;                               // it is infinite where its `positive` quantity is not
  bool is_potential = true;                           // unlike inertia and what dissipates
};

// Infinite unless every entry of `positive` is, so that no line search ends there.
Expr keep_positive(Expr energy, const Matrix& positive);

// What the parts of a scene share while they build one symbolic model.
class ModelContext {
 public:
  ModelContext(const SceneSpec& spec, Jit& jit, Warn warn);

  const SceneSpec& spec() const { return *spec_; }
  int dimension() const { return spec_->dimension; }
  // A 3-vector, or a matrix whose rows are such, without the z that a planar scene lacks.
  Matrix spatial(const Matrix& points) const;
  const HostScope& host() const { return host_; }
  Scene& scene() { return scene_; }
  Evaluator& evaluator() { return evaluator_; }
  State& state() { return state_; }
  Device& device() const { return scene_.device(); }
  void warn(const std::string& message) const { warn_(message); }

  // What formulas in kernels see. Parameters are constants of the scene, so changing one compiles nothing.
  const Scope& scope(bool built_in = false) const { return built_in ? library_ : user_; }
  // What a variable of the host's live scope is in the scene's graph.
  Expr variable(Expr on_host);
  // Calls one of the library's functions.
  Matrix call(const std::string& function, const std::vector<Matrix>& arguments) const;

  // A mesh whose name starts with `name` and is unused.
  Mesh& new_mesh(const std::string& name);
  void add_energy(EnergyTerm term) { energies_.push_back(std::move(term)); }
  const std::vector<EnergyTerm>& energies() const { return energies_; }

  Clock clock() const { return clock_; }
  // Throws InputError if a value that follows the clock is then not allowed.
  void set_clock(Clock clock);
  // To look at a script's goals at another time, which need not be finite. `set_clock` must follow.
  void peek_at(double time) { time_->set(time); }
  // At each `set_clock`, calls `explain` if any of the attribute's values is not finite. It should throw.
  void require_finite(const Attribute& attribute, std::function<void(Clock)> explain);
  // Whether this is one of the scene's values that change with time.
  bool follows_clock(const Attribute& attribute) const { return timed_.contains(&attribute); }

  // After each step, `target` takes the values of `next`, which is of the same domain. All such formulas read
  // the values from before. Returns the attribute that has them.
  const Attribute& add_update(Attribute& target, const Matrix& next);
  void apply_updates();

 private:
  Matrix define_parameter(const std::string& name, const SourceLocation& where);
  const Attribute& given_parameter(const std::string& name);

  const SceneSpec* spec_;
  Warn warn_;
  HostScope host_;
  Scene scene_;
  Evaluator evaluator_;
  State state_;
  Scope library_;
  Scope user_{&library_};
  int names_made_ = 0;
  std::vector<EnergyTerm> energies_;
  Clock clock_;
  std::set<const Attribute*> timed_;
  Attribute* time_ = nullptr;
  Attribute* step_ = nullptr;
  std::map<std::string, const Attribute*> given_parameters_;
  std::vector<std::function<void()>> checks_;
  std::vector<Attribute*> updated_;
  std::vector<const Attribute*> updates_;
};

}  // namespace yasps
