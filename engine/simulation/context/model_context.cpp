#include "engine/simulation/context/model_context.h"

#include <algorithm>

#include "engine/device/array_scans.h"
#include "engine/simulation/context/live_formula.h"
#include "engine/simulation/context/reading_names.h"

namespace yasps {

Expr keep_positive(Expr energy, const Matrix& positive) {
  for (const Expr entry : positive.entries()) energy = select(less(0, entry), energy, kInfinity);
  return energy;
}

ModelContext::ModelContext(const SceneSpec& spec, std::span<const WorldValues> worlds, SharedSetup& shared,
                           Jit& jit, Warn warn)
    : spec_(&spec),
      shared_(&shared),
      warn_(std::move(warn)),
      host_(std::make_shared<HostScope>(spec)),
      worlds_(lay_out(worlds)),
      scene_(jit.device()),
      evaluator_(scene_, jit),
      clocks_(scene_, world_count(), spec.instance_count(), spec.time.dt),
      state_(clocks_.instances(), world_count()),
      parameters_(spec, *host_, worlds_, clocks_, state_),
      faults_(evaluator_, clocks_) {
  library_.define("t", clocks_.time());
  library_.define("dt", clocks_.step());
  library_.define("dimension", spec.dimension);
  library_.define("inertial", spec.time.is_static() ? 0 : 1);
  add_gravity();
  const auto drawn = [this](const Formula& formula) {
    const Expr value = variable(*host_, host_->live_scope().evaluate(formula)[0]);
    steady_.insert(scene_.reference(value).attribute);
    return Matrix(value);
  };
  world_names_.define_lazily("world", [drawn] { return drawn(Formula::named("world")); });
  world_names_.define_native("random", [drawn](const std::vector<Matrix>& arguments) {
    return drawn({Formula::Kind::call, 0, "random", {Formula::of(argument_of_random(arguments))}, {}});
  });
  const auto define = [this](const std::string& name, const SourceLocation& where) {
    user_.define_lazily(name, [this, name, where] { return define_parameter(name, where); });
    placing_.define_lazily(name, [this, name] { return define_as_placed(name); });
  };
  for (const auto& [name, formula] : spec.parameters) define(name, formula.where);
  for (const auto& [name, formula] : spec.state) define(name, formula.where);
  for (const TableSpec& table : spec.tables) define(table.name, table.where);
  for (const auto& [name, function] : spec.definitions.library_functions)
    library_.define_function(name, function);
  for (const auto& [name, function] : spec.definitions.functions) {
    user_.define_function(name, function);
    placing_.define_function(name, function);
  }
  for (const auto& entry : spec.state) {
    states_.push_back(&parameters_.state(entry.first));
    const Matrix value = host_->initial_state(entry.first);
    initial_states_.push_back(&add_live(*this, clocks_.worlds(), "initial " + entry.first,
                                        std::array{uniform_run(*host_, value, world_count())}));
    require_finite(*states_.back(), false, [&entry](const HostScope&, Clock, int, int) {
      throw InputError(entry.second.where, "the initial value of '", entry.first, "' is not finite");
    });
  }
}

void ModelContext::start_state(const std::uint8_t* chosen) {
  assign_together(states_, initial_states_, chosen);
}

void ModelContext::start_elements(const std::uint8_t* chosen) {
  for (const auto& [state, initial] : memories_) assign_together({&state, 1}, {&initial, 1}, chosen);
}

const Attribute* ModelContext::start_of(const Attribute& state) const {
  for (const auto& [own, initial] : memories_) {
    if (own == &state) return initial;
  }
  const auto found = std::ranges::find(states_, &state);
  return found == states_.end() ? nullptr : initial_states_[found - states_.begin()];
}

void ModelContext::replace_energy(const Attribute& energy, const Attribute& other) {
  std::ranges::find(energies_, &energy, &EnergyTerm::attribute)->attribute = &other;
}

void ModelContext::rethrow(const WorldError& error) const {
  try {
    std::rethrow_exception(error.error);
  } catch (const InputError& input) {
    throw InputError(input.where(), world_prefix(error.world), input.cause());
  }
}

std::vector<World> ModelContext::lay_out(std::span<const WorldValues> worlds) const {
  const bool varies = shared_->uses().contains(kWorldName);
  std::vector<World> result;
  for (const WorldValues& world : worlds) {
    const bool repeats = !varies && !result.empty() && result.back().placed.values == world.values;
    result.push_back({world, repeats ? result.back().layout : nullptr, repeats});
    if (repeats) continue;
    try {
      result.back().layout = world.values.empty() && (!varies || world.number == host_->world().number)
                                 ? std::make_shared<Layout>(*spec_, host_)
                                 : std::make_shared<Layout>(*spec_, world);
    } catch (const InputError& error) {
      throw InputError(error.where(), spec_->all_worlds().count > 1 ? text("world ", world.number, ": ") : "",
                       error.cause());
    }
  }
  return result;
}

std::string ModelContext::world_prefix(int world) const {
  return spec_->all_worlds().count > 1 ? text("world ", worlds_[world].placed.number, ": ") : "";
}

void ModelContext::in_world(int world, const std::function<void()>& action) const {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError(error.where(), world_prefix(world), error.cause());
  }
}

void ModelContext::add_gravity() {
  const Matrix live = host_->live_scope(true).value_of("gravity");
  std::vector<Expr> entries = live.entries();
  entries.resize(3);
  gravity_ = &add_live(*this, clocks_.instances(), "gravity",
                       std::array{uniform_run(*host_, Matrix::vector(entries), clocks_.instances().count())});
  library_.define("gravity", spatial(gravity_->stored()));
  if (!spec_->gravity_formula) {
    steady_.insert(gravity_);
    return;
  }
  require_finite(*gravity_, host_->varies_in_time(live), [this](const HostScope&, Clock clock, int, int) {
    throw InputError(spec_->gravity_formula->where, "is not finite at t = ", clock.time);
  });
}

Matrix ModelContext::define_parameter(const std::string& name, const SourceLocation& where) {
  const Matrix live = host_->live_scope().value_of(name);
  if (reads_any(live, std::span(host_->variables()).subspan(2)))
    throw ModelError("'", name,
                     "' differs from place to place; pass it to the energy as one of its parameters");
  if (std::ranges::all_of(live.entries(), [this](Expr entry) { return host_->entry_of(entry) != nullptr; }))
    return live.map([this](Expr entry) { return variable(*host_, entry); });

  const bool is_timed = host_->varies_in_time(live);
  Primitive& domain = is_timed ? clocks_.instances() : clocks_.worlds();
  const Attribute& attribute = add_live(*this, domain, text(name, "#", names_made_++),
                                        std::array{uniform_run(*host_, live, domain.count())});
  require_finite(attribute, is_timed, [name, where](const HostScope&, Clock clock, int, int) {
    throw InputError(where, "'", name, "' is not finite at t = ", clock.time);
  });
  return attribute.stored();
}

Matrix ModelContext::define_as_placed(const std::string& name) {
  const Matrix first = host_->scope().value_of(name);
  if (!first.is_constant()) return user_.value_of(name);
  std::vector<double> values;
  for (const World& world : worlds_) {
    const HostScope& host = world.layout->host();
    std::ranges::copy(host.evaluate(host.scope().value_of(name), {}), std::back_inserter(values));
  }
  return **steady_.insert(&clocks_.worlds().add_constant("placed " + name, first.shape(), values)).first;
}

bool ModelContext::may_change(const Attribute& attribute) const {
  return attribute.domain().is_ambient() && !steady_.contains(&attribute);
}

Expr ModelContext::variable(const HostScope& host, Expr on_host) {
  if (const HostScope::Entry* entry = host.entry_of(on_host)) return parameters_.variable(*entry);
  return (on_host == host.variables()[0] ? clocks_.time() : clocks_.step()).value()[0];
}

const Attribute& ModelContext::present_value(const std::string& name) {
  if (!present_values_.contains(name)) {
    const Matrix live = host_->live_scope().value_of(name);
    if (reads_any(live, std::span(host_->variables()).subspan(2)))
      throw ModelError("'", name, "' differs from place to place, so it has no one value");
    present_values_[name] = &add_live(*this, clocks_.worlds(), "present " + name,
                                      std::array{uniform_run(*host_, live, world_count())});
  }
  return *present_values_.at(name);
}

void ModelContext::allow_readings(Scope& scope) {
  scope.define_readings(
      [this](const Formula& name, std::optional<int> vertex) { return request_reading(name, vertex); });
}

Matrix ModelContext::request_reading(const Formula& name, std::optional<int> vertex) {
  const std::string key = vertex ? text(name.name, "[", *vertex, "]") : name.name;
  if (!readings_.contains(key)) {
    const std::size_t dot = name.name.rfind('.');
    ReadingRequest request{name.name.substr(0, dot), name.name.substr(dot + 1), vertex, name.where, nullptr};
    const Shape shape = shape_of_reading(*spec_, request.owner, request.quantity, vertex.has_value());
    request.values = &clocks_.worlds().add_constant("reading " + key, shape);
    readings_.emplace(key, std::move(request));
  }
  Matrix value = *readings_.at(key).values;
  if (dimension() == 3 || value.size() == 1) return value;
  if (value.size() == 9) return Matrix({2, 2}, {value(0, 0), value(0, 1), value(1, 0), value(1, 1)});
  return readings_.at(key).quantity == "angular_velocity" ? Matrix(value[2]) : spatial(value);
}

Matrix ModelContext::call(const std::string& function, const std::vector<Matrix>& arguments) const {
  Scope given(&library_);
  Formula call{Formula::Kind::call, 0, function, {}, {}};
  for (const Matrix& argument : arguments) {
    call.arguments.push_back(Formula::named(text("#", call.arguments.size())));
    given.define(call.arguments.back().name, argument);
  }
  return given.evaluate(call);
}

Matrix ModelContext::spatial(const Matrix& points) const {
  if (points.cols() == 1) return transpose(spatial(transpose(points)));
  Matrix result(Shape{points.rows(), dimension()});
  for (int k = 0; k < result.size(); ++k) result[k] = points(k / dimension(), k % dimension());
  return result;
}

Mesh& ModelContext::new_mesh(const std::string& name) {
  return scene_.add_mesh(text(name, "#", names_made_++));
}

void ModelContext::require_finite(const Attribute& attribute, bool is_timed, Explain explain) {
  evaluator_.prepare(attribute);
  if (is_timed) {
    timed_checks_.attributes.push_back(&attribute);
    timed_checks_.explanations.push_back(explain);
  }
  all_checks_.attributes.push_back(&attribute);
  all_checks_.explanations.push_back(std::move(explain));
}

std::vector<WorldError> ModelContext::find_errors(const std::uint8_t* chosen, bool only_timed) {
  const Checks& checks = only_timed ? timed_checks_ : all_checks_;
  std::vector<WorldError> errors;
  for (const Fault& fault : faults_.find(checks.attributes, chosen)) {
    const Clock clock = clocks_.read(fault.instance);
    try {
      checks.explanations[fault.attribute](HostScope(*spec_, parameters_.read_all(fault.world)), clock,
                                           fault.world, fault.row);
      // The device has rounded otherwise than the host.
      throw InputError({}, "the ", checks.attributes[fault.attribute]->name(), " fails at t = ", clock.time);
    } catch (const InputError&) {
      errors.push_back({fault.world, std::current_exception()});
    }
  }
  return errors;
}

const Attribute& ModelContext::add_update(Attribute& target, const Matrix& next) {
  const Attribute& values = updates_.add(target, next);
  evaluator_.prepare(values);
  return values;
}

void ModelContext::watch_update(const Attribute& next, std::function<std::string(int row)> describe) {
  watched_.push_back(&next);
  watched_descriptions_.push_back(std::move(describe));
}

std::vector<std::pair<int, std::string>> ModelContext::find_failed_updates(const std::uint8_t* chosen) {
  std::vector<std::pair<int, std::string>> failures;
  for (const Fault& fault : faults_.find(watched_, chosen))
    failures.emplace_back(fault.instance, watched_descriptions_[fault.attribute](fault.row));
  return failures;
}

void ModelContext::apply_updates(const std::uint8_t* chosen) {
  assign_together(updates_.targets, updates_.values, chosen);
}

std::vector<WorldError> ModelContext::update_worlds(const Updates& updates, const std::uint8_t* chosen,
                                                    const std::function<std::string(int)>& subject) {
  std::vector<WorldError> errors;
  for (const Fault& fault : faults_.find(updates.values, chosen)) {
    const std::string message =
        text(subject(fault.attribute), "is not finite at t = ", clocks_.read(fault.instance).time, " s");
    errors.push_back({fault.world, std::make_exception_ptr(SolverError(message))});
  }
  assign_together(updates.targets, updates.values, chosen);
  return errors;
}

void ModelContext::assign_together(std::span<Attribute* const> targets,
                                   std::span<const Attribute* const> values, const std::uint8_t* chosen) {
  evaluator_.compute_together(values);
  std::vector<const double*> places;
  for (const Attribute* next : values) places.push_back(evaluator_.values(*next));
  for (std::size_t k = 0; k < places.size(); ++k) {
    copy_rows(device(), targets[k]->overwrite(), places[k], targets[k]->size() * sizeof(double),
              targets[k]->domain(), clocks_.instances(), chosen);
  }
}

}  // namespace yasps
