#include "formats/mesh/mesh_file.h"

#include <cstring>

#include "engine/base/files.h"

namespace yasps {

SimplexMesh read_mesh_file(const std::filesystem::path& path, const SourceLocation& wanted_at) {
  const auto content_of = [&](const std::filesystem::path& file) {
    std::optional<std::string> content = read_file(file);
    if (!content)
      throw InputError(wanted_at, "cannot read ", file.string(), ": ", std::strerror(errno),
                       "; paths are relative to the scene file");
    if (content->starts_with("\xEF\xBB\xBF")) content->erase(0, 3);
    return std::move(*content);
  };
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".obj") return parse_obj(content_of(path), path.string());
  if (extension == ".node" || extension == ".ele") {
    const bool capitals = extension != path.extension();
    const std::filesystem::path nodes =
        std::filesystem::path(path).replace_extension(capitals ? ".NODE" : ".node");
    const std::filesystem::path tets =
        std::filesystem::path(path).replace_extension(capitals ? ".ELE" : ".ele");
    const std::string node_text = content_of(nodes);
    return parse_tetgen(node_text, nodes.string(), content_of(tets), tets.string());
  }
  throw InputError(wanted_at, "cannot read meshes of the kind '", extension,
                   "'; use .obj, or TetGen's .node and .ele");
}

}  // namespace yasps
