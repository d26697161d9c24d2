#include "formats/export/gltf_writer.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/base/bytes.h"
#include "formats/export/appearance.h"

namespace yasps {
namespace {

using GltfJson = nlohmann::ordered_json;

// Its lengths have 32 bits, and so have the indices of its weights, of which there are frames².
constexpr double kMostGlbBytes = 4294967295.0;
constexpr double kMostMorphedFrames = 65'000;

void require_glb_size(double bytes, double morphed_frames) {
  if (bytes <= kMostGlbBytes && morphed_frames <= kMostMorphedFrames) return;
  throw InputError({}, "these frames do not fit in a glTF file, which holds 4 GiB, and ", kMostMorphedFrames,
                   " frames of what deforms; raise `output.every`, or use --format pc2 or usd");
}

// glTF has one normal and one UV for each vertex. So the surface's own come first, and then copies of those
// that lie on a seam or a sharp edge.
struct SplitSurface {
  SplitSurface(const Surface& surface, std::span<const Vec3> positions)
      : source(&surface), normals(shared_normals(surface, positions)), vertices(surface.slots.size()) {
    for (int v = 0; v < count_of(vertices); ++v) vertices[v] = {v, -1, -1};
    std::map<Triangle, int> places;
    for (std::size_t k = 0; k < normals.of_corner.size(); ++k) {
      const int v = surface.triangles[k / 3][k % 3];
      const Triangle corner{v, normals.of_corner[k],
                            surface.texture.empty() ? -1 : surface.texture[k / 3][k % 3]};
      const auto [entry, is_new] = places.try_emplace(corner, vertices[v][1] < 0 ? v : count_of(vertices));
      if (is_new) (entry->second == v ? vertices[v] : vertices.emplace_back()) = corner;
      corners.push_back(entry->second);
    }
  }

  std::vector<Vec3> points_of(std::span<const Vec3> own) const {
    std::vector<Vec3> points;
    for (const Triangle& vertex : vertices) points.push_back(own[vertex[0]]);
    return points;
  }

  std::vector<Vec3> normals_of(std::span<const Vec3> own) const {
    const std::vector<Vec3> shared = normals_at(*source, normals, own);
    std::vector<Vec3> result;
    for (const Triangle& vertex : vertices)
      result.push_back(vertex[1] < 0 ? Vec3{0, 0, 1} : shared[vertex[1]]);
    return result;
  }

  // glTF counts v from the top of the image.
  std::vector<float> uvs() const {
    std::vector<float> numbers;
    for (const Triangle& vertex : vertices) {
      const Vec3 uv = vertex[2] < 0 ? Vec3{} : source->uvs[vertex[2]];
      numbers.insert(numbers.end(), {static_cast<float>(uv.x), static_cast<float>(1 - uv.y)});
    }
    return numbers;
  }

  const Surface* source;
  SharedNormals normals;
  std::vector<Triangle> vertices;  // each its own in the surface, its normal and its UV
  std::vector<int> corners;
};

// The JSON comes first in the file, and must know all sizes and bounds. So large arrays are worked out once
// for that and again to be written, and only one is in memory at a time.
class GlbBuilder {
 public:
  explicit GlbBuilder(MotionSpool& spool) : spool_(spool), spec_(spool.spec()) {
    json_["asset"] = {{"generator", "yasps-sim"}, {"version", "2.0"}};
    json_["scene"] = 0;
    json_["scenes"] = GltfJson::array({{{"nodes", {0}}}});
    GltfJson& root = json_["nodes"].emplace_back(GltfJson{{"name", "scene"}});
    if (spec_.z_is_up()) root["rotation"] = {-std::sqrt(0.5), 0, 0, std::sqrt(0.5)};
    const std::vector<Color> colors = instance_colors(spec_, spool.surfaces(), spool.first_positions());
    for (std::size_t s = 0; s < spool.surfaces().size(); ++s)
      add_body(s, colors[spool.surfaces()[s].instance]);
    if (!animation_.empty()) {
      animation_["name"] = "simulation";
      json_["animations"].push_back(animation_);
    }
    if (bytes_ > 0) json_["buffers"].push_back({{"byteLength", bytes_}});
  }

  void write(const std::filesystem::path& path) const {
    std::string text = json_.dump(-1, ' ', false, GltfJson::error_handler_t::replace);
    text.append((4 - text.size() % 4) % 4, ' ');
    const std::size_t total = kGlbHeaderBytes + text.size() + (bytes_ > 0 ? 8 + bytes_ : 0);
    require_glb_size(static_cast<double>(total), 0);
    const auto word = [](std::size_t number) {
      return bytes_of<std::uint32_t>(std::array{static_cast<std::uint32_t>(number)});
    };
    write_file_atomically(path, [&](OutputFile& file) {
      file.append("glTF" + word(2) + word(total) + word(text.size()) + "JSON" + text);
      if (bytes_ > 0) file.append(word(bytes_) + std::string("BIN\0", 4));
      for (const auto& block : blocks_) file.append(block());
    });
  }

 private:
  static constexpr int kUnsigned = 5125;
  static constexpr int kFloat = 5126;
  static constexpr int kVertexData = 34962;
  static constexpr int kIndexData = 34963;
  using Vectors = std::function<std::vector<Vec3>()>;

  static int append_to(GltfJson& list, GltfJson item) {
    list.push_back(std::move(item));
    return count_of(list) - 1;
  }

  int add_view(std::size_t size, int target, std::function<std::string()> block) {
    GltfJson view{{"buffer", 0}, {"byteOffset", bytes_}, {"byteLength", size}};
    if (target != 0) view["target"] = target;
    bytes_ += size;
    blocks_.push_back(std::move(block));
    return append_to(json_["bufferViews"], std::move(view));
  }

  template <class T>
  int add_view(const std::vector<T>& numbers, int target = 0) {
    return add_view(sizeof(T) * numbers.size(), target, [bytes = bytes_of<T>(numbers)] { return bytes; });
  }

  int add_accessor(int view, int component, int width, std::size_t count) {
    return append_to(json_["accessors"], {{"bufferView", view},
                                          {"componentType", component},
                                          {"count", count},
                                          {"type", width == 1 ? "SCALAR" : text("VEC", width)}});
  }

  int add_floats(const std::vector<float>& numbers, int width, int target = 0) {
    return add_accessor(add_view(numbers, target), kFloat, width, numbers.size() / width);
  }

  int add_vectors(const Vectors& vectors, std::size_t count, bool has_bounds) {
    const int view =
        add_view(count * sizeof(SinglePoint), kVertexData, [=] { return single_bytes(vectors()); });
    const int accessor = add_accessor(view, kFloat, 3, count);
    if (!has_bounds) return accessor;
    const Bounds box = bounds_of(vectors());
    json_["accessors"].back().update({{"min", single_point(box.low)}, {"max", single_point(box.high)}});
    return accessor;
  }

  void add_channel(const char* path, int output) {
    if (times_ < 0) {
      std::vector<float> times;
      for (const int frame : spool_.frames()) times.push_back(static_cast<float>(spec_.time.at_frame(frame)));
      times_ = add_floats(times, 1);
      json_["accessors"].back().update({{"min", {times.front()}}, {"max", {times.back()}}});
    }
    const int sampler = append_to(animation_["samplers"], {{"input", times_}, {"output", output}});
    animation_["channels"].push_back(
        {{"sampler", sampler}, {"target", {{"node", json_["nodes"].size()}, {"path", path}}}});
  }

  int material_of(const Color& color, const std::string& name) {
    if (materials_.contains(color)) return materials_.at(color);
    const auto [red, green, blue] = linear_rgb(color);
    return materials_[color] =
               append_to(json_["materials"], {{"name", name},
                                              {"pbrMetallicRoughness",
                                               {{"baseColorFactor", {red, green, blue, color[3]}},
                                                {"metallicFactor", 0},
                                                {"roughnessFactor", 0.5}}},
                                              {"alphaMode", color[3] < 1 ? "BLEND" : "OPAQUE"},
                                              {"doubleSided", true}});
  }

  void add_poses(std::span<const Pose> poses, bool moves, GltfJson& node) {
    std::vector<float> translations;
    std::vector<float> rotations;
    for (const Pose& pose : poses) {
      std::ranges::copy(single_point(pose.translation), std::back_inserter(translations));
      for (const int k : {1, 2, 3, 0}) rotations.push_back(static_cast<float>(pose.orientation[k]));
    }
    node["translation"] = std::vector(translations.begin(), translations.begin() + 3);
    node["rotation"] = std::vector(rotations.begin(), rotations.begin() + 4);
    if (!moves) return;
    add_channel("translation", add_floats(translations, 3));
    add_channel("rotation", add_floats(rotations, 4));
  }

  // At each sample but the first, one target has all the weight. Only those ones are stored.
  void add_weights(std::size_t samples) {
    require_glb_size(0, static_cast<double>(samples));
    std::vector<std::uint32_t> places;
    for (std::size_t target = 0; target + 1 < samples; ++target)
      places.push_back((target + 1) * (samples - 1) + target);
    const GltfJson sparse{{"count", places.size()},
                          {"indices", {{"bufferView", add_view(places)}, {"componentType", kUnsigned}}},
                          {"values", {{"bufferView", add_view(std::vector<float>(places.size(), 1))}}}};
    add_channel("weights", append_to(json_["accessors"], {{"componentType", kFloat},
                                                          {"count", samples * (samples - 1)},
                                                          {"type", "SCALAR"},
                                                          {"sparse", sparse}}));
  }

  // `shape` gives the vertices in the node's frame.
  GltfJson make_mesh(const Surface& surface, const Color& color, const VertexSamples& shape) {
    const auto split = std::make_shared<const SplitSurface>(surface, spool_.first_positions());
    const auto attributes_at = [&](std::size_t sample) {
      const auto add = [&](auto attribute, bool has_bounds) {
        return add_vectors(
            [=] {
              std::vector<Vec3> values = std::invoke(attribute, *split, shape.at(sample));
              const std::vector<Vec3> first =
                  sample > 0 ? std::invoke(attribute, *split, shape.at(0)) : std::vector<Vec3>();
              for (std::size_t v = 0; v < first.size(); ++v) values[v] -= first[v];
              return values;
            },
            split->vertices.size(), has_bounds);
      };
      GltfJson attributes{{"POSITION", add(&SplitSurface::points_of, true)}};
      if (!surface.triangles.empty()) attributes["NORMAL"] = add(&SplitSurface::normals_of, false);
      return attributes;
    };
    GltfJson primitive{{"attributes", attributes_at(0)}, {"material", material_of(color, surface.name)}};
    if (!surface.texture.empty())
      primitive["attributes"]["TEXCOORD_0"] = add_floats(split->uvs(), 2, kVertexData);
    GltfJson mesh{{"name", surface.name}};
    for (std::size_t sample = 1; sample < shape.frames.size(); ++sample) {
      primitive["targets"].push_back(attributes_at(sample));
      mesh["extras"]["targetNames"].push_back(text("frame ", shape.frames[sample]));
    }
    if (shape.frames.size() > 1) add_weights(shape.frames.size());
    const auto add_cells = [&](int mode, std::span<const int> corners) {
      if (corners.empty()) return;
      const int view = add_view(std::vector(corners.begin(), corners.end()), kIndexData);
      primitive.update({{"mode", mode}, {"indices", add_accessor(view, kUnsigned, 1, corners.size())}});
      mesh["primitives"].push_back(primitive);
    };
    add_cells(4, split->corners);
    add_cells(1, flat(surface.edges));
    add_cells(0, surface.points);
    return mesh;
  }

  void add_body(std::size_t index, const Color& color) {
    // A node cannot shear, so a stretch beyond this is a morph.
    constexpr double kUnseenStretch = 1e-4;
    const Surface& surface = spool_.surfaces()[index];
    SurfaceMotion motion = spool_.read(index);
    GltfJson node{{"name", surface.name}};
    VertexSamples shape = motion.points;
    if (!shape.at) {
      const std::vector<Pose> poses = poses_of(motion.maps);
      if (!poses.empty()) add_poses(poses, surface.moves, node);
      const bool deforms = std::ranges::any_of(poses, [&](const Pose& pose) {
        const Mat3 change = pose.stretch - poses[0].stretch;
        return std::max({max_abs(change.x), max_abs(change.y), max_abs(change.z)}) > kUnseenStretch;
      });
      for (std::size_t k = 0; k < poses.size(); ++k) motion.maps[k] = {poses[k].stretch, {}};
      shape = {
          motion.frames.first(deforms ? poses.size() : 1),
          [local = std::make_shared<const SurfaceMotion>(motion)](std::size_t k) { return local->at(k); }};
    }
    GltfJson mesh = make_mesh(surface, color, shape);
    node["mesh"] = append_to(json_["meshes"], std::move(mesh));
    const int place = append_to(json_["nodes"], std::move(node));
    json_["nodes"][0]["children"].push_back(place);
  }

  MotionSpool& spool_;
  const SceneSpec& spec_;
  GltfJson json_;
  GltfJson animation_;
  std::map<Color, int> materials_;
  std::vector<std::function<std::string()>> blocks_;
  std::size_t bytes_ = 0;
  int times_ = -1;  // their accessor
};

}  // namespace

void require_room_in_glb(const SceneSpec& spec, std::span<const Surface> surfaces) {
  const int frames = spec.time.frames / spec.output.every + 1;
  double bytes = 0;
  for (const Surface& surface : surfaces) {
    if (surface.moves && !surface.carrier)
      bytes +=
          (surface.triangles.empty() ? 1.0 : 2.0) * sizeof(SinglePoint) * count_of(surface.slots) * frames;
  }
  require_glb_size(bytes, bytes > 0 ? frames : 0);
}

void write_glb(const std::filesystem::path& path, MotionSpool& spool) {
  if (!spool.frames().empty()) GlbBuilder(spool).write(path);
}

}  // namespace yasps
