#pragma once

#include <string_view>

namespace yasps {

// A source file that the build copied into the binary (cmake/Targets.cmake, yasps_embed).
struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

}  // namespace yasps
