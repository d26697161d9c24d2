#include "formats/scene/mesh_reader.h"

#include <algorithm>

#include "engine/geometry/generators.h"
#include "engine/geometry/planar.h"
#include "engine/geometry/topology.h"
#include "engine/spec/generator_spec.h"
#include "formats/animation/mesh_animation.h"
#include "formats/mesh/mesh_file.h"
#include "formats/scene/fingerprint.h"

namespace yasps {
namespace {

template <std::size_t N>
std::array<double, N> read_sizes(const YamlNode& node, const Numbers& numbers) {
  std::array<double, N> sizes{};
  std::ranges::copy(numbers.array(node, {N, 1}), sizes.begin());
  if (std::ranges::min(sizes) <= 0) throw InputError(node.where(), "sizes must be positive");
  return sizes;
}

template <std::size_t N>
std::array<int, N> read_cells(const YamlNode* node, const Numbers& numbers, int elements_in_cell) {
  std::array<int, N> cells{};
  cells.fill(GeneratorSpec().cells);
  if (node == nullptr) return cells;
  double total = elements_in_cell;
  const std::vector<double> counts = numbers.array(*node, {N, 1});
  for (std::size_t k = 0; k < N; ++k) {
    if (counts[k] < 1 || counts[k] != std::round(counts[k]))
      throw InputError(node->where(), "counts of cells must be whole numbers from 1 up");
    if ((total *= counts[k]) > kMaxGeneratedElements)
      throw InputError(node->where(), "this would make more than ", kMaxGeneratedElements,
                       " elements; use fewer cells");
    cells[k] = static_cast<int>(counts[k]);
  }
  return cells;
}

template <std::size_t N>
std::vector<std::array<int, N>> read_corners(const YamlNode* node, const Numbers& numbers, int vertices) {
  std::vector<std::array<int, N>> cells;
  if (node == nullptr) return cells;
  for (const YamlNode::Pointer& row : items_of(*node)) {
    if (items_of(*row).size() != N)
      throw InputError(row->where(), "expected ", N, " indices of vertices, not ", row->items.size());
    std::array<int, N>& cell = cells.emplace_back();
    for (std::size_t k = 0; k < N; ++k) cell[k] = numbers.integer(*row->items[k], 0, vertices - 1);
  }
  return cells;
}

SimplexMesh read_in_place(const Fields& fields, const Numbers& numbers) {
  SimplexMesh mesh;
  for (const YamlNode::Pointer& vertex : items_of(*fields["vertices"])) {
    const bool has_z = vertex->items.size() == 3;  // in a planar scene it may be rounding
    const std::vector<double> v = numbers.array(*vertex, {has_z ? 3 : numbers.dimension(), 1});
    mesh.vertices.push_back({v[0], v[1], v.size() == 3 ? v[2] : 0});
  }
  if (mesh.vertices.empty())
    throw InputError(fields["vertices"]->where(), "a mesh needs at least one vertex");
  mesh.tets = read_corners<4>(fields["tets"], numbers, count_of(mesh.vertices));
  mesh.triangles = read_corners<3>(fields["triangles"], numbers, count_of(mesh.vertices));
  mesh.edges = read_corners<2>(fields["edges"], numbers, count_of(mesh.vertices));
  return mesh;
}

MeshFileOptions read_file_options(const Fields& fields, const Numbers& numbers) {
  MeshFileOptions options;
  if (const auto* node = fields["object"]) {
    for (const YamlNode* name : one_or_many(*node)) options.objects.push_back(read_word(*name));
  }
  if (const auto* node = fields["weld"]) {
    if (!is_flag(*node)) options.weld_distance = numbers.non_negative(*node);
    options.welds = !is_flag(*node) || read_flag(*node);
  }
  return options;
}

ListedMesh read_file_source(const Fields& mesh, const Numbers& numbers, SceneSpec& scene) {
  const YamlNode& node = mesh.required("file");
  return read_listed_mesh(
      scene.files.emplace_back(node.source->folder / read_word(node)), read_file_options(mesh, numbers),
      node.where(), [&](const std::string& note) { scene.notes.push_back(node.where().prefix() + note); });
}

SimplexMesh read_other_source(const std::string& kind, const Fields& mesh, const Numbers& numbers) {
  const YamlNode* node = mesh[kind];
  if (kind == "vertices") return read_in_place(mesh, numbers);
  const bool planar = numbers.dimension() == 2;
  if (kind == "box" && !planar) {
    const Fields fields(node, "grid");
    const auto size = read_sizes<3>(fields.required("size"), numbers);
    return make_box({size[0], size[1], size[2]}, read_cells<3>(fields["cells"], numbers, 6));
  }
  if (kind == "sphere") {
    const Fields fields(node, "sphere");
    const double radius = numbers.positive(fields.required("radius"));
    const int subdivisions = fields["subdivisions"] != nullptr
                                 ? numbers.integer(*fields["subdivisions"], 0, 9)
                                 : GeneratorSpec().subdivisions;
    return planar ? make_disc(radius, 1 << subdivisions) : make_sphere(radius, subdivisions);
  }
  if (kind == "cylinder" || kind == "capsule") {
    if (planar)
      throw InputError(node->where(), "a planar scene has no ", kind, "; use a `sphere` or a `box`");
    const Fields fields(node, "cylinder");
    return (kind == "cylinder" ? make_cylinder : make_capsule)(
        numbers.positive(fields.required("radius")), numbers.positive(fields.required("length")),
        fields["segments"] != nullptr ? numbers.integer(*fields["segments"], 3, 1024)
                                      : GeneratorSpec().segments);
  }
  if (kind == "grid" || kind == "box") {
    const Fields fields(node, "grid");
    SimplexMesh grid = make_grid(read_sizes<2>(fields.required("size"), numbers),
                                 read_cells<2>(fields["cells"], numbers, 2));
    for (Vec3& vertex : grid.vertices) vertex = planar ? Vec3{vertex.x, vertex.z, 0} : vertex;
    return grid;
  }
  if (kind == "line") {
    const Fields fields(node, "line");
    return make_line(numbers.positive(fields.required("length")),
                     read_cells<1>(fields["cells"], numbers, 1)[0]);
  }
  const Fields fields(node, "plane");
  const Vec3 point =
      fields["point"] != nullptr ? numbers.vector(*fields["point"]) : GeneratorSpec().plane_point;
  const Vec3 normal =
      fields["normal"] != nullptr ? numbers.direction(*fields["normal"]) : GeneratorSpec().plane_normal;
  return {{point, point + perpendicular(normal), point + cross(normal, perpendicular(normal))}};
}

TetOptions read_tet_options(const YamlNode* node, const Numbers& numbers) {
  const Fields fields(node, "tetrahedralize");
  TetOptions options;
  if (const auto* value = fields["quality"]) options.quality = numbers.non_negative(*value);
  if (options.quality > 0 && options.quality < 1.1)
    throw InputError(fields["quality"]->where(),
                     "`quality` must be 0 or at least 1.1, below which TetGen may not end");
  if (const auto* value = fields["max_volume"]) options.max_volume = numbers.positive(*value);
  if (const auto* value = fields["keep_surface"]) options.keep_surface = read_flag(*value);
  if (const auto* value = fields["size"]) options.size = numbers.positive(*value);
  for (const char* other : {"quality", "max_volume", "keep_surface"}) fields.forbid_both("size", other);
  return options;
}

// A number for each tet, or with none for each triangle; or a formula in X, the element's centre in the mesh.
void read_regions(const YamlNode& node, const Numbers& numbers, SimplexMesh& mesh) {
  const std::span<const int> corners = mesh.tets.empty() ? flat(mesh.triangles) : flat(mesh.tets);
  const int arity = mesh.tets.empty() ? 3 : 4;
  std::vector<Vec3> centers(corners.size() / arity);
  if (centers.empty()) throw InputError(node.where(), "`regions` needs a mesh with tets or triangles");
  for (std::size_t k = 0; k < corners.size(); ++k) centers[k / arity] += mesh.vertices[corners[k]] / arity;
  mesh.regions = node.is_list()
                     ? numbers.array(node, {count_of(centers), 1})
                     : numbers.host().evaluate_at(
                           numbers.host().scope().evaluate_as(read_formula(node), kScalar), {}, centers);
}

// The one key that says where the mesh comes from.
std::string source_of(const YamlNode& node, const Fields& fields) {
  const std::vector<std::string> sources{"file",    "vertices", "box",  "sphere", "cylinder",
                                         "capsule", "grid",     "line", "plane"};
  const auto source =
      std::ranges::find_if(sources, [&](const std::string& key) { return fields[key] != nullptr; });
  if (source == sources.end()) throw InputError(node.where(), "a mesh needs one of: ", joined(sources));
  for (auto other = source + 1; other != sources.end(); ++other) fields.forbid_both(*source, *other);
  for (const char* cells : {"tets", "triangles", "edges"})
    fields.forbid_both(*source == "vertices" ? "file" : *source, cells);

  for (const char* key : {"object", "weld"}) {
    if (*source != "file") fields.forbid_both(*source, key);
  }
  return *source;
}

// The shortest turn that points glTF's y axis against gravity.
Mat3 turn_upright(Vec3 gravity) {
  const Vec3 axis = cross({0, 1, 0}, -gravity);
  if (norm(axis) == 0) return gravity.y > 0 ? Mat3{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}} : Mat3::identity();
  const Mat3 skew = cross_matrix(normalized(axis));
  return Mat3::identity() + norm(axis) / norm(gravity) * skew +
         (1 + gravity.y / norm(gravity)) * (skew * skew);
}

// Returns what it has done.
Transform3 place_vertices(const YamlNode& node, const Fields& fields, const Numbers& numbers,
                          SimplexMesh& mesh) {
  const bool is_plane = fields["plane"] != nullptr;
  // Rounding is judged in the source's own units.
  if (numbers.dimension() == 2 && !is_plane) located(node.where(), [&] { flatten_onto_plane(mesh); });
  const Vec3 center = fields["center"] != nullptr && read_flag(*fields["center"]) && !is_plane
                          ? used_bounds(mesh).center()
                          : Vec3{};
  const Vec3 scale = fields["scale"] != nullptr ? read_scale(*fields["scale"], numbers) : Vec3{1, 1, 1};
  for (Vec3& v : mesh.vertices)
    v = {scale.x * (v.x - center.x), scale.y * (v.y - center.y), scale.z * (v.z - center.z)};
  if (std::ranges::any_of(mesh.vertices, [](Vec3 v) { return !(max_abs(v) < kLargestCoordinate); }))
    throw InputError(node.where(), "a coordinate of this mesh is beyond ", kLargestCoordinate,
                     " m; check its `scale`");
  const Mat3 stretch{{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, numbers.dimension() == 2 ? 0 : scale.z}};
  for (Bulge& bulge : mesh.bulges) bulge.offset = stretch * bulge.offset;
  return {stretch, -(stretch * center)};
}

void read_groups(const YamlNode* map, const Numbers& numbers, ListedMesh& listed) {
  for (const YamlNode::Entry& group : entries_of(map)) {
    for (const YamlNode::Pointer& index : items_of(*group.value)) {
      const int vertex = numbers.integer(*index, 0, count_of(listed.mesh.vertices) - 1);
      listed.mesh.groups[group.key].push_back(vertex);
      if (listed.former_groups) (*listed.former_groups)[group.key].push_back(vertex);
    }
  }
}

}  // namespace

Vec3 read_scale(const YamlNode& node, const Numbers& numbers) {
  if (!node.is_list()) return numbers.positive(node) * Vec3{1, 1, 1};
  if (numbers.dimension() == 2) {
    const auto factors = read_sizes<2>(node, numbers);
    return {factors[0], factors[1], 1};
  }
  const auto factors = read_sizes<3>(node, numbers);
  return {factors[0], factors[1], factors[2]};
}

MeshTable::MeshTable(const YamlNode* named, const Numbers& numbers, SceneSpec& scene)
    : numbers_(&numbers), scene_(&scene) {
  for (const YamlNode::Entry& entry : entries_of(named)) named_[entry.key] = read_mesh(*entry.value);
}

std::shared_ptr<const MeshSpec> MeshTable::read_mesh(const YamlNode& node) {
  const Numbers& numbers = *numbers_;
  const Fields fields(&node, "mesh");
  const std::string source = source_of(node, fields);
  const bool is_file = source == "file";
  ListedMesh listed = is_file ? read_file_source(fields, numbers, *scene_)
                              : ListedMesh{read_other_source(source, fields, numbers)};
  const TetOptions tet_options = read_tet_options(fields["tetrahedralize"], numbers);
  const auto origin = std::make_shared<MeshOrigin>();
  if (listed.gltf) {
    origin->to_mesh.linear = turn_upright(scene_->gravity);
    for (Vec3& vertex : listed.mesh.vertices) vertex = origin->to_mesh(vertex);
  }
  origin->to_mesh = place_vertices(node, fields, numbers, listed.mesh) * origin->to_mesh;
  origin->gltf = listed.gltf;
  origin->listed = is_file ? listed.listed_vertices : count_of(listed.mesh.vertices);
  origin->sources = std::move(listed.sources);
  for (int v = 0; !is_file && v < origin->listed; ++v) origin->sources.push_back(v);
  if (const auto* list = fields["regions"]) {
    read_regions(*list, numbers, listed.mesh);
    numbers.note(read_formula(*list));
  }
  read_groups(fields["groups"], numbers, listed);
  const Vec3 size = used_bounds(listed.mesh).size();
  if (tet_options.max_volume > 0 &&
      size.x * size.y * size.z / tet_options.max_volume > kMaxGeneratedElements) {
    throw InputError(fields["tetrahedralize"]->where(), "this would make more than ", kMaxGeneratedElements,
                     " tets; raise `max_volume`");
  }

  const std::filesystem::path file = is_file ? scene_->files.back() : std::filesystem::path();
  const Warn note = [&](const std::string& message) {
    scene_->notes.push_back(node.where().prefix() + SourceLocation{file.string()}.prefix() + message);
  };
  if (is_file) {
    // Checkpoints of version 1 describe the mesh as it is listed, and take comments for parts of names.
    const std::string former =
        description_of(listed.mesh, listed.former_groups ? *listed.former_groups : listed.mesh.groups);
    if (drop_repeated_cells(listed, note) > 0 || listed.former_groups)
      accept_former_mesh(former, listed.mesh, scene_->fingerprint);
  } else if (source == "vertices") {
    drop_repeated_cells(listed, note);
  }
  const bool is_solid = source == "sphere" || source == "cylinder" || source == "capsule";
  if (listed.gltf) std::ranges::copy(listed.gltf->buffers, std::back_inserter(scene_->files));
  auto spec = std::make_shared<MeshSpec>(
      MeshSpec{node.where(), std::move(listed.mesh), tet_options, source == "plane", is_solid, file});
  spec->origin = origin;
  spec->order = listed.order;
  spec->repeats = std::move(listed.dropped);
  if (is_file && fields["scale"] == nullptr) unscaled_files_.push_back(spec.get());
  return spec;
}

std::shared_ptr<const MeshSpec> MeshTable::read(const YamlNode& node) {
  if (!node.is_scalar()) return known_[&node] = read_mesh(node);
  if (named_.contains(node.scalar)) return known_[&node] = named_.at(node.scalar);
  const bool is_path = node.scalar.find('.') != std::string::npos;
  throw InputError(
      node.where(), "there is no mesh '", node.scalar, "' in `meshes`; ",
      is_path ? "for a file, write {file: " + node.scalar + "}" : suggestion(node.scalar, names_of(named_)));
}

}  // namespace yasps
