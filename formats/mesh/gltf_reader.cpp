#include <algorithm>
#include <numeric>
#include <set>

#include "engine/base/disk_cache.h"
#include "formats/mesh/gltf_asset.h"
#include "formats/mesh/gltf_document.h"
#include "formats/mesh/mesh_input.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

constexpr int kMostNodeDepth = 1000;

// glTF lists a matrix by columns.
Transform3 gltf_transform(const double* m) {
  return {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[12], m[13], m[14]}};
}

Vec3 gltf_vector(const std::vector<double>& numbers, std::size_t index) {
  return {numbers[3 * index], numbers[3 * index + 1], numbers[3 * index + 2]};
}

// Makes one mesh of all that the file's scene shows, in the pose that its nodes state.
class GltfReader {
 public:
  GltfReader(std::string_view content, const std::string& name) : document_(content, name) {}

  FileMesh read() {
    read_nodes();
    for (const int root : roots()) add_subtree(root, {}, 1, 0);
    if (rig_.vertex_count() == 0) document_.fail("its scene has no mesh");
    for (const tinygltf::Animation& animation : model_.animations) read_clip(animation);
    file_.vertices = rig_.pose({});
    if (!std::ranges::all_of(file_.vertices, [](Vec3 v) { return is_finite(v); }))
      document_.fail("its transforms are too large");
    file_.needs_welding = true;
    asset_.buffers = document_.buffer_files();
    file_.gltf = std::make_shared<GltfAsset>(std::move(asset_));
    return std::move(file_);
  }

 private:
  // What the primitives of one node share.
  struct Placing {
    int first_bone;
    int joints;  // 0 without a skin
    int first_morph;
    int morphs;
    bool is_mirrored;
  };

  void read_nodes() {
    rig_.nodes.resize(model_.nodes.size());
    for (int n = 0; n < count_of(model_.nodes); ++n) {
      const tinygltf::Node& node = model_.nodes[n];
      RigNode& own = rig_.nodes[n];
      const auto has = [&](const std::vector<double>& numbers, std::size_t count, const char* key) {
        if (!numbers.empty() && numbers.size() != count)
          document_.fail("the ", key, " of node ", n, " has ", numbers.size(), " numbers, and not ", count);
        return !numbers.empty();
      };
      if (has(node.matrix, 16, "matrix")) own.matrix = gltf_transform(node.matrix.data());
      if (has(node.translation, 3, "translation")) own.translation.rest = {gltf_vector(node.translation, 0)};
      if (has(node.rotation, 4, "rotation"))
        own.rotation.rest = {gltf_vector(node.rotation, 0), node.rotation[3]};
      if (has(node.scale, 3, "scale")) own.scale.rest = {gltf_vector(node.scale, 0)};
      for (const int child : node.children) {
        if (document_.at(rig_.nodes, child, "node").parent >= 0)
          document_.fail("node ", child, " has two parents");
        rig_.nodes[child].parent = n;
      }
    }
    for (int n = 0; n < count_of(rig_.nodes); ++n) {
      for (int above = n, depth = 0; above >= 0; above = rig_.nodes[above].parent) {
        if (++depth > kMostNodeDepth)
          document_.fail("node ", n, " is its own ancestor, or has more than ", kMostNodeDepth, " of them");
      }
    }
  }

  std::vector<int> roots() const {
    if (!model_.scenes.empty())
      return document_.at(model_.scenes, std::max(model_.defaultScene, 0), "scene").nodes;
    std::vector<int> all;
    for (int n = 0; n < count_of(rig_.nodes); ++n) {
      if (rig_.nodes[n].parent < 0) all.push_back(n);
    }
    return all;
  }

  // `handedness` is the sign of the determinant above it.
  void add_subtree(int index, std::vector<std::string> names, double handedness, int depth) {
    const tinygltf::Node& node = document_.at(model_.nodes, index, "node");
    if (!shown_.insert(index).second) return;
    document_.spend(depth);
    if (!node.name.empty()) names.push_back(node.name);
    const Vec3 scale = rig_.nodes[index].scale.rest.vector;
    if (determinant(rig_.nodes[index].matrix.linear) * scale.x * scale.y * scale.z < 0)
      handedness = -handedness;
    if (node.extensions.contains("EXT_mesh_gpu_instancing"))
      file_.notes.push_back(text("node ", index, " has GPU instances, of which only one copy is read"));
    if (node.mesh >= 0) add_mesh(index, names, handedness < 0);
    for (const int child : node.children) add_subtree(child, names, handedness, depth + 1);
  }

  // Returns its first bone. Meshes share a skin's, so that their seams can be welded.
  int add_skin(int index) {
    const auto [entry, is_new] = skins_.try_emplace(index, count_of(rig_.bones));
    if (!is_new) return entry->second;
    const tinygltf::Skin& skin = model_.skins[index];
    const std::vector<double>* binds =
        skin.inverseBindMatrices < 0 ? nullptr
                                     : &document_.numbers(skin.inverseBindMatrices, 16, "the bind matrices");
    if (binds != nullptr && binds->size() < 16 * skin.joints.size())
      document_.fail("skin ", index, " has fewer bind matrices than joints");
    for (std::size_t k = 0; k < skin.joints.size(); ++k) {
      document_.at(model_.nodes, skin.joints[k], "node");
      rig_.bones.push_back(
          {skin.joints[k], binds == nullptr ? Transform3() : gltf_transform(&(*binds)[16 * k])});
    }
    return entry->second;
  }

  void add_mesh(int index, std::vector<std::string> names, bool is_mirrored) {
    const tinygltf::Node& node = model_.nodes[index];
    const tinygltf::Mesh& mesh = document_.at(model_.meshes, node.mesh, "mesh");
    // A skinned mesh follows its joints, and not its own node.
    const int joints = node.skin < 0 ? 0 : count_of(document_.at(model_.skins, node.skin, "skin").joints);
    Placing placing{joints > 0 ? add_skin(node.skin) : count_of(rig_.bones), joints, count_of(rig_.morphs), 0,
                    is_mirrored && joints == 0};
    if (joints == 0) rig_.bones.push_back({index});
    for (const tinygltf::Primitive& primitive : mesh.primitives)
      placing.morphs = std::max(placing.morphs, count_of(primitive.targets));
    const std::vector<double>& weights = node.weights.empty() ? mesh.weights : node.weights;
    document_.spend(10.0 * placing.morphs);
    for (int k = 0; k < placing.morphs; ++k)
      rig_.morphs.push_back({{{k < count_of(weights) ? weights[k] : 0}}, 1});
    placings_[index] = placing;

    if (!mesh.name.empty()) names.push_back(mesh.name);
    for (const tinygltf::Primitive& primitive : mesh.primitives) {
      if (!primitive.attributes.contains("POSITION")) continue;
      std::vector<std::string>& parts = file_.labels.emplace_back(FileMesh::Label{names}).parts;
      document_.spend(count_of(joined(names)));
      if (primitive.material >= 0)
        parts.push_back(document_.at(model_.materials, primitive.material, "material").name);
      std::erase(parts, "");
      const int first = rig_.vertex_count();
      add_vertices(primitive, placing);
      add_cells(primitive, first, placing.is_mirrored);
    }
  }

  // Null if there is no such attribute.
  const std::vector<double>* attribute(const std::map<std::string, int>& attributes, const std::string& name,
                                       int width, std::size_t count) {
    if (!attributes.contains(name)) return nullptr;
    const std::vector<double>& values =
        document_.numbers(attributes.at(name), width, "the values of " + name);
    if (values.size() != width * count)
      document_.fail("a mesh has ", count, " vertices, but ", values.size() / width, " values of ", name);
    document_.spend(count_of(values));
    return &values;
  }

  void add_vertices(const tinygltf::Primitive& primitive, const Placing& placing) {
    const std::size_t count =
        document_.numbers(primitive.attributes.at("POSITION"), 3, "the positions").size() / 3;
    const std::vector<double>& positions = *attribute(primitive.attributes, "POSITION", 3, count);
    std::vector<const std::vector<double>*> targets;
    for (const auto& target : primitive.targets) targets.push_back(attribute(target, "POSITION", 3, count));
    std::vector<std::array<const std::vector<double>*, 2>> sets;
    while (placing.joints > 0) {
      const auto* joints = attribute(primitive.attributes, text("JOINTS_", sets.size()), 4, count);
      const auto* weights = attribute(primitive.attributes, text("WEIGHTS_", sets.size()), 4, count);
      if (joints == nullptr || weights == nullptr) break;
      sets.push_back({joints, weights});
    }
    for (std::size_t v = 0; v < count; ++v) {
      add_influences(sets, v, placing);
      for (int k = 0; k < count_of(targets); ++k) {
        if (targets[k] != nullptr && max_abs(gltf_vector(*targets[k], v)) > 0)
          rig_.offsets.push_back({placing.first_morph + k, gltf_vector(*targets[k], v)});
      }
      file_.motions.push_back(motion_of_last_vertex());
      rig_.add_vertex(gltf_vector(positions, v));
    }
  }

  // Weights are scaled to a sum of 1, which rounding to bytes or floats spoils. A vertex with none follows
  // the first joint.
  void add_influences(std::span<const std::array<const std::vector<double>*, 2>> sets, std::size_t vertex,
                      const Placing& placing) {
    std::map<int, double> weights;
    double total = 0;
    for (const auto& [joints, shares] : sets) {
      for (std::size_t k = 4 * vertex; k < 4 * vertex + 4; ++k) {
        if ((*shares)[k] <= 0) continue;
        if ((*joints)[k] < 0 || (*joints)[k] >= placing.joints)
          document_.fail("a vertex follows joint ", (*joints)[k], " of a skin that has ", placing.joints);
        weights[static_cast<int>((*joints)[k])] += (*shares)[k];
        total += (*shares)[k];
      }
    }
    if (weights.empty()) weights[0] = total = 1;
    for (const auto& [joint, weight] : weights)
      rig_.influences.push_back({placing.first_bone + joint, weight / total});
  }

  // The same for vertices that move alike. Closed lips, and parts that only touch, must not be welded.
  int motion_of_last_vertex() {
    constexpr double kWeightSteps = 1000;
    std::vector<double> key;
    for (const auto& [bone, weight] :
         std::span(rig_.influences).subspan(rig_.vertices.back().first_influence)) {
      if (std::round(kWeightSteps * weight) > 0)
        key.insert(key.end(), {1.0 * bone, std::round(kWeightSteps * weight)});
    }
    for (const auto& [morph, offset] : std::span(rig_.offsets).subspan(rig_.vertices.back().first_offset))
      key.insert(key.end(), {-1.0 - morph, offset.x + 0.0, offset.y + 0.0, offset.z + 0.0});
    return motions_.try_emplace(hash_of<double>(key), count_of(motions_)).first->second;
  }

  void add_cells(const tinygltf::Primitive& primitive, int first, bool is_mirrored) {
    const int count = rig_.vertex_count() - first;
    std::vector<int> corners(primitive.indices < 0 ? count : 0);
    std::iota(corners.begin(), corners.end(), first);
    if (primitive.indices >= 0) {
      for (const double index : document_.numbers(primitive.indices, 1, "the indices")) {
        if (index < 0 || index >= count) document_.fail("a mesh names vertex ", index, ", but has ", count);
        corners.push_back(first + static_cast<int>(index));
      }
    }
    document_.spend(3.0 * count_of(corners));
    const int first_uv = count_of(file_.uvs);
    const std::vector<double>* uvs = attribute(primitive.attributes, "TEXCOORD_0", 2, count);
    // glTF counts v from the top of the image, and other formats from its bottom.
    for (int v = 0; uvs != nullptr && v < count; ++v)
      file_.uvs.push_back({(*uvs)[2 * v], 1 - (*uvs)[2 * v + 1], 0});

    const int label = count_of(file_.labels) - 1;
    const int n = count_of(corners);
    const auto add_triangle = [&](int a, int b, int c) {
      const Triangle triangle{corners[a], corners[is_mirrored ? c : b], corners[is_mirrored ? b : c]};
      // A strip turns its corners with triangles that repeat a vertex.
      if (triangle[0] == triangle[1] || triangle[1] == triangle[2] || triangle[2] == triangle[0]) return;
      file_.add_cell(triangle, label);
      for (int k = 0; uvs != nullptr && k < 3; ++k)
        file_.cells.back().uvs[k] = triangle[k] - first + first_uv;
    };
    const auto add_lines = [&](int step, int end) {
      for (int k = 0; k < end; k += step) file_.add_cell(Edge{corners[k], corners[(k + 1) % n]}, label);
    };
    switch (primitive.mode) {
      case TINYGLTF_MODE_POINTS:
        for (const int corner : corners) file_.add_cell(std::array{corner}, label);
        break;
      case TINYGLTF_MODE_LINE: add_lines(2, n - 1); break;
      case TINYGLTF_MODE_LINE_LOOP: add_lines(1, n); break;
      case TINYGLTF_MODE_LINE_STRIP: add_lines(1, n - 1); break;
      case TINYGLTF_MODE_TRIANGLES:
        if (n % 3 != 0) document_.fail("a mesh of triangles has ", n, " corners");
        for (int k = 0; k < n; k += 3) add_triangle(k, k + 1, k + 2);
        break;
      case TINYGLTF_MODE_TRIANGLE_STRIP:
        for (int k = 0; k + 2 < n; ++k) add_triangle(k, k + 1 + k % 2, k + 2 - k % 2);
        break;
      case TINYGLTF_MODE_TRIANGLE_FAN:
        for (int k = 1; k + 1 < n; ++k) add_triangle(0, k, k + 1);
        break;
      default: document_.fail("a mesh has the unknown mode ", primitive.mode);
    }
  }

  // Returns where they start among the rig's numbers, and how many there are.
  std::pair<int, int> add_numbers(int accessor, int width, const std::string& use) {
    const std::vector<double>& values = document_.numbers(accessor, width, use);
    const auto [entry, is_new] = first_numbers_.try_emplace(accessor, count_of(rig_.numbers));
    if (is_new) rig_.numbers.insert(rig_.numbers.end(), values.begin(), values.end());
    return {entry->second, count_of(values)};
  }

  // `values` of `width` numbers are given for each key.
  Track read_track(const tinygltf::AnimationSampler& sampler, int width, int values) {
    const std::map<std::string, Track::Interpolation> interpolations{
        {"STEP", Track::Interpolation::step},
        {"LINEAR", Track::Interpolation::linear},
        {"CUBICSPLINE", Track::Interpolation::cubic}};
    if (!interpolations.contains(sampler.interpolation))
      document_.fail("an animation has the unknown interpolation ", quoted_word(sampler.interpolation));
    const Track::Interpolation interpolation = interpolations.at(sampler.interpolation);
    const auto [first_time, keys] = add_numbers(sampler.input, 1, "the times of an animation");
    const auto [first_value, numbers] = add_numbers(sampler.output, width, "the values of an animation");
    document_.spend(keys);
    if (!std::ranges::is_sorted(std::span(rig_.numbers).subspan(first_time, keys)))
      document_.fail("the times of an animation (accessor ", sampler.input, ") do not increase");
    if (numbers != 1.0 * keys * width * values * (interpolation == Track::Interpolation::cubic ? 3 : 1))
      document_.fail("an animation has ", keys, " keys, but ", numbers / width, " values (accessor ",
                     sampler.output, ")");
    return {{}, width, keys, first_time, first_value, width * values, interpolation};
  }

  void read_clip(const tinygltf::Animation& animation) {
    const std::map<std::string, Track RigNode::*> members{
        {"translation", &RigNode::translation}, {"rotation", &RigNode::rotation}, {"scale", &RigNode::scale}};
    GltfAsset::Clip& clip = asset_.clips.emplace_back(GltfAsset::Clip{animation.name});
    for (const tinygltf::AnimationChannel& channel : animation.channels) {
      const int node = channel.target_node;
      const int morphs =
          channel.target_path == "weights" && placings_.contains(node) ? placings_[node].morphs : 0;
      // Others move cameras' lenses, materials, or meshes that the scene does not show.
      if (node < 0 || (morphs == 0 && !members.contains(channel.target_path))) continue;
      document_.at(model_.nodes, node, "node");
      const tinygltf::AnimationSampler& sampler =
          document_.at(animation.samplers, channel.sampler, "sampler");
      Track track = morphs > 0 ? read_track(sampler, 1, morphs)
                               : read_track(sampler, channel.target_path == "rotation" ? 4 : 3, 1);
      clip.duration = std::max(clip.duration, rig_.numbers[track.first_time + track.keys - 1]);
      if (morphs == 0) clip.channels.push_back({members.at(channel.target_path), node, track});
      document_.spend(10.0 * morphs);
      for (int k = 0; k < morphs; ++k, ++track.first_value)
        clip.channels.push_back({nullptr, placings_[node].first_morph + k, track});
    }
  }

  GltfDocument document_;
  const tinygltf::Model& model_ = document_.model();
  FileMesh file_;
  GltfAsset asset_;
  Rig& rig_ = asset_.rig;
  std::set<int> shown_;
  std::map<int, int> skins_;
  std::map<int, Placing> placings_;
  std::map<std::string, int> motions_;
  std::map<int, int> first_numbers_;  // by accessor
};

}  // namespace

FileMesh parse_gltf(std::string_view content, const std::string& name) {
  return GltfReader(content, name).read();
}

}  // namespace yasps
