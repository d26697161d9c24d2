#include "engine/geometry/mass_properties.h"

namespace yasps {
namespace {

// Integrates about a point of the shape, so that one far from the origin loses no digits.
class Integrator {
 public:
  explicit Integrator(Vec3 origin) : origin_(origin) {}

  // Over a simplex with n corners, the mean of x x' is (Σ xᵢxᵢ' + (Σ xᵢ)(Σ xᵢ)') / n(n + 1).
  void add(std::span<const Vec3> corners, double measure) {
    const auto n = static_cast<double>(corners.size());
    Vec3 sum;
    Mat3 squares;
    for (const Vec3& corner : corners) {
      sum += corner - origin_;
      squares += outer(corner - origin_, corner - origin_);
    }
    measure_ += measure;
    first_ += measure / n * sum;
    second_ += measure / (n * (n + 1)) * (squares + outer(sum, sum));
  }

  Moments moments() const {
    if (measure_ == 0) return {0, origin_, {}};
    const Vec3 center = first_ / measure_;
    return {measure_, origin_ + center, (1 / measure_) * second_ - outer(center, center)};
  }

 private:
  Vec3 origin_;
  double measure_ = 0;
  Vec3 first_;
  Mat3 second_;
};

}  // namespace

Moments solid_moments(std::span<const Vec3> vertices, std::span<const Triangle> surface) {
  const Vec3 apex = vertices[surface[0][0]];
  Integrator integrator(apex);
  for (const Triangle& t : surface) {
    const std::array corners{apex, vertices[t[0]], vertices[t[1]], vertices[t[2]]};
    integrator.add(corners, signed_volume(apex, corners[1], corners[2], corners[3]));
  }
  return integrator.moments();
}

double simplex_measure(std::span<const Vec3> vertices, std::span<const int> cell) {
  switch (cell.size()) {
    case 1: return 1;
    case 2: return norm(vertices[cell[1]] - vertices[cell[0]]);
    case 3: return area(vertices, {cell[0], cell[1], cell[2]});
    default: return std::fabs(signed_volume(vertices, {cell[0], cell[1], cell[2], cell[3]}));
  }
}

Moments simplex_moments(std::span<const Vec3> vertices, std::span<const int> cells, int corners,
                        std::span<const double> densities) {
  Integrator integrator(vertices[cells[0]]);
  std::vector<Vec3> points(corners);
  for (std::size_t first = 0; first < cells.size(); first += corners) {
    for (int k = 0; k < corners; ++k) points[k] = vertices[cells[first + k]];
    integrator.add(points, (densities.empty() ? 1 : densities[first / corners]) *
                               simplex_measure(vertices, cells.subspan(first, corners)));
  }
  return integrator.moments();
}

}  // namespace yasps
