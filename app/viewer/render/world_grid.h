#pragma once

#include "engine/simulation/simulation.h"

namespace yasps {

// Some worlds of a simulation, set side by side as if they were one scene. Each has its own run of the slots,
// the instances and the cells.
class WorldGrid {
 public:
  static constexpr int kMostWorlds = 256;

  // Up to `count` worlds from the place `first`, as far apart as their bodies now need.
  WorldGrid(const Simulation& simulation, int first, int count);

  int first() const { return first_; }
  int count() const { return count_of(offsets_); }

  std::vector<Surface> surfaces(const Simulation& simulation) const;
  CellMesh cells(const Simulation& simulation) const;
  std::vector<Vec3> positions(const Simulation& simulation) const;
  Markers markers(Simulation& simulation) const;
  // With positions and fields, and the sums of the contacts, energies and iterations. It has no bodies, and
  // its joints are the first world's.
  Frame frame(Simulation& simulation, bool with_fields) const;

  // How far the world of this slot has been moved.
  Vec3 offset_of(int slot) const { return offsets_[slot / slots_]; }
  // A handle on the grid, as one on its world.
  Handle in_world(Handle handle) const;

 private:
  int first_;
  int slots_;  // in a world
  int instances_;
  std::vector<Vec3> offsets_;
};

}  // namespace yasps
