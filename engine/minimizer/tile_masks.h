#pragma once

#include <map>

#include "engine/model/domain.h"

namespace yasps {

// For each fixed primitive, the tiles (see kTileSize) in which some chosen parts own an instance.
class TileMasks {
 public:
  explicit TileMasks(Device& device) : bytes_(device) {}
  // Null means all.
  const std::uint8_t* of(const Domain& domain) const {
    return offsets_ == nullptr || !offsets_->contains(&domain) ? nullptr
                                                               : bytes_.data() + offsets_->at(&domain);
  }
  void allow_all() { offsets_ = nullptr; }

 private:
  friend class Ownership;

  const std::map<const Domain*, int>* offsets_ = nullptr;
  Buffer<std::uint8_t> bytes_;
};

}  // namespace yasps
