#include "engine/geometry/enclosed_volume.h"

#include <algorithm>

#include "engine/geometry/surface_repair.h"
#include "engine/geometry/triangle_tree.h"

namespace yasps {
namespace {

// Moments about the middle of a box, along lines through it that are parallel to its thinnest axis.
class LineIntegral {
 public:
  LineIntegral(const Bounds& box, int lines) : box_(box), lines_(lines) {
    const Vec3 size = box.size();
    axis_ = size.x <= std::min(size.y, size.z) ? 0 : (size.y <= size.z ? 1 : 2);
  }

  // A line comes into the box at 0.01, and leaves it at 1.01.
  Vec3 direction() const { return box_.size()[axis_] * Mat3::identity()[axis_]; }
  Vec3 start(int line) const {
    const auto [u, v] = even_sample(line);
    Vec3 point = box_.low - 0.01 * direction();
    point[(axis_ + 1) % 3] += u * box_.size()[(axis_ + 1) % 3];
    point[(axis_ + 2) % 3] += v * box_.size()[(axis_ + 2) % 3];
    return point;
  }

  void add(const Moments& moments) {
    const Vec3 center = moments.center - box_.center();
    measure_ += moments.measure;
    first_ += moments.measure * center;
    second_ += moments.measure * (moments.covariance + outer(center, center));
  }

  void add_stretch(Vec3 start, double from, double to, double weight) {
    const Vec3 size = box_.size();
    const Vec3 stretch = (to - from) * direction();
    add({weight * (to - from) * size.x * size.y * size.z / lines_, start + (from + to) / 2 * direction(),
         (1.0 / 12) * outer(stretch, stretch)});
  }

  Moments moments() const {
    if (!(measure_ > 0)) return {0, box_.center(), {}};
    const Vec3 center = first_ / measure_;
    return {measure_, box_.center() + center, (1 / measure_) * second_ - outer(center, center)};
  }

 private:
  Bounds box_;
  int lines_;
  int axis_;
  double measure_ = 0;
  Vec3 first_;
  Mat3 second_;
};

// The surface's own moments are exact, but count each place as often as it is wound around. So only the
// excess is sampled.
EnclosedVolume union_of_closed(const TriangleTree& tree, const Bounds& box, const Moments& own) {
  constexpr int kLines = 40'000;
  LineIntegral integral(box, kLines);
  integral.add(own);
  for (int line = 0; line < kLines; ++line) {
    const std::vector<TriangleTree::Hit> hits = tree.hits(integral.start(line), integral.direction());
    int winding = 0;
    for (std::size_t k = 0; k + 1 < hits.size(); ++k) {
      winding += hits[k].turn;
      if (winding != 0)
        integral.add_stretch(integral.start(line), hits[k].along, hits[k + 1].along, 1 - winding);
    }
  }
  return {integral.moments(), 1};
}

// The winding number jumps only at the surface, and is sampled between.
EnclosedVolume union_of_open(const TriangleTree& tree, const Bounds& box) {
  constexpr int kLines = 3000;
  constexpr double kSpacing = 1.0 / 16;
  LineIntegral integral(box, kLines);
  double length = 0;
  double wound_length = 0;
  for (int line = 0; line < kLines; ++line) {
    const Vec3 start = integral.start(line);
    std::vector<TriangleTree::Hit> hits = tree.hits(start, integral.direction());
    hits.push_back({1.01, 0});
    // It differs from line to line, so that the steps do not line up with a flat opening.
    const double spacing = kSpacing * (1 + even_sample(3 * line)[0]);
    double from = 0.01;
    for (const TriangleTree::Hit& hit : hits) {
      while (from < hit.along) {
        const double to = std::min(from + spacing, hit.along);
        const double winding = std::fabs(tree.winding_number(start + (from + to) / 2 * integral.direction()));
        if (winding > 0.5) {
          integral.add_stretch(start, from, to, 1);
          length += to - from;
          wound_length += std::min(winding, 1.0) * (to - from);
        }
        from = to;
      }
    }
  }
  return {integral.moments(), length > 0 ? wound_length / length : 0};
}

}  // namespace

EnclosedVolume enclosed_volume(std::span<const Vec3> vertices, const std::vector<Triangle>& triangles) {
  Bounds box;
  for (const int v : flat(triangles)) box = box + Bounds{vertices[v], vertices[v]};
  const Vec3 size = box.size();
  if (triangles.empty() || !(std::min({size.x, size.y, size.z}) > 1e-9 * max_abs(size))) return {};
  const TriangleTree tree(vertices, triangles);
  return find_holes(triangles).empty() ? union_of_closed(tree, box, solid_moments(vertices, triangles))
                                       : union_of_open(tree, box);
}

}  // namespace yasps
