#include "engine/simulation/solids/material_probe.h"

#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// Differences over it are good to about 1e-8, and few materials yield so soon.
constexpr double kProbingStrain = 1e-4;

}  // namespace

Matrix from_first_row(const Matrix& points) {
  Matrix arms(points.shape());
  for (int k = points.cols(); k < points.size(); ++k) arms[k] = points[k] - points[k % points.cols()];
  return arms;
}

MaterialProbe::MaterialProbe(const ElementSet& elements, const BodyModel& bodies, int dimension)
    : elements_(&elements),
      dimension_(dimension),
      positions_(elements.at_nodes(bodies.position())),
      rest_arms_(from_first_row(elements.at_nodes(bodies.rest()))) {}

Expr MaterialProbe::deformed(Expr formula, const Matrix& gradient) const {
  return substitute({&formula, 1}, positions_.entries(), (rest_arms_ * transpose(gradient)).entries())[0];
}

Matrix MaterialProbe::stretch(const Matrix& strain) const {
  const Matrix one = Matrix::identity(dimension_);
  return one + strain * (one + strain * (one + strain * (one + strain / 4) / 3) / 2);
}

Expr MaterialProbe::slope(Expr formula, const Matrix& strain) const {
  return (deformed(formula, stretch(kProbingStrain * strain)) -
          deformed(formula, stretch(-kProbingStrain * strain))) /
         (2 * kProbingStrain);
}

Expr MaterialProbe::curvature(Expr formula, const Matrix& strain) const {
  return secant(formula, strain, kProbingStrain);
}

Expr MaterialProbe::curvature(Expr formula, const Matrix& strain, const Matrix& gradient) const {
  const auto at = [&](double size) { return deformed(formula, gradient * stretch(size * strain)); };
  return (at(kProbingStrain) + at(-kProbingStrain) - 2 * at(0)) / (kProbingStrain * kProbingStrain);
}

Expr MaterialProbe::secant(Expr formula, const Matrix& strain, double size) const {
  return (deformed(formula, stretch(size * strain)) + deformed(formula, stretch(-size * strain)) -
          2 * at_rest(formula)) /
         (size * size);
}

std::vector<Matrix> MaterialProbe::shears() const {
  std::vector<Matrix> strains;
  for (int i = 0; i < dimension_; ++i) {
    for (int j = i + 1; j < dimension_; ++j) {
      Matrix along(Shape{dimension_, dimension_});
      Matrix across = along;
      along(i, i) = across(i, j) = across(j, i) = 0.5;
      along(j, j) = -0.5;
      strains.insert(strains.end(), {along, across});
    }
  }
  return strains;
}

std::vector<double> MaterialProbe::evaluate(InitialValues& values, std::span<const Expr> formulas,
                                            int cell) const {
  InitialValues::Formulas on_host(values, elements_->primitive(), formulas);
  const std::span<const double> results = on_host(cell);
  return {results.begin(), results.end()};
}

}  // namespace yasps
