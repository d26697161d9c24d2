#include "engine/minimizer/target_vectors.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Several arrays summed in one launch.
struct ArrayTable {
  static constexpr int kCapacity = 24;
  const double* values[kCapacity];
  int sizes[kCapacity];
  int count;
  int terms;         // of the reduction, each of which sums part of every array
  bool interleaved;  // as a GPU's loads must be

  YASPS_HD Minimizer::Total operator()(int term) const {
    Minimizer::Total total;
    for (int k = 0; k < count; ++k) {
      const int run = sizes[k] / terms + 1;
      const int end = interleaved ? sizes[k] : lesser(sizes[k], (term + 1) * run);
      for (int i = interleaved ? term : term * run; i < end; i += interleaved ? terms : 1)
        total = total + Minimizer::Total{values[k][i], std::fabs(values[k][i])};
    }
    return total;
  }
};

struct ReadTarget {
  int count;
  TargetLayout layout;
  const double* values;
  Vec3* nodes;

  YASPS_HD void operator()(int instance) const {
    auto* numbers = reinterpret_cast<double*>(nodes + layout.first_node(instance));
    for (int k = 0; k < layout.width; ++k)
      numbers[k] = values[static_cast<std::size_t>(instance) * layout.width + k];
  }
};

struct MoveTarget {
  int count;
  TargetLayout layout;
  TargetMove move;
  double* values;

  YASPS_HD void operator()(int instance) const {
    std::size_t node = layout.first_node(instance);
    double* row = values + static_cast<std::size_t>(instance) * layout.width;
    for (int k = 0; k < layout.width; k += 3, ++node) {
      const bool arrives = move.goals != nullptr && move.alpha == 1 && move.held[node] != 0;
      const Vec3 value = arrives ? move.goals[node] : move.origin[node] - move.alpha * move.step[node];
      row[k] = value.x;
      if (k + 1 < layout.width) row[k + 1] = value.y;
      if (k + 2 < layout.width) row[k + 2] = value.z;
    }
  }
};

}  // namespace

void targets_to_nodes(const NodeSpace& space, Vec3* nodes) {
  std::vector<ReadTarget> loops;
  for (const Attribute* target : space.targets())
    loops.push_back({target->domain().count(), {space, *target}, target->values(), nodes});
  run_loops(space.device(), loops);
}

void copy_to_nodes(const TargetLayout& layout, const double* values, Vec3* nodes) {
  auto* numbers = reinterpret_cast<double*>(nodes);
  if (layout.is_dense()) return layout.device->copy(numbers + layout.number(0), values, layout.bytes());
  for_each(*layout.device, layout.count * layout.width,
           [=] YASPS_HD(int i) { numbers[layout.number(i)] = values[i]; });
}

void copy_from_nodes(const TargetLayout& layout, const Vec3* nodes, double* values) {
  const auto* numbers = reinterpret_cast<const double*>(nodes);
  if (layout.is_dense()) return layout.device->copy(values, numbers + layout.number(0), layout.bytes());
  for_each(*layout.device, layout.count * layout.width,
           [=] YASPS_HD(int i) { values[i] = numbers[layout.number(i)]; });
}

double largest_entry(const TargetLayout& layout, const Vec3* nodes) {
  const auto* numbers = reinterpret_cast<const double*>(nodes);
  return reduce(*layout.device, layout.count * layout.width, 0.0, Greatest{},
                [=] YASPS_HD(int i) { return std::fabs(numbers[layout.number(i)]); });
}

template <class T>
void mark_nodes(const TargetLayout& layout, const T* by_instance, T* by_node) {
  for_each(*layout.device, layout.count, [=] YASPS_HD(int instance) {
    for (int k = 0; k < layout.width; k += 3)
      by_node[layout.number(instance * layout.width + k) / 3] = by_instance[instance];
  });
}

template void mark_nodes(const TargetLayout&, const std::uint8_t*, std::uint8_t*);
template void mark_nodes(const TargetLayout&, const float*, float*);
template void mark_nodes(const TargetLayout&, const Vec3*, Vec3*);

void move_targets(const NodeSpace& space, const TargetMove& move) {
  std::vector<MoveTarget> loops;
  for (Attribute* target : space.targets())
    loops.push_back({target->domain().count(), {space, *target}, move, target->overwrite()});
  run_loops(space.device(), loops);
}

double prescribe_step(Device& device, int nodes, const Vec3* origin, const Vec3* goals,
                      const std::uint8_t* held, Vec3* step) {
  return reduce(device, nodes, 0.0, Greatest{}, [=] YASPS_HD(int node) {
    step[node] = held[node] != 0 ? origin[node] - goals[node] : Vec3{};
    return max_abs(step[node]);
  });
}

double free_dot(Device& device, int nodes, const Vec3* a, const Vec3* b, const std::uint8_t* held) {
  return reduce(device, nodes, 0.0, Plus{},
                [=] YASPS_HD(int node) { return held[node] != 0 ? 0 : dot(a[node], b[node]); });
}

void multiply(Device& device, const SystemMatrix& matrix, const Vec3* x, Vec3* result) {
  for_each(device, matrix.size, [=] YASPS_HD(int row) { result[row] = matrix.times(row, x); });
}

double quadratic_form(Device& device, const SystemMatrix& matrix, const Vec3* x) {
  return reduce(device, matrix.size, 0.0, Plus{},
                [=] YASPS_HD(int row) { return dot(x[row], matrix.times(row, x)); });
}

double diagonal_form(Device& device, int nodes, const BlockRows& matrix, const Vec3* x, const Vec3* y) {
  return reduce(device, nodes, 0.0, Plus{}, [=] YASPS_HD(int row) {
    const Mat3 block = matrix.at(row, row);
    double sum = 0;
    for (int k = 0; k < 3; ++k) sum += std::fabs(block[k][k] * x[row][k] * y[row][k]);
    return sum;
  });
}

Minimizer::Total sum_arrays(Device& device, const std::vector<std::span<const double>>& arrays) {
  Minimizer::Total total;
  for (int first = 0; first < count_of(arrays); first += ArrayTable::kCapacity) {
    ArrayTable table{};
    table.count = lesser(count_of(arrays) - first, ArrayTable::kCapacity);
    table.interleaved = device.is_cuda();
    for (int k = 0; k < table.count; ++k) {
      table.values[k] = arrays[first + k].data();
      table.sizes[k] = count_of(arrays[first + k]);
      table.terms = greater(table.terms, table.sizes[k] / (table.interleaved ? 8 : 256) + 1);
    }
    total = total + reduce(device, table.terms, Minimizer::Total{}, Plus{}, table, 32);
  }
  return total;
}

}  // namespace yasps
