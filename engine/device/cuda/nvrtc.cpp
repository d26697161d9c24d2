#include "engine/device/cuda/nvrtc.h"

#include <nvrtc.h>

#include <array>
#include <filesystem>
#include <vector>

#include "engine/base/text.h"

#define YASPS_NVRTC(function) library_.find<decltype(function)>(#function)

namespace yasps {
namespace {

// The Toolkit that the program was built with, if it is here; otherwise wherever the loader looks.
std::string library_name() {
  const std::filesystem::path built_with = YASPS_NVRTC_LIBRARY;
  return std::filesystem::exists(built_with) ? built_with : built_with.filename();
}

}  // namespace

Nvrtc::Nvrtc(int capability) : library_(library_name()) {
  int count = 0;
  YASPS_NVRTC(nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> ascending(count);
  YASPS_NVRTC(nvrtcGetSupportedArchs)(ascending.data());
  for (const int supported : ascending) target_ = supported <= capability ? supported : target_;
  if (target_ == 0)
    throw std::runtime_error(text("the card (sm_", capability, ") is too old for this NVRTC"));
  knows_card_ = target_ == capability;
}

std::string Nvrtc::identity() const {
  int major = 0;
  int minor = 0;
  YASPS_NVRTC(nvrtcVersion)(&major, &minor);
  return text("nvrtc ", major, ".", minor, " c++17 ", knows_card_ ? "sm_" : "compute_", target_);
}

std::string Nvrtc::compile(const std::string& source) const {
  nvrtcProgram program = nullptr;
  nvrtcResult status =
      YASPS_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "generated.cu", 0, nullptr, nullptr);
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            YASPS_NVRTC(nvrtcDestroyProgram));
  const std::string architecture = text("--gpu-architecture=", knows_card_ ? "sm_" : "compute_", target_);
  const std::array<const char*, 2> options{architecture.c_str(), "--std=c++17"};
  if (status == NVRTC_SUCCESS)
    status = YASPS_NVRTC(nvrtcCompileProgram)(program, options.size(), options.data());
  const auto read = [&](auto* get_size, auto* get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string result(size, '\0');
    get(program, result.data());
    return result;
  };
  if (status != NVRTC_SUCCESS) {
    throw std::runtime_error(
        text("NVRTC failed: ", YASPS_NVRTC(nvrtcGetErrorString)(status), "\n",
             read(YASPS_NVRTC(nvrtcGetProgramLogSize), YASPS_NVRTC(nvrtcGetProgramLog))));
  }
  return knows_card_ ? read(YASPS_NVRTC(nvrtcGetCUBINSize), YASPS_NVRTC(nvrtcGetCUBIN))
                     : read(YASPS_NVRTC(nvrtcGetPTXSize), YASPS_NVRTC(nvrtcGetPTX));
}

}  // namespace yasps
