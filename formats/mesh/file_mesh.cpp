#include "formats/mesh/file_mesh.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/geometry/near_pairs.h"
#include "engine/geometry/polygon.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// Of the mesh's size: some units in the last place of the floats that STL and PLY usually hold.
constexpr double kWeldShare = 1e-6;
constexpr std::size_t kMostGroupEntries = 500'000'000;

using FileCell = FileMesh::Cell;

std::span<int> corners_of(FileCell& cell) { return std::span(cell.corners).first(cell.size); }

// Each vertex becomes `kept[vertex]`, which is itself or an earlier one that is kept; negative ones go.
void renumber(FileMesh& file, std::vector<int> kept) {
  int count = 0;
  for (int v = 0; v < count_of(kept); ++v) {
    if (kept[v] == v) {
      file.vertices[count] = file.vertices[v];
      kept[v] = count++;
    } else if (kept[v] >= 0) {
      kept[v] = kept[kept[v]];
    }
  }
  file.vertices.resize(count);
  for (FileCell& cell : file.cells) {
    for (int& corner : corners_of(cell)) corner = kept[corner];
  }
}

void drop_unused_vertices(FileMesh& file) {
  std::vector<int> kept(file.vertices.size(), -1);
  for (FileCell& cell : file.cells) {
    for (const int corner : corners_of(cell)) kept[corner] = corner;
  }
  renumber(file, std::move(kept));
}

int largest_size(const std::vector<FileCell>& cells) {
  return cells.empty() ? 0 : std::ranges::max(cells, {}, &FileCell::size).size;
}

void pick(FileMesh& file, const std::vector<std::string>& objects) {
  std::set<std::string> known;
  std::vector<bool> wanted;
  for (const FileMesh::Label& label : file.labels) {
    known.insert(label.parts.begin(), label.parts.end());
    wanted.push_back(std::ranges::find_first_of(label.parts, objects) != label.parts.end());
  }
  for (const std::string& name : objects) {
    if (!known.contains(name))
      throw ModelError("it has no object or group '", name, "'; ",
                       known.empty() ? "it names none" : suggestion(name, {known.begin(), known.end()}));
  }
  // Cells that only mark groups stay if they lie on what is picked.
  std::vector<bool> used(file.vertices.size());
  int size = 0;
  for (FileCell& cell : file.cells) {
    if (!wanted[cell.label]) continue;
    size = std::max(size, cell.size);
    for (const int corner : corners_of(cell)) used[corner] = true;
  }
  if (size == 0) throw ModelError("'", objects[0], "' has no faces, lines or tets");
  std::erase_if(file.cells, [&](FileCell cell) {
    const bool marks = file.marks_with_cells && cell.size < size &&
                       std::ranges::all_of(corners_of(cell), [&](int corner) { return used[corner]; });
    return !wanted[cell.label] && !marks;
  });
}

// The first of each cluster of near vertices stands for it. Returns how many cells collapsed.
std::size_t weld(FileMesh& file, double distance) {
  const std::vector<Vec3>& x = file.vertices;
  std::vector<int> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](int v) { return std::tie(x[v].x, x[v].y, x[v].z); };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
  // Equal vertices go first, since a thousand at one place would make half a million pairs.
  std::vector<int> kept(x.size());
  for (std::size_t k = 0; k < order.size(); ++k)
    kept[order[k]] = k > 0 && key(order[k]) == key(order[k - 1]) ? kept[order[k - 1]] : order[k];
  renumber(file, kept);

  kept.resize(x.size());
  std::iota(kept.begin(), kept.end(), 0);
  for (const auto& [first, second] : distance > 0 ? near_pairs(x, distance) : std::vector<Edge>()) {
    if (kept[first] == first && kept[second] == second) kept[second] = first;
  }
  renumber(file, kept);
  return std::erase_if(file.cells,
                       [](FileCell cell) { return count_of(used_vertices(corners_of(cell))) < cell.size; });
}

std::map<std::string, std::vector<int>> groups_of(FileMesh& file) {
  std::vector<std::vector<int>> labelled(file.labels.size());
  for (FileCell& cell : file.cells) {
    if (!file.labels[cell.label].parts.empty())
      std::ranges::copy(corners_of(cell), std::back_inserter(labelled[cell.label]));
  }
  std::map<std::string, std::vector<int>> groups;
  std::size_t entries = 0;
  for (std::size_t label = 0; label < labelled.size(); ++label) {
    const std::vector<int> vertices = used_vertices(labelled[label]);
    if ((entries += vertices.size() * file.labels[label].parts.size()) > kMostGroupEntries)
      throw ModelError("its groups hold more than ", kMostGroupEntries, " vertices in all");
    if (vertices.empty()) continue;
    for (const std::string& name : file.labels[label].parts)
      std::ranges::copy(vertices, std::back_inserter(groups[name]));
  }
  for (auto& [name, vertices] : groups) vertices = used_vertices(vertices);
  return groups;
}

// Gmsh 2.2 writes a cell once for each of its physical groups, reversed if that group has it so. The first
// stays.
void drop_repeated_cells(std::vector<FileCell>& cells) {
  std::vector<std::pair<Tet, int>> keys;
  for (const FileCell& cell : cells) std::ranges::sort(keys.emplace_back(cell.corners, count_of(keys)).first);
  std::ranges::sort(keys);
  for (std::size_t k = 1; k < keys.size(); ++k) {
    if (keys[k].first == keys[k - 1].first) cells[keys[k].second].size = 0;
  }
  std::erase_if(cells, [](const FileCell& cell) { return cell.size == 0; });
}

}  // namespace

void FileMesh::add_cell(std::span<const int> corners, int label) {
  std::ranges::copy(corners,
                    cells.emplace_back(FileCell{.size = count_of(corners), .label = label}).corners.begin());
}

void FileMesh::add_polygon(std::span<const int> corners, std::span<const int> uv_corners, int label,
                           const std::function<SourceLocation()>& where) {
  if (corners.size() < 3 || corners.size() > kMostPolygonCorners)
    throw InputError(where(), "a face has ", corners.size(), " corners; it needs from 3 to ",
                     kMostPolygonCorners);
  for (const auto& [a, b, c] : triangulate_polygon(vertices, corners)) {
    add_cell(std::array{corners[a], corners[b], corners[c]}, label);
    if (!uv_corners.empty()) cells.back().uvs = {uv_corners[a], uv_corners[b], uv_corners[c]};
  }
}

int FileMesh::numbered_label(double number) {
  const auto [entry, is_new] = numbered_.try_emplace(number, count_of(labels));
  if (is_new) labels.push_back({{exact_decimal(number)}, number});
  return entry->second;
}

SimplexMesh assemble_mesh(FileMesh file, const MeshFileOptions& options, const Warn& note) {
  if (file.vertices.empty()) throw ModelError("it has no vertices");
  if (!options.objects.empty()) pick(file, options.objects);
  if (!options.objects.empty() || file.is_second_order) drop_unused_vertices(file);
  if (file.is_second_order) note("its elements are of a higher order; only their corners are used");
  if (options.welds.value_or(file.needs_welding)) {
    const double size = max_abs(bounds_of(file.vertices).size());
    if (!is_finite(size)) throw ModelError("its coordinates are too large");
    const std::size_t collapsed = weld(file, options.weld_distance.value_or(kWeldShare * size));
    if (collapsed > 0)
      note(text(collapsed, " cells collapsed when their vertices were welded, and were left out"));
  }

  SimplexMesh mesh{
      .groups = groups_of(file), .uvs = std::move(file.uvs), .region_names = std::move(file.region_names)};
  mesh.vertices = std::move(file.vertices);
  const int size = largest_size(file.cells);
  if (file.marks_with_cells) {
    std::erase_if(file.cells, [&](const FileCell& cell) { return cell.size < size; });
    drop_repeated_cells(file.cells);
  }
  const bool textured =
      std::ranges::any_of(file.cells, [](const FileCell& cell) { return cell.uvs[0] >= 0; });
  if (!textured) mesh.uvs.clear();
  for (const FileCell& cell : file.cells) {
    const auto& [a, b, c, d] = cell.corners;
    if (cell.size == 2) mesh.edges.push_back({a, b});
    if (cell.size == 3) mesh.triangles.push_back({a, b, c});
    if (cell.size == 3 && textured) mesh.texture.push_back({{a, b, c}, cell.uvs});
    if (cell.size == 4) mesh.tets.push_back({a, b, c, d});
    if (cell.size == size && size > 2 && file.has_regions)
      mesh.regions.push_back(file.labels[cell.label].region);
  }
  return mesh;
}

}  // namespace yasps
