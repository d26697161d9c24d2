#pragma once

// Finds the worlds in which an attribute is NaN or infinite.

#include <span>
#include <vector>

#include "engine/compiler/evaluator.h"
#include "engine/simulation/context/clocks.h"

namespace yasps {

// The first such value of one world.
struct Fault {
  int world;
  int attribute;  // its place among those that were searched
  int row;
  int instance;  // of a body, which that row belongs to
};

class FaultFinder {
 public:
  FaultFinder(Evaluator& evaluator, const Clocks& clocks)
      : evaluator_(&evaluator), clocks_(&clocks), firsts_(evaluator.device()) {}

  // By ascending world. `chosen` has a flag for each instance, in device memory; null means all.
  std::vector<Fault> find(std::span<const Attribute* const> attributes, const std::uint8_t* chosen);

 private:
  Evaluator* evaluator_;
  const Clocks* clocks_;
  Buffer<double> firsts_;
};

}  // namespace yasps
