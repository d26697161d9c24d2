#pragma once

// Connects the energies to the islands. Every node, and every instance of an energy, is *owned* by one of the
// parts that it depends on, which is a free part if there is any. Parts that share an instance are
// *neighbours*, and must be in one island. So an island's energy is the sum of what its parts own, and a
// kernel can skip the instances whose owners are asleep.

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

// The energies that the awake parts own. An instance between two parts counts with only one of them, so only
// the sum over an island has a meaning.
struct PartEnergies {
  PartRuns::View runs;
  const EnergyTotal* by_run;
  // The energies of dynamic primitives. They are by part, or, if only one island is awake, are `shared_sums`
  // partial sums that all count with its root.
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

class Ownership {
 public:
  struct Energy {
    const Attribute* attribute;
    const std::vector<Port>* ports;
  };

  explicit Ownership(Device& device);

  // Must be called after the nodes have been numbered, or a fixed primitive has been connected anew.
  // `part_of` gives the part of each of the targets' nodes.
  void assign(const NodeSpace& space, const Partition& partition, std::span<const int> part_of,
              std::vector<Energy> energies);

  // The owner of every node. It is negative for a node that depends on no target.
  const int* node_parts() const { return node_parts_.data(); }
  // The targets' nodes, as runs by part.
  PartRuns::View node_runs() const { return node_runs_.view(); }

  // Joins the islands of all neighbours, including those that the dynamic primitives make at present.
  void join_neighbours(const NodeSpace& space, Partition& partition);
  // Sets the masks to the tiles in which a chosen part owns an instance. `chosen` has a flag for each part.
  void mask(const std::uint8_t* chosen, TileMasks& masks) const;
  // Evaluates the energies; see Minimizer::measure_energies. `awake` must be the mask of the parts that are
  // awake.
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
