#include "engine/geometry/polygon.h"

#include <algorithm>

namespace yasps {
namespace {

// Ear clipping (Meisters 1975), seen along the polygon's mean normal.
class EarClipper {
 public:
  EarClipper(std::span<const Vec3> vertices, std::span<const int> corners) {
    for (int k = 0; k < count_of(corners); ++k) {
      if (corners[k] != corners[(k + 1) % corners.size()])
        ring_.push_back({vertices[corners[k]] - vertices[corners[0]], k});
    }
    const int n = count_of(ring_);
    for (int k = 0; k < n; ++k) {
      ring_[k].previous = (k + n - 1) % n;
      ring_[k].next = (k + 1) % n;
      normal_ += cross(ring_[k].point, ring_[(k + 1) % n].point);
    }
    flat_ = 1e-12 * squared_norm(normal_);
    for (int k = 0; k < n; ++k) {
      if (!is_convex(k)) blockers_.push_back(k);
    }
  }

  std::vector<Triangle> run() {
    std::vector<Triangle> triangles;
    // A polygon that crosses itself, or has no area, may have no ear. Then any corner will do.
    bool has_ears = true;
    for (int left = count_of(ring_), at = 1, misses = 0; left >= 3; at = ring_[at].next) {
      if (left > 3 && has_ears && !is_ear(at)) {
        has_ears = ++misses <= left;
        continue;
      }
      const Corner ear = ring_[at];
      triangles.push_back({ring_[ear.previous].place, ear.place, ring_[ear.next].place});
      ring_[ear.previous].next = ear.next;
      ring_[ear.next].previous = ear.previous;
      std::erase(blockers_, at);
      misses = 0;
      // Going on past a corner avoids a fan of slivers.
      if (--left > 3) at = ear.next;
    }
    return triangles;
  }

 private:
  struct Corner {
    Vec3 point;
    int place;
    int previous = 0;
    int next = 0;
  };

  double turn(Vec3 a, Vec3 b, Vec3 c) const { return dot(cross(b - a, c - a), normal_); }
  bool is_convex(int k) const {
    return turn(ring_[ring_[k].previous].point, ring_[k].point, ring_[ring_[k].next].point) > flat_;
  }

  bool is_ear(int k) const {
    const Vec3 a = ring_[ring_[k].previous].point;
    const Vec3 b = ring_[k].point;
    const Vec3 c = ring_[ring_[k].next].point;
    return is_convex(k) && std::ranges::none_of(blockers_, [&](int other) {
             const Vec3 p = ring_[other].point;
             const bool is_corner = max_abs(p - a) == 0 || max_abs(p - b) == 0 || max_abs(p - c) == 0;
             return turn(c, a, p) >= -flat_ && turn(a, b, p) >= -flat_ && turn(b, c, p) >= -flat_ &&
                    !is_corner;
           });
  }

  std::vector<Corner> ring_;
  std::vector<int> blockers_;  // if any corner lies in an ear, one that is not convex does
  Vec3 normal_;
  double flat_ = 0;
};

}  // namespace

std::vector<Triangle> triangulate_polygon(std::span<const Vec3> vertices, std::span<const int> corners) {
  const bool is_triangle =
      corners.size() == 3 && corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0];
  return is_triangle ? std::vector<Triangle>{{0, 1, 2}} : EarClipper(vertices, corners).run();
}

}  // namespace yasps
