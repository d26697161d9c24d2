#pragma once

#include "engine/simulation/bodies/instance.h"
#include "engine/spec/animation.h"

namespace yasps {

// Works out, on the device, the goals of all the pins and scripts that follow one animation. Each has its own
// time, since worlds do.
class AnimationPlayer {
 public:
  struct Script {
    int instance;
    Playback playback;
    Transform3 placement;
  };
  // A vertex that the animation's mesh lacks, as one within a solid does, keeps its place over a triangle.
  struct Row {
    int goal;
    int script;
    int vertices[3];
    Vec3 weights = {1, 0, 0};
    double height = 0;
  };
  // Two frames of a cache, by their places among those that the device has.
  struct FramePair {
    int first;
    int second;
    double fraction;
  };

  AnimationPlayer(Device& device, const Animation& animation);

  // The vertices' goals are consecutive. `index` is the instance's.
  void add(const Playback& playback, const Instance& instance, int index, std::span<const int> vertices,
           int first_goal);
  // `times` are by instance. Both arrays are in device memory.
  void play(const double* times, Vec3* goals);

 private:
  void load_frames(const double* times);
  int place_of(int frame);

  const Animation* animation_;
  int instances_ = 0;  // above every script's
  std::vector<Script> host_scripts_;
  std::vector<Row> host_rows_;
  std::map<std::pair<const BodyShape*, int>, Row> anchors_;
  Buffer<Script> scripts_;
  Buffer<Row> rows_;

  Buffer<double> numbers_;
  Buffer<RigNode> nodes_;
  Buffer<Bone> bones_;
  Buffer<Track> morphs_;
  Buffer<RigVertex> vertices_;
  Buffer<Influence> influences_;
  Buffer<MorphOffset> offsets_;
  Buffer<Transform3> poses_;      // script after script
  Buffer<double> morph_weights_;  // likewise

  // The frames of a cache that the device has, and the call of `play` that last used each.
  struct Resident {
    int frame;
    long used;
  };
  std::vector<Resident> residents_;
  std::map<int, int> places_;  // by frame
  long plays_ = 0;
  int vertex_count_ = 0;
  Buffer<Vec3> frames_;
  Buffer<FramePair> pairs_;
};

}  // namespace yasps
