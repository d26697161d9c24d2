#include "formats/scene/fingerprint.h"

#include <algorithm>
#include <charconv>

#include "engine/base/disk_cache.h"

namespace yasps {
namespace {

using Fingerprint = std::map<std::string, std::string>;

// The start of keys that no path in a scene has. After it comes a value as earlier versions gave it, and the
// entry is what stands for that now.
constexpr std::string_view kFormerly = "formerly ";

bool holds_map(const YamlNode& node) {
  return node.is_map() ||
         std::ranges::any_of(node.items, [](const YamlNode::Pointer& item) { return holds_map(*item); });
}

std::string canonical(const YamlNode& node) {
  std::vector<std::string> items;
  for (const YamlNode::Pointer& item : node.items) items.push_back(canonical(*item));
  if (node.is_list()) return "[" + joined(items) + "]";
  double number = 0;
  const char* end = node.scalar.data() + node.scalar.size();
  const auto parsed = std::from_chars(node.scalar.data(), end, number);
  if (parsed.ptr == end && parsed.ec == std::errc()) return exact_decimal(number);
  std::string formula = node.scalar;
  std::erase_if(formula, is_ascii_blank);
  return formula;
}

std::string shortened(const std::string& value) {
  constexpr std::size_t kShown = 100;
  return value.size() <= kShown
             ? value
             : text(value.substr(0, kShown / 2), "... (hash ", content_hash(value).substr(0, 16), ")");
}

bool decides_motion(const std::string& path, const YamlNode::Entry& entry) {
  const std::string& key = entry.key;
  if (path.empty()) return key != "output" && key != "camera" && key != "view" && key != "include";
  if (path == "time") return key != "frames";
  // Elsewhere these words may name a parameter.
  const std::vector<std::string> steps = split(path, ".");
  if (steps[0] == "robots" && steps.size() == 2) return key != "file" && key != "packages" && key != "visual";
  const bool in_body =
      steps[0] == "bodies" && (steps.size() == 2 || (steps.size() == 4 && steps[2] == "instances"));
  const bool in_mesh =
      steps[0] == "meshes" || steps.back() == "mesh" || steps.back() == "collision" || steps.back() == "cage";
  const bool is_table = steps.size() > 1 && steps[steps.size() - 2] == "parameters";
  if (steps.back() == "motion" && (key == "file" || key == "files")) return false;
  return !(in_body && key == "color") && !((in_mesh || is_table) && key == "file") &&
         !(steps[0] == "include" && key == "include");
}

void flatten(const YamlNode& node, const std::string& path, Fingerprint& into) {
  if (!holds_map(node)) {
    into[path] = shortened(canonical(node));
    return;
  }
  for (std::size_t k = 0; k < node.items.size(); ++k) flatten(*node.items[k], text(path, ".", k), into);
  std::vector<std::string> keys;
  for (const YamlNode::Entry& entry : node.entries) {
    keys.push_back(entry.key);
    const std::string child = path.empty() ? entry.key : path + "." + entry.key;
    if (decides_motion(path, entry)) flatten(*entry.value, child, into);
  }
  // State is numbered in the order of these, and an entry may be an empty map.
  for (const char* ordered : {"bodies", "primitives", "joints", "attachments", "pins", "dofs"}) {
    if (path.ends_with(ordered)) into["the order of " + path] = shortened(joined(keys));
  }
  std::ranges::sort(keys);
  if (path.ends_with("energies")) into["the list of " + path] = shortened(joined(keys));
}

void describe_mesh(const std::shared_ptr<const MeshSpec>& spec, const std::string& path, Fingerprint& into) {
  if (spec && !spec->file.empty()) into[path + ".file"] = description_of(spec->mesh, spec->mesh.groups);
  if (spec && spec->order == 2)
    into[path + kEdgeNodesKey] = "those of hash " + hash_of<Bulge>(spec->mesh.bulges).substr(0, 16);
}

}  // namespace

Fingerprint fingerprint_of(const YamlNode& root, std::span<const YamlNode::Pointer> included,
                           const SceneSpec& spec) {
  Fingerprint fingerprint;
  flatten(root, "", fingerprint);
  for (std::size_t k = 0; k < included.size(); ++k) flatten(*included[k], text("include.", k), fingerprint);
  for (const BodySpec& body : spec.bodies) {
    describe_mesh(body.mesh, "bodies." + body.name + ".mesh", fingerprint);
    describe_mesh(body.collision_mesh, "bodies." + body.name + ".collision", fingerprint);
    describe_mesh(body.parameterization.cage, "bodies." + body.name + ".parameterization.cage", fingerprint);
  }
  for (const TableSpec& table : spec.tables) {
    fingerprint["parameters." + table.name] =
        text("a table of ", table.times.size(), " rows (hash ",
             content_hash(hash_of<double>(table.times) + hash_of<double>(table.values)).substr(0, 16), ")");
  }
  return fingerprint;
}

std::string description_of(const SimplexMesh& mesh, const VertexGroups& groups) {
  std::string hashes = hash_of(flat(mesh.vertices)) + hash_of(flat(mesh.tets)) +
                       hash_of(flat(mesh.triangles)) + hash_of(flat(mesh.edges)) +
                       hash_of<double>(mesh.regions) + hash_of(flat(mesh.uvs)) +
                       hash_of<TextureFace>(mesh.texture);
  for (const auto& [name, vertices] : groups) hashes += name + hash_of<int>(vertices);
  return text("a mesh of ", mesh.vertices.size(), " vertices (hash ", content_hash(hashes).substr(0, 16),
              ")");
}

void accept_former_mesh(const std::string& former, const SimplexMesh& mesh, Fingerprint& fingerprint) {
  const std::string present = description_of(mesh, mesh.groups);
  if (former != present) fingerprint[text(kFormerly, former)] = present;
}

std::string differences(const Fingerprint& before, const Fingerprint& now) {
  constexpr int kListed = 4;
  const auto value_in = [](const Fingerprint& scene, const std::string& key) {
    return scene.contains(key) ? scene.at(key) : "not given";
  };
  Fingerprint all = before;
  all.insert(now.begin(), now.end());
  std::vector<std::string> found;
  int count = 0;
  for (const auto& entry : all) {
    const std::string& key = entry.first;
    const std::string was = value_in(before, key);
    const std::string is = value_in(now, key);
    const auto migrated = now.find(std::string(kFormerly) + was);
    if (was == is || key.starts_with(kFormerly) || (migrated != now.end() && migrated->second == is))
      continue;
    if (++count <= kListed) found.push_back(text(key, " was ", was, " and is now ", is));
  }
  if (count > kListed) found.push_back(text("and ", count - kListed, " more"));
  return joined(found, "; ");
}

}  // namespace yasps
