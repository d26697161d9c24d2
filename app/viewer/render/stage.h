#pragma once

#include "app/viewer/render/world_grid.h"

namespace yasps {

constexpr Color kGroundColor{0.965F, 0.965F, 0.97F, 1};

// All that is drawn of a scene and never changes. Indices are slots of Frame::positions.
struct Stage {
  // Throws InputError if the scene's `view` names no field of it.
  // It shows up to `count` worlds, from this place on.
  explicit Stage(const Simulation& simulation, int world = 0, int count = 1);

  // Their places in `cells.slots`.
  std::span<const int> vertices_of(int cell) const {
    const int first = cell == 0 ? 0 : cells.ends[cell - 1];
    return std::span(cells.corners).subspan(first, cells.ends[cell] - first);
  }

  struct Body {
    std::string name;
    Color color;
    bool is_free = false;
    std::vector<int> slots = {};  // of its surface
    int first_vertex = 0;         // the place of its vertex 0 in `cells.slots`
  };
  // Three make a triangle.
  struct Corner {
    int slot;
    int normal;  // corners that share one are shaded smoothly; negative for a flat face
    int body;
    int cell;
  };
  // A rod's edge, a particle, or a line.
  struct Capsule {
    int from;
    int to;
    int body;
    int cell;
    Color color;  // with no opacity, the body's
    float radius;
  };

  WorldGrid grid;
  WorldsSpec worlds;  // all that the scene has
  std::vector<Body> bodies;
  std::vector<Corner> corners;
  int normal_count = 0;
  std::vector<Capsule> capsules;
  std::vector<Plane> planes;
  CellMesh cells;

  std::vector<std::string> field_names;  // that can colour it
  TimeSpec time;
  ViewSpec view;
  bool planar;
  Vec3 up;
  Bounds bounds;       // at the start
  Bounds free_bounds;  // of the free bodies alone
  Vec3 origin;         // single-precision positions are measured from here
  double size;
  int ground = -1;       // the plane that is the ground, if one is
  double ground_height;  // of the grid that is drawn otherwise, along `up`

 private:
  void add_surface(const Surface& surface, std::span<const Vec3> positions);
  void find_cells();
  void find_first_vertices(const SceneSpec& spec, std::span<const Surface> surfaces, int slot_count);
  void choose_colors(const SceneSpec& spec, std::span<const Surface> surfaces,
                     std::span<const Vec3> positions);
  void add_outline(const Surface& surface, std::span<const Vec3> positions);
  void find_ground(std::span<const Vec3> positions);
};

}  // namespace yasps
