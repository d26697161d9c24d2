#include "app/viewer/render/image.h"

#include <stb/stb_image_write.h>

#include <new>

#include "formats/export/png_signature.h"

namespace yasps {

std::string png_bytes(const Image& image) {
  std::string bytes;
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &bytes, image.width, image.height, 3, image.pixels.data(), 0) == 0)
    throw std::bad_alloc();
  return bytes.insert(kPngHeaderBytes, kPngSignature);
}

}  // namespace yasps
