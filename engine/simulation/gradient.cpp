#include "engine/simulation/gradient.h"

#include <algorithm>
#include <numeric>

#include "engine/base/stopwatch.h"
#include "engine/spec/fixed_uses.h"
#include "engine/spec/host_scope.h"

namespace yasps {
namespace {

const FitSpec& fit_of(const SceneSpec& spec) {
  if (!spec.fit || spec.fit->parameters.empty())
    throw InputError(
        spec.fit ? spec.fit->where : SourceLocation{},
        "a gradient needs a `fit` with `parameters` and a loss, as in fit: {parameters: {grip: {}}, "
        "final_loss: \"squared_norm(ball.velocity)\"}");
  return *spec.fit;
}

void require_gradient(const Simulation& simulation, const HostScope& host, const FitParameter& parameter) {
  const SceneSpec& spec = simulation.spec();
  const auto refuse = [&](const auto&... cause) {
    throw InputError(parameter.where, "there is no gradient by '", parameter.name, "', which ", cause...);
  };
  if (const FixedUse* use = simulation.fixed_use(parameter.name);
      use != nullptr && use->until == FixedUse::Until::ever)
    refuse(kStructural, ", at ", use->where.key, " in line ", use->where.line);
  const auto own = std::ranges::find(spec.parameters, parameter.name, &Bindings::value_type::first);
  if (own == spec.parameters.end()) return;
  if (!host.scope().value_of(parameter.name).is_constant())
    refuse("is a formula of time, of the state or of X; fit the numbers in that formula, or a table");
  for (const auto& reached : names_reached(spec, own->second)) {
    if (std::ranges::count(fit_of(spec).parameters, reached.first, &FitParameter::name) > 0)
      refuse("is worked out from '", reached.first, "'; list only one of them");
  }
}

void require_no_failure(const Simulation& simulation) {
  for (int world = 0; world < simulation.world_count(); ++world) {
    if (!simulation.error(world).empty())
      throw SolverError(text("world ", simulation.spec().all_worlds().first + world,
                             " has failed: ", simulation.error(world)));
  }
}

// One direction in which a parameter is checked.
struct Probe {
  std::string label;
  std::vector<double> direction;
};

// Each of a few entries. Otherwise the gradient itself, and two directions at random.
std::vector<Probe> probes_of(const std::string& name, std::span<const double> gradient) {
  constexpr std::size_t kMostEntries = 12;
  std::vector<Probe> probes;
  if (gradient.size() <= kMostEntries) {
    for (std::size_t k = 0; k < gradient.size(); ++k) {
      probes.push_back(
          {gradient.size() == 1 ? name : text(name, "[", k, "]"), std::vector<double>(gradient.size())});
      probes.back().direction[k] = 1;
    }
    return probes;
  }
  const double largest = std::fabs(std::ranges::max(gradient, {}, [](double v) { return std::fabs(v); }));
  probes = {{name + ", uphill", {}}, {name + ", at random", {}}, {name + ", at random", {}}};
  for (int k = 0; k < count_of(gradient); ++k) {
    probes[0].direction.push_back(largest > 0 ? gradient[k] / largest : 1);
    for (int draw = 1; draw < 3; ++draw)
      probes[draw].direction.push_back(2 * random_in_world(draw, k, 0) - 1);
  }
  return probes;
}

class GradientChecker {
 public:
  GradientChecker(Simulation& simulation, const FitParameter& parameter, const Gradient& gradient)
      : simulation_(simulation),
        parameter_(parameter),
        loss_(gradient.loss),
        gradient_(gradient.by_parameter.at(parameter.name)),
        values_(read_fit_values(simulation, parameter.name)) {
    for (const double value : values_) size_ = std::max(size_, std::fabs(value));
    if (size_ == 0) size_ = is_finite(parameter.max - parameter.min) ? parameter.max - parameter.min : 1;
  }

  GradientCheck check(const Probe& probe) {
    // The loss jumps a little wherever the integrator takes another number of steps, and a difference across
    // such a place is wrong. So smaller steps follow, and a larger one for a loss that is near its round-off.
    constexpr std::array kSteps{1e-5, 1e-6, 1e-4, 1e-7, 1e-3};
    const SceneSpec& spec = simulation_.spec();
    const double allowed =
        spec.contact.enabled && spec.has_friction() && spec.instance_count() > 1 ? 1e-2 : 1e-3;
    const double adjoint =
        std::inner_product(gradient_.begin(), gradient_.end(), probe.direction.begin(), 0.0);
    GradientCheck best{probe.label, adjoint, std::nan(""), kInfinity, false};
    for (std::size_t k = 0; k < kSteps.size() && best.error > allowed / 10; ++k) {
      const double difference = central_difference(probe.direction, kSteps[k] * size_);
      const double error = difference == adjoint
                               ? 0
                               : std::fabs(difference - adjoint) /
                                     std::max({std::fabs(difference), std::fabs(adjoint), negligible()});
      if (error < best.error) best = {probe.label, adjoint, difference, error, error <= allowed};
    }
    return best;
  }

 private:
  // An entry that is zero by symmetry is measured against the others, and against the loss.
  double negligible() const {
    const double norm =
        std::sqrt(std::inner_product(gradient_.begin(), gradient_.end(), gradient_.begin(), 0.0));
    return std::max(1e-3 * norm, 1e-6 * std::fabs(loss_) / size_);
  }

  // It is one-sided where the scene is not valid on the other side.
  double central_difference(std::span<const double> direction, double step) {
    std::array<double, 2> steps{step, -step};
    std::array<double, 2> losses{loss_, loss_};
    for (std::size_t side = 0; side < 2; ++side) {
      std::vector<double> values = values_;
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k] += steps[side] * direction[k % direction.size()];
      try {
        write_fit_values(simulation_, parameter_.name, values);
        losses[side] = find_loss(simulation_);
      } catch (const InputError&) {
        steps[side] = 0;
      }
    }
    write_fit_values(simulation_, parameter_.name, values_);
    return (losses[0] - losses[1]) / (steps[0] - steps[1]);
  }

  Simulation& simulation_;
  const FitParameter& parameter_;
  double loss_;
  const std::vector<double>& gradient_;
  std::vector<double> values_;
  double size_ = 0;
};

}  // namespace

RowShape fit_shape(Simulation& simulation, const std::string& name) {
  const TableSpec* table = simulation.spec().find_table(name);
  if (table == nullptr) return simulation.shape({ArrayName::Of::parameter, name});
  return table->width == 1 ? RowShape{count_of(table->times)}
                           : RowShape{count_of(table->times), table->width};
}

std::vector<double> read_fit_values(Simulation& simulation, const std::string& name) {
  return simulation.spec().find_table(name) != nullptr ? simulation.read_table(name)
                                                       : simulation.read({ArrayName::Of::parameter, name});
}

void write_fit_values(Simulation& simulation, const std::string& name, std::span<const double> values) {
  if (simulation.spec().find_table(name) != nullptr) return simulation.write_table(name, values);
  simulation.write({ArrayName::Of::parameter, name}, values);
}

double present_loss(Simulation& simulation) {
  require_no_failure(simulation);
  const std::vector<double> losses = simulation.read({ArrayName::Of::loss, ""});
  const double loss = std::accumulate(losses.begin(), losses.end(), 0.0);
  if (is_finite(loss)) return loss;
  const FitSpec& fit = simulation.spec().fit.value();
  throw SolverError(text((fit.final_loss ? fit.final_loss->where : fit.where).prefix(), "is not finite"));
}

void start_fit_run(Simulation& simulation) {
  const HostScope host(simulation.spec());
  for (const FitParameter& parameter : fit_of(simulation.spec()).parameters) {
    require_gradient(simulation, host, parameter);
    // A formula is read only until its parameter has been given a value.
    write_fit_values(simulation, parameter.name, read_fit_values(simulation, parameter.name));
  }
  simulation.reset();
}

Gradient finish_gradient(Simulation& simulation, Recording& recording) {
  const Stopwatch stopwatch;
  const SceneSpec& spec = simulation.spec();
  Gradient gradient{present_loss(simulation), {}};
  std::vector<std::string> names;
  for (const FitParameter& parameter : fit_of(spec).parameters) names.push_back(parameter.name);
  recording.start_backward(recording.frames(), names, true);
  recording.seed({ArrayName::Of::loss, ""}, std::vector<double>(simulation.world_count(), 1).data());
  while (recording.cursor() > 0) recording.step_back();

  for (const std::string& name : names) {
    const bool is_table = spec.find_table(name) != nullptr;
    std::vector<double>& sum = gradient.by_parameter[name];
    sum.resize(size_of(fit_shape(simulation, name)));
    for (const std::vector<double>& rows :
         {is_table ? recording.take_table_gradient(name) : recording.take_gradient(name),
          recording.gradient_of_start(name, is_table)}) {
      for (std::size_t k = 0; k < rows.size(); ++k) sum[k % sum.size()] += rows[k];
    }
    if (!std::ranges::all_of(sum, [](double value) { return is_finite(value); }))
      throw SolverError(
          text("the gradient by '", name,
               "' is not finite; look for a root, a norm or a logarithm of zero in what reads it"));
  }
  gradient.backward_seconds = stopwatch.seconds();
  return gradient;
}

double find_loss(Simulation& simulation) {
  start_fit_run(simulation);
  for (int frame = 0; frame < simulation.spec().time.frames; ++frame) {
    simulation.advance();
    require_no_failure(simulation);
  }
  return present_loss(simulation);
}

Gradient find_gradient(Simulation& simulation) {
  start_fit_run(simulation);
  Recording recording(simulation);
  while (recording.frames() < simulation.spec().time.frames) {
    recording.advance();
    require_no_failure(simulation);
  }
  return finish_gradient(simulation, recording);
}

std::vector<GradientCheck> check_gradient(Simulation& simulation, const Gradient& gradient) {
  std::vector<GradientCheck> checks;
  for (const FitParameter& parameter : fit_of(simulation.spec()).parameters) {
    GradientChecker checker(simulation, parameter, gradient);
    for (const Probe& probe : probes_of(parameter.name, gradient.by_parameter.at(parameter.name)))
      checks.push_back(checker.check(probe));
  }
  return checks;
}

}  // namespace yasps
