// A mesh that is moved by a hierarchy of nodes, by skinning and by morph targets, as glTF 2.0 defines them.
// The same functions pose it on the host and on the device.
#pragma once

#include <vector>

#include "engine/base/vec3.h"

namespace yasps {

// p ↦ linear p + shift.
struct Transform3 {
  Mat3 linear = Mat3::identity();
  Vec3 shift = {};

  YASPS_HD Vec3 operator()(Vec3 point) const { return linear * point + shift; }
  YASPS_HD Transform3 operator*(const Transform3& first) const {
    return {linear * first.linear, (*this)(first.shift)};
  }
};

// A time within an animation.
struct ClipTime {
  double seconds = 0;
  double period = 0;  // zero until the animation has come round once
};

// Up to four numbers of a track; a rotation's are a quaternion with its real part last.
struct TrackValue {
  Vec3 vector;
  double last = 0;

  YASPS_HD TrackValue operator+(const TrackValue& other) const {
    return {vector + other.vector, last + other.last};
  }
  YASPS_HD TrackValue operator*(double factor) const { return {factor * vector, factor * last}; }
  YASPS_HD double along(const TrackValue& other) const {
    return dot(vector, other.vector) + last * other.last;
  }
};

// A value that may change with time.
struct Track {
  enum class Interpolation { step, linear, cubic };

  TrackValue rest;  // if it has no keys
  int width = 3;    // 4 for a rotation
  int keys = 0;
  // In the rig's `numbers`. A cubic key has three values: the slope before it, its own, and the slope after.
  int first_time = 0;
  int first_value = 0;
  int stride = 0;  // from one value to the next
  Interpolation interpolation = Interpolation::linear;
};

struct RigNode {
  int parent = -1;
  Transform3 matrix = {};  // a node has either this or the three tracks
  Track translation = {};
  Track rotation = {{{}, 1}, 4};
  Track scale = {{{1, 1, 1}}};
};

struct Bone {
  int node;
  Transform3 inverse_bind = {};
};

struct Influence {
  int bone;
  double weight;
};

struct MorphOffset {
  int morph;
  Vec3 offset;
};

// Its lists end where those of the next begin.
struct RigVertex {
  Vec3 position;
  int first_influence;
  int first_offset;
};

// The arrays of a rig, in the memory of whoever evaluates it.
struct RigView {
  const double* numbers;
  const RigNode* nodes;
  const Bone* bones;
  const Track* morphs;
  const RigVertex* vertices;
  const Influence* influences;
  const MorphOffset* offsets;

  YASPS_HD TrackValue value(const Track& track, int index) const {
    const double* v = numbers + track.first_value + index * track.stride;
    if (track.width == 1) return {{v[0], 0, 0}};
    return {{v[0], v[1], v[2]}, track.width == 4 ? v[3] : 0};
  }
  YASPS_HD TrackValue key(const Track& track, int index) const {
    return value(track, track.interpolation == Track::Interpolation::cubic ? 3 * index + 1 : index);
  }

  // Rotations take the shorter arc, at a steady rate.
  YASPS_HD static TrackValue blend(TrackValue a, TrackValue b, double fraction, bool is_rotation) {
    if (is_rotation && a.along(b) < 0) b = b * -1;
    const double angle =
        is_rotation ? std::acos(lesser(a.along(b) / std::sqrt(a.along(a) * b.along(b)), 1.0)) : 0;
    if (!(angle > 1e-6)) return a * (1 - fraction) + b * fraction;
    return (a * std::sin((1 - fraction) * angle) + b * std::sin(fraction * angle)) * (1 / std::sin(angle));
  }

  YASPS_HD TrackValue sample(const Track& track, ClipTime time) const {
    if (track.keys == 0) return track.rest;
    const double* times = numbers + track.first_time;
    const int last = track.keys - 1;
    int next = lower_bound_index(times, 0, track.keys, time.seconds);
    if (next <= last && times[next] == time.seconds) return key(track, next);
    if (next > last || (next == 0 && time.period == 0)) return key(track, lesser(next, last));
    // Exporters often put the first key a frame after 0. A loop gets there from its last key.
    const int before = next == 0 ? last : next - 1;
    const double span = times[next] - (next == 0 ? 0 : times[before]);
    const double s = 1 - (times[next] - time.seconds) / span;
    if (track.interpolation == Track::Interpolation::step) return key(track, before);
    if (track.interpolation == Track::Interpolation::linear || next == 0)
      return blend(key(track, before), key(track, next), s, track.width == 4);
    // Hermite's cubic.
    return key(track, before) * ((1 + 2 * s) * (1 - s) * (1 - s)) + key(track, next) * (s * s * (3 - 2 * s)) +
           value(track, 3 * before + 2) * (span * s * (1 - s) * (1 - s)) +
           value(track, 3 * next) * (span * s * s * (s - 1));
  }

  YASPS_HD Transform3 local(const RigNode& node, ClipTime time) const {
    const TrackValue turn = sample(node.rotation, time);
    const Mat3 skew = cross_matrix(turn.vector);
    const double square = turn.along(turn);
    const Mat3 rotation = Mat3::identity() + (square > 0 ? 2 / square : 0) * (turn.last * skew + skew * skew);
    const Vec3 scale = sample(node.scale, time).vector;
    return node.matrix * Transform3{rotation * Mat3{{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}},
                                    sample(node.translation, time).vector};
  }

  YASPS_HD Transform3 pose_bone(int bone, ClipTime time) const {
    Transform3 pose = bones[bone].inverse_bind;
    for (int node = bones[bone].node; node >= 0; node = nodes[node].parent)
      pose = local(nodes[node], time) * pose;
    return pose;
  }

  YASPS_HD double weigh_morph(int morph, ClipTime time) const { return sample(morphs[morph], time).vector.x; }

  // Given those two for all bones and morphs.
  YASPS_HD Vec3 pose_vertex(int vertex, const Transform3* poses, const double* morph_weights) const {
    const RigVertex own = vertices[vertex];
    const RigVertex next = vertices[vertex + 1];
    Vec3 morphed = own.position;
    for (int k = own.first_offset; k < next.first_offset; ++k)
      morphed += morph_weights[offsets[k].morph] * offsets[k].offset;
    Vec3 sum;
    for (int k = own.first_influence; k < next.first_influence; ++k)
      sum += influences[k].weight * poses[influences[k].bone](morphed);
    return sum;
  }
};

struct Rig {
  std::vector<double> numbers;
  std::vector<RigNode> nodes;
  std::vector<Bone> bones;
  std::vector<Track> morphs;
  std::vector<RigVertex> vertices{{{}, 0, 0}};  // and one more, which ends the lists
  std::vector<Influence> influences;
  std::vector<MorphOffset> offsets;

  int vertex_count() const { return count_of(vertices) - 1; }
  // Ends the vertex whose influences and offsets have just been added.
  void add_vertex(Vec3 position);
  std::vector<Vec3> pose(ClipTime time) const;
};

}  // namespace yasps
