#pragma once

// The loops behind Minimizer: between a target's own layout and its nodes, and sums over nodes and energies.

#include "engine/minimizer/minimizer.h"

namespace yasps {

struct TargetLayout {
  TargetLayout(const NodeSpace& space, const Attribute& target)
      : device(&target.domain().scene().device()),
        place(space.placement(target)),
        count(target.domain().count()),
        width(target.shape().size()) {}

  // Where a target's i-th number is, counting numbers from the first node.
  YASPS_HD std::size_t number(int i) const {
    return 3 * (place.first + static_cast<std::size_t>(i / width) * place.stride) + i % width;
  }

  // Whether the nodes hold the target's numbers with no gaps.
  bool is_dense() const { return width == 3 * place.stride; }
  std::size_t bytes() const { return sizeof(double) * count * width; }

  Device* device;
  NodeSpace::Placement place;
  int count;
  int width;
};

void copy_to_nodes(const TargetLayout& layout, const double* values, Vec3* nodes);
void copy_from_nodes(const TargetLayout& layout, const Vec3* nodes, double* values);
double largest_entry(const TargetLayout& layout, const Vec3* nodes);
template <class T>
void mark_nodes(const TargetLayout& layout, const T* by_instance, T* by_node);

// values = origin - alpha step. A full step puts held nodes exactly on their goals, if there are any.
void move_target(const TargetLayout& layout, const Vec3* origin, const Vec3* step, double alpha,
                 const std::uint8_t* held, const Vec3* goals, double* values);

// Writes origin - goals on held nodes and zero elsewhere, and returns its largest entry.
double prescribe_step(Device& device, int nodes, const Vec3* origin, const Vec3* goals,
                      const std::uint8_t* held, Vec3* step);

double free_norm(Device& device, int nodes, const Vec3* vector, const std::uint8_t* held);
void multiply(Device& device, const SystemMatrix& matrix, const Vec3* x, Vec3* result);
Minimizer::Slope slope_along(Device& device, const SystemMatrix& matrix, const Vec3* gradient,
                             const Vec3* step, bool with_curvature);

Minimizer::Total sum_arrays(Device& device, const std::vector<std::span<const double>>& arrays);

}  // namespace yasps
