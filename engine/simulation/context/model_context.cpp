#include "engine/simulation/context/model_context.h"

#include <algorithm>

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
      clock_{0, spec.time.dt} {
  std::ranges::for_each(spec.notes, warn_);
  for (const std::string name : {"t", "dt", "gravity"}) {
    library_.define_lazily(
        name, [this, name] { return scene_constant(name, host_.scope(true).value_of(name), {}); });
  }
  library_.define("dimension", spec.dimension);
  library_.define("inertial", spec.time.is_static() ? 0 : 1);
  for (const auto& parameter : spec.parameters) {
    user_.define_lazily(parameter.first, [this, &parameter] {
      return scene_constant(parameter.first, host_.scope().value_of(parameter.first), parameter.second.where);
    });
  }
  for (const auto& [name, function] : spec.definitions.library_functions)
    library_.define_function(name, function);
  for (const auto& [name, function] : spec.definitions.functions) user_.define_function(name, function);
}

Matrix ModelContext::scene_constant(const std::string& name, const Matrix& formula,
                                    const SourceLocation& where) {
  if (reads_any(formula, std::span(host_.variables()).subspan(2))) {
    throw ModelError("'", name,
                     "' differs from place to place; pass it to the energy as one of its parameters");
  }
  Attribute& constant = scene_.add_constant(text(name, "#", names_made_++), formula.shape());
  if (host_.varies_in_time(formula)) timed_.insert(&constant);
  follow_clock(follows_clock(constant), [this, &constant, formula, name, where](Clock clock) {
    const std::vector<double> values = host_.evaluate(formula, clock);
    if (!std::ranges::all_of(values, [](double value) { return is_finite(value); })) {
      throw InputError(where, "'", name, "' is not finite at t = ", clock.time);
    }
    constant.set(values);
  });
  return constant;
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

void ModelContext::follow_clock(bool repeats, const std::function<void(Clock)>& update) {
  update(clock_);
  if (repeats) updates_.push_back(update);
}

void ModelContext::set_clock(Clock clock) {
  clock_ = clock;
  for (const auto& update : updates_) update(clock);
}

}  // namespace yasps
