#pragma once

#include <map>

#include "engine/simulation/easing/start_geometry.h"

namespace yasps {

// Decides which way each of two cells that cross or touch must go for their surfaces to come apart.
class CrossingSides {
 public:
  using CellPair = std::pair<const StartCell*, const StartCell*>;

  // `neighbours` are by vertex. Both must outlive it.
  CrossingSides(const StartGeometry& geometry, const std::vector<std::vector<int>>& neighbours)
      : geometry_(&geometry), neighbours_(&neighbours), marks_(geometry.x.size()) {}

  // For each pair, a unit vector along which its first cell is to go, and its second the other way.
  std::vector<Vec3> find(std::span<const CellPair> pairs);

 private:
  // The ends of the edges of one patch that pass through another: those in front of it, and those behind.
  struct Cut {
    std::array<std::vector<int>, 2> ends;
    // Positive if the first patch belongs in front. Its size is the ratio of the two regions.
    double verdict = 0;
  };

  double side_of(int body, int obstacle);
  double judge(const Cut& cut);
  Vec3 by_heights(const StartCell& a, const StartCell& b) const;

  const StartGeometry* geometry_;
  const std::vector<std::vector<int>>* neighbours_;
  std::map<std::pair<int, int>, double> sides_;
  std::vector<int> marks_;  // by vertex: the last search that reached it
  int searches_ = 0;
};

}  // namespace yasps
