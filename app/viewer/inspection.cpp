#include "app/viewer/inspection.h"

#include <algorithm>

namespace yasps {

Probe probe_at(const Stage& stage, const Snapshot& snapshot, const Pick& hit) {
  const CellMesh& cells = stage.cells;
  const auto distance = [&](int slot) { return norm(snapshot.position(slot) - hit.handle.target); };
  Probe probe{hit.body, std::ranges::min(hit.handle.slots, {}, distance), -1, hit.cell};
  if (const auto found = std::ranges::find(cells.slots, probe.slot);
      found != cells.slots.end() && hit.cell >= 0) {
    probe.vertex = static_cast<int>(found - cells.slots.begin());
    return probe;
  }
  double nearest = kInfinity;
  for (int cell = cells.first_cells[hit.body]; cell < cells.first_cells[hit.body + 1]; ++cell) {
    for (const int vertex : stage.vertices_of(cell)) {
      if (distance(cells.slots[vertex]) >= nearest) continue;
      nearest = distance(cells.slots[vertex]);
      probe = {hit.body, cells.slots[vertex], vertex, cell};
    }
  }
  return probe;
}

std::vector<ValueList> values_at(const Stage& stage, const Snapshot& snapshot, const Probe& probe) {
  const Vec3 position = snapshot.position(probe.slot) - stage.grid.offset_of(probe.slot);
  const ValueList::Entry place{"position", {position.x, position.y, position.z}};
  if (probe.vertex < 0) return {{"Point", {place}}};
  std::vector<ValueList> lists{
      {text("Vertex ", probe.vertex - stage.bodies[probe.body].first_vertex), {place}},
      {text("Element ", probe.cell - stage.cells.first_cells[probe.body]), {}}};
  for (const ScalarField& field : snapshot.fields) {
    std::vector<double> values{field.values[field.on_cells ? probe.cell : probe.slot]};
    if (field.width > 1) {
      const std::ptrdiff_t row = field.on_cells ? probe.cell : probe.vertex;
      values.assign(field.entries.begin() + row * field.width,
                    field.entries.begin() + (row + 1) * field.width);
    }
    lists[field.on_cells ? 1 : 0].entries.push_back({field.name, std::move(values)});
  }
  return lists;
}

}  // namespace yasps
