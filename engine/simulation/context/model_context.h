#pragma once

#include <exception>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/compiler/evaluator.h"
#include "engine/simulation/context/clocks.h"
#include "engine/simulation/context/faults.h"
#include "engine/simulation/context/parameters.h"
#include "engine/simulation/context/world.h"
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

// A value that a formula asks of a body or a joint, for `update` or a field.
struct ReadingRequest {
  std::string owner;
  std::string quantity;
  std::optional<int> vertex;
  SourceLocation where;
  Attribute* values;  // of the worlds
};

// Attributes that all take new values at once.
struct Updates {
  std::vector<Attribute*> targets;
  std::vector<const Attribute*> values;

  // Returns the attribute that has the new values.
  const Attribute& add(Attribute& target, const Matrix& next) {
    targets.push_back(&target);
    return *values.emplace_back(
        &target.domain().add_computed("next " + target.name(), reshape(next, target.shape())));
  }
};

// Why a world cannot go on.
struct WorldError {
  int world;
  std::exception_ptr error;
};

// What the parts of a scene share while they build one symbolic model of some of its worlds.
class ModelContext {
 public:
  // `worlds` have their numbers, and the values that their layouts are to be read with.
  ModelContext(const SceneSpec& spec, std::span<const WorldValues> worlds, SharedSetup& shared, Jit& jit,
               Warn warn);

  const SceneSpec& spec() const { return *spec_; }
  int dimension() const { return spec_->dimension; }
  // A 3-vector, or a matrix whose rows are such, without the z that a planar scene lacks.
  Matrix spatial(const Matrix& points) const;
  // For live formulas. Its plain scope has the values of the scene's first world.
  const HostScope& host() const { return *host_; }
  const std::vector<World>& worlds() const { return worlds_; }
  int world_count() const { return count_of(worlds_); }
  SharedSetup& shared() const { return *shared_; }
  Scene& scene() { return scene_; }
  Evaluator& evaluator() { return evaluator_; }
  Clocks& clocks() { return clocks_; }
  Parameters& parameters() { return parameters_; }
  State& state() { return state_; }
  Device& device() const { return scene_.device(); }
  void warn(const std::string& message) const { warn_(message); }
  // Steps are then solved so closely, and the solver's own adaptations come in such fixed grades, that a run
  // is a smooth function of the parameters almost everywhere.
  bool is_differentiable() const { return is_differentiable_; }
  void make_differentiable() { is_differentiable_ = true; }
  // "world 7: ", unless the scene has only one.
  std::string world_prefix(int world) const;
  // Runs `action`, and adds that to any InputError.
  void in_world(int world, const std::function<void()>& action) const;

  // What formulas in kernels see. Parameters are attributes, so changing one compiles nothing.
  const Scope& scope(bool built_in = false) const { return built_in ? library_ : user_; }
  // The same for a position, which sees the parameters as they were at the world's last reset.
  const Scope& placing_scope(bool built_in) const { return built_in ? library_ : placing_; }
  // Whether this is one of the scene's values that may change while it runs.
  bool may_change(const Attribute& attribute) const;
  // What a variable of a host's live scope is in the scene's graph.
  Expr variable(const HostScope& host, Expr on_host);
  // The present value of a parameter, a table or the state, for each world. Throws ModelError if it reads X.
  const Attribute& present_value(const std::string& name);
  // For each instance, in device memory.
  const Vec3* gravity() { return evaluator_.values_as<Vec3>(*gravity_); }

  // Gives the scene's `state` its initial values, in the worlds of the instances that are `chosen` (null
  // means all).
  void start_state(const std::uint8_t* chosen);

  // A state of elements starts with the values of `initial`, which may read those that were added before.
  void add_initial_value(Attribute& state, const Attribute& initial) {
    memories_.emplace_back(&state, &initial);
  }
  // Gives them those, once the bodies are in place. `chosen` is as above.
  void start_elements(const std::uint8_t* chosen);
  // The attribute with the initial values of a state of either kind, or null for any other.
  const Attribute* start_of(const Attribute& state) const;

  // Lets the formulas of a scope use readings, which are then among the requests.
  void allow_readings(Scope& scope);
  const std::map<std::string, ReadingRequest>& requested_readings() const { return readings_; }

  // Calls one of the library's functions.
  Matrix call(const std::string& function, const std::vector<Matrix>& arguments) const;
  // A mesh whose name starts with `name` and is unused.
  Mesh& new_mesh(const std::string& name);

  void add_energy(EnergyTerm term) { energies_.push_back(std::move(term)); }
  // Before the solver is set up.
  void replace_energy(const Attribute& energy, const Attribute& other);
  const std::vector<EnergyTerm>& energies() const { return energies_; }

  // Throws InputError for a row of a check's attribute. It is given the world's present values.
  using Explain = std::function<void(const HostScope& host, Clock clock, int world, int row)>;
  // The attribute must be finite: at the start, after a parameter has changed and, if it `is_timed`, at each
  // step.
  void require_finite(const Attribute& attribute, bool is_timed, Explain explain);
  // Runs all of those checks, or those that are timed, for the instances that are `chosen` (null means all).
  std::vector<WorldError> find_errors(const std::uint8_t* chosen, bool only_timed);
  // Throws it, with the name of its world.
  [[noreturn]] void rethrow(const WorldError& error) const;
  FaultFinder& faults() { return faults_; }

  // After each step, `target` takes the values of `next`, which is of the same domain. All such formulas read
  // the values from before. Returns the attribute that has them.
  const Attribute& add_update(Attribute& target, const Matrix& next);
  const Updates& updates() const { return updates_; }
  // A step fails where such an attribute is not finite. `describe` says so, given the row.
  void watch_update(const Attribute& next, std::function<std::string(int row)> describe);
  // Each world's first such failure among the instances that are `chosen`: the instance, and its description.
  std::vector<std::pair<int, std::string>> find_failed_updates(const std::uint8_t* chosen);
  // For the instances that are `chosen`; null means all.
  void apply_updates(const std::uint8_t* chosen);
  // The same for any attributes.
  void assign_together(std::span<Attribute* const> targets, std::span<const Attribute* const> values,
                       const std::uint8_t* chosen);
  // Applies updates that have a row for each world. Returns the worlds in which one is not finite, whose
  // state must be restored. `subject` begins their message, given that update's place.
  std::vector<WorldError> update_worlds(const Updates& updates, const std::uint8_t* chosen,
                                        const std::function<std::string(int)>& subject);

 private:
  struct Checks {
    std::vector<const Attribute*> attributes;
    std::vector<Explain> explanations;
  };

  std::vector<World> lay_out(std::span<const WorldValues> worlds) const;
  void add_gravity();
  Matrix define_parameter(const std::string& name, const SourceLocation& where);
  Matrix define_as_placed(const std::string& name);
  Matrix request_reading(const Formula& name, std::optional<int> vertex);

  const SceneSpec* spec_;
  SharedSetup* shared_;
  Warn warn_;
  std::shared_ptr<const HostScope> host_;
  std::vector<World> worlds_;
  Scene scene_;
  Evaluator evaluator_;
  Clocks clocks_;
  State state_;
  Parameters parameters_;
  FaultFinder faults_;
  Scope library_;
  Scope world_names_{&library_};
  Scope user_{&world_names_};
  Scope placing_{&world_names_};
  int names_made_ = 0;
  bool is_differentiable_ = spec_->fit.has_value();
  std::vector<EnergyTerm> energies_;
  const Attribute* gravity_ = nullptr;
  std::set<const Attribute*> steady_;  // among those of the worlds
  std::map<std::string, const Attribute*> present_values_;
  std::map<std::string, ReadingRequest> readings_;
  std::vector<Attribute*> states_;
  std::vector<const Attribute*> initial_states_;
  std::vector<std::pair<Attribute*, const Attribute*>> memories_;
  std::vector<const Attribute*> watched_;
  std::vector<std::function<std::string(int row)>> watched_descriptions_;
  Checks all_checks_;
  Checks timed_checks_;
  Updates updates_;
};

// Calls append(world, values) for each world that has a layout of its own, and repeats the values for the
// others.
template <class T, class Append>
std::vector<T> by_world(const ModelContext& context, const Append& append) {
  std::vector<T> values;
  std::size_t each = 0;
  for (int world = 0; world < context.world_count(); ++world) {
    const std::size_t first = values.size();
    if (context.worlds()[world].repeats) {
      values.resize(first + each);
      std::copy_n(values.begin() + (first - each), each, values.begin() + first);
    } else {
      context.in_world(world, [&] { append(world, values); });
    }
    each = values.size() - first;
    if (world == 0) values.reserve(each * context.world_count());
  }
  return values;
}

}  // namespace yasps
