#pragma once

// Measures how far a body is from balance; see Convergence. The forces on its nodes are summed into their
// effect on the body's affine motions. Those are the net force Σ f, and the first moment Σ (X - c) f' / R,
// which holds the torque and the mean stress. Here c is the centre of mass at rest, and R is the radius of
// gyration. Forces between a body's own nodes cancel in the net force, so a stiff material cannot hide an
// unbalanced load.

#include "engine/simulation/solver/step_problem.h"

namespace yasps {

// How the force on one node counts toward its body's imbalance.
struct NodeScale {
  // The node's weights in the body's four affine motions along each axis: about 1 for the shift, and (X - c)
  // / R for the others. All are zero for a node that is a motion by itself, as those of an affine body are.
  Float4 modes;
  double gain;  // for such a node, its body's mass over its own; zero if it has no mass
};

// Forces on some nodes of one body, as they act on its motions.
struct ForceMoments {
  Vec3 force;
  Mat3 first;
  double squares = 0;  // the weighted squares of the forces on nodes that are motions by themselves

  YASPS_HD static ForceMoments of(Vec3 force, const NodeScale& scale) {
    if (scale.modes[0] == 0) return {{}, {}, scale.gain * squared_norm(force)};
    return {scale.modes[0] * force, outer({scale.modes[1], scale.modes[2], scale.modes[3]}, force)};
  }
  YASPS_HD ForceMoments operator+(const ForceMoments& other) const {
    return {force + other.force, first + other.first, squares + other.squares};
  }
  YASPS_HD double size() const {
    return std::sqrt(squared_norm(force) + squared_norm(first.x) + squared_norm(first.y) +
                     squared_norm(first.z) + squares);
  }
};

// The sums over some nodes of one body, for those that are free and those that are held.
struct Residual {
  ForceMoments free;
  ForceMoments held;
  // The sum of the nodes' stiffnesses, in N/m, and the sum of their squares.
  double sum = 0;
  double squares = 0;
  double highest_rate = 0;  // the greatest stiffness of a node, times its `gain`

  YASPS_HD Residual operator+(const Residual& other) const {
    return {free + other.free, held + other.held, sum + other.sum, squares + other.squares,
            greater(highest_rate, other.highest_rate)};
  }
};

// Returns the scale of each node of the problem's minimizer. `node_masses` is the diagonal of the guess's
// Hessian, which is a mass matrix.
std::vector<NodeScale> scale_nodes(const StepProblem& problem, std::span<const double> node_masses);

}  // namespace yasps
