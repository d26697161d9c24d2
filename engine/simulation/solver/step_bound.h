#pragma once

#include "engine/simulation/solver/direction.h"

namespace yasps {

// Measures each island's step, and finds how much of it is safe. Islands whose pairs could come into contact,
// wherever each is on its own path, merge first; so no choice of step lengths within the bounds makes
// anything cross.
class StepBound {
 public:
  struct PointSums {
    Farthest move;
    Farthest motion;  // since the time step began
    Farthest coordinate;
    Farthest sway;

    YASPS_HD PointSums operator+(const PointSums& other) const {
      return {move + other.move, motion + other.motion, coordinate + other.coordinate, sway + other.sway};
    }
  };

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

  // For the step of the problem's minimizer, or of its guess. The bodies end anywhere along it.
  void find(Minimizer& mover);
  // Sets each island's `turn`.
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
