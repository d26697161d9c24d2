#pragma once

// Measures each island's Newton step, and finds how much of it is free of collisions.
//
// Islands take different fractions of their steps. So two islands are merged first if a pair between them
// could come into contact, wherever each is on its own path. After that, no choice of step lengths within the
// bounds can make anything cross.
//
// The *path* that is examined is Step::path_length times Newton's step, and a *time* is a fraction of that
// path.

#include "engine/simulation/solver/direction.h"

namespace yasps {

class StepBound {
 public:
  // The largest values over some points of one part.
  struct PointSums {
    Farthest move;        // along the path
    Farthest motion;      // since the time step began
    Farthest coordinate;  // the size of a coordinate, which sets the round-off
    Farthest sway;

    YASPS_HD PointSums operator+(const PointSums& other) const {
      return {move + other.move, motion + other.motion, coordinate + other.coordinate, sway + other.sway};
    }
  };

  // Sums over some nodes of one part.
  struct NodeSums {
    double slope = 0;  // g·dx
    double work = 0;   // of the forces that take held values to their goals
    Farthest move;
    Farthest coordinate;

    YASPS_HD NodeSums operator+(const NodeSums& other) const {
      return {slope + other.slope, work + other.work, move + other.move, coordinate + other.coordinate};
    }
  };

  StepBound(const StepProblem& problem, IslandSet& islands, Direction& direction);

  // Bounds the step of `mover`, which is the problem's minimizer or its guess. The bodies may be left
  // anywhere along that step.
  void find(Minimizer& mover);
  // Sets each island's Step::turn, which the line search needs only before a leap.
  void measure_turns();
  // The path that was bounded.
  Motion motion() const { return {start_.data(), end_.data(), sway_}; }

 private:
  void measure(Minimizer& mover, bool is_first);
  void measure_shorter(Minimizer& mover);

  StepProblem problem_;
  IslandSet* islands_;
  Direction* direction_;
  PartRuns point_runs_;
  PartRuns edge_runs_;
  Buffer<Edge> edges_;
  Buffer<Vec3> start_;
  Buffer<Vec3> end_;
  const Sway* sway_ = nullptr;
  Buffer<double> times_;
  Buffer<PointSums> point_sums_;
  Buffer<NodeSums> node_sums_;
  Buffer<Farthest> turns_;
};

}  // namespace yasps
