#include "formats/export/pose.h"

#include <Eigen/Geometry>
#include <numeric>

#include "engine/symbolic/numeric.h"

namespace yasps {
namespace {

// U V' of the singular value decomposition.
Mat3 nearest_rotation(const Mat3& a) {
  const std::array<double, 21> svd =
      signed_svd({a.x.x, a.x.y, a.x.z, a.y.x, a.y.y, a.y.z, a.z.x, a.z.y, a.z.z});
  const auto matrix_at = [&](int first) {
    Mat3 matrix;
    for (int k = 0; k < 9; ++k) matrix[k / 3][k % 3] = svd[first + k];
    return matrix;
  };
  return matrix_at(0) * transpose(matrix_at(12));
}

Eigen::Quaterniond quaternion_of(const Mat3& rotation) {
  Eigen::Matrix3d matrix;
  for (int k = 0; k < 9; ++k) matrix(k / 3, k % 3) = rotation[k / 3][k % 3];
  return Eigen::Quaterniond(matrix).normalized();
}

}  // namespace

std::vector<Pose> poses_of(std::span<const AffineMap> maps) {
  std::vector<Pose> poses;
  Eigen::Quaterniond before = Eigen::Quaterniond::Identity();
  for (const auto& [linear, translation] : maps) {
    const Mat3 rotation = nearest_rotation(linear);
    const Mat3 stretch = transpose(rotation) * linear;
    Eigen::Quaterniond turn = quaternion_of(rotation);
    if (turn.dot(before) < 0) turn.coeffs() *= -1;
    before = turn;
    poses.push_back(
        {translation, {turn.w(), turn.x(), turn.y(), turn.z()}, 0.5 * (stretch + transpose(stretch))});
  }
  return poses;
}

Vec3 centroid_of(std::span<const Vec3> points) {
  return std::accumulate(points.begin(), points.end(), Vec3{}) / static_cast<double>(points.size());
}

// Kabsch's method: the best rotation is the one nearest to Σ (x - x̄) X'.
std::optional<AffineMap> rigid_map(std::span<const Vec3> centered, std::span<const Vec3> points,
                                   double tolerance) {
  const Vec3 center = centroid_of(points);
  Mat3 covariance;
  for (std::size_t k = 0; k < points.size(); ++k) covariance += outer(points[k] - center, centered[k]);
  const Mat3 rotation = nearest_rotation(covariance);
  for (std::size_t k = 0; k < points.size(); ++k) {
    if (!(max_abs(rotation * centered[k] + center - points[k]) <= tolerance)) return std::nullopt;
  }
  return AffineMap{rotation, center};
}

}  // namespace yasps
