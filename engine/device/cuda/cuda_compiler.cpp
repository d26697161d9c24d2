// NVRTC to a cubin for the card that is present, loaded through the driver.

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <array>
#include <stdexcept>

#include "engine/base/text.h"
#include "engine/device/cuda/cuda_device.h"

namespace yasps {
namespace {

// Must match the launch bounds in compiler/runtime/cuda_lanes.h.
constexpr unsigned kThreadsPerBlock = 64;

void check_driver(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error(text("the CUDA driver failed with code ", status));
}

// The driver is opened at run time, so that the program starts on machines that have none.
class Module {
 public:
  explicit Module(const std::string& cubin) {
    check_driver(entry<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module_, cubin.data()));
    check_driver(
        entry<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&function_, module_, "generated"));
  }
  ~Module() { unload_(module_); }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  void launch(int count, std::span<const Word> words, CUstream stream) const {
    std::array<void*, 2> parameters{&count, const_cast<Word*>(words.data())};
    const unsigned blocks = (count - 1) / kThreadsPerBlock + 1;
    check_driver(
        launch_(function_, blocks, 1, 1, kThreadsPerBlock, 1, 1, 0, stream, parameters.data(), nullptr));
  }

 private:
  template <class Function>
  Function* entry(const char* name) const {
    void* address = driver_ ? dlsym(driver_.get(), name) : nullptr;
    if (address == nullptr) throw std::runtime_error(text("the NVIDIA driver lacks ", name));
    return reinterpret_cast<Function*>(address);
  }

  std::unique_ptr<void, int (*)(void*)> driver_{dlopen("libcuda.so.1", RTLD_NOW), dlclose};
  decltype(cuLaunchKernel)* launch_ = entry<decltype(cuLaunchKernel)>("cuLaunchKernel");
  decltype(cuModuleUnload)* unload_ = entry<decltype(cuModuleUnload)>("cuModuleUnload");
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};

}  // namespace

std::string CudaDevice::compiler_identity() {
  int major = 0;
  int minor = 0;
  nvrtcVersion(&major, &minor);
  return text("nvrtc ", major, ".", minor, " c++17 sm_", properties_.major, properties_.minor);
}

std::string CudaDevice::compile(const std::string& source, const std::filesystem::path& /*scratch*/) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "generated.cu", 0, nullptr, nullptr);
  const std::string architecture = text("--gpu-architecture=sm_", properties_.major, properties_.minor);
  const std::array<const char*, 2> options{architecture.c_str(), "--std=c++17"};
  const nvrtcResult status = nvrtcCompileProgram(program, options.size(), options.data());
  const bool compiled = status == NVRTC_SUCCESS;
  std::size_t size = 0;
  (compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size);
  std::string result(size, '\0');
  (compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, result.data());
  nvrtcDestroyProgram(&program);
  if (!compiled) throw std::runtime_error(text("NVRTC failed: ", nvrtcGetErrorString(status), "\n", result));
  return result;
}

LoadedKernel CudaDevice::load(const std::string& binary, const std::filesystem::path& /*scratch*/) {
  cuda::check(cudaFree(nullptr));  // makes the runtime's context current on this thread
  return [this, module = std::make_shared<Module>(binary)](int count, std::span<const Word> words) {
    module->launch(count, words, launch_stream_);
  };
}

}  // namespace yasps
