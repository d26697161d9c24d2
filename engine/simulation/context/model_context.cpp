#include "engine/simulation/context/model_context.h"

#include <algorithm>

#include "engine/device/array_scans.h"
#include "engine/simulation/context/live_formula.h"

namespace yasps {

Expr keep_positive(Expr energy, const Matrix& positive) {
  for (const Expr entry : positive.entries()) energy = select(less(0, entry), energy, kInfinity);
  return energy;
}

ModelContext::ModelContext(const SceneSpec& spec, Jit& jit, Warn warn)
    : spec_(&spec),
      warn_(std::move(warn)),
      host_(spec),
      scene_(jit.device()),
      evaluator_(scene_, jit),
      state_(jit.device()),
      clock_{0, spec.time.dt},
      time_(&scene_.add_constant("t", kScalar)),
      step_(&scene_.add_constant("dt", kScalar, {&spec.time.dt, 1})) {
  std::ranges::for_each(spec.notes, warn_);
  timed_ = {time_, step_};
  library_.define("t", *time_);
  library_.define("dt", *step_);
  const std::array gravity{spec.gravity.x, spec.gravity.y, spec.gravity.z};
  library_.define("gravity", scene_.add_constant("gravity", {spec.dimension, 1},
                                                 std::span(gravity).first(spec.dimension)));
  library_.define("dimension", spec.dimension);
  library_.define("inertial", spec.time.is_static() ? 0 : 1);
  for (const auto& parameter : spec.parameters) {
    user_.define_lazily(parameter.first, [this, &parameter] {
      return define_parameter(parameter.first, parameter.second.where);
    });
  }
  for (const auto& [name, function] : spec.definitions.library_functions)
    library_.define_function(name, function);
  for (const auto& [name, function] : spec.definitions.functions) user_.define_function(name, function);
}

Matrix ModelContext::define_parameter(const std::string& name, const SourceLocation& where) {
  const Matrix folded = host_.scope().value_of(name);
  if (reads_any(folded, std::span(host_.variables()).subspan(2))) {
    throw ModelError("'", name,
                     "' differs from place to place; pass it to the energy as one of its parameters");
  }
  const auto check = [this, folded, name, where] {
    if (!std::ranges::all_of(host_.evaluate(folded, clock_), [](double value) { return is_finite(value); }))
      throw InputError(where, "'", name, "' is not finite at t = ", clock_.time);
  };
  check();
  const Matrix live = host_.live_scope().value_of(name);
  if (const HostScope::Entry* entry = host_.entry_of(live[0]); entry != nullptr && entry->parameter == name)
    return given_parameter(name);
  const Attribute& attribute =
      add_live(*this, scene_, text(name, "#", names_made_++), std::array{uniform_run(host_, live)});
  if (host_.varies_in_time(folded)) {
    timed_.insert(&attribute);
    checks_.emplace_back(check);
  }
  return attribute.stored();
}

const Attribute& ModelContext::given_parameter(const std::string& name) {
  const Attribute*& attribute = given_parameters_[name];
  if (attribute == nullptr) {
    const Matrix value = host_.scope().value_of(name);
    attribute = &scene_.add_constant("parameter " + name, value.shape(), host_.evaluate(value, clock_));
  }
  return *attribute;
}

Expr ModelContext::variable(Expr on_host) {
  if (const HostScope::Entry* entry = host_.entry_of(on_host))
    return given_parameter(entry->parameter).value()[entry->index];
  return (on_host == host_.variables()[0] ? time_ : step_)->value()[0];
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

void ModelContext::set_clock(Clock clock) {
  // What reads only the step is not computed again while that stays.
  if (clock.step != clock_.step) step_->set(clock.step);
  time_->set(clock.time);
  clock_ = clock;
  for (const auto& check : checks_) check();
}

void ModelContext::require_finite(const Attribute& attribute, std::function<void(Clock)> explain) {
  checks_.emplace_back([this, &attribute, explain = std::move(explain)] {
    const auto count = static_cast<int>(attribute.size());
    if (first_not_finite(device(), evaluator_.values(attribute), count) < count) explain(clock_);
  });
}

const Attribute& ModelContext::add_update(Attribute& target, const Matrix& next) {
  updates_.push_back(&target.domain().add_computed("next " + target.name(), reshape(next, target.shape())));
  updated_.push_back(&target);
  evaluator_.prepare(*updates_.back());
  return *updates_.back();
}

void ModelContext::apply_updates() {
  evaluator_.compute_together(updates_);
  std::vector<const double*> values;
  for (const Attribute* next : updates_) values.push_back(evaluator_.values(*next));
  for (std::size_t k = 0; k < values.size(); ++k)
    device().copy(updated_[k]->overwrite(), values[k], updated_[k]->size() * sizeof(double));
}

}  // namespace yasps
