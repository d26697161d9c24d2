#pragma once

#include <string_view>

namespace yasps {

// Gives bytes to the parser of a kind of file: obj, stl, ply, msh, mesh, node, glb, gltf, pc2, csv, formula,
// yaml or checkpoint. Returns whether it took them. Anything but a result or a refusal is a bug, and throws.
bool parses(std::string_view kind, std::string_view bytes);

}  // namespace yasps
