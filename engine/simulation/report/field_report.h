#pragma once

#include "engine/simulation/array_name.h"
#include "engine/simulation/energies/body_energies.h"
#include "engine/simulation/energies/user_primitives.h"
#include "engine/simulation/frame.h"
#include "engine/simulation/report/field_kernels.h"

namespace yasps {

// Values on every vertex and element of every body: the standard ones, and the scene's `output.fields`.
class FieldReport {
 public:
  // Checks the scene's fields. Nothing is compiled before one is first read.
  FieldReport(ModelContext& context, const BodyModel& bodies, const BodyEnergies& energies,
              UserPrimitives& primitives);

  // It is the same in every world, whose own numbering it has.
  CellMesh mesh() const;
  std::vector<Field> fields(int world);

  // One field on these instances of each world. Both throw ModelError if there is no such field.
  RowShape shape(const std::string& name, Segment instances) const;
  // `values` is device memory.
  void read(const std::string& name, Segment instances, Segment worlds, double* values);

 private:
  // Values on some elements, for one field.
  struct Source {
    const ElementSet* elements;  // null for a primitive's
    const Attribute* attribute;
    // Its Spread, once it has been needed.
    std::optional<Buffer<int>> starts = {};
    std::optional<Buffer<SpreadTerm>> terms = {};
  };

  struct Entry {
    std::string name;
    Field::On on;
    int width;
    std::optional<StandardField> standard;
    std::vector<Source> sources = {};
  };

  void add_user_field(const FieldSpec& spec, UserPrimitives& primitives);
  int place_of(const std::string& name) const;
  WorldSlice slice_of(const Entry& entry, Segment instances, Segment worlds) const;
  void list_cells();
  void list_materials();
  // Each element's row goes to the cells that it stands for or, if it is `extensive`, is shared among them.
  void list_terms(Source& source, Field::On on, bool extensive) const;
  void spread(Source& source, Field::On on, bool extensive, WorldSlice slice, double* field);
  void read_standard(StandardField kind, WorldSlice slice, double* values);

  ModelContext* context_;
  const BodyModel* bodies_;
  const BodyEnergies* energies_;
  std::vector<int> first_vertex_{0};  // for each instance of a world, and then the total
  std::vector<int> first_cell_{0};
  std::deque<ElementSet> elements_;
  std::deque<Entry> entries_;
  // The rest is made when it is first needed.
  std::vector<double> rest_volumes_;
  Buffer<CellAtRest> cells_;
  Buffer<int> vertex_slots_;
  std::optional<std::vector<Source>> materials_;
  Buffer<double> by_cell_;
  Buffer<double> staged_;
};

}  // namespace yasps
