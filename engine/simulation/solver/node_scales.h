#pragma once

#include "engine/simulation/solver/step_problem.h"

namespace yasps {

// What the force on a node counts for in its body's imbalance; see Convergence.
struct NodeScale {
  Float4 modes;  // its share in the body's four affine motions along each axis; zero if it is a motion of its
                 // own
  double gain;   // its body's mass over its own; zero if it has none
};

// Forces on some nodes of one body, as they act on its motions.
struct ForceMoments {
  Vec3 force;
  Mat3 first;
  double squares = 0;  // of the nodes that are motions of their own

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

// Of some nodes of one body.
struct Residual {
  ForceMoments free;
  ForceMoments held;
  // Of the nodes' stiffnesses, in N/m.
  double sum = 0;
  double squares = 0;
  double highest_rate = 0;  // over the node's mass, times the body's

  YASPS_HD Residual operator+(const Residual& other) const {
    return {free + other.free, held + other.held, sum + other.sum, squares + other.squares,
            greater(highest_rate, other.highest_rate)};
  }
};

// For each node of the problem's minimizer, given the diagonal of the guess's Hessian.
std::vector<NodeScale> scale_nodes(const StepProblem& problem, std::span<const double> node_masses);

}  // namespace yasps
