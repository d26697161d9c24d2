#include "formats/mesh/mesh_file.h"

#include "engine/base/files.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

FileMesh parse_file(const std::filesystem::path& path, const SourceLocation& wanted_at) {
  const auto content_of = [&](const std::filesystem::path& file) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(file, error);
    if (error)
      throw InputError(wanted_at, "cannot read ", file.string(), ": ", error.message(),
                       "; paths are relative to the scene file");
    if (!is_regular_file(status))
      throw InputError(wanted_at, file.string(), " is a folder or a device, not a mesh file");
    return read_input_file(file, kMostMeshBytes, wanted_at);
  };
  const std::string extension = lower_case(path.extension().string());
  using Parser = FileMesh (*)(std::string_view, const std::string&);
  const std::map<std::string, Parser> parsers{
      {".obj", parse_obj},  {".stl", parse_stl},    {".ply", parse_ply},  {".dae", parse_collada},
      {".msh", parse_gmsh}, {".mesh", parse_medit}, {".glb", parse_gltf}, {".gltf", parse_gltf}};
  if (parsers.contains(extension)) return parsers.at(extension)(content_of(path), path.string());
  if (extension != ".node" && extension != ".ele") {
    throw InputError(
        wanted_at, "cannot read meshes of the kind '", extension,
        "'; use .obj, .stl, .ply, .glb, .gltf, .dae, Gmsh's .msh, MEDIT's .mesh, or TetGen's .node and .ele");
  }
  const bool capitals = extension != path.extension();
  const auto nodes = std::filesystem::path(path).replace_extension(capitals ? ".NODE" : ".node");
  const auto tets = std::filesystem::path(path).replace_extension(capitals ? ".ELE" : ".ele");
  const std::string node_text = content_of(nodes);
  return parse_tetgen(node_text, nodes.string(), content_of(tets), tets.string());
}

}  // namespace

SimplexMesh read_mesh_file(const std::filesystem::path& path, const MeshFileOptions& options,
                           const SourceLocation& wanted_at, const Warn& note) {
  ListedMesh listed = read_listed_mesh(path, options, wanted_at, note);
  drop_repeated_cells(listed, [&](const std::string& message) { note(path.string() + ": " + message); });
  return std::move(listed.mesh);
}

ListedMesh read_listed_mesh(const std::filesystem::path& path, const MeshFileOptions& options,
                            const SourceLocation& wanted_at, const Warn& note) {
  try {
    return assemble_mesh(parse_file(path, wanted_at), options,
                         [&](const std::string& message) { note(path.string() + ": " + message); });
  } catch (const ModelError& error) {
    throw InputError(wanted_at, path.string(), ": ", error.what());
  } catch (const InputError& error) {
    SourceLocation where = error.where();
    where.key = wanted_at.key;
    throw InputError(where, error.cause());
  }
}

}  // namespace yasps
