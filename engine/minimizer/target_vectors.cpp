// The kernels of target_vectors.h, written once for both back ends.

#include "engine/minimizer/target_vectors.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Sums several arrays in one launch.
struct ArrayTable {
  static constexpr int kCapacity = 24;
  const double* values[kCapacity];
  int sizes[kCapacity];
  int count;
  int terms;         // of the reduction, each of which sums part of every array
  bool interleaved;  // neighbouring terms read neighbouring values, which coalesces a GPU's loads

  YASPS_HD EnergyTotal operator()(int term) const {
    EnergyTotal total;
    for (int k = 0; k < count; ++k) {
      const int run = sizes[k] / terms + 1;
      const int end = interleaved ? sizes[k] : lesser(sizes[k], (term + 1) * run);
      for (int i = interleaved ? term : term * run; i < end; i += interleaved ? terms : 1)
        total = total + EnergyTotal{values[k][i], std::fabs(values[k][i])};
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
    const double alpha = move.lengths.of(move.part_of[node]);
    for (int k = 0; k < layout.width; k += 3, ++node) {
      Vec3 value = move.origin[node] - alpha * move.step[node];
      if (move.bend != nullptr) value += alpha * alpha * move.bend[node];
      if (alpha == 0) value = move.origin[node];  // even if the step is not finite
      if (move.goals != nullptr && alpha == 1) value = by_hold(move.held[node], move.goals[node], value);
      row[k] = value.x;
      if (k + 1 < layout.width) row[k + 1] = value.y;
      if (k + 2 < layout.width) row[k + 2] = value.z;
    }
  }
};

// The second-order term of a turning body's path. If a step changes its matrix A by dA, the spin W is the
// skew part of dA A⁻¹. Each vector that the step moves by v gets the bend c W v, so that the body turns
// without being stretched.
struct BendTarget {
  int count;
  TargetLayout matrix;
  TargetLayout target;
  int dimension;
  const double* origin;
  const double* step;
  double* bend;

  // An instance's matrix as 3x3. In a plane, the last diagonal entry is `rest`.
  YASPS_HD Mat3 matrix_in(const double* nodes, int instance, double rest) const {
    Mat3 result = rest * Mat3::identity();
    const double* entries = nodes + 3 * matrix.first_node(instance);
    for (int k = 0; k < 9; ++k) {
      if (k / 3 < dimension && k % 3 < dimension) result[k / 3][k % 3] = entries[k / 3 * dimension + k % 3];
    }
    return result;
  }

  YASPS_HD void operator()(int instance) const {
    const Mat3 gradient = matrix_in(step, instance, 0) * inverse(matrix_in(origin, instance, 1));
    Mat3 spin = 0.5 * (gradient - transpose(gradient));
    if (!is_finite(spin)) spin = {};
    // I + W + c W² is a rotation if c = 1 / (1 + cos θ), where sin θ is the size of W. Only a part of a
    // longer turn will be taken, and for that the 1/2 of the exponential series is better.
    const double sine_squared = -trace(spin * spin) / 2;
    const double factor = sine_squared < 0.25 ? 1 / (1 + std::sqrt(1 - sine_squared)) : 0.5;
    const int columns = target.width / dimension;
    const std::size_t first = 3 * target.first_node(instance);
    for (int column = 0; column < columns; ++column) {
      Vec3 move;
      for (int k = 0; k < 3; ++k) move[k] = k < dimension ? step[first + k * columns + column] : 0;
      const Vec3 turned = factor * (spin * move);
      for (int k = 0; k < 3; ++k) {
        if (k < dimension) bend[first + k * columns + column] = turned[k];
      }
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

template <class T>
void mark_nodes(const TargetLayout& layout, const T* by_instance, T* by_node) {
  for_each(*layout.device, layout.count, [=] YASPS_HD(int instance) {
    for (int k = 0; k < layout.width; k += 3)
      by_node[layout.number(instance * layout.width + k) / 3] = by_instance[instance];
  });
}

template void mark_nodes(const TargetLayout&, const std::uint8_t*, std::uint8_t*);
template void mark_nodes(const TargetLayout&, const int*, int*);
template void mark_nodes(const TargetLayout&, const float*, float*);
template void mark_nodes(const TargetLayout&, const Vec3*, Vec3*);

void move_targets(const NodeSpace& space, const TargetMove& move) {
  std::vector<MoveTarget> loops;
  for (Attribute* target : space.targets())
    loops.push_back({target->domain().count(), {space, *target}, move, target->overwrite()});
  run_loops(space.device(), loops);
}

void prescribe_step(Device& device, int nodes, const Vec3* origin, const Vec3* goals,
                    const std::uint8_t* held, NodeChoice awake, Vec3* step) {
  for_each(device, nodes, [=] YASPS_HD(int node) {
    step[node] = awake.has(node) ? held_part(held[node], origin[node] - goals[node]) : Vec3{};
  });
}

void mark_resting(Device& device, int nodes, const std::uint8_t* held, NodeChoice awake,
                  std::uint8_t* resting) {
  for_each(device, nodes, [=] YASPS_HD(int node) {
    resting[node] = is_wholly_held(held[node]) || !awake.has(node) ? 1 : 0;
  });
}

void bend_steps(const TargetLayout& matrix, const std::vector<TargetLayout>& targets, int dimension,
                const Vec3* origin, const Vec3* step, Vec3* bend) {
  std::vector<BendTarget> loops;
  for (const TargetLayout& target : targets) {
    loops.push_back({target.count, matrix, target, dimension, reinterpret_cast<const double*>(origin),
                     reinterpret_cast<const double*>(step), reinterpret_cast<double*>(bend)});
  }
  run_loops(*matrix.device, loops);
}

void clear_parts(const int* part_of, const std::uint8_t* chosen, Buffer<Vec3>& nodes) {
  Vec3* values = nodes.data();
  for_each(nodes.device(), nodes.count(), [=] YASPS_HD(int node) {
    if (chosen[part_of[node]] != 0) values[node] = {};
  });
}

void copy_scaled(const TargetLayout& layout, const Vec3* nodes, StepLengths lengths, const int* part_of,
                 int power, double* values) {
  const auto* numbers = reinterpret_cast<const double*>(nodes);
  for_each(*layout.device, layout.count * layout.width, [=] YASPS_HD(int i) {
    const double alpha = lengths.of(part_of[layout.number(i) / 3]);
    values[i] = alpha == 0 ? 0 : (power == 1 ? alpha : alpha * alpha) * numbers[layout.number(i)];
  });
}

void write_reactions(Device& device, const NodeVectors& nodes, StepLengths lengths, NodeChoice awake,
                     Vec3* reactions) {
  for_each(device, nodes.matrix.size, [=] YASPS_HD(int node) {
    if (nodes.held[node] == 0 || !awake.has(node)) return;
    reactions[node] =
        nodes.gradient[node] - lengths.of(nodes.part_of[node]) * nodes.matrix.times(node, nodes.step);
  });
}

double dot_nodes(Device& device, int nodes, const Vec3* a, const Vec3* b) {
  return reduce(device, nodes, 0.0, Plus{}, [=] YASPS_HD(int node) { return dot(a[node], b[node]); });
}

EnergyTotal sum_arrays(Device& device, const std::vector<std::span<const double>>& arrays) {
  EnergyTotal total;
  for (int first = 0; first < count_of(arrays); first += ArrayTable::kCapacity) {
    ArrayTable table{};
    table.count = lesser(count_of(arrays) - first, ArrayTable::kCapacity);
    table.interleaved = device.is_cuda();
    for (int k = 0; k < table.count; ++k) {
      table.values[k] = arrays[first + k].data();
      table.sizes[k] = count_of(arrays[first + k]);
      table.terms = greater(table.terms, table.sizes[k] / (table.interleaved ? 8 : 256) + 1);
    }
    total = total + reduce(device, table.terms, EnergyTotal{}, Plus{}, table, 32);
  }
  return total;
}

}  // namespace yasps
