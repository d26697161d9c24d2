#include "tests/fuzz/fuzz_targets.h"

#include <algorithm>

#include "engine/base/disk_cache.h"
#include "engine/spec/host_scope.h"
#include "formats/animation/cache_files.h"
#include "formats/animation/mesh_animation.h"
#include "formats/export/checkpoint.h"
#include "formats/mesh/mesh_parsers.h"
#include "formats/scene/scene_reader.h"
#include "formats/table/csv_table.h"

namespace yasps {
namespace {

FileMesh parse_any_mesh(std::string_view kind, std::string_view bytes) {
  // TetGen's two files are parted by an @.
  const std::size_t split = std::min(bytes.size(), bytes.find('@'));
  if (kind == "node")
    return parse_tetgen(bytes.substr(0, split), "a.node", bytes.substr(std::min(bytes.size(), split + 1)),
                        "a.ele");
  const std::map<std::string_view, FileMesh (*)(std::string_view, const std::string&)> parsers{
      {"obj", parse_obj},    {"stl", parse_stl},  {"ply", parse_ply},  {"msh", parse_gmsh},
      {"mesh", parse_medit}, {"glb", parse_gltf}, {"gltf", parse_gltf}};
  return parsers.at(kind)(bytes, "no such folder/a");
}

// Any index that is out of range then shows under the sanitizers.
void play_clips(const FileMesh& file) {
  MeshOrigin origin;
  origin.gltf = file.gltf;
  for (int v = 0; v < count_of(file.vertices); ++v) origin.sources.push_back(v);
  for (const GltfAsset::Clip& clip : file.gltf->clips) {
    const Animation animation = animate_by_clip(origin, clip);
    for (const double time : {0.0, 0.7, 1.1, 1e9})
      animation.rig->pose(clip_time({true}, clip.duration, time));
  }
}

void require_sound(ListedMesh listed) {
  drop_repeated_cells(listed, [](const std::string&) {});
  const SimplexMesh& mesh = listed.mesh;
  const auto within = [](std::span<const int> indices, int least, std::size_t count) {
    return std::ranges::all_of(indices,
                               [&](int index) { return index >= least && index < static_cast<int>(count); });
  };
  bool sound = std::ranges::all_of(mesh.vertices, [](Vec3 v) { return is_finite(v); });
  for (const std::span<const int> cells : {flat(mesh.tets), flat(mesh.triangles), flat(mesh.edges)})
    sound = sound && within(cells, 0, mesh.vertices.size());
  for (const auto& [name, vertices] : mesh.groups) sound = sound && within(vertices, 0, mesh.vertices.size());
  for (const TextureFace& face : mesh.texture) sound = sound && within(face.uvs, -1, mesh.uvs.size());
  const std::size_t elements = mesh.tets.empty() ? mesh.triangles.size() : mesh.tets.size();
  if (!sound || (!mesh.regions.empty() && mesh.regions.size() != elements))
    throw std::logic_error("an unsound mesh was read");
}

}  // namespace

bool parses(std::string_view kind, std::string_view bytes) try {
  if (kind == "yaml") {
    parse_scene(std::string(bytes), {}, "no such folder");
  } else if (kind == "formula") {
    const SceneSpec empty;
    HostScope(empty).scope().evaluate(parse_formula(std::string(bytes)));
  } else if (kind == "csv") {
    // The header is found in one way when the scene gives names, and in another when it does not.
    const std::vector<std::vector<TableColumn>> choices{{}, {{"x"}}, {{"2"}}};
    parse_csv_table(bytes, "a.csv", std::nullopt, choices[bytes.size() % choices.size()]);
  } else if (kind == "pc2") {
    const Pc2Header header = Pc2Header::parse(bytes, bytes.size(), "a.pc2");
    if (12.0 * header.points * header.samples > count_of(bytes) - 32)
      throw std::logic_error("a short cache was read");
  } else if (kind == "checkpoint") {
    // Version 1 is parsed as later ones are, and then migrated.
    parse_checkpoint(text(kCheckpointSignature, "version 1\n", content_hash(bytes), "\n", bytes));
  } else {
    const FileMesh file = parse_any_mesh(kind, bytes);
    if (file.gltf) play_clips(file);
    require_sound(assemble_mesh(file, {}, [](const std::string&) {}));
    if (!file.labels.back().parts.empty())
      require_sound(assemble_mesh(file, {file.labels.back().parts, true}, [](const std::string&) {}));
  }
  return true;
} catch (const InputError&) {
  return false;
} catch (const ModelError&) {
  return false;
}

}  // namespace yasps
