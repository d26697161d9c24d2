#include "engine/geometry/generators.h"

#include <algorithm>

namespace yasps {
namespace {

double coordinate(double size, int index, int cells) { return size * (2 * index - cells) / (2 * cells); }

SimplexMesh icosahedron() {
  const double g = (1 + std::sqrt(5.0)) / 2;
  SimplexMesh mesh;
  mesh.vertices = {{-1, g, 0},  {1, g, 0},  {-1, -g, 0}, {1, -g, 0}, {0, -1, g},  {0, 1, g},
                   {0, -1, -g}, {0, 1, -g}, {g, 0, -1},  {g, 0, 1},  {-g, 0, -1}, {-g, 0, 1}};
  mesh.triangles = {{0, 11, 5},  {0, 5, 1},  {0, 1, 7},  {0, 7, 10}, {0, 10, 11}, {1, 5, 9}, {5, 11, 4},
                    {11, 10, 2}, {10, 7, 6}, {7, 1, 8},  {3, 9, 4},  {3, 4, 2},   {3, 2, 6}, {3, 6, 8},
                    {3, 8, 9},   {4, 9, 5},  {2, 4, 11}, {6, 2, 10}, {8, 6, 7},   {9, 8, 1}};
  for (Vec3& vertex : mesh.vertices) vertex = normalized(vertex);
  return mesh;
}

struct Ring {
  double radius;
  double height;
};

// The rings go upward, from one pole to the other.
SimplexMesh revolve(double bottom, const std::vector<Ring>& rings, double top, int segments) {
  SimplexMesh mesh;
  for (const Ring& ring : rings) {
    for (int k = 0; k < segments; ++k) {
      const double angle = 2 * kPi * k / segments;
      mesh.vertices.push_back({ring.radius * std::cos(angle), ring.height, -ring.radius * std::sin(angle)});
    }
  }
  const int poles = count_of(mesh.vertices);
  mesh.vertices.insert(mesh.vertices.end(), {{0, bottom, 0}, {0, top, 0}});
  for (int v = 0; v < poles; ++v) {
    const int next = v - v % segments + (v + 1) % segments;
    if (v < segments) mesh.triangles.push_back({poles, next, v});
    if (v + segments >= poles) {
      mesh.triangles.push_back({v, next, poles + 1});
    } else {
      mesh.triangles.insert(mesh.triangles.end(),
                            {{v, next, next + segments}, {v, next + segments, v + segments}});
    }
  }
  return mesh;
}

}  // namespace

SimplexMesh make_cylinder(double radius, double length, int segments) {
  return revolve(-length / 2, {{radius, -length / 2}, {radius, length / 2}}, length / 2, segments);
}

SimplexMesh make_capsule(double radius, double length, int segments) {
  const int steps = (segments + 3) / 4;  // from a pole to the side
  std::vector<Ring> rings(2 * static_cast<std::size_t>(steps));
  for (int k = 0; k < steps; ++k) {
    const double latitude = kPi / 2 * k / steps;
    const double height = length / 2 + radius * std::sin(latitude);
    rings[steps + k] = {radius * std::cos(latitude), height};
    rings[steps - 1 - k] = {radius * std::cos(latitude), -height};
  }
  return revolve(-length / 2 - radius, rings, length / 2 + radius, segments);
}

SimplexMesh make_box(Vec3 size, std::array<int, 3> cells) {
  SimplexMesh mesh;
  const std::array stride{1, cells[0] + 1, (cells[0] + 1) * (cells[1] + 1)};
  for (int v = 0; v < stride[2] * (cells[2] + 1); ++v) {
    const std::array at{v % stride[1], v % stride[2] / stride[1], v / stride[2]};
    mesh.vertices.push_back({coordinate(size.x, at[0], cells[0]), coordinate(size.y, at[1], cells[1]),
                             coordinate(size.z, at[2], cells[2])});
    if (at[0] == cells[0] || at[1] == cells[1] || at[2] == cells[2]) continue;
    // Kuhn's split: one tet for each order in which the three axes can be walked. Neighbouring cells mirror
    // each other, so that the mesh leans to no diagonal and does not shear when squeezed.
    int start = v;
    std::array step = stride;
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] % 2 == 0) continue;
      start += stride[axis];
      step[axis] = -stride[axis];
    }
    std::array axes{0, 1, 2};
    do {
      Tet tet{start, start + step[axes[0]], start + step[axes[0]] + step[axes[1]],
              start + step[0] + step[1] + step[2]};
      if (((axes[0] + 1) % 3 != axes[1]) != ((at[0] + at[1] + at[2]) % 2 == 1)) std::swap(tet[1], tet[2]);
      mesh.tets.push_back(tet);
    } while (std::next_permutation(axes.begin(), axes.end()));
  }
  return mesh;
}

SimplexMesh make_sphere(double radius, int subdivisions) {
  SimplexMesh mesh = icosahedron();
  for (int level = 0; level < subdivisions; ++level) {
    std::map<Edge, int> midpoints;
    const auto midpoint = [&](int a, int b) {
      const auto [entry, is_new] =
          midpoints.try_emplace({std::min(a, b), std::max(a, b)}, count_of(mesh.vertices));
      if (is_new) mesh.vertices.push_back(normalized(mesh.vertices[a] + mesh.vertices[b]));
      return entry->second;
    };
    std::vector<Triangle> finer;
    for (const auto& [a, b, c] : mesh.triangles) {
      const Triangle middle{midpoint(a, b), midpoint(b, c), midpoint(c, a)};
      finer.insert(finer.end(),
                   {{a, middle[0], middle[2]}, {b, middle[1], middle[0]}, {c, middle[2], middle[1]}, middle});
    }
    mesh.triangles = std::move(finer);
  }
  for (Vec3& vertex : mesh.vertices) vertex = radius * vertex;
  return mesh;
}

SimplexMesh make_grid(std::array<double, 2> size, std::array<int, 2> cells) {
  SimplexMesh mesh;
  const int row = cells[0] + 1;
  for (int v = 0; v < row * (cells[1] + 1); ++v) {
    mesh.vertices.push_back(
        {coordinate(size[0], v % row, cells[0]), 0, coordinate(size[1], v / row, cells[1])});
    if (v % row == cells[0] || v / row == cells[1]) continue;
    // Alternating diagonals favour no direction.
    if ((v % row + v / row) % 2 == 0) {
      mesh.triangles.insert(mesh.triangles.end(), {{v, v + row + 1, v + 1}, {v, v + row, v + row + 1}});
    } else {
      mesh.triangles.insert(mesh.triangles.end(), {{v, v + row, v + 1}, {v + 1, v + row, v + row + 1}});
    }
  }
  return mesh;
}

SimplexMesh make_line(double length, int cells) {
  SimplexMesh mesh;
  for (int v = 0; v <= cells; ++v) {
    mesh.vertices.push_back({coordinate(length, v, cells), 0, 0});
    if (v < cells) mesh.edges.push_back({v, v + 1});
  }
  return mesh;
}

}  // namespace yasps
