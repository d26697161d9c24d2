#pragma once

#include "engine/simulation/energies/body_energies.h"
#include "engine/simulation/energies/user_primitives.h"
#include "engine/simulation/frame.h"

namespace yasps {

// Values on every vertex and element of every body: the standard ones, and the scene's `output.fields`.
class FieldReport {
 public:
  // Checks the scene's fields. Nothing is compiled before the first call of `fields`.
  FieldReport(ModelContext& context, const BodyModel& bodies, const BodyEnergies& energies,
              UserPrimitives& primitives);

  CellMesh mesh() const;
  std::vector<Field> fields();

 private:
  // Values on some elements, for one field.
  struct Source {
    const ElementSet* elements;  // null for a primitive's
    const Attribute* attribute;
  };

  struct UserField {
    const FieldSpec* spec;
    std::vector<Source> sources;
  };

  void add_user_field(const FieldSpec& spec, UserPrimitives& primitives);
  Field evaluate(const UserField& field) const;
  // Adds each element's row of values to the cells that it stands for, or if `extensive` shares it among
  // them.
  void spread(const Source& source, bool extensive, std::vector<double>& by_cell) const;
  std::vector<Field> cell_fields(const std::vector<Vec3>& positions);

  ModelContext* context_;
  const BodyModel* bodies_;
  const BodyEnergies* energies_;
  std::vector<int> first_vertex_{0};  // for each instance, and then the total
  std::vector<int> first_cell_{0};
  std::vector<double> rest_volumes_;
  std::vector<Source> materials_;  // energy, and then the virial
  bool prepared_ = false;
  std::deque<ElementSet> elements_;
  std::vector<UserField> user_fields_;
};

}  // namespace yasps
