#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>

#include "engine/base/error.h"
#include "engine/spec/body_spec.h"

namespace yasps {

using VertexGroups = std::map<std::string, std::vector<int>>;

struct GltfAsset;

// A mesh with its cells as its source lists them, repeats included.
struct ListedMesh {
  SimplexMesh mesh;
  // Those of polygons that repeat earlier ones. A repeat from another corner may be split along other
  // diagonals.
  std::vector<int> repeated_triangles = {};
  // The groups with comments taken for names, if that differs; fingerprints in checkpoints may have them so.
  std::optional<VertexGroups> former_groups = {};
  // If it is from a file: for each vertex, its place among those that the file lists, and how many those are.
  std::vector<int> sources = {};
  int listed_vertices = 0;
  std::shared_ptr<const GltfAsset> gltf = {};
  int order = 1;  // 2 if its cells have a node on each edge
  RepeatedCells dropped = {};
};

// Keeps the first of cells that have the same corners in any order, with its region and its texture, and says
// so to `note`. Returns how many tets, triangles and edges went.
std::size_t drop_repeated_cells(ListedMesh& listed, const Warn& note);

// For each key, the place of the first that equals it.
template <class Key>
std::vector<int> first_places(const std::vector<Key>& keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int a, int b) { return keys[a] < keys[b]; });
  std::vector<int> first(keys.size());
  for (std::size_t k = 0; k < order.size(); ++k)
    first[order[k]] = k > 0 && keys[order[k]] == keys[order[k - 1]] ? first[order[k - 1]] : order[k];
  return first;
}

}  // namespace yasps
