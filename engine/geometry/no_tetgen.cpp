#include "engine/base/error.h"
#include "engine/geometry/tetgen_process.h"

namespace yasps {

std::string run_tetgen(const SimplexMesh& /*surface*/, const std::string& /*switches*/) {
  throw ModelError(
      "filling a surface with tets takes TetGen, and this program was built without it; give a mesh that has "
      "tets (.msh, .mesh or .node), or build with -DYASPS_TETGEN=ON");
}

}  // namespace yasps
