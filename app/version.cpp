#include "app/version.h"

#include "engine/base/text.h"
#include "engine/device/device.h"

namespace yasps {

std::string describe_build() {
  const std::string obstacle = cuda_unavailable_reason();
  return text("yasps-sim " YASPS_BUILD "\nback ends: " YASPS_BACK_ENDS "\n" YASPS_PARTS "\nCUDA ",
              obstacle.empty() ? "can be used here" : "cannot be used here: " + obstacle);
}

}  // namespace yasps
