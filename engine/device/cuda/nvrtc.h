#pragma once

#include <optional>
#include <string>
#include <utility>

#include "engine/base/child_process.h"
#include "engine/base/shared_library.h"

namespace yasps {

// NVRTC is opened at run time, so that a program built with CUDA also starts where there is no Toolkit.
class Nvrtc {
 public:
  // NVRTC replaces the handlers of SIGINT and SIGTERM, and lifts the limit on the stack, so it works in a
  // child process. That starts at once, and the caller may do other things meanwhile.
  class Compilation {
   public:
    Compilation(const Nvrtc& nvrtc, const std::string& source);
    // A cubin; or PTX, for the driver to finish, if the card is newer than this NVRTC. Call it once.
    std::string await_binary();

   private:
    ChildProcess child_;
  };

  // For a card of this compute capability, such as 90. Throws std::runtime_error if that cannot be.
  explicit Nvrtc(int capability);

  // The newest architecture that this NVRTC knows and that the card can run.
  int target() const { return target_; }
  // Everything but the source that decides a compilation's binary.
  std::string identity() const;

 private:
  using Version = std::pair<int, int>;

  Version version() const;
  std::string release() const;
  std::string compile(const std::string& source) const;

  SharedLibrary library_;
  std::optional<SharedLibrary> builtins_;
  int target_ = 0;
  bool knows_card_ = false;
};

}  // namespace yasps
