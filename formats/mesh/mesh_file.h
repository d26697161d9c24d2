#pragma once

#include <filesystem>

#include "engine/base/error.h"
#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// By the file's extension. Indices are checked. Throws InputError, at `wanted_at` if the file cannot be read.
SimplexMesh read_mesh_file(const std::filesystem::path& path, const SourceLocation& wanted_at = {});

// `name` is for errors.
SimplexMesh parse_obj(const std::string& content, const std::string& name);
SimplexMesh parse_tetgen(const std::string& nodes, const std::string& nodes_name, const std::string& tets,
                         const std::string& tets_name);

}  // namespace yasps
