#include "engine/base/error.h"
#include "engine/geometry/tetgen_process.h"

namespace yasps {

std::string run_tetgen(const SimplexMesh& /*surface*/, const std::string& /*switches*/) {
  throw ModelError("this program was built without TetGen");
}

}  // namespace yasps
