#pragma once

#include "engine/simulation/bodies/body_shape.h"

namespace yasps {

// Makes a solid of a surface that cannot be taken as it is, because of the `fault`, which may be empty if
// only a lattice is asked for. Returns what was done, for the user. Throws ModelError if it is no solid at
// all.
std::string repair_solid(BodyShape& shape, ShapeNeed need, const TetOptions& options, const DiskCache& cache,
                         const std::string& fault);

// Fills a closed, outward surface that does not cross itself with TetGen. Throws ModelError.
SimplexMesh fill_exactly(const SimplexMesh& surface, const TetOptions& options, const DiskCache& cache);

}  // namespace yasps
