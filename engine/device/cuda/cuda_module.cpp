// Generated kernels are loaded and launched through the driver.

#include <cuda.h>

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
  explicit Module(const std::string& image) {
    check_driver(driver_.find<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module_, image.data()));
    check_driver(
        driver_.find<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&function_, module_, "generated"));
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
  SharedLibrary driver_{"libcuda.so.1"};
  decltype(cuLaunchKernel)* launch_ = driver_.find<decltype(cuLaunchKernel)>("cuLaunchKernel");
  decltype(cuModuleUnload)* unload_ = driver_.find<decltype(cuModuleUnload)>("cuModuleUnload");
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};

}  // namespace

LoadedKernel CudaDevice::load(const std::string& binary, const std::filesystem::path& /*scratch*/) {
  cuda::check(cudaFree(nullptr));  // makes the runtime's context current on this thread
  return [this, module = std::make_shared<Module>(binary)](int count, std::span<const Word> words) {
    module->launch(count, words, launch_stream_);
  };
}

}  // namespace yasps
