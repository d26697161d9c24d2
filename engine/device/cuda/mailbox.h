#pragma once

#include <cstddef>

#include "engine/device/cuda/card.h"

namespace yasps::cuda {

// Where a kernel puts small results for the host.
template <class T>
struct Mail {
  T* values = nullptr;
  volatile unsigned* stamps = nullptr;
  unsigned stamp = 0;

#ifdef __CUDACC__
  __device__ void post(int slot, const T& value) const {
    values[slot] = value;
    __threadfence_system();
    stamps[slot] = stamp;
  }
#endif
};

// Host memory that kernels write to. Watching it is sooner than waiting for their stream and copying.
class Mailbox {
 public:
  static constexpr int kSlots = 1024;
  static constexpr std::size_t kLargestValue = 128;

  explicit Mailbox(const Card& card);
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  // For one kernel at a time.
  template <class T>
  Mail<T> open() {
    static_assert(sizeof(T) <= kLargestValue);
    return {reinterpret_cast<T*>(memory_->values), memory_->stamps, next_stamp()};
  }
  // Returns the values once the first `slots` have been posted. The kernel may still be running.
  template <class T>
  const T* await(const Mail<T>& mail, int slots, cudaStream_t stream) const {
    await_stamps(slots, stream);
    return mail.values;
  }

 private:
  struct Memory {
    alignas(16) std::byte values[kSlots * kLargestValue];
    unsigned stamps[kSlots];
  };

  unsigned next_stamp();
  void await_stamps(int slots, cudaStream_t stream) const;

  const Card& card_;
  Memory* memory_ = nullptr;
  unsigned stamp_ = 0;
};

}  // namespace yasps::cuda
