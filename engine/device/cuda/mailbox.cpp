#include "engine/device/cuda/mailbox.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>

namespace yasps::cuda {

Mailbox::Mailbox(const Card& card) : card_(card) {
  const auto visit = card_.visit();
  check(cudaHostAlloc(reinterpret_cast<void**>(&memory_), sizeof(Memory), cudaHostAllocMapped));
}

Mailbox::~Mailbox() {
  const auto visit = card_.visit();
  cudaFreeHost(memory_);
}

// Stamps start afresh before they could repeat.
unsigned Mailbox::next_stamp() {
  if (stamp_ == 0 || stamp_ == ~0U) {
    std::ranges::fill(memory_->stamps, 0);
    stamp_ = 0;
  }
  return ++stamp_;
}

void Mailbox::await_stamps(int slots, cudaStream_t stream) const {
  constexpr unsigned kLooksPerQuery = 1U << 19;
  for (int slot = 0; slot < slots; ++slot) {
    const auto has_come = [&] { return std::atomic_ref(memory_->stamps[slot]).load() == stamp_; };
    for (unsigned looks = 1; !has_come(); ++looks) {
      if (looks % kLooksPerQuery != 0) continue;
      // A kernel that has failed never posts.
      const cudaError_t status = cudaStreamQuery(CurrentStream(card_, stream));
      if (status == cudaErrorNotReady) continue;
      check(status);
      if (!has_come()) throw std::logic_error("a kernel ended without its result");
    }
  }
}

}  // namespace yasps::cuda
