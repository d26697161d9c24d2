#pragma once

// Masks that let a generated kernel skip the work of sleeping islands. A *tile* is kTileSize consecutive
// instances of a primitive, and a mask has a byte for each tile.

#include <map>

#include "engine/model/domain.h"

namespace yasps {

// For each fixed primitive, flags the tiles in which some chosen part owns an instance. Ownership::mask fills
// it.
class TileMasks {
 public:
  explicit TileMasks(Device& device) : bytes_(device) {}
  // The mask in device memory, or null if every tile is to run.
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
