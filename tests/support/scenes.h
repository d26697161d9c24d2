#pragma once

// Pieces of scene files that many tests use.

#include <string>
#include <vector>

#include "engine/base/text.h"

namespace yasps {

constexpr double kG = 9.81;
// An override, for tests of implicit Euler itself, or that count on its damping or on one solve in a frame.
constexpr const char* kEuler = "time.integrator=implicit_euler";
constexpr const char* kFloor =
    "  floor: {mesh: {plane: {point: [0, 0, 0], normal: [0, 1, 0]}}, parameterization: static}\n";
constexpr const char* kHinge = R"(
define:
  parameterizations:
    hinge:
      dofs: {angle: 0}
      parameters: {pivot: [0, 0, 0], axis: [0, 0, 1]}
      position: pivot + rotation(axis, angle) * (X - pivot)
)";

// The keys that make a body of each kind in the library.
inline std::string kind(const std::string& name, double young = 1e6) {
  const std::string rubber = text(", energies: {stable_neo_hookean: {young: ", young, ", poisson: 0.3}}");
  if (name == "cage") return "parameterization: {type: cage, cells: 2}" + rubber;
  if (name == "skinned")
    return "parameterization: {type: skinned, handles: [[-0.1, 0, 0], [0.1, 0, 0]]}" + rubber;
  if (name == "partly_affine")
    return "parameterization: {type: partly_affine, select: \"X[0] <= center[0] + 1e-9\"}" + rubber;
  return "parameterization: " + name + (name == "soft" ? rubber : "");
}

inline std::vector<std::string> moving_kinds() {
  return {"soft", "affine", "rigid", "cage", "skinned", "partly_affine"};
}

// A line of `bodies`.
inline std::string cube(const std::string& name, double side, const std::string& keys, int cells = 2) {
  return text("  ", name, ": {mesh: {box: {size: [", side, ", ", side, ", ", side, "], cells: [", cells, ", ",
              cells, ", ", cells, "]}}, ", keys, "}\n");
}

}  // namespace yasps
