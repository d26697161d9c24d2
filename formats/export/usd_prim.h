#pragma once

// Bodies and their materials as prims of a USD text layer.

#include "engine/base/files.h"
#include "formats/export/appearance.h"
#include "formats/export/motion_spool.h"

namespace yasps {

struct UsdBody {
  const Surface* surface;
  std::string prim_name;
  Color color;
  std::string material_path;
  SharedNormals normals;

  // A body that keeps its shape has `fixed_points` and, if it moves as a whole, a pose at each of the frames.
  // Any other has `points`, and may have `velocities`.
  std::span<const int> frames = {};
  std::vector<Vec3> fixed_points = {};
  std::vector<Pose> poses = {};
  VertexSamples points = {};
  VertexSamples velocities = {};
};

void write_usd_body(OutputFile& file, const UsdBody& body);
// A preview surface of this colour, as the prim `name` under the prim at `parent_path`.
std::string usd_material(const std::string& parent_path, const std::string& name, const Color& color);

}  // namespace yasps
