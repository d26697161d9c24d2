#include "formats/mesh/file_mesh.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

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
      file.sources[count] = file.sources[v];
      kept[v] = count++;
    } else if (kept[v] >= 0) {
      kept[v] = kept[kept[v]];
    }
  }
  file.vertices.resize(count);
  file.sources.resize(count);
  for (FileCell& cell : file.cells) {
    for (int& corner : corners_of(cell)) corner = kept[corner];
  }
  for (Bulge& bulge : file.bulges) {
    for (int& end : bulge.ends) end = end < 0 ? end : kept[end];
  }
}

std::vector<Bulge> distinct_bulges(std::vector<Bulge> bulges) {
  for (Bulge& bulge : bulges) std::ranges::sort(bulge.ends);
  std::erase_if(bulges, [](const Bulge& bulge) { return bulge.ends[0] < 0; });
  std::ranges::stable_sort(bulges, {}, &Bulge::ends);
  const auto is_same_edge = [](const Bulge& a, const Bulge& b) { return a.ends == b.ends; };
  bulges.erase(std::unique(bulges.begin(), bulges.end(), is_same_edge), bulges.end());
  return bulges;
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
  const auto motion_of = [&](int v) { return file.motions.empty() ? 0.0 : file.motions[file.sources[v]]; };
  std::vector<std::array<double, 4>> places;
  places.reserve(x.size());
  for (int v = 0; v < count_of(x); ++v) places.push_back({x[v].x, x[v].y, x[v].z, motion_of(v)});
  // Equal vertices go first, since a thousand at one place would make half a million pairs.
  std::vector<int> kept = first_places(places);
  renumber(file, kept);

  kept.resize(x.size());
  std::iota(kept.begin(), kept.end(), 0);
  for (const auto& [first, second] : distance > 0 ? near_pairs(x, distance) : std::vector<Edge>()) {
    if (kept[first] == first && kept[second] == second && motion_of(first) == motion_of(second))
      kept[second] = first;
  }
  renumber(file, kept);
  return std::erase_if(file.cells,
                       [](FileCell cell) { return count_of(used_vertices(corners_of(cell))) < cell.size; });
}

VertexGroups groups_of(FileMesh& file) {
  std::vector<std::vector<int>> labelled(file.labels.size());
  for (FileCell& cell : file.cells) {
    if (!file.labels[cell.label].parts.empty())
      std::ranges::copy(corners_of(cell), std::back_inserter(labelled[cell.label]));
  }
  VertexGroups groups;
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

std::optional<VertexGroups> former_groups_of(FileMesh& file) {
  bool differs = false;
  for (FileMesh::Label& label : file.labels) {
    if (label.former_parts) label.parts = *label.former_parts;
    differs = differs || label.former_parts;
  }
  return differs ? std::optional(groups_of(file)) : std::nullopt;
}

// Gmsh 2.2 writes a cell once for each of its physical groups, reversed if that group has it so. The first
// stays. Returns how many of those that went were in no other group.
int merge_cells_of_groups(std::vector<FileCell>& cells) {
  std::vector<Tet> keys;
  for (const FileCell& cell : cells) std::ranges::sort(keys.emplace_back(cell.corners));
  const std::vector<int> first = first_places(keys);
  int repeats = 0;
  for (int c = 0; c < count_of(cells); ++c) {
    if (first[c] == c) continue;
    cells[c].size = 0;
    repeats += cells[c].label == cells[first[c]].label ? 1 : 0;
  }
  std::erase_if(cells, [](const FileCell& cell) { return cell.size == 0; });
  return repeats;
}

// The places, among the triangles, of those whose polygon has the corners of an earlier one.
std::vector<int> triangles_of_repeated_polygons(const std::vector<FileCell>& cells) {
  std::vector<std::vector<int>> corners;
  std::vector<std::pair<int, int>> polygon_of_triangle;
  int triangle = 0;
  int last = -1;
  for (const FileCell& cell : cells) {
    if (cell.polygon >= 0) {
      if (std::exchange(last, cell.polygon) != cell.polygon) corners.emplace_back();
      corners.back().insert(corners.back().end(), cell.corners.begin(), cell.corners.begin() + 3);
      polygon_of_triangle.emplace_back(triangle, count_of(corners) - 1);
    }
    triangle += cell.size == 3 ? 1 : 0;
  }
  for (std::vector<int>& polygon : corners) sort_unique(polygon);
  const std::vector<int> first = first_places(corners);
  std::vector<int> repeated;
  for (const auto& [place, polygon] : polygon_of_triangle) {
    if (first[polygon] != polygon) repeated.push_back(place);
  }
  return repeated;
}

}  // namespace

void FileMesh::add_cell(std::span<const int> corners, int label) {
  std::ranges::copy(corners,
                    cells.emplace_back(FileCell{.size = count_of(corners), .label = label}).corners.begin());
}

void FileMesh::add_edge_node(Edge ends, int node) {
  is_quadratic = true;
  const Vec3 offset = vertices[node] - 0.5 * (vertices[ends[0]] + vertices[ends[1]]);
  if (max_abs(offset) > 0) bulges.push_back({ends, offset});
}

void FileMesh::add_polygon(std::span<const int> corners, std::span<const int> uv_corners, int label,
                           const std::function<SourceLocation()>& where) {
  if (corners.size() < 3 || corners.size() > kMostPolygonCorners)
    throw InputError(where(), "a face has ", corners.size(), " corners; it needs from 3 to ",
                     kMostPolygonCorners);
  const int polygon = corners.size() > 3 ? count_of(cells) : -1;
  for (const auto& [a, b, c] : triangulate_polygon(vertices, corners)) {
    add_cell(std::array{corners[a], corners[b], corners[c]}, label);
    cells.back().polygon = polygon;
    if (!uv_corners.empty()) cells.back().uvs = {uv_corners[a], uv_corners[b], uv_corners[c]};
  }
}

int FileMesh::numbered_label(double number) {
  const auto [entry, is_new] = numbered_.try_emplace(number, count_of(labels));
  if (is_new) labels.push_back({{exact_decimal(number)}, number});
  return entry->second;
}

ListedMesh assemble_mesh(FileMesh file, const MeshFileOptions& options, const Warn& note) {
  if (file.vertices.empty()) throw ModelError("it has no vertices");
  std::ranges::for_each(file.notes, note);
  const int listed = count_of(file.vertices);
  file.sources.resize(listed);
  std::iota(file.sources.begin(), file.sources.end(), 0);
  if (options.welds) file.motions.clear();
  if (file.unlisted_points > 0 && options.objects.empty())
    note(text(file.unlisted_points,
              " of its vertices are in no `p` line, but are points too; to leave them out, pick a group with "
              "`object`"));
  if (!options.objects.empty()) pick(file, options.objects);
  if (!options.objects.empty() || file.has_inner_nodes) drop_unused_vertices(file);
  if (file.has_inner_nodes && !file.is_quadratic)
    note("its elements are of a higher order than quadratic triangles or tets; only their corners are used");
  if (options.welds.value_or(file.needs_welding)) {
    const double size = max_abs(bounds_of(file.vertices).size());
    if (!is_finite(size)) throw ModelError("its coordinates are too large");
    const std::size_t collapsed = weld(file, options.weld_distance.value_or(kWeldShare * size));
    if (collapsed > 0)
      note(text(collapsed, " cells collapsed when their vertices were welded, and were left out"));
  }

  SimplexMesh mesh{
      .groups = groups_of(file), .uvs = std::move(file.uvs), .region_names = std::move(file.region_names)};
  std::optional<VertexGroups> former_groups = former_groups_of(file);
  mesh.vertices = std::move(file.vertices);
  mesh.bulges = distinct_bulges(std::move(file.bulges));
  const int size = largest_size(file.cells);
  if (file.marks_with_cells) {
    std::erase_if(file.cells, [&](const FileCell& cell) { return cell.size < size; });
    if (const int repeats = merge_cells_of_groups(file.cells); repeats > 0)
      note(text(repeats,
                repeats == 1 ? " cell repeats an earlier one and was" : " cells repeat earlier ones and were",
                " left out"));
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
  return {std::move(mesh),
          triangles_of_repeated_polygons(file.cells),
          std::move(former_groups),
          std::move(file.sources),
          listed,
          file.gltf,
          file.is_quadratic ? 2 : 1};
}

}  // namespace yasps
