#pragma once

#include "engine/simulation/bodies/impulse_ledger.h"
#include "engine/simulation/constraints/ties.h"
#include "engine/simulation/frame.h"

namespace yasps {

// Ties of one kind, as one primitive: launches do not grow with their number.
class TieSet {
 public:
  TieSet() = default;
  virtual ~TieSet() = default;
  TieSet(const TieSet&) = delete;
  TieSet& operator=(const TieSet&) = delete;

  // Null if it has none.
  Ties* ties() { return ties_ ? &*ties_ : nullptr; }
  // What a tie fails to do, for messages.
  virtual std::string describe(int instance, int tie) const = 0;
  // After a step, for `report`.
  virtual void record_forces() = 0;
  // Adds to the frames of some worlds, which have their bodies and positions.
  virtual void report(Segment worlds, std::span<Frame> frames) const = 0;

 protected:
  std::optional<Ties> ties_;
};

}  // namespace yasps
