#include "engine/simulation/bodies/bulk_motion.h"

#include <map>

#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

// Of a whole 12x12 matrix, the part that is the same along each axis.
double mass_between(const MassElement& element, int i, int j) {
  if (!element.is_whole()) return element.at(i, 0, j, 0);
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += element.at(i, axis, j, axis);
  return sum / 3;
}

}  // namespace

void BulkMeter::list_masses(const Instance& instance, std::vector<MassEntry>& entries) {
  for (int v = 0; instance.mass_elements.empty() && v < instance.vertex_count(); ++v) {
    if (instance.shares[v] > 0) entries.push_back({instance.slots[v], instance.slots[v], instance.shares[v]});
  }
  std::map<Edge, double> merged;
  for (const MassElement& element : instance.mass_elements) {
    const int n = count_of(element.points);
    for (int k = 0; k < n * n; ++k) {
      merged[{instance.slots[element.points[k / n]], instance.slots[element.points[k % n]]}] +=
          mass_between(element, k / n, k % n);
    }
  }
  for (const auto& entry : merged) entries.push_back({entry.first[0], entry.first[1], entry.second});
}

void BulkMeter::list_weights(const Instance& instance, std::vector<MassEntry>& entries) {
  const std::size_t before = entries.size();
  list_masses(instance, entries);
  if (entries.size() > before) return;
  for (const int slot : instance.slots) entries.push_back({slot, slot, 1});
}

BulkMeter::BulkMeter(Device& device, const std::vector<Instance>& instances)
    : entries_(device),
      runs_(device),
      all_(device, std::vector<std::uint8_t>(instances.size(), 1)),
      sums_(device) {
  std::vector<MassEntry> entries;
  std::vector<int> owners;
  for (int i = 0; i < count_of(instances); ++i) {
    if (instances[i].is_free()) list_masses(instances[i], entries);
    owners.resize(entries.size(), i);
  }
  entries_.upload(entries);
  runs_.assign(owners, count_of(instances));
}

void BulkMeter::measure(const Vec3* positions, const Vec3* velocities, Buffer<BulkMotion>& motions,
                        const std::uint8_t* chosen) {
  const std::uint8_t* wanted = chosen != nullptr ? chosen : all_.data();
  const MassEntry* entries = entries_.data();
  const PartRuns::View runs = runs_.view();
  const Moments* by_run = sum_runs(runs, wanted, sums_, [=] YASPS_HD(const PartRuns::Run& run, int k) {
    const Vec3 origin = positions[entries[runs.runs[runs.starts[run.part]].entries.begin].first];
    return Moments::of(entries[k], positions, origin, [=](int slot) { return velocities[slot]; });
  });
  BulkMotion* motion = motions.resize(all_.size());
  for_each(all_.device(), all_.count(), [=] YASPS_HD(int i) {
    if (wanted[i] == 0) return;
    motion[i] = runs.starts[i] == runs.starts[i + 1]
                    ? BulkMotion{}
                    : motion_of(runs.total(by_run, i),
                                positions[entries[runs.runs[runs.starts[i]].entries.begin].first]);
  });
}

}  // namespace yasps
