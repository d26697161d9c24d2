#pragma once

// One parser for each format. They check every index, and throw InputError. `name` is for messages.

#include <string>
#include <string_view>

#include "formats/mesh/file_mesh.h"

namespace yasps {

FileMesh parse_obj(std::string_view content, const std::string& name);
FileMesh parse_stl(std::string_view content, const std::string& name);
FileMesh parse_ply(std::string_view content, const std::string& name);
FileMesh parse_collada(std::string_view content, const std::string& name);
FileMesh parse_gmsh(std::string_view content, const std::string& name);
FileMesh parse_medit(std::string_view content, const std::string& name);
// Text or GLB.
FileMesh parse_gltf(std::string_view content, const std::string& name);
FileMesh parse_tetgen(std::string_view nodes, const std::string& nodes_name, std::string_view tets,
                      const std::string& tets_name);

}  // namespace yasps
