#include "engine/spec/host_scope.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"

namespace yasps {

HostScope::HostScope(const SceneSpec& spec) : variables_(9) {
  for (Expr& variable : variables_) variable = graph_.new_input();
  const std::vector<Expr>& v = variables_;
  library_.define("t", v[0]);
  library_.define("dt", v[1]);
  const auto vector = [n = spec.dimension](std::vector<Expr> entries) {
    entries.resize(n);
    return Matrix::vector(std::move(entries));
  };
  library_.define("X", vector({v[2], v[3], v[4]}));
  library_.define("center", vector({v[5], v[6], v[7]}));
  library_.define("region", v[8]);
  library_.define("dimension", spec.dimension);
  library_.define_lazily("gravity", [&spec, vector] {
    return vector({spec.gravity.x, spec.gravity.y, spec.gravity.z});
  });
  for (const auto& [name, function] : spec.definitions.library_functions)
    library_.define_function(name, function);
  for (const auto& [name, function] : spec.definitions.functions) scene_.define_function(name, function);
  for (const auto& [name, function] : spec.definitions.functions) live_.define_function(name, function);
  scene_.define_formulas(spec.parameters);
  for (const auto& parameter : spec.parameters) {
    live_.define_lazily(parameter.first, [this, &spec, &parameter] {
      const Matrix value = scene_.value_of(parameter.first);
      const auto is_mentioned = [&](const auto& other) { return parameter.second.mentions(other.first); };
      if (!value.is_constant() || std::ranges::any_of(spec.parameters, is_mentioned))
        return parameter.second.mentions(parameter.first) ? value : evaluate_live(parameter.second);
      Matrix variables(value.shape());
      for (int k = 0; k < value.size(); ++k) {
        variables[k] = graph_.new_input();
        entries_[variables[k].index()] = {parameter.first, k};
      }
      return variables;
    });
  }
}

const HostScope::Entry* HostScope::entry_of(Expr variable) const {
  const auto found = variable.op() == Op::input ? entries_.find(variable.index()) : entries_.end();
  return found == entries_.end() ? nullptr : &found->second;
}

Matrix HostScope::evaluate_live(const Formula& formula) const {
  Matrix folded = scene_.evaluate(formula);
  try {
    const Matrix live = live_.evaluate(formula);
    return live.shape() == folded.shape() ? live : folded;
  } catch (const InputError&) {
    return folded;
  }
}

std::vector<double> HostScope::values(Clock clock, Vec3 point, Vec3 center, double region) {
  return {clock.time, clock.step, point.x, point.y, point.z, center.x, center.y, center.z, region};
}

bool HostScope::varies_in_time(const Matrix& formula) const {
  return reads_any(formula, std::span(variables_).first(2));
}
bool HostScope::varies_in_space(const Matrix& formula) const {
  return reads_any(formula, std::span(variables_).subspan(2, 3)) || reads_region(formula);
}
bool HostScope::reads_region(const Matrix& formula) const {
  return reads_any(formula, std::span(variables_).last(1));
}

std::vector<double> HostScope::evaluate(const Matrix& formula, Clock clock) const {
  const Vec3 origin;
  return evaluate_at(formula, clock, {&origin, 1});
}

std::vector<double> HostScope::evaluate_at(const Matrix& formula, Clock clock, std::span<const Vec3> points,
                                           Vec3 center) const {
  Interpreter interpreter(formula.entries(), variables_);
  std::vector<double> inputs = values(clock, {}, center);
  std::vector<double> results;
  results.reserve(points.size() * formula.size());
  for (const Vec3& point : points) {
    for (int k = 0; k < 3; ++k) inputs[2 + k] = point[k];
    std::ranges::copy(interpreter(inputs), std::back_inserter(results));
  }
  return results;
}

bool reads_any(const Matrix& formula, std::span<const Expr> inputs) {
  const std::vector<Expr> read = inputs_of(formula.entries());
  return std::ranges::find_first_of(read, inputs) != read.end();
}

}  // namespace yasps
