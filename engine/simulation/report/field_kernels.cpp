#include "engine/simulation/report/field_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Up to a factor, and with a sign for a cell that fills space.
YASPS_HD double measure_of(const CellAtRest& cell, const Vec3* x, int dimension) {
  if (cell.corners > 4) return quadratic_measure(x, cell.slots, dimension + 1);
  const auto edge = [&](int corner) { return x[cell.slots[corner]] - x[cell.slots[0]]; };
  if (cell.corners < 3) return cell.corners == 1 ? 1 : norm(edge(1));
  const Vec3 normal = cross(edge(1), edge(2));
  if (cell.corners == 4) return dot(normal, edge(3));
  return dimension == 2 ? normal.z : norm(normal);
}

YASPS_HD double von_mises(const Mat3& stress) {
  const Mat3 deviator = stress - trace(stress) / 3 * Mat3::identity();
  return std::sqrt(1.5 * (squared_norm(deviator.x) + squared_norm(deviator.y) + squared_norm(deviator.z)));
}

YASPS_HD double ratio_on(const CellAtRest& cell, const CellArrays& arrays) {
  const double at_rest = measure_of(cell, arrays.rest, arrays.dimension);
  // Scenery may have triangles with no area.
  return at_rest == 0 ? 1 : measure_of(cell, arrays.positions, arrays.dimension) / at_rest;
}

YASPS_HD Mat3 stress_on(const CellAtRest& cell, const CellArrays& arrays, int k) {
  if (!(cell.volume > 0)) return {};
  const double* m = arrays.materials + static_cast<std::size_t>(kMaterialWidth) * k;
  const Mat3 virial{{m[1], m[2], m[3]}, {m[4], m[5], m[6]}, {m[7], m[8], m[9]}};
  return 0.5 / (greater(std::fabs(ratio_on(cell, arrays)), 1e-9) * cell.volume) *
         (virial + transpose(virial));
}

YASPS_HD double value_on(const CellAtRest& cell, const CellArrays& arrays, int k, StandardField kind) {
  if (kind == StandardField::body) return cell.instance;
  if (kind == StandardField::region) return cell.region;
  if (kind == StandardField::volume) return ratio_on(cell, arrays) * cell.volume;
  if (kind == StandardField::ratio) return ratio_on(cell, arrays);
  if (kind == StandardField::von_mises) return von_mises(stress_on(cell, arrays, k));
  return cell.volume > 0 ? arrays.materials[static_cast<std::size_t>(kMaterialWidth) * k] / cell.volume : 0;
}

}  // namespace

void spread_rows(Device& device, Spread spread, WorldSlice slice, const double* values, int width,
                 Spreading how, double* field) {
  for_each(device, slice.count(), [=] YASPS_HD(int k) {
    double* row = field + static_cast<std::size_t>(k) * width;
    for (int t = spread.starts[slice[k]]; t < spread.starts[slice[k] + 1]; ++t) {
      const SpreadTerm term = spread.terms[t];
      const bool adds = how == Spreading::add || (how == Spreading::sum && t > spread.starts[slice[k]]);
      for (int e = 0; e < width; ++e)
        row[e] = (adds ? row[e] : 0) + term.weight * values[static_cast<std::size_t>(term.row) * width + e];
    }
  });
}

void fill_cell_field(Device& device, const CellArrays& arrays, WorldSlice slice, StandardField kind,
                     double* field) {
  for_each(device, slice.count(), [=] YASPS_HD(int k) {
    if (kind == StandardField::stress) {
      reinterpret_cast<Mat3*>(field)[k] = stress_on(arrays.cells[slice[k]], arrays, k);
    } else {
      field[k] = value_on(arrays.cells[slice[k]], arrays, k, kind);
    }
  });
}

void fill_vertex_field(Device& device, const int* slots, WorldSlice slice, const Vec3* values,
                       const Vec3* less, Vec3* field) {
  for_each(device, slice.count(), [=] YASPS_HD(int k) {
    const int slot = slots[slice[k]];
    field[k] = less == nullptr ? values[slot] : values[slot] - less[slot];
  });
}

}  // namespace yasps
