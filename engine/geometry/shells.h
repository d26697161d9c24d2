#pragma once

// The connected pieces of a surface: whether they close, which way they face, and what is inside them.

#include <span>
#include <string>
#include <vector>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Says why a surface bounds no solid, or is empty if it does.
std::string why_not_closed(const std::vector<Triangle>& triangles);
// Turns the triangles of a closed surface to face out of the solid, so into any cavity. Returns how many.
int orient_outward(std::span<const Vec3> vertices, std::vector<Triangle>& triangles);
// Turns the triangles of each sheet to face as most of them do, unless it has only one side. Returns how
// many.
int orient_sheets(std::vector<Triangle>& triangles);

// The triangles of each piece. Pieces are joined across the edges that exactly two triangles share.
std::vector<std::vector<int>> connected_pieces(std::vector<Triangle> triangles);
// 1 inside a closed, outward surface and 0 outside.
double winding_number(std::span<const Vec3> vertices, std::span<const Triangle> triangles, Vec3 point);
// The same at many points, looking only at the pieces that may hold each.
std::vector<double> winding_numbers(std::span<const Vec3> vertices, std::vector<Triangle> triangles,
                                    std::span<const Vec3> points);

}  // namespace yasps
