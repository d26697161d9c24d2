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

template <std::size_t N>
std::size_t drop(std::vector<std::array<int, N>>& cells, const std::vector<bool>& repeats, const char* kind,
                 const Warn& note) {
  const auto count = static_cast<std::size_t>(std::count(repeats.begin(), repeats.end(), true));
  if (count == 0) return 0;
  std::vector<std::string> corners;
  for (const int v : cells[std::find(repeats.begin(), repeats.end(), true) - repeats.begin()])
    corners.push_back(std::to_string(v));
  note(text(count, " ", kind,
            count == 1 ? " repeats an earlier one and was" : "s repeat earlier ones and were",
            " left out; the first has the vertices ", joined(corners)));
  erase_repeats(cells, repeats);
  return count;
}

}  // namespace

std::size_t drop_repeated_cells(ListedMesh& listed, const Warn& note) {
  SimplexMesh& mesh = listed.mesh;
  const std::vector<bool> tets = find_repeats(mesh.tets);
  const std::vector<bool> triangles = find_repeats(mesh.triangles, listed.repeated_triangles);
  listed.repeated_triangles.clear();
  erase_repeats(mesh.regions, mesh.tets.empty() ? triangles : tets);
  erase_repeats(mesh.texture, triangles);
  std::size_t count = drop(mesh.tets, tets, "tet", note);
  count += drop(mesh.triangles, triangles, "triangle", note);
  return count + drop(mesh.edges, find_repeats(mesh.edges), "edge", note);
}

}  // namespace yasps
