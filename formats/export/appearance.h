#pragma once

// How bodies look, in the viewer and in exported files alike. Positions are those of frame 0.

#include <span>
#include <vector>

#include "engine/geometry/topology.h"
#include "engine/simulation/frame.h"
#include "engine/spec/scene_spec.h"

namespace yasps {

constexpr Color kOutlineColor{0.42F, 0.47F, 0.55F, 1};

// In the order of Frame::bodies. Unless the scene gives a colour, free bodies take turns in a palette, and
// scenery is grey, or of glass if it surrounds them.
std::vector<Color> instance_colors(const SceneSpec& spec, std::span<const Surface> surfaces,
                                   std::span<const Vec3> positions);

// A scene's colours are sRGB, and those of USD and glTF are linear.
std::array<float, 3> linear_rgb(const Color& color);

// Whether shading is continuous across this edge.
bool is_smooth(const Surface& surface, std::span<const Vec3> positions, const EdgeStar& star);

// The triangles' corners that meet across smooth edges share a normal.
struct SharedNormals {
  std::vector<int> of_corner;
  int count = 0;
};
SharedNormals shared_normals(const Surface& surface, std::span<const Vec3> positions);

// Those normals, of unit length, when the surface's own vertices are at these places.
std::vector<Vec3> normals_at(const Surface& surface, const SharedNormals& shared,
                             std::span<const Vec3> vertices);

}  // namespace yasps
