#include "engine/spec/rig.h"

namespace yasps {

void Rig::add_vertex(Vec3 position) {
  vertices.back().position = position;
  vertices.push_back({{}, count_of(influences), count_of(offsets)});
}

std::vector<Vec3> Rig::pose(ClipTime time) const {
  const RigView view{numbers.data(),  nodes.data(),      bones.data(),  morphs.data(),
                     vertices.data(), influences.data(), offsets.data()};
  std::vector<Transform3> poses;
  std::vector<double> weights;
  std::vector<Vec3> points;
  for (int bone = 0; bone < count_of(bones); ++bone) poses.push_back(view.pose_bone(bone, time));
  for (int morph = 0; morph < count_of(morphs); ++morph) weights.push_back(view.weigh_morph(morph, time));
  for (int v = 0; v < vertex_count(); ++v)
    points.push_back(view.pose_vertex(v, poses.data(), weights.data()));
  return points;
}

}  // namespace yasps
