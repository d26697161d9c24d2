#pragma once

// Puts a formula over the cells of solids through the tests that a laboratory would: a squeeze, and some
// shears. What a material is like is found in this way, from its formula alone. The results are formulas too.

#include "engine/simulation/context/initial_values.h"
#include "engine/simulation/elements/element_set.h"

namespace yasps {

class MaterialProbe {
 public:
  MaterialProbe(const ElementSet& elements, const BodyModel& bodies, int dimension);

  const ElementSet& elements() const { return *elements_; }
  int dimension() const { return dimension_; }
  // A row for each node of a cell: where it is, and where it rests beside the first.
  const Matrix& positions() const { return positions_; }
  const Matrix& rest_arms() const { return rest_arms_; }

  // The formula where the deformation gradient is this.
  Expr deformed(Expr formula, const Matrix& gradient) const;
  Expr at_rest(Expr formula) const { return deformed(formula, Matrix::identity(dimension_)); }
  // The gradient that stretches by exp(strain), nearly.
  Matrix stretch(const Matrix& strain) const;
  // The first and second derivatives of the formula along a strain, at rest or at that gradient.
  Expr slope(Expr formula, const Matrix& strain) const;
  Expr curvature(Expr formula, const Matrix& strain) const;
  Expr curvature(Expr formula, const Matrix& strain, const Matrix& gradient) const;
  // The same from a strain of this size, either way.
  Expr secant(Expr formula, const Matrix& strain, double size) const;

  // Strains along which an energy's curvature is the cell's volume times λ + 2μ / dimension, or times μ.
  Matrix dilation() const { return Matrix::identity(dimension_) / Matrix(dimension_); }
  std::vector<Matrix> shears() const;

  // For one cell, as the run starts.
  std::vector<double> evaluate(InitialValues& values, std::span<const Expr> formulas, int cell) const;

 private:
  const ElementSet* elements_;
  int dimension_;
  Matrix positions_;
  Matrix rest_arms_;
};

// Each row less the first.
Matrix from_first_row(const Matrix& points);

}  // namespace yasps
