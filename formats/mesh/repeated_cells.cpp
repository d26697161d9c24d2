#include "formats/mesh/repeated_cells.h"

namespace yasps {
namespace {

// `known` are repeats already, so no other cell goes for their sake.
template <std::size_t N>
std::vector<bool> find_repeats(std::vector<std::array<int, N>> cells, const std::vector<int>& known = {}) {
  for (std::array<int, N>& cell : cells) std::ranges::sort(cell);
  for (const int c : known) cells[c].fill(-1);
  const std::vector<int> first = first_places(cells);
  std::vector<bool> repeats(cells.size());
  for (int c = 0; c < count_of(cells); ++c) repeats[c] = first[c] != c || cells[c][0] < 0;
  return repeats;
}

// `values` has one for each cell, or none.
template <class Value>
void erase_repeats(std::vector<Value>& values, const std::vector<bool>& repeats) {
  std::size_t kept = 0;
  for (std::size_t c = 0; c < values.size(); ++c) {
    if (!repeats[c]) values[kept++] = values[c];
  }
  values.resize(kept);
}

// Returns the cells that went.
template <std::size_t N>
std::vector<std::array<int, N>> drop(std::vector<std::array<int, N>>& cells, const std::vector<bool>& repeats,
                                     const char* kind, const Warn& note) {
  std::vector<std::array<int, N>> dropped;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    if (repeats[c]) dropped.push_back(cells[c]);
  }
  if (dropped.empty()) return dropped;
  std::vector<std::string> corners;
  for (const int v : dropped[0]) corners.push_back(std::to_string(v));
  note(text(dropped.size(), " ", kind,
            dropped.size() == 1 ? " repeats an earlier one and was" : "s repeat earlier ones and were",
            " left out; the first has the vertices ", joined(corners)));
  erase_repeats(cells, repeats);
  return dropped;
}

}  // namespace

std::size_t drop_repeated_cells(ListedMesh& listed, const Warn& note) {
  SimplexMesh& mesh = listed.mesh;
  const std::vector<bool> tets = find_repeats(mesh.tets);
  const std::vector<bool> triangles = find_repeats(mesh.triangles, listed.repeated_triangles);
  listed.repeated_triangles.clear();
  erase_repeats(mesh.regions, mesh.tets.empty() ? triangles : tets);
  erase_repeats(mesh.texture, triangles);
  const std::size_t dropped_tets = drop(mesh.tets, tets, "tet", note).size();
  listed.dropped = {drop(mesh.triangles, triangles, "triangle", note),
                    drop(mesh.edges, find_repeats(mesh.edges), "edge", note)};
  return dropped_tets + listed.dropped.triangles.size() + listed.dropped.edges.size();
}

}  // namespace yasps
