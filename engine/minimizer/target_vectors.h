#pragma once

// The loops behind Minimizer. They copy values between a target's own layout and the layout by nodes, move
// the targets along a step, and take sums over nodes and energies. All arrays are in device memory.

#include "engine/minimizer/minimizer.h"

namespace yasps {

// Maps a target's numbers, which are packed instance after instance, to its nodes, which are padded to three
// numbers and interleaved with the other targets of its primitive.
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

// Copies the present values of all targets to their nodes.
void targets_to_nodes(const NodeSpace& space, Vec3* nodes);
void copy_to_nodes(const TargetLayout& layout, const double* values, Vec3* nodes);
void copy_from_nodes(const TargetLayout& layout, const Vec3* nodes, double* values);
// Gives every node of each instance that instance's value.
template <class T>
void mark_nodes(const TargetLayout& layout, const T* by_instance, T* by_node);

// Sets the targets to origin - α step + α² bend, where α is the step length of the node's part. A whole step
// puts held nodes exactly on their goals, if there are any.
struct TargetMove {
  const Vec3* origin;
  const Vec3* step;
  const Vec3* bend;  // may be null
  StepLengths lengths;
  const int* part_of;
  const std::uint8_t* held;
  const Vec3* goals;
};
void move_targets(const NodeSpace& space, const TargetMove& move);

// Writes the step that takes held values to their goals. That is origin - goals, since a move subtracts the
// step, on the held nodes that are awake. It is zero elsewhere.
void prescribe_step(Device& device, int nodes, const Vec3* origin, const Vec3* goals,
                    const std::uint8_t* held, NodeChoice awake, Vec3* step);
// Flags the nodes that the linear solver must leave out, which are those that are wholly held or are not
// awake.
void mark_resting(Device& device, int nodes, const std::uint8_t* held, NodeChoice awake,
                  std::uint8_t* resting);

// See Minimizer::follow_turns. `matrix` is one of the `targets`, which lie on one primitive.
void bend_steps(const TargetLayout& matrix, const std::vector<TargetLayout>& targets, int dimension,
                const Vec3* origin, const Vec3* step, Vec3* bend);
// Zeroes the nodes of the parts that are `chosen`.
void clear_parts(const int* part_of, const std::uint8_t* chosen, Buffer<Vec3>& nodes);
// Copies a target's nodes to its own layout, each times its step length to the given power, which is 1 or 2.
void copy_scaled(const TargetLayout& layout, const Vec3* nodes, StepLengths lengths, const int* part_of,
                 int power, double* values);
// On the held nodes that are awake, writes the force that holds them. It is g - α H dx, which is the gradient
// after the move, to first order.
void write_reactions(Device& device, const NodeVectors& nodes, StepLengths lengths, NodeChoice awake,
                     Vec3* reactions);

double dot_nodes(Device& device, int nodes, const Vec3* a, const Vec3* b);

EnergyTotal sum_arrays(Device& device, const std::vector<std::span<const double>>& arrays);

}  // namespace yasps
