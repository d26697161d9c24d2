#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/mesh/repeated_cells.h"

namespace yasps {

// What a mesh file holds, before any of it is picked or welded.
struct FileMesh {
  // A point, an edge, a triangle or a tet.
  struct Cell {
    Tet corners{-1, -1, -1, -1};
    int size = 0;
    int label = 0;  // indexes `labels`
    Triangle uvs{-1, -1, -1};
    int polygon = -1;  // the same for all triangles of one face with more than three corners
  };
  // What a run of cells belongs to: objects, groups, solids or physical groups, and a region.
  struct Label {
    std::vector<std::string> parts;
    double region = 0;
    std::optional<std::vector<std::string>> former_parts = {};  // see ListedMesh::former_groups
  };

  std::vector<Vec3> vertices;
  std::vector<Vec3> uvs;
  std::vector<Cell> cells;
  std::vector<Label> labels{{}};
  std::map<std::string, double> region_names;
  bool has_regions = false;
  bool marks_with_cells = false;  // cells of less than the highest dimension only say where groups are
  bool has_inner_nodes = false;   // which are no cell's corner
  bool is_quadratic = false;      // its triangles or tets have one node on each edge
  std::vector<Bulge> bulges;      // of those edges, any number of times
  bool needs_welding = false;
  long unlisted_points = 0;        // vertices in no cell, where all cells are points
  std::vector<std::string> notes;  // on what was read otherwise than the format has it
  std::shared_ptr<const GltfAsset> gltf;
  // For each vertex, or empty. Only those with the same number move alike, and are welded by default.
  std::vector<int> motions;
  std::vector<int> sources;  // see ListedMesh; it is filled in when the mesh is assembled

  void add_cell(std::span<const int> corners, int label);
  // Notes where the node on the edge between two vertices is.
  void add_edge_node(Edge ends, int node);
  // As triangles. `uv_corners` may be empty. Throws InputError for too few or too many corners.
  void add_polygon(std::span<const int> corners, std::span<const int> uv_corners, int label,
                   const std::function<SourceLocation()>& where);
  // The label of cells that are known by a number alone, which is their region and the name of their group.
  int numbered_label(double number);

 private:
  std::map<double, int> numbered_;
};

// "surface 3", for formats whose points, curves, surfaces and volumes number their groups apart.
inline std::string part_name(int dimension, const std::string& number) {
  return std::array{"point ", "curve ", "surface ", "volume "}.at(dimension) + number;
}

struct MeshFileOptions {
  std::vector<std::string> objects;  // the parts to keep; with none, all
  std::optional<bool> welds;         // by default, as the format needs
  std::optional<double> weld_distance;
};

// Picks, welds and groups. What it mends goes to `note`. Throws ModelError.
ListedMesh assemble_mesh(FileMesh file, const MeshFileOptions& options, const Warn& note);

}  // namespace yasps
