#include "engine/simulation/constraints/animation_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

struct SkinnedVertex {
  RigView rig;
  RigPoses poses;

  YASPS_HD Vec3 operator()(int script, int vertex) const {
    const auto index = static_cast<std::size_t>(script);
    return rig.pose_vertex(vertex, poses.poses + index * poses.bones,
                           poses.morph_weights + index * poses.morphs);
  }
};

struct CachedVertex {
  ResidentFrames frames;

  YASPS_HD Vec3 operator()(int script, int vertex) const {
    const AnimationPlayer::FramePair pair = frames.pairs[script];
    const Vec3 first = frames.points[static_cast<std::size_t>(pair.first) * frames.vertices + vertex];
    const Vec3 second = frames.points[static_cast<std::size_t>(pair.second) * frames.vertices + vertex];
    return first + pair.fraction * (second - first);
  }
};

template <class Source>
struct AnimatedGoal {
  const AnimationPlayer::Row* rows;
  const AnimationPlayer::Script* scripts;
  Source source;
  Vec3* goals;

  YASPS_HD void operator()(int i) const {
    const AnimationPlayer::Row row = rows[i];
    Vec3 point = source(row.script, row.vertices[0]);
    if (row.vertices[1] != row.vertices[0]) {
      const Vec3 u = source(row.script, row.vertices[1]) - point;
      const Vec3 v = source(row.script, row.vertices[2]) - point;
      const Vec3 across = cross(u, v);
      point += row.weights.y * u + row.weights.z * v;
      if (norm(across) > 0) point += row.height * normalized(across);
    }
    goals[row.goal] = scripts[row.script].placement(point);
  }
};

}  // namespace

void pose_rigs(const Buffer<AnimationPlayer::Script>& scripts, const RigView& rig, double duration,
               const double* times, RigPoses result) {
  const AnimationPlayer::Script* all = scripts.data();
  const int each = result.bones + result.morphs;
  for_each(
      scripts.device(), scripts.count() * each,
      [=] YASPS_HD(int i) {
        const int script = i / each;
        const int own = i % each;
        const ClipTime time = clip_time(all[script].playback, duration, times[all[script].instance]);
        if (own < result.bones) {
          result.poses[script * result.bones + own] = rig.pose_bone(own, time);
        } else {
          result.morph_weights[script * result.morphs + own - result.bones] =
              rig.weigh_morph(own - result.bones, time);
        }
      },
      kHeavyGrain);
}

void skin_goals(const Buffer<AnimationPlayer::Row>& rows, const AnimationPlayer::Script* scripts,
                const RigView& rig, RigPoses poses, Vec3* goals) {
  for_each(rows.device(), rows.count(),
           AnimatedGoal<SkinnedVertex>{rows.data(), scripts, {rig, poses}, goals});
}

void blend_goals(const Buffer<AnimationPlayer::Row>& rows, const AnimationPlayer::Script* scripts,
                 ResidentFrames frames, Vec3* goals) {
  for_each(rows.device(), rows.count(), AnimatedGoal<CachedVertex>{rows.data(), scripts, {frames}, goals});
}

}  // namespace yasps
