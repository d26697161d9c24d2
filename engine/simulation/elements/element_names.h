#pragma once

#include <functional>

#include "engine/simulation/elements/element_set.h"

namespace yasps {

// Where the corners of one element are at rest.
using RestCorners = std::span<const Vec3>;

// What a kind of element defines its names with, in the scope of a formula over an ElementSet. A name costs
// nothing until the formula uses it. This only refers to the set and the scope, so lazy names keep a copy.
class ElementNames {
 public:
  // Appends an element's value. `corner` is its last corner's point, or for a whole body its number of nodes.
  using RestValue = std::function<void(RestCorners, const Instance&, int corner, std::vector<double>&)>;

  // For the library's own formulas, which are `built_in`, no parameter of the scene hides a name.
  ElementNames(const ElementSet& elements, Scope& scope, bool built_in)
      : elements_(&elements), scope_(&scope), built_in_(built_in) {}

  // The names that all kinds share, and then the kind's own.
  void define_all() const;

  // A constant of each element, and the same for a scalar.
  void define_rest(const std::string& name, Shape shape, const RestValue& value) const;
  void define_measure(const std::string& name,
                      const std::function<double(RestCorners, const Instance&)>& measure) const;
  // The sum of a measure over each instance's elements in the set.
  void define_total(const std::string& name,
                    const std::function<double(RestCorners, const Instance&)>& measure) const;
  // `name` is a function of the corners, which are the rows of its argument; `rest_name` is that at rest.
  void define_now_and_at_rest(const std::string& name, const std::function<Matrix(const Matrix&)>& of) const;
  // F, F_previous and rest_inverse, of a simplex.
  void define_strain() const;
  // The threads of a triangle, in the frame of its F.
  void define_directions() const;
  // The width, twist and directors of a rod's bend; see rod_names.cpp.
  void define_section() const;
  // What a whole body's parameterization has, such as its DOFs, by name.
  void define_carried() const;

  int dimension() const { return elements_->context_->dimension(); }
  Matrix value_of(const std::string& name) const { return scope_->value_of(name); }
  // A function of the library.
  Matrix call(const std::string& function, const Matrix& argument) const {
    return elements_->context_->call(function, {argument});
  }

 private:
  void define_corners() const;
  bool is_hidden(const std::string& name) const;

  const ElementSet* elements_;
  Scope* scope_;
  bool built_in_;
};

double triangle_area(Vec3 a, Vec3 b, Vec3 c);
// Throws ModelError if the instance's body has none.
double thickness_of(const Instance& instance);

}  // namespace yasps
