#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "engine/device/device.h"

namespace yasps {

// The compiler is $YASPS_CXX, or c++, with the SIMD flags of this processor.
std::string host_compiler_identity();
// Returns the bytes of a shared object.
std::string compile_for_host(const std::string& source, const std::filesystem::path& scratch);

class HostKernel {
 public:
  HostKernel(const std::string& shared_object, const std::filesystem::path& scratch);
  void operator()(int begin, int end, const Word* words) const { entry_(begin, end, words); }

 private:
  std::shared_ptr<void> library_;
  void (*entry_)(int, int, const Word*) = nullptr;
};

}  // namespace yasps
