#pragma once

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/elements/element_kinds.h"

namespace yasps {

// The elements of one kind (see Over) of some instances as one primitive, with the names
// that formulas over them see. Rest quantities are computed only if a formula uses them.
class ElementSet {
 public:
  // With `reorder`, the elements of each instance are sorted for locality. `selected` may list, for each
  // instance, the ascending vertices that elements must lie within.
  ElementSet(ModelContext& context, const BodyModel& bodies, Over over,
             std::vector<const Instance*> instances, const std::string& name, bool reorder,
             std::vector<std::vector<int>> selected = {});

  // The part of an instance whose DOFs an energy over its body sees, or null.
  static const Part* carrier_part(const BodyModel& bodies, const Instance& instance);

  Primitive& primitive() const { return *primitive_; }
  const std::vector<const Instance*>& instances() const { return instances_; }
  // For each instance.
  const std::vector<Sites>& sites() const { return sites_; }
  Over over() const { return over_; }
  // For the library's own formulas, no parameter of the scene hides a name.
  void define_names(Scope& scope, bool built_in = false);
  // Matrices of inputs whose rows are points, to be taken from the first if the flag is set, or else edges.
  std::vector<std::pair<Matrix, bool>> stress_carriers() const;
  // "tet 12 of 'jelly.0'"
  std::string describe(int element) const;

 private:
  // Appends a value, given the rest positions of an element's corners, its instance, and its last corner's
  // point (for a body, its number of nodes).
  using RestValue =
      std::function<void(std::span<const Vec3>, const Instance&, int corner, std::vector<double>&)>;

  void add_bodies(Mesh& mesh);
  void add_elements(Mesh& mesh, bool reorder);
  void define_rest(Scope& scope, const std::string& name, Shape shape, const RestValue& value);
  void define_measure(Scope& scope, const std::string& name,
                      const std::function<double(std::span<const Vec3>, const Instance&)>& measure);
  void define_strain(Scope& scope, bool built_in);
  void define_directions(Scope& scope, bool built_in);
  void define_patch_names(Scope& scope);
  void define_cell_names(Scope& scope, bool built_in);
  bool is_hidden(const std::string& name, bool built_in) const;
  int arity() const { return corner_count(over_, context_->dimension()); }
  Matrix gathered(const Attribute& attribute) const;

  ModelContext* context_;
  const BodyModel* bodies_;
  Over over_;
  std::vector<const Instance*> instances_;
  std::vector<std::vector<int>> selected_;
  std::vector<Sites> sites_;
  std::vector<int> points_;  // of each corner, within its instance
  Primitive* primitive_ = nullptr;
  const Connectivity* corners_ = nullptr;
};

}  // namespace yasps
