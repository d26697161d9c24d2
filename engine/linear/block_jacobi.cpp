#include "engine/linear/block_jacobi.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Gauss-Jordan without pivoting, on a dense n x n array. A pivot that is not positive is replaced, which
// amounts to adding to the diagonal: the result is positive definite even for padding and indefinite blocks.
template <int kCapacity>
YASPS_HD void invert(double* a, int n) {
  double scale[kCapacity];
  double largest = 0;
  for (int k = 0; k < n; ++k) largest = greater(largest, scale[k] = std::fabs(a[k * n + k]));
  for (int k = 0; k < n; ++k) {
    const double fallback = scale[k] > 0 ? scale[k] : (largest > 0 ? largest : 1);
    const double reciprocal = 1 / (a[k * n + k] > 1e-14 * scale[k] ? a[k * n + k] : fallback);
    a[k * n + k] = 1;
    for (int j = 0; j < n; ++j) a[k * n + j] *= reciprocal;
    for (int i = 0; i < n; ++i) {
      if (i == k) continue;
      const double factor = a[i * n + k];
      a[i * n + k] = 0;
      for (int j = 0; j < n; ++j) a[i * n + j] -= factor * a[k * n + j];
    }
  }
}

template <int kCapacity>
YASPS_HD void invert_group(const SystemMatrix& matrix, const std::uint8_t* held, int first, int size,
                           Mat3* inverse) {
  double a[kCapacity * kCapacity];
  const int n = 3 * size;
  for (int b = 0; b < size * size; ++b) {
    const int i = b / size;
    const int j = b % size;
    const Mat3 block =
        held[first + i] != 0 || held[first + j] != 0 ? Mat3{} : matrix.at(first + i, first + j);
    for (int e = 0; e < 9; ++e) a[(3 * i + e / 3) * n + 3 * j + e % 3] = block[e / 3][e % 3];
  }
  invert<kCapacity>(a, n);
  for (int b = 0; b < size * size; ++b) {
    const int i = b / size;
    Mat3 block;
    for (int e = 0; e < 9; ++e) block[e / 3][e % 3] = a[(3 * i + e / 3) * n + 3 * (b % size) + e % 3];
    inverse[b] = held[first + i] != 0 ? Mat3{} : block;
  }
}

}  // namespace

void BlockJacobi::set_groups(const std::vector<RowGroups>& groups) {
  std::vector<Row> rows;
  int blocks = 0;
  for (const auto& [count, whole] : groups) {
    for (int group = 0; group < count; ++group) {
      for (int done = 0; done < whole; done += kLargestGroup) {
        const int first = count_of(rows);
        const int size = lesser(whole - done, kLargestGroup);
        for (int k = 0; k < size; ++k, blocks += size) rows.push_back({first, size, blocks});
      }
    }
  }
  rows_.upload(rows);
  inverses_.resize(blocks);
}

void BlockJacobi::update(const SystemMatrix& matrix, const std::uint8_t* held) {
  const Row* rows = rows_.data();
  Mat3* inverses = inverses_.data();
  for_each(
      rows_.device(), matrix.size,
      [=] YASPS_HD(int row) {
        const Row group = rows[row];
        if (group.size == 1) {
          invert_group<3>(matrix, held, row, 1, inverses + group.inverse);

        } else if (row == group.first) {
          invert_group<3 * kLargestGroup>(matrix, held, row, group.size, inverses + group.inverse);
        }
      },
      kHeavyGrain);
}

}  // namespace yasps
