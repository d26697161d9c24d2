#pragma once

// The loops behind Minimizer: between a target's own layout and its nodes, and sums over nodes and energies.

#include "engine/minimizer/minimizer.h"

namespace yasps {

struct TargetLayout {
  TargetLayout() = default;
  TargetLayout(const NodeSpace& space, const Attribute& target)
      : device(&space.device()),
        place(space.placement(target)),
        count(target.domain().count()),
        width(target.shape().size()) {}

  YASPS_HD std::size_t first_node(int instance) const {
    return place.first + static_cast<std::size_t>(instance) * place.stride;
  }
  // Where a target's i-th number is, counting numbers from the first node.
  YASPS_HD std::size_t number(int i) const { return 3 * first_node(i / width) + i % width; }

  // Whether the nodes hold the target's numbers with no gaps.
  bool is_dense() const { return width == 3 * place.stride; }
  std::size_t bytes() const { return sizeof(double) * count * width; }

  Device* device = nullptr;
  NodeSpace::Placement place{};
  int count = 0;
  int width = 0;
};

// The present values of all targets.
void targets_to_nodes(const NodeSpace& space, Vec3* nodes);
void copy_to_nodes(const TargetLayout& layout, const double* values, Vec3* nodes);
void copy_from_nodes(const TargetLayout& layout, const Vec3* nodes, double* values);
double largest_entry(const TargetLayout& layout, const Vec3* nodes);
template <class T>
void mark_nodes(const TargetLayout& layout, const T* by_instance, T* by_node);

// Sets the targets to origin - alpha step. A full step puts held nodes exactly on their goals, if there are
// any.
struct TargetMove {
  const Vec3* origin;
  const Vec3* step;
  double alpha;
  const std::uint8_t* held;
  const Vec3* goals;
};
void move_targets(const NodeSpace& space, const TargetMove& move);

// Writes origin - goals on held nodes and zero elsewhere, and returns its largest entry.
double prescribe_step(Device& device, int nodes, const Vec3* origin, const Vec3* goals,
                      const std::uint8_t* held, Vec3* step);

// Over the nodes that are not held.
double free_dot(Device& device, int nodes, const Vec3* a, const Vec3* b, const std::uint8_t* held);
void multiply(Device& device, const SystemMatrix& matrix, const Vec3* x, Vec3* result);
// x'Ax
double quadratic_form(Device& device, const SystemMatrix& matrix, const Vec3* x);
// The sum of |A_ii x_i y_i|
double diagonal_form(Device& device, int nodes, const BlockRows& matrix, const Vec3* x, const Vec3* y);

Minimizer::Total sum_arrays(Device& device, const std::vector<std::span<const double>>& arrays);

}  // namespace yasps
