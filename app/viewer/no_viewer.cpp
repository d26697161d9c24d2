#include "app/viewer/viewer.h"

namespace yasps {
namespace {

[[noreturn]] void refuse(const char* flag) {
  throw InputError({}, flag,
                   " needs the viewer, which this build leaves out; configure it with -DYASPS_VIEWER=ON");
}

}  // namespace

bool view(const ViewRequest& /*request*/) { refuse("--view"); }

Painter make_painter(Simulation& /*simulation*/, const std::vector<int>& /*worlds*/) {
  refuse("--format png");
}

Photographer make_photographer(Simulation& /*simulation*/, Jit& /*jit*/) {
  throw std::runtime_error(
      "pictures need the viewer, which this build leaves out; run tools/install-packages from the sources, "
      "and build it again");
}

}  // namespace yasps
