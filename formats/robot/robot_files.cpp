#include "formats/robot/robot_files.h"

#include "engine/base/disk_cache.h"
#include "formats/mesh/mesh_file.h"
#include "formats/robot/shapes.h"

namespace yasps::robot {
namespace {

using Path = std::filesystem::path;

// Files that were made on Windows or macOS often name others in another letter case.
std::optional<Path> in_any_case(const Path& path) {
  std::error_code error;
  if (exists(path, error)) return path;
  if (!path.has_relative_path()) return std::nullopt;
  const std::optional<Path> folder = path.has_parent_path() ? in_any_case(path.parent_path()) : Path(".");
  if (!folder) return std::nullopt;
  std::optional<Path> found;
  for (const auto& entry : std::filesystem::directory_iterator(*folder, error)) {
    if (lower_case(entry.path().filename()) == lower_case(path.filename()) &&
        (!found || entry.path() < *found))
      found = entry.path();
  }
  return found;
}

// Each folder above the file may be the package, hold it, or be it under another name.
std::vector<Path> places_in_package(const std::string& package, const Path& rest, const Path& folder,
                                    const FileOptions& options) {
  if (options.packages.contains(package)) return {options.packages.at(package) / rest};
  std::vector<Path> places;
  for (const Path& given : options.package_folders) places.push_back(given / package / rest);
  for (const Path& given : options.package_folders) places.push_back(given / rest);
  std::vector<Path> above{absolute(folder / ".").lexically_normal().parent_path()};
  while (above.back().has_relative_path()) above.push_back(above.back().parent_path());
  for (const Path& one : above)
    places.push_back(one.filename() == package ? one / rest : one / package / rest);
  for (const Path& one : above) places.push_back(one / rest);
  return places;
}

void check_names(const Model& model) {
  const auto check = [](std::set<std::string>& seen, const std::string& name, const char* kind,
                        const SourceLocation& where) {
    if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == '\\'; }))
      throw InputError(where, "the name of a ", kind,
                       " must not be empty, or hold control characters or backslashes");
    if (!seen.insert(name).second) throw InputError(where, "another ", kind, " is named '", name, "' too");
  };
  std::set<std::string> links;
  std::set<std::string> joints;
  for (const Link& link : model.links) check(links, link.name, "link", link.where);
  for (const Joint& joint : model.joints) check(joints, joint.name, "joint", joint.where);
}

}  // namespace

Path Files::locate(std::string name, const std::vector<Path>& folders, const SourceLocation& where) const {
  std::ranges::replace(name, '\\', '/');
  if (name.starts_with("file://")) name.erase(0, name.find("//") + 2);
  const std::size_t scheme = name.find("://");
  const bool is_in_package = name.starts_with("package://") || name.starts_with("model://");
  if (scheme != std::string::npos && !is_in_package)
    throw InputError(where, "'", name, "' is no path on this computer; download the file, and name the copy");
  const std::size_t slash = is_in_package ? std::min(name.find('/', scheme + 3), name.size() - 1) : 0;
  const std::string package = is_in_package ? name.substr(scheme + 3, slash - scheme - 3) : "";
  std::vector<Path> places;
  for (const Path& folder : folders) places.push_back(folder / name);
  if (is_in_package)
    places = places_in_package(package, Path(name.substr(slash + 1)).relative_path(), folders[0], options_);
  std::error_code error;
  for (const Path& place : places) {
    if (exists(place, error)) return place;
  }
  for (const Path& place : places) {
    if (const std::optional<Path> found = in_any_case(place)) return *found;
  }
  if (!is_in_package || options_.packages.contains(package))
    throw InputError(where, "there is no file ", places[0].string());
  throw InputError(where, "there is no file ", name,
                   " in any folder above this one; say where the package is, as in `packages: {", package,
                   ": FOLDER}`");
}

XmlElement Files::xml(const Path& path, const SourceLocation& where) {
  read_.push_back(path);
  XmlElement root = read_xml(path, where);
  xml_hashes_ += content_hash(xml_text(root));
  return root;
}

const SimplexMesh& Files::mesh(const Path& path, const SourceLocation& where) {
  if (meshes_.contains(path)) return meshes_.at(path);
  const SimplexMesh whole = read_mesh_file(path, {.welds = true}, where);
  SimplexMesh surface = located(where, [&] { return surface_alone(whole); });
  if (surface.triangles.empty()) surface = filled_out({whole.vertices});
  if (surface.triangles.empty()) throw InputError(where, path.string(), " has no faces");
  read_.push_back(path);
  return meshes_[path] = std::move(surface);
}

SimplexMesh Files::for_show(Model& model, const std::function<SimplexMesh()>& read) {
  if (!options_.reads_visuals) return {};
  try {
    return read();
  } catch (const InputError& error) {
    if (first_visual_fault_.empty())
      first_visual_fault_ = SourceLocation{error.where().file, error.where().line}.prefix() + error.cause();
    ++model.passed_over["visual meshes that cannot be read (the first: " + first_visual_fault_ + ")"];
    return {};
  }
}

Model read_model(const Path& path, Files& files, const SourceLocation& wanted_at) {
  XmlElement root = files.xml(path, wanted_at);
  if (root.name != "robot" && root.name != "mujoco")
    throw InputError(root.where, "its root is <", root.name, ">, but URDF has <robot> and MJCF has <mujoco>");
  const SourceLocation where = root.where;
  Model model = root.name == "robot" ? read_urdf(root, files) : read_mjcf(std::move(root), files);
  if (model.links.empty()) throw InputError(where, "the robot has no links");
  check_names(model);
  return model;
}

}  // namespace yasps::robot
