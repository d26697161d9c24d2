#pragma once

#include "engine/base/disk_cache.h"
#include "engine/geometry/simplex_mesh.h"

namespace yasps {

struct TetOptions {
  double quality = 2;        // the largest radius-edge ratio aimed at; 0 adds no points for quality
  double max_volume = 0;     // of a tet; 0 means any
  bool keep_surface = true;  // false lets TetGen split the surface's triangles
  double size = 0;  // unless it is 0, a lattice of cubes with this side fills the surface, and not TetGen
};

// Fills a closed, outward surface with tets, leaving cavities empty. The surface's vertices keep their
// indices and new ones follow. Throws ModelError if TetGen fails; it runs in a process of its own, with a
// time limit, because it can abort or hang. `check_surface` is called first, unless the result is in the
// cache.
SimplexMesh tetrahedralize(
    const SimplexMesh& source, const TetOptions& options, const DiskCache& cache,
    const std::function<void()>& check_surface = [] {});

}  // namespace yasps
