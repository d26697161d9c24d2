#include "engine/device/cuda/open_cuda.h"

#include <array>
#include <stdexcept>

#include "engine/base/text.h"
#include "engine/device/cuda/cuda_device.h"

namespace yasps {
namespace {

// The fixed kernels use what came with Volta: __grid_constant__, __match_any_sync and ordered atomics.
constexpr int kOldestCapability = 70;

constexpr const char* kTrialKernel = R"(
struct Words { int* result; };
extern "C" __global__ void generated(int count, Words words) { *words.result = count; }
)";

int count_cards() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
    throw std::runtime_error("no NVIDIA driver is loaded");
  if (driver / 1000 < CUDART_VERSION / 1000) {
    throw std::runtime_error(text("the NVIDIA driver is for CUDA ", driver / 1000,
                                  ", and this program was built with CUDA ", CUDART_VERSION / 1000,
                                  "; update the driver, or build with the older Toolkit"));
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  return count;
}

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, index));
  return properties;
}

void run_trial(Device& device, const std::string& binary) {
  constexpr int kCount = 7;
  Buffer<int> result(device, std::vector{0});
  device.load(binary, {})(kCount, std::array{reinterpret_cast<Word>(result.data())});
  if (result.read(0) != kCount) throw std::runtime_error("a trial kernel gave a wrong result");
}

}  // namespace

std::vector<std::string> cuda_card_names() {
  std::vector<std::string> names(count_cards());
  for (int index = 0; std::string & name : names) name = properties_of(index++).name;
  return names;
}

std::unique_ptr<Device> open_cuda_device(int threads, int index) {
  if (index < 0 || index >= count_cards()) throw std::runtime_error(text("there is no device ", index));
  const cudaDeviceProp properties = properties_of(index);
  const int capability = 10 * properties.major + properties.minor;
  if (capability < kOldestCapability) {
    throw std::runtime_error(text("the ", properties.name, " has compute capability ", properties.major, ".",
                                  properties.minor, ", and the kernels need 7.0 (Volta) or later"));
  }
  if (properties.cooperativeLaunch == 0)
    throw std::runtime_error(text("the ", properties.name, " cannot launch cooperative kernels"));
  const Nvrtc nvrtc(capability);
  // It compiles while the card starts, which takes longer.
  Nvrtc::Compilation trial(nvrtc, kTrialKernel);
  const auto card = std::make_shared<const cuda::Card>(index);
  if (!cuda::has_kernels(*card)) {
    throw std::runtime_error(text("this build has no kernels for the ", properties.name,
                                  "; build with -DCMAKE_CUDA_ARCHITECTURES=", nvrtc.target()));
  }
  auto device = std::make_unique<CudaDevice>(threads, card, properties, nvrtc);
  run_trial(*device, trial.await_binary());
  return device;
}

}  // namespace yasps
