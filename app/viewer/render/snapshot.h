#pragma once

#include <glm/glm.hpp>

#include "app/viewer/render/stage.h"

namespace yasps {

// A field as one number for each slot or cell; a vector or matrix gives its norm.
struct ScalarField {
  std::string name;
  bool on_cells;
  std::vector<float> values;
  std::array<double, 2> range;  // on the free bodies
  int width = 1;
  std::vector<float> entries = {};  // of vectors and matrices, for each cell or vertex of the CellMesh
};

// One state of a stage.
struct Snapshot {
  Snapshot(const Stage& stage, std::span<const Vec3> places);
  // With the frame's fields, if it has them.
  Snapshot(const Stage& stage, const Frame& state, Markers marks);

  Vec3 position(int slot) const {
    return origin + Vec3{positions[slot].x, positions[slot].y, positions[slot].z};
  }
  const ScalarField* field(const std::string& name) const;
  std::size_t bytes() const;

  int frame = 0;
  double time = 0;
  Vec3 origin;
  std::vector<glm::vec3> positions;
  std::vector<ScalarField> fields;
  std::vector<double> joints;  // the coordinates in the first world that is shown
  Markers markers;
  std::vector<NewtonRecord> trace;
};

Vec3 normal_of(const Plane& plane, const Snapshot& snapshot);
}  // namespace yasps
