#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yasps {

// Three bytes for each pixel, from the top left.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels;
};

std::string png_bytes(const Image& image);

}  // namespace yasps
