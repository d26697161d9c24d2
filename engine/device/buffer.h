#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "engine/device/device.h"

namespace yasps {

// An array in a device's memory. It keeps its capacity, so a loop that resizes it soon stops allocating.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Buffer(Device& device, std::size_t size = 0) : device_(&device) { resize(size); }
  Buffer(Device& device, std::span<const T> values) : device_(&device) { upload(values); }
  Buffer(Buffer&& other) noexcept : device_(other.device_) { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) device_->release(data_, capacity_ * sizeof(T));
  }

  Device& device() const { return *device_; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  std::size_t size() const { return size_; }
  int count() const { return static_cast<int>(size_); }
  std::size_t capacity() const { return capacity_; }

  // The contents are unspecified afterwards.
  T* resize(std::size_t size) {
    if (size > capacity_) {
      const std::size_t capacity = capacity_ == 0 ? size : size + size / (is_large(size) ? 8 : 2);
      *this = Buffer(*device_);
      data_ = static_cast<T*>(device_->allocate(capacity * sizeof(T)));
      capacity_ = capacity;
    }
    size_ = size;
    return data_;
  }

  // Keeps the contents.
  T* extend(std::size_t size) {
    if (size > capacity_) {
      Buffer larger(*device_, size + size / (is_large(size) ? 8 : 4));
      device_->copy(larger.data_, data_, size_ * sizeof(T));
      swap(larger);
    }
    size_ = size;
    return data_;
  }

  T* zero(std::size_t size) {
    device_->fill(resize(size), 0, size * sizeof(T));
    return data_;
  }

  // `values` may be host or device memory.
  void assign(const T* values, std::size_t size) { device_->copy(resize(size), values, size * sizeof(T)); }
  void upload(std::span<const T> values) { assign(values.data(), values.size()); }

  std::vector<T> download() const {
    std::vector<T> values(size_);
    device_->copy(values.data(), data_, size_ * sizeof(T));
    return values;
  }

  T read(std::size_t index) const {
    T value;
    device_->copy(&value, data_ + index, sizeof(T));
    return value;
  }

  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  // Room to grow spares allocations, which matter less than memory for an array this large.
  static bool is_large(std::size_t size) { return size * sizeof(T) > std::size_t{32} << 20; }

  Device* device_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

template <class T>
std::vector<T> download(Device& device, const T* values, std::size_t size) {
  std::vector<T> result(size);
  device.copy(result.data(), values, size * sizeof(T));
  return result;
}

// Turns n counts, followed by one spare entry, into n + 1 offsets and returns their total.
inline int counts_to_offsets(Buffer<int>& counts) {
  counts.device().exclusive_scan(counts.data(), counts.count());
  return counts.read(counts.size() - 1);
}

}  // namespace yasps
