#pragma once

#include <set>

#include <map>

#include "engine/minimizer/node_space.h"
#include "engine/minimizer/part_runs.h"
#include "engine/minimizer/partition.h"

namespace yasps {

struct EnergyTotal {
  double value = 0;
  double magnitude = 0;  // the sum of absolute values, which sets the round-off

  YASPS_HD EnergyTotal operator+(const EnergyTotal& other) const {
    return {value + other.value, magnitude + other.magnitude};
  }
};

// The energies of the parts that are awake. Only their sum over an island means anything.
struct PartEnergies {
  PartRuns::View runs;
  const EnergyTotal* by_run;
  // Of dynamic primitives: by part or, if only one island is awake, in a few sums that go to its root.
  const EnergyTotal* dynamic;
  int shared_sums;  // negative if they are by part
  const int* root_of;

  YASPS_HD EnergyTotal of(int part) const {
    EnergyTotal total = runs.total(by_run, part);
    if (shared_sums < 0) return total + dynamic[part];
    for (int k = 0; root_of[part] == part && k < shared_sums; ++k) total = total + dynamic[k];
    return total;
  }
};

// Gives every node, and every instance of an energy, to one of the parts that it depends on: a free one if
// there is any. Parts that share an instance are neighbours, and belong in one island.
class Ownership {
 public:
  struct Energy {
    const Attribute* attribute;
    const std::vector<Port>* ports;
  };

  explicit Ownership(Device& device);

  // After the nodes were numbered, or a fixed primitive was connected anew. `part_of` is for the targets'
  // nodes.
  void assign(const NodeSpace& space, const Partition& partition, std::span<const int> part_of,
              std::vector<Energy> energies);

  // For all nodes; negative for one that depends on no target.
  const int* node_parts() const { return node_parts_.data(); }
  // Of the targets' nodes.
  PartRuns::View node_runs() const { return node_runs_.view(); }

  // Joins all neighbours, by the dynamic primitives as they now are too.
  void join_neighbours(const NodeSpace& space, Partition& partition);
  // `chosen` has a flag for each part.
  void mask(const std::uint8_t* chosen, TileMasks& masks) const;
  // `awake` must have been masked for the parts that are. See Minimizer::measure_energies.
  PartEnergies measure(Evaluator& evaluator, const NodeSpace& space, const Partition& partition,
                       const TileMasks& awake, const std::set<const Attribute*>* only);

  // The instances of a dynamic primitive, for the loops.
  struct Dynamic {
    int count;
    int ports;
    int first;  // among all their instances
    const int* nodes;
    const double* values;
  };

 private:
  // Where the values of each fixed energy are.
  struct Arrays {
    std::vector<const double*> on_host;
    Buffer<const double*> on_device;
  };

  std::vector<Dynamic> list_dynamic(const NodeSpace* space, std::span<const double* const> values);

  std::vector<Energy> energies_;
  Buffer<int> node_parts_;
  PartRuns node_runs_;
  Buffer<Key> neighbours_;
  PartRuns energy_runs_;  // their arrays are the energies
  PartRuns kernel_runs_;  // their arrays are offsets into a mask
  std::map<const Domain*, int> mask_offsets_;
  int mask_bytes_ = 0;
  Arrays all_values_;
  Arrays chosen_values_;
  Buffer<EnergyTotal> run_sums_;
  Buffer<EnergyTotal> dynamic_sums_;
  Buffer<int> dynamic_nodes_;
  Buffer<double> dynamic_values_;
  KeyGroups dynamic_owners_;
};

}  // namespace yasps
