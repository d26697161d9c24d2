// Plans the product of two Jacobians on the host, and computes it on the device.

#include "engine/minimizer/composed_jacobian.h"

#include <algorithm>

#include "engine/device/parallel.h"

namespace yasps {

void ComposedJacobian::plan(const BlockMatrix& plain, std::span<const Segment> composed) {
  const std::vector<int> plain_offsets = plain.offsets.download();
  const std::vector<int> plain_columns = plain.columns.download();
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<int> starts;
  std::vector<Term> terms;
  std::vector<std::array<int, 3>> products;
  for (int row = 0; row + 1 < count_of(plain_offsets); ++row) {
    const bool is_composed =
        std::ranges::any_of(composed, [&](Segment rows) { return rows.begin <= row && row < rows.end; });
    products.clear();
    for (int outer = plain_offsets[row]; outer < plain_offsets[row + 1]; ++outer) {
      const int node = plain_columns[outer];
      if (!is_composed || node < 0) {
        products.push_back({node, outer, -1});
        continue;
      }
      for (int inner = plain_offsets[node]; inner < plain_offsets[node + 1]; ++inner)
        products.push_back({plain_columns[inner], outer, inner});
    }
    if (is_composed) std::ranges::sort(products);
    for (std::size_t k = 0; k < products.size(); ++k) {
      if (!is_composed || k == 0 || products[k][0] != products[k - 1][0]) {
        columns.push_back(products[k][0]);
        starts.push_back(count_of(terms));
      }
      terms.push_back({products[k][1], products[k][2]});
    }
    offsets.push_back(count_of(columns));
  }
  starts.push_back(count_of(terms));
  matrix_.offsets.upload(offsets);
  matrix_.columns.upload(columns);
  matrix_.blocks.resize(columns.size());
  starts_.upload(starts);
  terms_.upload(terms);
}

void ComposedJacobian::update(const BlockMatrix& plain) {
  const Mat3* blocks = plain.blocks.data();
  const int* starts = starts_.data();
  const Term* terms = terms_.data();
  Mat3* result = matrix_.blocks.data();
  for_each(
      starts_.device(), matrix_.blocks.count(),
      [=] YASPS_HD(int entry) {
        Mat3 sum;
        for (int k = starts[entry]; k < starts[entry + 1]; ++k)
          sum +=
              terms[k].inner < 0 ? blocks[terms[k].outer] : blocks[terms[k].outer] * blocks[terms[k].inner];
        result[entry] = sum;
      },
      kHeavyGrain);
}

}  // namespace yasps
