#include "engine/geometry/shells.h"

#include <algorithm>
#include <numeric>

#include "engine/base/text.h"
#include "engine/geometry/box_pairs.h"
#include "engine/geometry/mass_properties.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// Makes neighbours agree, and returns the triangles of each connected shell.
std::vector<std::vector<int>> orient_shells(std::vector<Triangle>& triangles) {
  std::vector<std::vector<std::pair<int, Edge>>> neighbours(triangles.size());
  for (const auto& [edge, star] : edge_stars(triangles)) {
    if (star.size() != 2) continue;
    neighbours[star[0]].emplace_back(star[1], edge);
    neighbours[star[1]].emplace_back(star[0], edge);
  }
  std::vector<std::vector<int>> shells;
  std::vector<bool> seen(triangles.size());
  for (int seed = 0; seed < count_of(triangles); ++seed) {
    if (seen[seed]) continue;
    seen[seed] = true;
    std::vector<int>& shell = shells.emplace_back(1, seed);
    for (std::size_t next = 0; next < shell.size(); ++next) {
      for (const auto& [other, edge] : neighbours[shell[next]]) {
        if (seen[other]) continue;
        seen[other] = true;
        if (runs_along(triangles[other], edge) == runs_along(triangles[shell[next]], edge))
          std::swap(triangles[other][1], triangles[other][2]);
        shell.push_back(other);
      }
    }
  }
  return shells;
}

struct Shells {
  Shells(std::span<const Vec3> vertices, std::vector<Triangle>& triangles)
      : members(orient_shells(triangles)) {
    for (const std::vector<int>& shell : members) {
      std::vector<Triangle>& surface = surfaces.emplace_back();
      Bounds& box = bounds.emplace_back();
      for (const int t : shell) surface.push_back(triangles[t]);
      for (const int v : flat(surface)) box = box + Bounds{vertices[v], vertices[v]};
    }
  }

  std::vector<std::vector<int>> members;
  std::vector<std::vector<Triangle>> surfaces;
  std::vector<Bounds> bounds;
};

void turn_over(const std::vector<int>& shell, std::vector<Triangle>& triangles) {
  for (const int t : shell) std::swap(triangles[t][1], triangles[t][2]);
}

int count_changes(const std::vector<Triangle>& before, const std::vector<Triangle>& after) {
  return std::transform_reduce(before.begin(), before.end(), after.begin(), 0, std::plus<>(),
                               std::not_equal_to<>());
}

}  // namespace

std::string why_not_closed(const std::vector<Triangle>& triangles) {
  if (triangles.empty()) return "it has no triangles";
  std::vector<Edge> open;
  std::vector<Edge> crowded;
  for (const auto& [edge, star] : edge_stars(triangles)) {
    if (star.size() != 2) (star.size() == 1 ? open : crowded).push_back(edge);
  }
  const std::vector<Edge>& faulty = open.empty() ? crowded : open;
  if (faulty.empty()) return "";
  return text("it has ", faulty.size(),
              open.empty() ? " edges shared by more than two triangles" : " open edges",
              ", the first between vertices ", faulty[0][0], " and ", faulty[0][1]);
}

int orient_outward(std::span<const Vec3> vertices, std::vector<Triangle>& triangles) {
  const std::vector<Triangle> before = triangles;
  const Shells shells(vertices, triangles);
  std::vector<bool> is_cavity(shells.members.size());
  visit_overlaps(shells.bounds, shells.bounds, [&](int inner, int outer) {
    if (inner != outer && shells.bounds[outer].contains(shells.bounds[inner]) &&
        std::fabs(winding_number(vertices, shells.surfaces[outer], vertices[shells.surfaces[inner][0][0]])) >
            0.5)
      is_cavity[inner].flip();
    return true;
  });
  for (std::size_t s = 0; s < is_cavity.size(); ++s) {
    if ((solid_moments(vertices, shells.surfaces[s]).measure < 0) != is_cavity[s])
      turn_over(shells.members[s], triangles);
  }
  return count_changes(before, triangles);
}

int orient_sheets(std::vector<Triangle>& triangles) {
  const std::vector<Triangle> before = triangles;
  const std::vector<std::vector<int>> shells = orient_shells(triangles);
  if (triangles == before) return 0;
  std::vector<bool> disagrees(triangles.size());
  for (const auto& [edge, star] : edge_stars(triangles)) {
    if (star.size() == 2 && runs_along(triangles[star[0]], edge) == runs_along(triangles[star[1]], edge))
      disagrees[star[0]] = true;
  }
  for (const std::vector<int>& shell : shells) {
    if (std::ranges::any_of(shell, [&](int t) -> bool { return disagrees[t]; })) {
      for (const int t : shell) triangles[t] = before[t];
    } else if (2 * std::ranges::count_if(shell, [&](int t) { return triangles[t] != before[t]; }) >
               count_of(shell)) {
      turn_over(shell, triangles);
    }
  }
  return count_changes(before, triangles);
}

std::vector<std::vector<int>> connected_pieces(std::vector<Triangle> triangles) {
  return orient_shells(triangles);
}

// Van Oosterom and Strackee's solid angle.
double winding_number(std::span<const Vec3> vertices, std::span<const Triangle> triangles, Vec3 point) {
  double angle = 0;
  for (const Triangle& t : triangles) {
    const Vec3 a = vertices[t[0]] - point;
    const Vec3 b = vertices[t[1]] - point;
    const Vec3 c = vertices[t[2]] - point;
    angle += std::atan2(dot(a, cross(b, c)), norm(a) * norm(b) * norm(c) + dot(a, b) * norm(c) +
                                                 dot(b, c) * norm(a) + dot(c, a) * norm(b));
  }
  return angle / (2 * kPi);
}

std::vector<double> winding_numbers(std::span<const Vec3> vertices, std::vector<Triangle> triangles,
                                    std::span<const Vec3> points) {
  const Shells shells(vertices, triangles);
  std::vector<Bounds> places;
  for (const Vec3& point : points) places.push_back({point, point});
  std::vector<double> numbers(points.size());
  visit_overlaps(places, shells.bounds, [&](int point, int shell) {
    numbers[point] += winding_number(vertices, shells.surfaces[shell], points[point]);
    return true;
  });
  return numbers;
}

}  // namespace yasps
