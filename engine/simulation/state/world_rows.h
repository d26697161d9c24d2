#pragma once

// Whose each instance of a domain is. A fixed primitive has the instances of one world after those of
// another, and a UNION has one member after another.

#include <cstdint>
#include <vector>

#include "engine/device/buffer.h"
#include "engine/device/kernel_types.h"
#include "engine/model/scene.h"

namespace yasps {

// For the loops: the instance of a body that a row belongs to.
struct Owners {
  static constexpr int kMostHops = 6;

  int hops = 0;
  const int* indices[kMostHops] = {};
  int arities[kMostHops] = {};

  YASPS_HD int operator()(int row) const {
    for (int k = 0; k < hops; ++k) row = indices[k][static_cast<std::size_t>(row) * arities[k]];
    return row;
  }
};

// They are valid until a connectivity on the way changes.
Owners owners_of(const Domain& domain, const Domain& instances);

// The rows of a fixed domain, by world. A world's own numbering is the one that it would have alone.
class WorldRows {
 public:
  WorldRows(const Domain& domain, int worlds);

  int in_world() const { return starts_.back(); }
  int row(int world, int own) const;
  int world_of(int row) const;
  int own(int row) const;
  // Those of some consecutive worlds, for each primitive that the domain is made of.
  std::vector<Segment> rows_of(Segment worlds) const;

 private:
  void add(const Domain& domain);
  int member_of(int own_row) const;

  int worlds_;
  std::vector<int> starts_{0};  // of each primitive, in a world's own numbering
};

// Copies the rows of the instances whose flag is set in `chosen`, or all if that is null. All are device
// memory.
void copy_rows(Device& device, void* to, const void* from, std::size_t bytes, const Domain& rows,
               const Domain& instances, const std::uint8_t* chosen);

}  // namespace yasps
