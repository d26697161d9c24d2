#include "engine/geometry/lattice_fill.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// With a layer of cubes to spare on each side.
double cubes_along(const Bounds& box, double side, int axis) {
  return std::ceil(box.size()[axis] / side) + 2;
}

class Stuffing {
 public:
  Stuffing(const Bounds& box, double side, const std::function<bool(Vec3)>& is_inside)
      : side_(side), is_inside_(is_inside) {
    for (int axis = 0; axis < 3; ++axis) {
      counts_[axis] = static_cast<int>(cubes_along(box, side, axis)) + 1;
      origin_[axis] = box.center()[axis] - side * (counts_[axis] - 1) / 2;
    }
    signs_.resize(std::size_t{2} * counts_[0] * counts_[1] * counts_[2]);
    for (int node = 0; node < count_of(signs_); ++node) {
      const Vec3 point = place_of(node);
      const Vec3 slack = side / 1000 * Vec3{1, 1, 1};
      const bool may_be_inside = Bounds{box.low - slack, box.high + slack}.contains({point, point});
      signs_[node] = may_be_inside && is_inside(point) ? Side::inside : Side::outside;
    }
  }

  SimplexMesh fill() {
    list_tets();
    for (const Edge& edge : edges_of(lattice_)) {
      if (signs_[edge[0]] != signs_[edge[1]]) cuts_[edge] = find_cut(edge);
    }
    warp();
    for (const Tet& tet : lattice_) add_inner_part(tet);
    return std::move(mesh_);
  }

 private:
  enum class Side : std::uint8_t { outside, surface, inside };

  // A cube's lowest corner is an even node, and its centre the odd one after that.
  int node_at(std::array<int, 3> cube) const {
    return 2 * (cube[0] + counts_[0] * (cube[1] + counts_[1] * cube[2]));
  }
  std::array<int, 3> cube_of(int node) const {
    return {node / 2 % counts_[0], node / 2 / counts_[0] % counts_[1], node / 2 / counts_[0] / counts_[1]};
  }
  Vec3 place_of(int node) const {
    const auto [i, j, k] = cube_of(node);
    const double shift = node % 2 == 0 ? 0 : 0.5;
    return origin_ + side_ * Vec3{i + shift, j + shift, k + shift};
  }
  // Two corners or two centres; an edge from a corner to a centre is shorter.
  static bool is_long(Edge edge) { return edge[0] % 2 == edge[1] % 2; }

  // Four tets lie around each side of a cube, between the centres of the cubes that share it.
  void list_tets() {
    constexpr std::array<Edge, 5> kAround{{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}};
    for (int node = 0; node < count_of(signs_); node += 2) {
      for (int axis = 0; axis < 3; ++axis) {
        const int u = (axis + 1) % 3;
        const int v = (axis + 2) % 3;
        std::array<int, 3> end = cube_of(node);
        if (++end[axis] == counts_[axis] || end[u] == 0 || end[v] == 0) continue;
        const auto center = [&](int k) {
          std::array<int, 3> cube = cube_of(node);
          cube[u] -= kAround[k][0];
          cube[v] -= kAround[k][1];
          return node_at(cube) + 1;
        };
        for (int k = 0; k < 4; ++k) {
          const Tet tet{node, node_at(end), center(k), center(k + 1)};
          if (std::ranges::any_of(tet, [&](int corner) { return signs_[corner] == Side::inside; }))
            lattice_.push_back(tet);
        }
      }
    }
  }

  Vec3 find_cut(Edge edge) const {
    constexpr int kBisections = 16;
    Vec3 inner = place_of(edge[signs_[edge[0]] == Side::inside ? 0 : 1]);
    Vec3 outer = place_of(edge[signs_[edge[0]] == Side::inside ? 1 : 0]);
    for (int k = 0; k < kBisections; ++k) {
      const Vec3 middle = 0.5 * (inner + outer);
      (is_inside_(middle) ? inner : outer) = middle;
    }
    return 0.5 * (inner + outer);
  }

  // A node that is too near a cut moves there, nearest first, and its edges are then no longer cut.
  void warp() {
    // The paper's shares of a long and a short edge, which give the best bound on the dihedral angles.
    constexpr double kLongShare = 0.24999;
    constexpr double kShortShare = 0.41189;
    std::vector<std::tuple<double, Edge, int>> moves;
    for (const auto& [edge, cut] : cuts_) {
      const double reach =
          (is_long(edge) ? kLongShare : kShortShare) * norm(place_of(edge[0]) - place_of(edge[1]));
      for (const int node : edge) {
        if (norm(cut - place_of(node)) < reach) moves.emplace_back(norm(cut - place_of(node)), edge, node);
      }
    }
    std::ranges::sort(moves);
    for (const auto& [distance, edge, node] : moves) {
      if (signs_[edge[0]] == Side::surface || signs_[edge[1]] == Side::surface) continue;
      signs_[node] = Side::surface;
      moved_[node] = cuts_.at(edge);
    }
  }

  Vec3 warped_place(int node) const { return moved_.contains(node) ? moved_.at(node) : place_of(node); }

  // Splits the tet at one cut after another. Its neighbours take theirs in the same order, so the faces
  // match.
  void add_inner_part(const Tet& tet) {
    std::optional<std::tuple<bool, Edge, int, int>> first;
    for (int k = 0; k < 16; ++k) {
      if (signs_[tet[k / 4]] != Side::inside || signs_[tet[k % 4]] != Side::outside) continue;
      const Edge edge{std::min(tet[k / 4], tet[k % 4]), std::max(tet[k / 4], tet[k % 4])};
      const std::tuple candidate(!is_long(edge), edge, k / 4, k % 4);
      if (!first || candidate < *first) first = candidate;
    }
    if (!first) return add_whole(tet);
    const auto [is_short, edge, inner, outer] = *first;
    const auto [entry, is_new] = cut_nodes_.try_emplace(edge, count_of(signs_));
    if (is_new) {
      signs_.push_back(Side::surface);
      moved_[entry->second] = cuts_.at(edge);
    }
    for (const int corner : {inner, outer}) {
      Tet half = tet;
      half[corner] = entry->second;
      add_inner_part(half);
    }
  }

  void add_whole(const Tet& nodes) {
    // One with all its corners on the surface is not needed, and may be flat or lie across a hollow.
    constexpr double kLeastQuality = 0.3;
    const auto count = [&](Side side) {
      return std::ranges::count_if(nodes, [&](int node) { return signs_[node] == side; });
    };
    if (count(Side::outside) > 0) return;
    std::array<Vec3, 4> x;
    std::ranges::transform(nodes, x.begin(), [&](int node) { return warped_place(node); });
    if (count(Side::inside) == 0 &&
        (tet_quality(x, {0, 1, 2, 3}) < kLeastQuality || !is_inside_((x[0] + x[1] + x[2] + x[3]) / 4)))
      return;
    Tet& tet = mesh_.tets.emplace_back();
    for (int k = 0; k < 4; ++k) {
      const auto [entry, is_new] = vertices_.try_emplace(nodes[k], count_of(mesh_.vertices));
      if (is_new) mesh_.vertices.push_back(x[k]);
      tet[k] = entry->second;
    }
  }

  double side_;
  const std::function<bool(Vec3)>& is_inside_;
  std::array<int, 3> counts_{};  // of corners
  Vec3 origin_;
  std::vector<Side> signs_;  // of the lattice's nodes, and then of those at cuts
  std::vector<Tet> lattice_;
  std::map<Edge, Vec3> cuts_;
  std::map<Edge, int> cut_nodes_;
  std::map<int, Vec3> moved_;
  std::map<int, int> vertices_;
  SimplexMesh mesh_;
};

}  // namespace

double lattice_cells(const Bounds& box, double side) {
  return cubes_along(box, side, 0) * cubes_along(box, side, 1) * cubes_along(box, side, 2);
}

SimplexMesh fill_lattice(const Bounds& box, double side, const std::function<bool(Vec3)>& is_inside) {
  return Stuffing(box, side, is_inside).fill();
}

double tet_quality(std::span<const Vec3> vertices, const Tet& tet) {
  double squares = 0;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < i; ++j) squares += squared_norm(vertices[tet[i]] - vertices[tet[j]]);
  }
  return 6 * std::sqrt(2.0) * signed_volume(vertices, tet) / std::pow(squares / 6, 1.5);
}

}  // namespace yasps
