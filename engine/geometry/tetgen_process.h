#pragma once

#include <string>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Returns the count of vertices, the vertices and the tets, as bytes. TetGen may crash or never end, reseeds
// rand(), and reads its switches by the locale, so it runs in a child process. Throws ModelError if it fails,
// or if the program was built without it.
std::string run_tetgen(const SimplexMesh& surface, const std::string& switches);

}  // namespace yasps
