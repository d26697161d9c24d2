#include <Eigen/LU>
#include <Eigen/SVD>

#include "engine/symbolic/numeric.h"

namespace yasps {

std::array<double, 21> signed_svd(const std::array<double, 9>& matrix) {
  using RowMajor = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
  std::array<double, 21> result{};
  const Eigen::JacobiSVD<RowMajor> svd(RowMajor(matrix.data()), Eigen::ComputeFullU | Eigen::ComputeFullV);
  if (svd.info() != Eigen::Success) {
    result.fill(NAN);
    return result;
  }
  Eigen::Map<Eigen::Vector3d> values(&result[kSvdValues]);
  values = svd.singularValues();
  for (const int factor : {kSvdU, kSvdV}) {
    Eigen::Map<RowMajor> rotation(&result[factor]);
    rotation = factor == kSvdU ? svd.matrixU() : svd.matrixV();
    if (rotation.determinant() < 0) {
      rotation.col(2) *= -1;
      values[2] *= -1;
    }
  }
  return result;
}

}  // namespace yasps
