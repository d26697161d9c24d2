#include "formats/scene/animation_reader.h"

#include <algorithm>

#include "formats/animation/cache_files.h"
#include "formats/animation/mesh_animation.h"
#include "formats/scene/mesh_reader.h"

namespace yasps {
namespace {

// By its name or, failing that, by its number.
int choose_clip(const YamlNode& node, const MeshSpec& mesh, const Numbers& numbers) {
  if (!mesh.origin->gltf)
    throw InputError(node.where(),
                     "`animation` is read from the body's own mesh, which must be a .glb or .gltf file; "
                     "for a sequence or a PC2 cache, give `files` or `file`");
  const std::vector<GltfAsset::Clip>& clips = mesh.origin->gltf->clips;
  if (clips.empty()) throw InputError(node.where(), mesh.file.string(), " has no animation");
  std::vector<std::string> names;
  for (const GltfAsset::Clip& clip : clips) names.push_back(clip.name);
  const std::string& word = read_word(node);
  if (const auto found = std::ranges::find(names, word); found != names.end())
    return static_cast<int>(found - names.begin());
  if (!word.empty() && is_ascii_digit(word[0]) && std::ranges::none_of(word, is_ascii_letter))
    return numbers.integer(node, 0, count_of(clips) - 1);
  std::erase(names, "");
  throw InputError(node.where(), mesh.file.string(), " has no animation '", word, "'; ",
                   names.empty()
                       ? text("its animations have no names, so give a number from 0 to ", clips.size() - 1)
                       : suggestion(word, names));
}

std::shared_ptr<const Animation> open_animation(const Fields& fields, const MeshSpec& mesh,
                                                const Numbers& numbers) {
  const YamlNode* clip = fields["animation"];
  const YamlNode& source =
      clip != nullptr ? *clip : *(fields["file"] != nullptr ? fields["file"] : fields["files"]);
  const double fps = fields["fps"] != nullptr ? numbers.positive(*fields["fps"]) : kCacheFramesPerSecond;
  const int index = clip != nullptr ? choose_clip(*clip, mesh, numbers) : -1;
  const std::filesystem::path path = clip != nullptr ? "" : source.source->folder / read_word(source);
  if (fields["file"] != nullptr && lower_case(path.extension().string()) != ".pc2")
    throw InputError(source.where(),
                     "`file` is for a .pc2 cache; for numbered meshes give `files`, and for glTF make "
                     "it the body's mesh and give `animation`");

  MeshOrigin& origin = *mesh.origin;
  const std::scoped_lock lock(origin.mutex);
  MeshOrigin::Animated& known = origin.animated[text(index, " ", exact_decimal(fps), " ", path.string())];
  if (known.animation) return known.animation;
  const auto open = fields["file"] != nullptr ? open_pc2 : open_sequence;
  auto animation = std::make_shared<const Animation>(
      clip != nullptr ? animate_by_clip(origin, origin.gltf->clips[index])
                      : animate_by_cache(origin, open(path, fps, source.where()), source.where()));
  MeshSpec posed = mesh;
  posed.origin = nullptr;
  posed.mesh.vertices = pose_of(*animation, 0);
  if (!std::ranges::all_of(posed.mesh.vertices, [](Vec3 v) { return max_abs(v) < kLargestCoordinate; }))
    throw InputError(source.where(), "a coordinate of its first pose is beyond ", kLargestCoordinate, " m");
  known = {animation, std::make_shared<const MeshSpec>(std::move(posed))};
  return animation;
}

// The furthest that a vertex jumps when a loop starts again, in sizes of the mesh.
double jump_of_loop(const Animation& animation) {
  const std::vector<Vec3> first = pose_of(animation, 0);
  const std::vector<Vec3> last = pose_of(animation, animation.duration);
  double furthest = 0;
  for (std::size_t v = 0; v < first.size(); ++v) furthest = std::max(furthest, norm(last[v] - first[v]));
  return furthest / max_abs(bounds_of(first).size());
}

}  // namespace

bool is_animated(const Fields& motion) {
  return motion["animation"] != nullptr || motion["file"] != nullptr || motion["files"] != nullptr;
}

MotionSpec read_animated_motion(const YamlNode& node, const std::shared_ptr<const MeshSpec>& mesh,
                                const Numbers& numbers) {
  const Fields fields(&node, "motion");
  const std::array sources{"keyframes", "animation", "file", "files"};
  for (std::size_t k = 0; k < sources.size() * sources.size(); ++k) {
    if (k / sources.size() < k % sources.size())
      fields.forbid_both(sources[k / sources.size()], sources[k % sources.size()]);
  }
  fields.forbid_both("animation", "fps");
  if (!mesh || !mesh->origin || mesh->is_plane)
    throw InputError(node.where(), "an animation moves the vertices of a mesh, and this body has none");
  MotionSpec motion;
  motion.animation = open_animation(fields, *mesh, numbers);
  if (const auto* value = fields["loop"]) motion.playback.loops = read_flag(*value);
  if (const auto* value = fields["speed"]) motion.playback.speed = numbers.at_reset().non_negative(*value);
  if (const auto* value = fields["delay"]) motion.playback.delay = numbers.at_reset().non_negative(*value);
  return motion;
}

void take_first_pose(BodySpec& body) {
  const Animation* animation = body.motion ? body.motion->animation.get() : nullptr;
  if (animation != nullptr && body.collision_mesh)
    throw InputError(body.collision_mesh->where,
                     "an animation moves only the body's `mesh`, so that must be what collides");
  for (const PinSpec& pin : body.pins) {
    if (animation == nullptr && pin.motion.animation && pin.motion.animation->rig)
      animation = pin.motion.animation.get();
  }
  if (animation == nullptr) return;
  const std::shared_ptr<MeshOrigin> origin = body.mesh->origin;
  const std::scoped_lock lock(origin->mutex);
  for (const auto& entry : origin->animated) {
    if (entry.second.animation.get() == animation) body.mesh = entry.second.first_pose;
  }
}

void describe_animations(SceneSpec& spec) {
  // A fast limb moves by less than this from one frame to the next.
  constexpr double kJump = 0.25;
  for (const BodySpec& body : spec.bodies) {
    const auto describe = [&](const MotionSpec& motion, const std::string& path) {
      if (!motion.animation) return;
      std::ranges::copy(motion.animation->files, std::back_inserter(spec.files));
      spec.fingerprint["bodies." + body.name + path + ".motion.content"] = motion.animation->description;
      if (!motion.playback.loops || !(jump_of_loop(*motion.animation) > kJump)) return;
      spec.notes.push_back(
          text(body.where.prefix(), "the animation of '", body.name,
               "' ends far from where it begins, so it jumps back at each loop; export it in "
               "place, or set `loop: false`"));
    };
    if (body.motion) describe(*body.motion, "");
    for (const PinSpec& pin : body.pins) describe(pin.motion, ".pins." + pin.name);
  }
}

}  // namespace yasps
