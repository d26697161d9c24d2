#include "engine/simulation/energies/energy_check.h"

#include <random>

#include "engine/geometry/mass_properties.h"
#include "engine/minimizer/derivative_check.h"
#include "engine/simulation/elements/element_set.h"

namespace yasps {
namespace {

// The smallest height of an element, or length of a rod's edge; 1 if there are only points.
double smallest_feature(const BodyModel& bodies) {
  double smallest = 1;
  for (const Instance& instance : bodies.instances()) {
    for (const ElementKind& simplex : element_kinds()) {
      if (!simplex.is_simplex || !instance.is_dynamic()) continue;
      const ElementKind& kind = simplex.on(instance);
      if (kind.is_quadratic) continue;  // the edges between its nodes are as short
      const std::vector<int> corners = kind.list(instance);
      const std::size_t arity = kind.corner_count(instance.shape->dimension);
      for (std::size_t first = 0; first < corners.size(); first += arity) {
        const auto cell = std::span(corners).subspan(first, arity);
        smallest = std::min(smallest, simplex_measure(instance.points, cell) /
                                          simplex_measure(instance.points, cell.first(arity - 1)));
      }
    }
  }
  return smallest;
}

}  // namespace

std::vector<DerivativeReport> check_energies(ModelContext& context, const BodyModel& bodies,
                                             const std::vector<Attribute*>& targets,
                                             const ContactModel* contact) {
  Evaluator& evaluator = context.evaluator();
  const std::vector<double> start = read_targets(evaluator, targets);
  const std::vector<Vec3> positions = bodies.read_positions();
  const auto shift = [&](double size) {
    std::mt19937 random(7);
    std::vector<double> values = start;
    for (double& value : values) value += size * std::uniform_real_distribution(-1.0, 1.0)(random);
    write_targets(targets, values);
  };
  // How far points go for a unit change of the DOFs.
  constexpr double kProbe = 1e-6;
  shift(kProbe);
  double leverage = 1;
  const std::vector<Vec3> probed = bodies.read_positions();
  for (std::size_t i = 0; i < positions.size(); ++i)
    leverage = std::max(leverage, norm(probed[i] - positions[i]) / kProbe);

  double least_gap = kInfinity;
  if (contact != nullptr) {
    for (const Contact& pair : contact->narrow_phase().contacts().download())
      least_gap = std::min(least_gap, pair.gap);
  }
  const double feature = smallest_feature(bodies);
  std::vector<DerivativeReport> reports;
  for (const EnergyTerm& term : context.energies()) {
    const Domain& domain = term.attribute->domain();
    DerivativeReport& report =
        reports.emplace_back(DerivativeReport{term.name, domain.name(), domain.count()});
    if (domain.count() == 0) continue;
    const double size = 0.1 * (domain.is_dynamic() ? std::min(feature, least_gap) : feature) / leverage;
    shift(size);
    const DerivativeErrors errors = check_derivatives(evaluator, targets, *term.attribute, term.options,
                                                      std::vector(start.size(), 10 * size));
    report.gradient_error = errors.gradient;
    report.hessian_error = errors.hessian;
  }
  write_targets(targets, start);
  return reports;
}

}  // namespace yasps
