// Finds the owners of nodes and instances, and uses them to join islands, to mask kernels and to sum energies
// by part. Owners in fixed primitives are found once, and those in dynamic ones each time that they are
// needed.

#include "engine/minimizer/ownership.h"

#include <algorithm>

#include "engine/minimizer/instance_owners.h"
#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

// Some lists of nodes. List i is nodes[offsets[i]] up to nodes[offsets[i + 1]]. If `offsets` is null, every
// list has `width` nodes.
struct NodeLists {
  int count;
  const int* nodes;
  const int* offsets;
  int width;

  YASPS_HD Segment operator()(int i) const {
    return offsets != nullptr ? Offsets{offsets}(i) : Segment{i * width, (i + 1) * width};
  }
};

// Writes the owner of each list. For every other part in the list, it appends a key of the owner and that
// part to `neighbours`.
void find_owners(Device& device, NodeLists rows, OwnerOf owner_of, int* owners,
                 std::vector<Key>& neighbours) {
  for_each(device, rows.count, [=] YASPS_HD(int i) {
    owners[i] = owner_of(rows.nodes + rows(i).begin, rows(i).end - rows(i).begin);
  });
  Buffer<Key> found(device);
  collect(device, rows.count, found, [=] YASPS_HD(int i, const KeySink& sink) {
    for (int k = rows(i).begin; k < rows(i).end; ++k) {
      const int other = owner_of.part(rows.nodes[k]);
      if (other >= 0 && other != owners[i]) sink.push(static_cast<Key>(owners[i]) << 32 | other);
    }
  });
  const std::vector<Key> keys = found.download();
  neighbours.insert(neighbours.end(), keys.begin(), keys.end());
}

void join_pairs(const Buffer<Key>& pairs, IslandJoiner joiner) {
  const Key* pair = pairs.data();
  for_each(pairs.device(), pairs.count(), [=] YASPS_HD(int i) {
    joiner.join(static_cast<int>(pair[i] >> 32), static_cast<int>(pair[i] & 0xFFFFFFFFU));
  });
}

struct JoinPorts : Ownership::Dynamic {
  OwnerOf owner_of;
  IslandJoiner joiner;

  YASPS_HD void operator()(int i) const {
    const int owner = owner_of(nodes + i * ports, ports);
    for (int k = 0; k < ports; ++k) {
      if (const int other = owner_of.part(nodes[i * ports + k]); other >= 0) joiner.join(owner, other);
    }
  }
};

// Copies the energies of a dynamic primitive into an array for all of them. If `entries` has keys, it also
// lists each value under its owner.
struct ListValues : Ownership::Dynamic {
  OwnerOf owner_of;
  KeyGroups::Entries entries;
  double* all;

  YASPS_HD void operator()(int i) const {
    all[first + i] = values[i];
    if (entries.keys == nullptr) return;
    const int owner = owner_of(nodes + i * ports, ports);
    entries.keys[first + i] = owner < 0 ? KeyGroups::kSkip : static_cast<Key>(owner);
    entries.members[first + i] = first + i;
  }
};

YASPS_HD EnergyTotal total_of(double value) { return {value, std::fabs(value)}; }

// Sums an array in at most 32 stretches, whose sums the reader adds up. Returns the number of those.
int sum_in_shares(const Buffer<double>& all, Buffer<EnergyTotal>& sums) {
  const int count = all.count();
  const int length = greater(2048, count / 32 + 1);
  const double* values = all.data();
  EnergyTotal* sum = sums.resize((count + length - 1) / length);
  sum_segments<EnergyTotal>(
      all.device(), sums.count(),
      [=] YASPS_HD(int s) {
        return Segment{s * length, lesser((s + 1) * length, count)};
      },
      [=] YASPS_HD(int /*s*/, int begin, int end, int stride) {
        EnergyTotal total;
        for (int i = begin; i < end; i += stride) total = total + total_of(values[i]);
        return total;
      },
      [=] YASPS_HD(int s, const EnergyTotal& total) { sum[s] = total; });
  return sums.count();
}

void sum_by_owner(const Buffer<double>& all, const KeyGroups& groups, EnergyTotal* sums) {
  const double* values = all.data();
  const Key* owners = groups.keys();
  const int* members = groups.members();
  sum_segments<EnergyTotal>(
      all.device(), groups.count(), Offsets{groups.offsets()},
      [=] YASPS_HD(int /*s*/, int begin, int end, int stride) {
        EnergyTotal total;
        for (int k = begin; k < end; k += stride) total = total + total_of(values[members[k]]);
        return total;
      },
      [=] YASPS_HD(int s, const EnergyTotal& total) { sums[owners[s]] = total; });
}

const EnergyTotal* sum_energies(PartRuns::View runs, const std::uint8_t* awake, const double* const* values,
                                Buffer<EnergyTotal>& sums) {
  return sum_runs(runs, awake, sums, [=] YASPS_HD(const PartRuns::Run& run, int i) {
    return values[run.array] == nullptr ? EnergyTotal{} : total_of(values[run.array][i]);
  });
}

void set_tiles(Device& device, PartRuns::View runs, const std::uint8_t* chosen, std::uint8_t* bytes) {
  for_each(device, runs.count, [=] YASPS_HD(int k) {
    const PartRuns::Run run = runs.runs[k];
    if (chosen[run.part] == 0) return;
    // A merged kernel's SIMD vector may straddle two tiles, and only the tile of its first lane is tested. So
    // a run also sets the tile in which such a vector could begin.
    constexpr int kMostLanes = 8;
    for (int tile = greater(run.entries.begin + 1 - kMostLanes, 0) / kTileSize;
         tile * kTileSize < run.entries.end; ++tile)
      set_flag(bytes + run.array + tile);
  });
}

}  // namespace

Ownership::Ownership(Device& device)
    : node_parts_(device),
      node_runs_(device),
      neighbours_(device),
      energy_runs_(device),
      kernel_runs_(device),
      all_values_{{}, Buffer<const double*>(device)},
      chosen_values_{{}, Buffer<const double*>(device)},
      run_sums_(device),
      dynamic_sums_(device),
      dynamic_nodes_(device),
      dynamic_values_(device),
      dynamic_owners_(device) {}

void Ownership::assign(const NodeSpace& space, const Partition& partition, std::span<const int> part_of,
                       std::vector<Energy> energies) {
  Device& device = space.device();
  energies_ = std::move(energies);
  std::vector<int> sections;
  for (const auto [count, size] : space.row_groups()) sections.push_back(count * size);
  node_runs_.assign(part_of, partition.parts(), sections);
  device.copy(node_parts_.resize(space.size()), part_of.data(), part_of.size_bytes());
  const OwnerOf owner_of{node_parts_.data(), partition.roles()};
  std::vector<Key> neighbours;
  for (int level = 1; level < space.levels(); ++level) {
    const int first = space.level_start(level);
    const BlockRows jacobian = space.jacobian();
    find_owners(device, {space.level_start(level + 1) - first, jacobian.columns, jacobian.offsets + first, 0},
                owner_of, node_parts_.data() + first, neighbours);
  }

  mask_offsets_.clear();
  mask_bytes_ = 0;
  std::vector<PartRuns::Run> kernel_runs;
  const auto list_tiles = [&](const Domain& domain, std::span<const int> owners) {
    const auto [entry, is_new] = mask_offsets_.try_emplace(&domain, mask_bytes_);
    if (is_new) mask_bytes_ += domain.count() / kTileSize + 1;
    PartRuns::list(owners, entry->second, kernel_runs);
  };
  std::vector<PartRuns::Run> energy_runs;
  for (int k = 0; k < count_of(energies_); ++k) {
    const Domain& domain = energies_[k].attribute->domain();
    if (domain.is_dynamic()) continue;
    const int ports = count_of(*energies_[k].ports);
    Buffer<int> nodes(device, static_cast<std::size_t>(domain.count()) * ports);
    space.write_nodes({{energies_[k].ports, &domain, nodes.data()}});
    Buffer<int> owners(device, domain.count());
    find_owners(device, {domain.count(), nodes.data(), nullptr, ports}, owner_of, owners.data(), neighbours);
    const std::vector<int> owner_list = owners.download();
    PartRuns::list(owner_list, k, energy_runs, sections_of(domain));
    list_tiles(domain, owner_list);
  }
  for (const NodeSpace::Piece& piece : space.pieces()) {
    if (piece.level == 0 || piece.domain->is_dynamic()) continue;
    // The blocks of one instance have the same ports, and so the same owner.
    const std::size_t blocks = blocks_in(*piece.attribute);
    std::vector<int> owners =
        download(device, node_parts() + piece.first_node, blocks * piece.domain->count());
    for (int i = 0; i < piece.domain->count(); ++i) owners[i] = owners[blocks * i];
    list_tiles(*piece.domain, std::span(owners).first(piece.domain->count()));
  }
  energy_runs_.assign(std::move(energy_runs), partition.parts());
  kernel_runs_.assign(std::move(kernel_runs), partition.parts());
  std::sort(neighbours.begin(), neighbours.end());
  neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
  neighbours_.upload(neighbours);
}

// Lists the dynamic energies that have instances, leaving out those whose entry of `values` is null. If it is
// given a `space`, it also looks up their ports' nodes.
std::vector<Ownership::Dynamic> Ownership::list_dynamic(const NodeSpace* space,
                                                        std::span<const double* const> values) {
  std::size_t ports = 0;
  for (const Energy& energy : energies_) {
    if (energy.attribute->domain().is_dynamic()) ports += energy.ports->size() * energy.attribute->size();
  }
  int* nodes = dynamic_nodes_.resize(ports);
  std::vector<Dynamic> listed;
  std::vector<NodeSpace::PortNodes> lookups;
  int first = 0;
  for (std::size_t k = 0; k < energies_.size(); ++k) {
    const Domain& domain = energies_[k].attribute->domain();
    if (!domain.is_dynamic() || domain.count() == 0 || (!values.empty() && values[k] == nullptr)) continue;
    listed.push_back(
        {domain.count(), count_of(*energies_[k].ports), first, nodes, values.empty() ? nullptr : values[k]});
    lookups.push_back({energies_[k].ports, &domain, nodes});
    first += domain.count();
    nodes += energies_[k].ports->size() * domain.count();
  }
  if (space != nullptr) space->write_nodes(lookups);
  return listed;
}

void Ownership::join_neighbours(const NodeSpace& space, Partition& partition) {
  if (partition.is_trivial()) return;
  join_pairs(neighbours_, partition.joiner());
  std::vector<JoinPorts> loops;
  for (const Dynamic& dynamic : list_dynamic(&space, {}))
    loops.push_back({dynamic, {node_parts(), partition.roles()}, partition.joiner()});
  run_loops(space.device(), loops);
}

void Ownership::mask(const std::uint8_t* chosen, TileMasks& masks) const {
  masks.offsets_ = &mask_offsets_;
  set_tiles(masks.bytes_.device(), kernel_runs_.view(), chosen, masks.bytes_.zero(mask_bytes_));
}

PartEnergies Ownership::measure(Evaluator& evaluator, const NodeSpace& space, const Partition& partition,
                                const TileMasks& awake, const std::set<const Attribute*>* only) {
  std::vector<const Attribute*> attributes;
  std::vector<const std::uint8_t*> masks;
  for (const Energy& energy : energies_) {
    if (only != nullptr && !only->contains(energy.attribute)) continue;
    attributes.push_back(energy.attribute);
    masks.push_back(awake.of(energy.attribute->domain()));
  }
  const std::vector<const double*> computed = evaluator.compute_together(attributes, masks);
  // An energy that is left out gets a null pointer.
  std::vector<const double*> values(energies_.size());
  std::vector<const double*> lasting(energies_.size());
  for (std::size_t k = 0, next = 0; next < computed.size(); ++k) {
    if (energies_[k].attribute != attributes[next]) continue;
    values[k] = computed[next++];
    if (!energies_[k].attribute->domain().is_dynamic()) lasting[k] = values[k];
  }
  Arrays& arrays = only == nullptr ? all_values_ : chosen_values_;
  if (lasting != arrays.on_host) arrays.on_device.upload(arrays.on_host = lasting);

  const Islands islands = partition.islands();
  PartEnergies result{energy_runs_.view(),
                      sum_energies(energy_runs_.view(), islands.awake, arrays.on_device.data(), run_sums_),
                      nullptr, 0, islands.root_of};

  // Sorting the dynamic energies by owner is costly, and with one island awake it is needless: what the
  // others own stays constant, and may as well be counted with that island. A batch of worlds cannot take
  // this short cut, because each must sum in the same order whichever others are awake.
  const bool by_owner = partition.awake_islands() > 1 || only != nullptr || partition.worlds() > 0;
  const std::vector<Dynamic> dynamic = list_dynamic(by_owner ? &space : nullptr, values);
  if (dynamic.empty()) return result;
  const int count = dynamic.back().first + dynamic.back().count;
  const KeyGroups::Entries entries = by_owner ? dynamic_owners_.entries(count) : KeyGroups::Entries{};
  std::vector<ListValues> loops;
  for (const Dynamic& primitive : dynamic)
    loops.push_back({primitive, {node_parts(), partition.roles()}, entries, dynamic_values_.resize(count)});
  run_loops(space.device(), loops);
  if (by_owner) {
    dynamic_owners_.group(bits_for(partition.parts()));
    sum_by_owner(dynamic_values_, dynamic_owners_, dynamic_sums_.zero(partition.parts()));
  }
  result.shared_sums = by_owner ? -1 : sum_in_shares(dynamic_values_, dynamic_sums_);
  result.dynamic = dynamic_sums_.data();
  return result;
}

}  // namespace yasps
