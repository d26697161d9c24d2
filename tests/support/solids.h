#pragma once

// Pieces of the tests of solids.

#include <algorithm>
#include <functional>

#include "engine/geometry/generators.h"
#include "tests/support/fixtures.h"

namespace yasps {

constexpr const char* kAtRest = "time: {integrator: static, dt: 1}\ncontact: {enabled: false}\n";

inline const std::vector<double>& values_of(const Frame& frame, const std::string& field) {
  const auto found = std::ranges::find(frame.fields, field, &Field::name);
  if (found == frame.fields.end()) throw std::logic_error("no field " + field);
  return found->values;
}

inline Mat3 stress_in(const Frame& frame, std::size_t cell) {
  return reinterpret_cast<const Mat3*>(values_of(frame, "stress").data())[cell];
}

// Of the vertex that rests nearest to a place. The frame must have its fields.
inline Vec3 moved_at(const Simulation& simulation, const Frame& frame, Vec3 place) {
  const auto* moves = reinterpret_cast<const Vec3*>(values_of(frame, "displacement").data());
  const std::vector<int> slots = simulation.cells().slots;
  const auto distance = [&](const int& slot) {
    return norm(frame.positions[slot] - moves[&slot - slots.data()] - place);
  };
  return moves[std::ranges::min_element(slots, {}, distance) - slots.begin()];
}

// A mesh as a scene lists it, with its vertices moved.
inline std::string listed_mesh(const SimplexMesh& mesh, const std::function<Vec3(Vec3)>& map) {
  std::vector<std::string> vertices;
  for (const Vec3& vertex : mesh.vertices) {
    const Vec3 x = map(vertex);
    vertices.push_back(
        text("[", exact_decimal(x.x), ", ", exact_decimal(x.y), ", ", exact_decimal(x.z), "]"));
  }
  std::vector<std::string> cells;
  for (const auto& [a, b, c, d] : mesh.tets) cells.push_back(text("[", a, ", ", b, ", ", c, ", ", d, "]"));
  for (const auto& [a, b, c] : mesh.tets.empty() ? mesh.triangles : std::vector<Triangle>())
    cells.push_back(text("[", a, ", ", b, ", ", c, "]"));
  return text("{vertices: [", joined(vertices), "], ", mesh.tets.empty() ? "triangles" : "tets", ": [",
              joined(cells), "]}");
}

}  // namespace yasps
