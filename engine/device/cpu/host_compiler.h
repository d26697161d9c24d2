#pragma once

#include <filesystem>
#include <string>

#include "engine/base/shared_library.h"
#include "engine/device/device.h"

namespace yasps {

// The compiler is $YASPS_CXX, or c++, with the SIMD flags of this processor.
std::string host_compiler_identity();
// Returns the bytes of a shared object.
std::string compile_for_host(const std::string& source, const std::filesystem::path& scratch);

// Its function `generated` is a HostKernel.
SharedLibrary load_for_host(const std::string& shared_object, const std::filesystem::path& scratch);
using HostKernel = void(int begin, int end, const Word* words);

}  // namespace yasps
