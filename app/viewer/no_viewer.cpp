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

}  // namespace yasps
