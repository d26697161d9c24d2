#include "formats/animation/mesh_animation.h"

#include "engine/base/disk_cache.h"

namespace yasps {

Animation animate_by_clip(const MeshOrigin& origin, const GltfAsset::Clip& clip) {
  const Rig& whole = origin.gltf->rig;
  Rig rig{whole.numbers, whole.nodes, whole.bones, whole.morphs};
  for (const auto& [member, target, track] : clip.channels)
    (member == nullptr ? rig.morphs[target] : rig.nodes[target].*member) = track;
  for (RigNode& node : rig.nodes) node.parent = node.parent < 0 ? count_of(whole.nodes) : node.parent;
  rig.nodes.push_back({-1, origin.to_mesh});
  for (const int source : origin.sources) {
    const RigVertex& own = whole.vertices[source];
    const RigVertex& next = whole.vertices[source + 1];
    rig.influences.insert(rig.influences.end(), whole.influences.begin() + own.first_influence,
                          whole.influences.begin() + next.first_influence);
    rig.offsets.insert(rig.offsets.end(), whole.offsets.begin() + own.first_offset,
                       whole.offsets.begin() + next.first_offset);
    rig.add_vertex(own.position);
  }
  const std::string hash =
      content_hash(hash_of<double>(rig.numbers) + hash_of(flat(rig.pose({clip.duration / 3}))));
  return {std::move(rig),
          {},
          clip.duration,
          {},
          text("an animation of ", clip.duration, " s (hash ", hash.substr(0, 16), ")")};
}

Animation animate_by_cache(const MeshOrigin& origin, Animation files, const SourceLocation& where) {
  PointCache& cache = files.cache;
  cache.read = [read = cache.read, sources = origin.sources, listed = origin.listed, to_mesh = origin.to_mesh,
                names = files.files, where](int frame) {
    const std::vector<Vec3> given = read(frame);
    if (count_of(given) != listed && given.size() != sources.size()) {
      throw InputError(where, names[std::min(frame, count_of(names) - 1)].string(), " has ", given.size(),
                       " vertices, but the mesh has ", sources.size(),
                       listed == count_of(sources) ? "" : text(", and its file ", listed),
                       "; every frame needs the mesh's vertices, in the same order");
    }
    std::vector<Vec3> points;
    for (std::size_t v = 0; v < sources.size(); ++v)
      points.push_back(to_mesh(given[count_of(given) == listed ? sources[v] : v]));
    return points;
  };
  const std::vector<Vec3> first = cache.read(0);
  const std::vector<Vec3> last = cache.read(cache.frames - 1);
  // A loop goes from its last frame to its first, unless the last is the first again.
  const double round_off = 1e-5 * max_abs(bounds_of(first).size());
  const bool repeats =
      std::ranges::equal(first, last, [&](Vec3 a, Vec3 b) { return max_abs(a - b) <= round_off; });
  files.duration = (cache.frames - (repeats ? 1 : 0)) * cache.seconds_per_frame;
  // Reading every frame for this would cost as much as the run does.
  const std::string hash =
      content_hash(hash_of(flat(first)) + hash_of(flat(cache.read(cache.frames / 2))) + hash_of(flat(last)));
  files.description = text("a cache of ", cache.frames, " frames (hash ", hash.substr(0, 16), ")");
  return files;
}

std::vector<Vec3> pose_of(const Animation& animation, double seconds) {
  if (animation.rig) return animation.rig->pose({seconds});
  const PointCache& cache = animation.cache;
  return cache.read(
      static_cast<int>(std::min(std::round(seconds / cache.seconds_per_frame), cache.frames - 1.0)));
}

}  // namespace yasps
