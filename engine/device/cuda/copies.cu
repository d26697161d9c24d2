// A small copy is a kernel, which starts and ends sooner than one by the copy engines.

#include <cstring>
#include <stdexcept>

#include "engine/device/cuda/loops.cuh"

namespace yasps {
namespace {

constexpr std::size_t kSmallCopy = std::size_t{1} << 20;
constexpr std::size_t kSmallRead = 256;

struct CopyWords {
  int* to;
  const int* from;

  __device__ void operator()(int i) const { to[i] = from[i]; }
};

struct ReadWords {
  cuda::Mail<int> mail;
  const int* from;

  __device__ void operator()(int i) const { mail.post(i, from[i]); }
};

bool is_on_card(const void* memory) {
  cudaPointerAttributes attributes;
  cuda::check(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type == cudaMemoryTypeDevice;
}

}  // namespace

// All kernels are built for the same cards, so any one tells.
bool cuda::has_kernels(const Card& card) {
  const auto visit = card.visit();
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, for_each_kernel<CopyWords>);
  const cudaError_t status = cudaGetLastError();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) return false;
  if (status == cudaErrorUnsupportedPtxVersion)
    throw std::runtime_error("the NVIDIA driver is too old for this Toolkit's PTX; update it");
  check(status);
  return true;
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const auto visit = card_->visit();
  const bool from_card = is_on_card(from);
  const bool to_card = is_on_card(to);
  if (from_card && bytes <= (to_card ? kSmallCopy : kSmallRead) &&
      (reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes) % sizeof(int) ==
          0) {
    const int words = static_cast<int>(bytes / sizeof(int));
    if (to_card)
      return cuda::for_each(*this, words, CopyWords{static_cast<int*>(to), static_cast<const int*>(from)});
    const cuda::Mail<int> mail = open_mail<int>();
    cuda::for_each(*this, words, ReadWords{mail, static_cast<const int*>(from)});
    std::memcpy(to, await(mail, words), bytes);
    return;
  }
  cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
  if (!from_card || !to_card) synchronize();
}

}  // namespace yasps
