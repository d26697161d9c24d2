#pragma once

// The surfaces and the inertias of a robot's geometry.

#include "formats/robot/robot_model.h"

namespace yasps::robot {

// It is centred on the origin, and lies along z.
struct Solid {
  enum class Kind { box, ellipsoid, cylinder, capsule };

  Kind kind;
  Vec3 half;  // of its extents, without a capsule's caps

  // Its vertices lie on the true surface. A cylinder has `segments` around it, and the others somewhat fewer,
  // since their count goes as the square.
  SimplexMesh surface(int segments) const;
  // Exact, for a unit of density.
  Inertia inertia() const;
};

// Scales a mesh, which may mirror it, and then places it.
SimplexMesh transformed(SimplexMesh mesh, const Pose& pose, Vec3 scale = {1, 1, 1});
// Only the triangles and their vertices.
SimplexMesh surface_alone(const SimplexMesh& mesh);
void append(SimplexMesh& all, const SimplexMesh& mesh);
// Its convex hull, unless it is flat.
SimplexMesh filled_out(const SimplexMesh& mesh);
// The same on fewer vertices, so that it lies within the true hull by about the contact distance at most.
SimplexMesh coarse_hull(const SimplexMesh& mesh);

// For a unit of density: of the solid that a surface bounds, and of the surface itself.
Inertia solid_inertia(const SimplexMesh& mesh);
Inertia shell_inertia(const SimplexMesh& mesh);
// Of the cones from a point within the surface to its triangles, whichever way those face.
Inertia star_inertia(const SimplexMesh& mesh);
Inertia with_mass(const Inertia& inertia, double mass);

// The eigenvectors of a symmetric matrix, as rows, and its eigenvalues; and the matrix that has them.
std::pair<Mat3, Vec3> principal(const Mat3& matrix);
Mat3 from_principal(const Mat3& axes, Vec3 values);

}  // namespace yasps::robot
