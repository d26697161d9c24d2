// The loops behind AnimationPlayer.
#pragma once

#include "engine/simulation/constraints/animation_player.h"

namespace yasps {

struct RigPoses {
  int bones;
  int morphs;
  Transform3* poses;
  double* morph_weights;
};

void pose_rigs(const Buffer<AnimationPlayer::Script>& scripts, const RigView& rig, double duration,
               const double* times, RigPoses result);
void skin_goals(const Buffer<AnimationPlayer::Row>& rows, const AnimationPlayer::Script* scripts,
                const RigView& rig, RigPoses poses, Vec3* goals);

struct ResidentFrames {
  const Vec3* points;
  int vertices;                             // in each
  const AnimationPlayer::FramePair* pairs;  // by script
};

void blend_goals(const Buffer<AnimationPlayer::Row>& rows, const AnimationPlayer::Script* scripts,
                 ResidentFrames frames, Vec3* goals);

}  // namespace yasps
