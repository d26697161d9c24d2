#pragma once

namespace yasps {

// A vertex and an element that the user has clicked on, whose values are shown.
struct Probe {
  int body;
  int slot;    // of the vertex, in Frame::positions
  int vertex;  // its place in CellMesh::slots; negative if the body has no mesh of its own
  int cell;    // likewise
};

}  // namespace yasps
