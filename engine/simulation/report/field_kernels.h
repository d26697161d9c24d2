#pragma once

// The loops that fill fields. Each writes the rows of a slice one after another, in device memory.

#include "engine/geometry/quadratic_mesh.h"
#include "engine/simulation/report/reading_kernels.h"

namespace yasps {

// An energy, and then Cauchy's stress times the present volume.
constexpr int kMaterialWidth = 1 + 9;

// For each cell or vertex, the rows of an attribute that give its value, with their weights.
struct SpreadTerm {
  int row;
  double weight;
};
struct Spread {
  const int* starts;
  const SpreadTerm* terms;
};
// The terms are added to `field`, or a row that has any is replaced by their sum or by the last.
enum class Spreading { add, sum, last };
void spread_rows(Device& device, Spread spread, WorldSlice slice, const double* values, int width,
                 Spreading how, double* field);

struct CellAtRest {
  // The points whose measure changes as the cell's does, which are the cell's own unless its body moves as a
  // whole.
  int slots[kMostCellNodes];
  int corners;
  int instance;  // within its world
  double volume;
  double region;
};

// In the order of standard_field_names.
enum class StandardField {
  body,
  region,
  volume,
  ratio,
  energy_density,
  von_mises,
  stress,
  displacement,
  velocity
};

struct CellArrays {
  const CellAtRest* cells;
  int dimension;
  const Vec3* rest;
  const Vec3* positions;
  const double* materials;  // for the cells of the slice
};
void fill_cell_field(Device& device, const CellArrays& arrays, WorldSlice slice, StandardField kind,
                     double* field);
// The values at each vertex's slot, less those of `less` unless that is null.
void fill_vertex_field(Device& device, const int* slots, WorldSlice slice, const Vec3* values,
                       const Vec3* less, Vec3* field);

}  // namespace yasps
