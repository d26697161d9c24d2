#pragma once

#include <optional>
#include <string>

#include "engine/base/shared_library.h"

namespace yasps {

// NVRTC is opened at run time, so that a program built with CUDA also starts where there is no Toolkit.
class Nvrtc {
 public:
  // For a card of this compute capability, such as 90. Throws std::runtime_error if that cannot be.
  explicit Nvrtc(int capability);

  // The newest architecture that this NVRTC knows and that the card can run.
  int target() const { return target_; }
  // Everything but the source that decides what `compile` returns.
  std::string identity() const;
  // A cubin; or PTX, for the driver to finish, if the card is newer than this NVRTC.
  std::string compile(const std::string& source) const;

 private:
  std::string version() const;

  SharedLibrary library_;
  std::optional<SharedLibrary> builtins_;
  int target_ = 0;
  bool knows_card_ = false;
};

}  // namespace yasps
