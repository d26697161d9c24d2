#include "app/viewer/render/world_grid.h"

#include <algorithm>

namespace yasps {
namespace {

// Of what is drawn, or of all points if nothing is.
Bounds bounds_in(const Simulation& simulation, int world, std::span<const Surface> surfaces) {
  const std::vector<Vec3> positions = simulation.positions(world);
  Bounds bounds = surfaces.empty() ? bounds_of(positions) : Bounds();
  for (const Surface& surface : surfaces) {
    for (const int slot : surface.slots) bounds = bounds + Bounds{positions[slot], positions[slot]};
  }
  return bounds;
}

void append_shifted(std::vector<int>& all, const std::vector<int>& some, int shift) {
  for (const int index : some) all.push_back(index + shift);
}

}  // namespace

WorldGrid::WorldGrid(const Simulation& simulation, int first, int count)
    : first_(std::clamp(first, 0, simulation.world_count() - 1)),
      slots_(count_of(simulation.positions(first_))),
      instances_(simulation.spec().instance_count()),
      offsets_(std::clamp(count, 1, std::min(simulation.world_count() - first_, kMostWorlds))) {
  if (offsets_.size() == 1) return;
  const std::vector<Surface> surfaces = simulation.surfaces(first_);
  Bounds bounds;
  for (int k = 0; k < count_of(offsets_); ++k) bounds = bounds + bounds_in(simulation, first_ + k, surfaces);
  // The worlds lie along the ground. Tall ones may topple.
  const int depth = simulation.spec().z_is_up() ? 1 : 2;
  const double spacing = 1.3 * std::max({bounds.size().x, bounds.size()[depth], max_abs(bounds.size()) / 2});
  const int columns = simulation.spec().dimension == 2
                          ? count_of(offsets_)
                          : static_cast<int>(std::ceil(std::sqrt(offsets_.size())));
  for (int k = 0; k < count_of(offsets_); ++k) {
    const int row = k / columns;
    offsets_[k].x = spacing * (k % columns);
    offsets_[k][depth] = spacing * row;
  }
}

std::vector<Surface> WorldGrid::surfaces(const Simulation& simulation) const {
  std::vector<Surface> all;
  for (int k = 0; k < count(); ++k) {
    for (Surface& surface : simulation.surfaces(first_ + k)) {
      for (int& slot : surface.slots) slot += k * slots_;
      surface.instance += k * instances_;
      surface.carrier.reset();
      all.push_back(std::move(surface));
    }
  }
  return all;
}

CellMesh WorldGrid::cells(const Simulation& simulation) const {
  const CellMesh one = simulation.cells();
  CellMesh all{.first_cells = {0}};
  for (int k = 0; k < count(); ++k) {
    append_shifted(all.slots, one.slots, k * slots_);
    append_shifted(all.corners, one.corners, k * count_of(one.slots));
    append_shifted(all.ends, one.ends, k * count_of(one.corners));
    all.first_cells.pop_back();
    append_shifted(all.first_cells, one.first_cells, k * count_of(one.ends));
  }
  return all;
}

std::vector<Vec3> WorldGrid::positions(const Simulation& simulation) const {
  std::vector<Vec3> all;
  for (int k = 0; k < count(); ++k) {
    for (const Vec3& position : simulation.positions(first_ + k)) all.push_back(position + offsets_[k]);
  }
  return all;
}

Markers WorldGrid::markers(Simulation& simulation) const {
  Markers all;
  for (int k = 0; k < count(); ++k) {
    const Markers own = simulation.markers(first_ + k);
    for (const Markers::Arrow& arrow : own.contacts)
      all.contacts.push_back({arrow.from + offsets_[k], arrow.vector});
    for (const Markers::Arrow& arrow : own.pins) all.pins.push_back({arrow.from + offsets_[k], arrow.vector});
  }
  return all;
}

Frame WorldGrid::frame(Simulation& simulation, bool with_fields) const {
  std::vector<Frame> frames = simulation.frames(first_, count(), with_fields);
  Frame all{.number = simulation.furthest_frame(),
            .statistics = frames[0].statistics,
            .joints = std::move(frames[0].joints),
            .fields = std::move(frames[0].fields)};
  all.time = simulation.spec().time.at_frame(all.number);
  for (int k = 0; k < count(); ++k) {
    const Frame& own = frames[k];
    for (const Vec3& position : own.positions) all.positions.push_back(position + offsets_[k]);
    all.contacts += own.contacts;
    for (const auto& [name, joules] : own.energies) all.energies[name] += joules;
    if (k == 0) continue;
    all.statistics += own.statistics.counts();
    for (std::size_t f = 0; f < own.fields.size(); ++f)
      std::ranges::copy(own.fields[f].values, std::back_inserter(all.fields[f].values));
  }
  return all;
}

Handle WorldGrid::in_world(Handle handle) const {
  const int tile = handle.slots[0] / slots_;
  for (int& slot : handle.slots) slot -= tile * slots_;
  handle.target -= offsets_[tile];
  handle.world = first_ + tile;
  return handle;
}

}  // namespace yasps
