#pragma once

// What makes the curvature of a sheet, as read from its dihedral angles, depend little on its mesh.
//
// Such a plate element shares each angle between the two triangles at its edge. That is exact for a uniform
// curvature only if the two form a parallelogram. Where they mirror each other, as under checkered diagonals,
// the angle is blind to twist, and the plate is too stiff however fine it is.

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// The same surface, with its nearly flat and rectangular cells cut so that the diagonals of neighbours are
// parallel. Each triangle stays in its cell. A mesh that is so already, or has no such cells, is unchanged.
std::vector<Triangle> with_parallel_diagonals(std::span<const Vec3> vertices,
                                              std::vector<Triangle> triangles);

// For the six corners of a patch (see patches_of): the matrix that corrects the three curvatures across its
// sides for neighbours that form no parallelogram with it. It is the identity if all do.
Mat3 curvature_correction(std::span<const Vec3> patch);

}  // namespace yasps
