#pragma once

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/elements/element_kinds.h"

namespace yasps {

// The elements of one kind of some instances as one primitive, with the names that formulas over them see.
// Rest quantities are computed only if a formula uses them.
class ElementSet {
 public:
  // With `reorder`, the elements of each instance are sorted for locality. The instances go world after
  // world. `selected` may list, for each of those in one world, the ascending vertices that elements must lie
  // within.
  ElementSet(ModelContext& context, const BodyModel& bodies, const ElementKind& kind,
             std::vector<const Instance*> instances, const std::string& name, bool reorder,
             std::vector<std::vector<int>> selected = {});

  // The part of an instance whose DOFs an energy over its body sees, or null.
  static const Part* carrier_part(const BodyModel& bodies, const Instance& instance);

  Primitive& primitive() const { return *primitive_; }
  const std::vector<const Instance*>& instances() const { return instances_; }
  // For each instance.
  const std::vector<Sites>& sites() const { return sites_; }
  const ElementKind& kind() const { return *kind_; }
  // For the library's own formulas, no parameter of the scene hides a name.
  void define_names(Scope& scope, bool built_in = false) const;
  // Matrices of inputs whose rows are points, to be taken from the first if the flag is set, or else edges.
  std::vector<std::pair<Matrix, bool>> stress_carriers() const;
  // An attribute of the points, with a row for each of an element's nodes.
  Matrix at_nodes(const Attribute& attribute) const;
  int arity() const { return kind_->corner_count(context_->dimension()); }
  // The nodes of each element, as points of its instance.
  const std::vector<int>& points() const { return points_; }
  // How many of the primitive's instances one element has: 1, or its number of Gauss's points.
  int points_in_element() const { return kind_->is_quadratic ? quadratic_corners(arity()) : 1; }
  // "tet 12 of 'jelly.0'"
  std::string describe(int element) const;

 private:
  friend class ElementNames;

  void add_bodies(Mesh& mesh);
  void add_elements(Mesh& mesh, bool reorder);
  // For elements that are whole bodies.
  const BodyGroup& carrier_group() const;
  // Whether one element stands for all of this instance.
  bool is_whole(const Instance& instance) const;
  // A row for each corner of the element that formulas see, or for each edge from its first corner.
  Matrix gathered(const Attribute& attribute) const;
  Matrix edges(const Attribute& attribute) const;
  // Those corners at rest.
  void find_rest_corners(const Instance& instance, std::size_t element, std::vector<Vec3>& corners) const;
  Sites sites_of(const Instance& instance, std::span<const int> corners) const;

  ModelContext* context_;
  const BodyModel* bodies_;
  const ElementKind* kind_;
  std::vector<const Instance*> instances_;
  std::vector<std::vector<int>> selected_;
  std::vector<Sites> sites_;
  std::vector<int> points_;                 // of each corner, within its instance
  const Attribute* is_reversed_ = nullptr;  // of the points of quadratic segments; see list_gauss_points
  Primitive* primitive_ = nullptr;
  const Connectivity* corners_ = nullptr;
};

}  // namespace yasps
