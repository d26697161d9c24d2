#pragma once

// Which way the section of each edge of a rod faces, worked out on the host. An edge's *normal* is the unit
// vector along the section's thickness.

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Of a rod in three dimensions.
double section_area(const BodySpec& body);

// Two edges that meet, as `bends` lists them.
struct RodBend {
  Triangle corners;
  std::array<int, 2> edges;
  std::array<double, 2> signs;  // -1 for an edge that runs against the corners
};

std::vector<RodBend> rod_bends(const std::vector<Edge>& edges);

// At rest: as the body's `section` says, or else carried along the rod without twist. Throws InputError.
std::vector<Vec3> rest_normals(const HostScope& host, const Instance& instance);

// For the same rod with its vertices at `points`: the normals that leave it least twisted, and best suit the
// way that it curves at rest.
std::vector<Vec3> relaxed_normals(const Instance& instance, std::span<const Vec3> at_rest,
                                  std::span<const Vec3> points);

}  // namespace yasps
