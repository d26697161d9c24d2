#include "engine/geometry/surface_repair.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "engine/geometry/mass_properties.h"
#include "engine/geometry/near_pairs.h"
#include "engine/geometry/polygon.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"
#include "engine/geometry/triangle_tree.h"

namespace yasps {
namespace {

// Of the surface's size: the round-off of a file in single precision.
constexpr double kSamePlace = 1e-6;

std::vector<int> find_stand_ins(std::span<const Vec3> x, std::span<const Triangle> triangles,
                                double distance) {
  std::vector<int> stand_ins(x.size());
  std::iota(stand_ins.begin(), stand_ins.end(), 0);
  // Equal vertices go first, since a thousand at one place would make half a million pairs.
  std::map<std::array<double, 3>, int> places;
  std::vector<int> distinct;
  std::vector<Vec3> points;
  for (const int v : used_vertices({reinterpret_cast<const int*>(triangles.data()), 3 * triangles.size()})) {
    stand_ins[v] = places.try_emplace({x[v].x, x[v].y, x[v].z}, v).first->second;
    if (stand_ins[v] != v) continue;
    distinct.push_back(v);
    points.push_back(x[v]);
  }
  for (const auto& [i, j] : distance > 0 ? near_pairs(points, distance) : std::vector<Edge>()) {
    if (stand_ins[distinct[i]] == distinct[i] && stand_ins[distinct[j]] == distinct[j])
      stand_ins[distinct[j]] = distinct[i];
  }
  for (int& stand_in : stand_ins) stand_in = stand_ins[stand_in];
  return stand_ins;
}

// A connected part of the surface, whose triangles agree.
struct SurfacePiece {
  std::vector<int> triangles;
  double area = 0;
  // The shares of the rays that escape from its front and from its back.
  double front = 0;
  double back = 0;

  // A few may slip out through holes.
  bool is_hidden() const { return std::max(front, back) < 0.04; }
};

class PieceSurvey {
 public:
  PieceSurvey(std::span<const Vec3> x, const std::vector<Triangle>& triangles, double size)
      : x_(x), triangles_(triangles), tree_(x, triangles), clearance_(4 * kSamePlace * size) {
    for (const Triangle& triangle : triangles) total_area_ += area(x, triangle);
  }

  SurfacePiece look_at(std::vector<int> members, int pieces) {
    constexpr double kRays = 4000;
    SurfacePiece piece{std::move(members)};
    std::vector<double> sums;
    for (const int t : piece.triangles) sums.push_back(piece.area += area(x_, triangles_[t]));
    const int rays = std::max(static_cast<int>(kRays * piece.area / total_area_), pieces > 1000 ? 8 : 64);
    for (int k = 0; k < rays && piece.area > 0; ++k) {
      const auto place = std::ranges::lower_bound(sums, (k + 0.5) / rays * piece.area) - sums.begin();
      const Triangle& triangle = triangles_[piece.triangles[place]];
      const Vec3 normal = normalized(vector_area(x_, triangle));
      const auto [u, v] = even_sample(++samples_);
      const Vec3 side = rotation_about(normal, 2 * kPi * v) * perpendicular(normal);
      const Vec3 direction = std::sqrt(1 - u) * normal + std::sqrt(u) * side;
      const auto [s, t] = even_sample(7 * samples_);
      const Vec3 point = x_[triangle[0]] + std::sqrt(s) * (x_[triangle[1]] - x_[triangle[0]] +
                                                           t * (x_[triangle[2]] - x_[triangle[1]]));
      if (tree_.hits(point + clearance_ * normal, direction).empty()) piece.front += 1.0 / rays;
      if (tree_.hits(point - clearance_ * normal, -direction).empty()) piece.back += 1.0 / rays;
    }
    return piece;
  }

  // Its volume if it is all but closed, and otherwise 0.
  double shell_volume(const SurfacePiece& piece) const {
    std::vector<Triangle> own;
    Vec3 opening;
    for (const int t : piece.triangles) opening += vector_area(x_, own.emplace_back(triangles_[t]));
    const double volume = solid_moments(x_, own).measure;
    return norm(opening) < 0.1 * piece.area && std::fabs(volume) > 1e-3 * std::pow(piece.area, 1.5) ? volume
                                                                                                    : 0;
  }

 private:
  std::span<const Vec3> x_;
  const std::vector<Triangle>& triangles_;
  TriangleTree tree_;
  double clearance_;
  double total_area_ = 0;
  int samples_ = 0;
};

enum class Fate { kept, turned, dropped };

std::vector<Fate> judge_pieces(std::span<const Vec3> x, std::vector<Triangle>& triangles, double size) {
  orient_sheets(triangles);
  std::vector<std::vector<int>> members = connected_pieces(triangles);
  PieceSurvey survey(x, triangles, size);
  std::vector<SurfacePiece> pieces;
  double outward_area = 0;
  for (std::vector<int>& own : members) {
    const SurfacePiece& piece = pieces.emplace_back(survey.look_at(std::move(own), count_of(members)));
    outward_area += (piece.front - piece.back) * piece.area;
  }
  std::vector<Fate> fates(triangles.size());
  for (const SurfacePiece& piece : pieces) {
    // Where the rays say little, the piece is taken to be listed as most others are.
    const bool is_clear =
        !piece.is_hidden() && std::fabs(piece.front - piece.back) > 0.2 * std::max(piece.front, piece.back);
    const bool turns = is_clear ? piece.back > piece.front : outward_area < 0;
    const bool is_wall = piece.is_hidden() && survey.shell_volume(piece) * (turns ? -1 : 1) >= 0;
    for (const int t : piece.triangles)
      fates[t] = is_wall ? Fate::dropped : (turns ? Fate::turned : Fate::kept);
  }
  return fates;
}

}  // namespace

MendedSurface mend_surface(std::span<const Vec3> vertices, std::span<const Triangle> triangles) {
  Bounds box;
  for (const Triangle& triangle : triangles) {
    for (const int v : triangle) box = box + Bounds{vertices[v], vertices[v]};
  }
  const double size = triangles.empty() ? 0 : max_abs(box.size());
  MendedSurface mended{
      find_stand_ins(vertices, triangles, kSamePlace * size), {}, std::vector<bool>(triangles.size())};
  for (int v = 0; v < count_of(vertices); ++v) mended.welded += mended.stand_ins[v] != v ? 1 : 0;

  std::vector<Triangle> listed;
  std::vector<int> sources;
  std::set<Triangle> seen;
  for (int t = 0; t < count_of(triangles); ++t) {
    Triangle triangle = triangles[t];
    for (int& v : triangle) v = mended.stand_ins[v];
    Triangle key = triangle;
    std::ranges::sort(key);
    if (key[0] == key[1] || key[1] == key[2] || !seen.insert(key).second) continue;
    listed.push_back(triangle);
    sources.push_back(t);
  }
  mended.dropped = count_of(triangles) - count_of(listed);

  std::vector<Triangle> agreeing = listed;
  const std::vector<Fate> fates = judge_pieces(vertices, agreeing, size);
  for (std::size_t t = 0; t < listed.size(); ++t) {
    if (fates[t] == Fate::dropped) {
      ++mended.inner;
      continue;
    }
    if (fates[t] == Fate::turned) std::swap(agreeing[t][1], agreeing[t][2]);
    mended.is_turned[sources[t]] = agreeing[t] != listed[t];
    mended.triangles.push_back(agreeing[t]);
  }
  return mended;
}

std::vector<std::vector<int>> find_holes(const std::vector<Triangle>& triangles) {
  // Each side that no other runs against, reversed.
  std::multimap<int, int> rims;
  for (const auto& [edge, star] : edge_stars(triangles)) {
    int surplus = 0;
    for (const int t : star) surplus += runs_along(triangles[t], edge) ? 1 : -1;
    for (int k = 0; k < std::abs(surplus); ++k)
      rims.emplace(edge[surplus > 0 ? 1 : 0], edge[surplus > 0 ? 0 : 1]);
  }
  // As many rims leave a vertex as reach it, so every walk comes back. Two holes may share a vertex.
  std::vector<std::vector<int>> holes;
  std::vector<int> path;
  std::map<int, int> places;
  while (!rims.empty()) {
    if (path.size() <= 1) {
      path = {rims.begin()->first};
      places = {{path[0], 0}};
    }
    const int next = rims.extract(rims.lower_bound(path.back())).mapped();
    const auto [place, is_new] = places.try_emplace(next, count_of(path));
    if (is_new) {
      path.push_back(next);
      continue;
    }
    const std::vector<int>& hole = holes.emplace_back(path.begin() + place->second, path.end());
    path.resize(place->second + 1);
    for (std::size_t k = 1; k < hole.size(); ++k) places.erase(hole[k]);
  }
  return holes;
}

std::optional<std::vector<Triangle>> patch_holes(std::span<const Vec3> vertices,
                                                 std::vector<Triangle> triangles) {
  for (const std::vector<int>& rim : find_holes(triangles)) {
    if (rim.size() < 3 || rim.size() > kMostPolygonCorners) return std::nullopt;
    for (const auto& [a, b, c] : triangulate_polygon(vertices, rim))
      triangles.push_back({rim[a], rim[b], rim[c]});
  }
  if (!why_not_closed(triangles).empty() || !find_holes(triangles).empty()) return std::nullopt;
  return triangles;
}

}  // namespace yasps
