#include "engine/simulation/report/field_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Up to a factor, and with a sign for a cell that fills space.
YASPS_HD double measure_of(const CellAtRest& cell, const Vec3* x, int dimension) {
  const auto edge = [&](int corner) { return x[cell.slots[corner]] - x[cell.slots[0]]; };
  if (cell.corners < 3) return cell.corners == 1 ? 1 : norm(edge(1));
  const Vec3 normal = cross(edge(1), edge(2));
  if (cell.corners == 4) return dot(normal, edge(3));
  return dimension == 2 ? normal.z : norm(normal);
}

YASPS_HD double von_mises(const Mat3& stress) {
  const Mat3 deviator = 0.5 * (stress + transpose(stress)) - trace(stress) / 3 * Mat3::identity();
  return std::sqrt(1.5 * (squared_norm(deviator.x) + squared_norm(deviator.y) + squared_norm(deviator.z)));
}

YASPS_HD double value_on(const CellAtRest& cell, const CellArrays& arrays, int k, StandardField kind) {
  if (kind == StandardField::body) return cell.instance;
  if (kind == StandardField::region) return cell.region;
  const double at_rest = measure_of(cell, arrays.rest, arrays.dimension);
  // Scenery may have triangles with no area.
  const double ratio = at_rest == 0 ? 1 : measure_of(cell, arrays.positions, arrays.dimension) / at_rest;
  if (kind == StandardField::volume) return ratio * cell.volume;
  if (kind == StandardField::ratio) return ratio;
  if (!(cell.volume > 0)) return 0;
  const double* m = arrays.materials + static_cast<std::size_t>(kMaterialWidth) * k;
  if (kind == StandardField::energy_density) return m[0] / cell.volume;
  return von_mises({{m[1], m[2], m[3]}, {m[4], m[5], m[6]}, {m[7], m[8], m[9]}}) /
         (greater(std::fabs(ratio), 1e-9) * cell.volume);
}

}  // namespace

void spread_rows(Device& device, Spread spread, WorldSlice slice, const double* values, int width, bool adds,
                 double* field) {
  for_each(device, slice.count(), [=] YASPS_HD(int k) {
    double* row = field + static_cast<std::size_t>(k) * width;
    for (int t = spread.starts[slice[k]]; t < spread.starts[slice[k] + 1]; ++t) {
      const SpreadTerm term = spread.terms[t];
      for (int e = 0; e < width; ++e)
        row[e] = (adds ? row[e] : 0) + term.weight * values[static_cast<std::size_t>(term.row) * width + e];
    }
  });
}

void fill_cell_field(Device& device, const CellArrays& arrays, WorldSlice slice, StandardField kind,
                     double* field) {
  for_each(device, slice.count(),
           [=] YASPS_HD(int k) { field[k] = value_on(arrays.cells[slice[k]], arrays, k, kind); });
}

void fill_vertex_field(Device& device, const int* slots, WorldSlice slice, const Vec3* values,
                       const Vec3* less, Vec3* field) {
  for_each(device, slice.count(), [=] YASPS_HD(int k) {
    const int slot = slots[slice[k]];
    field[k] = less == nullptr ? values[slot] : values[slot] - less[slot];
  });
}

}  // namespace yasps
