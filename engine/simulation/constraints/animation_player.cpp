#include "engine/simulation/constraints/animation_player.h"

#include <algorithm>

#include "engine/collision/nearest_cell.h"
#include "engine/geometry/triangle_tree.h"
#include "engine/simulation/constraints/animation_kernels.h"

namespace yasps {

AnimationPlayer::AnimationPlayer(Device& device, const Animation& animation)
    : animation_(&animation),
      scripts_(device),
      rows_(device),
      numbers_(device),
      nodes_(device),
      bones_(device),
      morphs_(device),
      vertices_(device),
      influences_(device),
      offsets_(device),
      poses_(device),
      morph_weights_(device),
      frames_(device),
      pairs_(device) {
  if (!animation.rig) return;
  const Rig& rig = *animation.rig;
  numbers_.upload(rig.numbers);
  nodes_.upload(rig.nodes);
  bones_.upload(rig.bones);
  morphs_.upload(rig.morphs);
  vertices_.upload(rig.vertices);
  influences_.upload(rig.influences);
  offsets_.upload(rig.offsets);
}

void AnimationPlayer::add(const Playback& playback, const Instance& instance, int index,
                          std::span<const int> vertices, int first_goal) {
  const SimplexMesh& source = instance.body->mesh->mesh;
  const std::vector<Vec3>& x = source.vertices;
  vertex_count_ = count_of(x);
  instances_ = std::max(instances_, index + 1);
  std::optional<NearestCell> surface;
  const auto anchor = [&](int vertex) {
    if (!surface) {
      std::vector<NearestCell::Corners> cells;
      for (const Triangle& t : source.triangles) {
        if (area(x, t) > 0) cells.push_back({t[0], t[1], t[2], -1});
      }
      surface.emplace(x, std::move(cells));
    }
    const Vec3 point = instance.shape->mesh.vertices[vertex];
    const auto [a, b, c, none] = surface->find(point, vertex).corners;
    const Vec3 normal = normalized(vector_area(x, {a, b, c}));
    const std::array<double, 4> weights = barycentric({x[a], x[b], x[c], x[a] + normal}, point);
    return Row{0, 0, {a, b, c}, {1 - weights[1] - weights[2], weights[1], weights[2]}, weights[3]};
  };
  for (const int v : vertices) {
    const std::pair key(instance.shape.get(), v);
    if (v >= vertex_count_ && !anchors_.contains(key)) anchors_[key] = anchor(v);
    Row& row = host_rows_.emplace_back(v < vertex_count_ ? Row{0, 0, {v, v, v}} : anchors_.at(key));
    row.goal = first_goal++;
    row.script = count_of(host_scripts_);
  }
  host_scripts_.push_back({index, playback, {instance.spec->linear, instance.spec->translation}});
}

void AnimationPlayer::play(const double* times, Vec3* goals) {
  if (plays_++ == 0) {
    scripts_.upload(host_scripts_);
    rows_.upload(std::exchange(host_rows_, {}));
  }
  if (!animation_->rig) {
    load_frames(times);
    return blend_goals(rows_, scripts_.data(), {frames_.data(), vertex_count_, pairs_.data()}, goals);
  }
  const RigView rig{numbers_.data(),  nodes_.data(),      bones_.data(),  morphs_.data(),
                    vertices_.data(), influences_.data(), offsets_.data()};
  const RigPoses poses{bones_.count(), morphs_.count(), poses_.resize(scripts_.size() * bones_.size()),
                       morph_weights_.resize(scripts_.size() * morphs_.size())};
  pose_rigs(scripts_, rig, animation_->duration, times, poses);
  skin_goals(rows_, scripts_.data(), rig, poses, goals);
}

// Only the host can read a file, so it has to learn the times.
void AnimationPlayer::load_frames(const double* times) {
  const PointCache& cache = animation_->cache;
  const std::vector<double> present = download(frames_.device(), times, instances_);
  std::vector<FramePair> pairs;
  for (const Script& script : host_scripts_) {
    const double last = script.playback.loops ? cache.frames : cache.frames - 1;
    const double seconds = clip_time(script.playback, animation_->duration, present[script.instance]).seconds;
    const double place = std::min(seconds / cache.seconds_per_frame, last);
    const int frame = static_cast<int>(place);
    pairs.push_back({place_of(frame % cache.frames),
                     place_of((place > frame ? frame + 1 : frame) % cache.frames), place - frame});
  }
  pairs_.upload(pairs);
}

// A frame takes the place of the one that has gone unused the longest.
int AnimationPlayer::place_of(int frame) {
  // A step looks at four times, each between two frames, and may do so again.
  constexpr long kPlaysKept = 8;
  if (!places_.contains(frame)) {
    const std::vector<Vec3> points = animation_->cache.read(frame);
    auto place =
        static_cast<int>(std::ranges::min_element(residents_, {}, &Resident::used) - residents_.begin());
    if (residents_.empty() || residents_[place].used + kPlaysKept > plays_) {
      place = count_of(residents_);
      residents_.emplace_back();
      frames_.extend(residents_.size() * points.size());
    } else {
      places_.erase(residents_[place].frame);
    }
    frames_.device().copy(frames_.data() + place * points.size(), points.data(),
                          points.size() * sizeof(Vec3));
    places_[frame] = place;
  }
  residents_[places_[frame]] = {frame, plays_};
  return places_[frame];
}

}  // namespace yasps
