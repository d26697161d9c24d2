#include "engine/device/cuda/nvrtc.h"

#include <nvrtc.h>

#include <filesystem>
#include <vector>

#include "engine/base/text.h"

#define YASPS_NVRTC(function) library_.find<decltype(function)>(#function)

namespace yasps {
namespace {

// The last byte of the child's answer says what comes before it.
constexpr char kBinary = 'b';
constexpr char kComplaint = 'c';

// The Toolkit that the program was built with, if it is here; otherwise wherever the loader looks.
SharedLibrary open_nvrtc() {
  const std::filesystem::path built_with = YASPS_NVRTC_LIBRARY;
  std::error_code unknown;
  try {
    return SharedLibrary(std::filesystem::exists(built_with, unknown) ? built_with : built_with.filename());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(text(error.what(),
                                  "; install the CUDA Toolkit's NVRTC, or add its folder to LD_LIBRARY_PATH. "
                                  "The Python package's extra [cuda",
                                  built_with.extension().string().substr(1), "] brings it too"));
  }
}

}  // namespace

Nvrtc::Compilation::Compilation(const Nvrtc& nvrtc, const std::string& source)
    : child_("NVRTC", [&](std::string_view request) {
        try {
          return nvrtc.compile(std::string(request)) + kBinary;
        } catch (const std::runtime_error& error) {
          return std::string(error.what()) + kComplaint;
        }
      }) {
  child_.request(source);
}

std::string Nvrtc::Compilation::await_binary() {
  ChildProcess::Answer answer = child_.await_answer();
  if (answer.outcome != ChildProcess::Outcome::answered)
    throw std::runtime_error(
        "NVRTC crashed or stalled, or the system killed it for want of memory; try fewer threads");
  const bool compiled = answer.bytes.ends_with(kBinary);
  answer.bytes.pop_back();
  if (!compiled) throw std::runtime_error(answer.bytes);
  return std::move(answer.bytes);
}

Nvrtc::Nvrtc(int capability) : library_(open_nvrtc()) {
  // NVRTC asks the loader for its builtins by name alone. That finds them in a folder that the loader does
  // not search only if they are open already.
  const std::filesystem::path builtins =
      std::filesystem::canonical(library_.path()).replace_filename("libnvrtc-builtins.so." + release());
  if (std::filesystem::exists(builtins)) builtins_.emplace(builtins);

  int count = 0;
  YASPS_NVRTC(nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> ascending(count);
  YASPS_NVRTC(nvrtcGetSupportedArchs)(ascending.data());
  for (const int supported : ascending) target_ = supported <= capability ? supported : target_;
  if (target_ == 0) {
    throw std::runtime_error(text("CUDA ", release(), " cannot compile for the card (sm_", capability,
                                  "); build with an older Toolkit"));
  }
  knows_card_ = target_ == capability;
}

Nvrtc::Version Nvrtc::version() const {
  Version version;
  YASPS_NVRTC(nvrtcVersion)(&version.first, &version.second);
  return version;
}

std::string Nvrtc::release() const { return text(version().first, ".", version().second); }

std::string Nvrtc::identity() const {
  return text("nvrtc ", release(), " c++17 ", knows_card_ ? "sm_" : "compute_", target_);
}

std::string Nvrtc::compile(const std::string& source) const {
  nvrtcProgram program = nullptr;
  nvrtcResult status =
      YASPS_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "generated.cu", 0, nullptr, nullptr);
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            YASPS_NVRTC(nvrtcDestroyProgram));
  const std::string architecture = text("--gpu-architecture=", knows_card_ ? "sm_" : "compute_", target_);
  std::vector<const char*> options{architecture.c_str(), "--std=c++17"};
  // Since 12.9 it has a cache of its own, for which it calls the driver. A forked child must not.
  if (version() >= Version{12, 9}) options.push_back("--no-cache");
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
