// Sums over lists as a segmented reduction, with one segment for each entry of each result.

#include "engine/compiler/list_sum.h"

#include "engine/device/parallel.h"
#include "engine/model/scene.h"

namespace yasps {

void sum_over_lists(const Connectivity& lists, const double* values, int width, bool average,
                    double* result) {
  const int* indices = lists.indices();
  const int* offsets = lists.offsets();
  sum_segments<double>(
      lists.from().scene().device(), lists.from().count() * width,
      [=] YASPS_HD(int s) {
        return Segment{offsets[s / width], offsets[s / width + 1]};
      },
      [=] YASPS_HD(int s, int begin, int end, int stride) {
        double total = 0;
        for (int k = begin; k < end; k += stride)
          total += values[static_cast<std::size_t>(indices[k]) * width + s % width];
        return total;
      },
      [=] YASPS_HD(int s, double total) {
        result[s] = average ? total / greater(offsets[s / width + 1] - offsets[s / width], 1) : total;
      });
}

}  // namespace yasps
