// Compares derivatives with central differences along a direction d: g·d with (E(x + h d) - E(x - h d)) / 2h,
// and H d with the same difference of the gradient.

#include "engine/minimizer/derivative_check.h"

#include <algorithm>
#include <random>

#include "engine/minimizer/minimizer.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

double ratio(double error, double size) {
  if (!is_finite(error)) return kInfinity;
  return error == 0 ? 0 : error / size;
}

}  // namespace

std::vector<double> read_targets(Evaluator& evaluator, const std::vector<Attribute*>& targets) {
  std::vector<double> values;
  for (const Attribute* target : targets)
    std::ranges::copy(evaluator.read(*target), std::back_inserter(values));
  return values;
}

void write_targets(const std::vector<Attribute*>& targets, std::span<const double> values) {
  for (Attribute* target : targets) {
    const std::size_t size = target->size();
    target->set(values.first(size));
    values = values.subspan(size);
  }
}

DerivativeErrors check_derivatives(Evaluator& evaluator, const std::vector<Attribute*>& targets,
                                   const Attribute& energy, EnergyOptions options,
                                   std::vector<double> scales) {
  // A projected Hessian leaves out the curvature of linearized values on purpose, so such an energy is
  // checked in its exact form.
  if (std::ranges::count(post_order(energy.value().entries()), Op::linearized, &Expr::op) > 0)
    options.projection = Projection::none;
  Minimizer minimizer(evaluator, targets);
  minimizer.add_energy(energy, options);
  const std::vector<double> start = read_targets(evaluator, targets);
  scales.resize(start.size(), 1);
  const Evaluator::Freeze freeze(evaluator);
  const auto sample = [&](const std::vector<double>& direction, double step) {
    std::vector<double> values = start;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += step * direction[i];
    write_targets(targets, values);
    minimizer.assemble(false);
    return std::pair(minimizer.total_energy().value, minimizer.gradient());
  };

  constexpr int kDirections = 2;
  std::mt19937 random(1);
  DerivativeErrors worst;
  for (int trial = 0; trial < kDirections; ++trial) {
    std::vector<double> direction = scales;
    for (double& entry : direction) entry *= std::uniform_real_distribution(-1.0, 1.0)(random);
    const std::vector<double> gradient = sample(direction, 0).second;
    const std::vector<double> product = minimizer.hessian_times(direction);
    DerivativeErrors best{kInfinity, kInfinity};
    for (const double step : {1e-3, 1e-5, 1e-7}) {
      const auto [ahead, gradient_ahead] = sample(direction, step);
      const auto [behind, gradient_behind] = sample(direction, -step);
      const double change = (ahead - behind) / (2 * step);
      double slope = 0;
      double slope_size = change * change;
      double error = 0;
      double size = 0;
      for (std::size_t i = 0; i < start.size(); ++i) {
        slope += gradient[i] * direction[i];
        // At a minimum the gradient is zero, so the Hessian's size must help to set the scale of the error.
        slope_size +=
            (gradient[i] * gradient[i] + 1e-8 * product[i] * product[i]) * direction[i] * direction[i];
        const double difference = (gradient_ahead[i] - gradient_behind[i]) / (2 * step);
        error += std::pow(scales[i] * (difference - product[i]), 2);
        // Likewise, the gradient's size sets the scale where the Hessian is zero.
        size += scales[i] * scales[i] *
                (difference * difference + product[i] * product[i] + 1e-6 * gradient[i] * gradient[i]);
      }
      best.gradient = std::min(best.gradient, ratio(std::fabs(change - slope), std::sqrt(slope_size)));
      best.hessian = std::min(best.hessian, std::sqrt(ratio(error, size)));
    }
    worst = {std::max(worst.gradient, best.gradient), std::max(worst.hessian, best.hessian)};
  }
  write_targets(targets, start);
  return worst;
}

}  // namespace yasps
