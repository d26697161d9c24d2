#include "formats/robot/mjcf_geoms.h"

#include "formats/robot/kinematics.h"

namespace yasps::robot {
namespace {

// MuJoCo shows the first three groups unless it is told otherwise.
bool is_shown(const MjcfElement& geom, const std::optional<Color>& color) {
  return geom.number("group") < 3 && (!color || (*color)[3] > 0);
}

Solid solid_of(const std::string& type, Vec3 size) {
  if (type == "sphere") return {Solid::Kind::ellipsoid, size.x * Vec3{1, 1, 1}};
  if (type == "box" || type == "ellipsoid")
    return {type == "box" ? Solid::Kind::box : Solid::Kind::ellipsoid, size};
  return {type == "capsule" ? Solid::Kind::capsule : Solid::Kind::cylinder, {size.x, size.x, size.y}};
}

std::pair<Solid, Pose> stated_solid(const MjcfElement& geom) {
  const std::string type = geom.word("type", "sphere");
  const std::vector<double> size = geom.numbers("size", {0, 0, 0});
  const Solid solid = solid_of(type, {size[0], size[1], size[2]});
  if (!geom.has("fromto") || type == "sphere") return {solid, geom.pose()};
  const std::vector<double> ends = geom.numbers("fromto", std::vector<double>(6), 6);
  const Vec3 from{ends[0], ends[1], ends[2]};
  const Vec3 to{ends[3], ends[4], ends[5]};
  if (!(norm(from - to) > 0)) throw InputError(geom.where(), "the two ends in `fromto` are the same");
  return {{solid.kind, {size[0], size[0], norm(from - to) / 2}},
          {rotation_from_z(normalized(from - to)), (from + to) / 2}};
}

}  // namespace

MjcfGeoms::MjcfGeoms(const MjcfDocument& document, Files& files, Model& model)
    : document_(&document), files_(&files), model_(&model) {
  for (const XmlElement* asset : document.within("asset")) {
    if (asset->name == "material") materials_[asset->required("name")] = asset;
    if (asset->name != "mesh") continue;
    if (asset->find("name") != nullptr) {
      meshes_[asset->required("name")] = asset;
      continue;
    }
    std::string file = asset->required("file");
    std::ranges::replace(file, '\\', '/');
    meshes_[std::filesystem::path(file).stem()] = asset;
  }
  for (const XmlElement* pair : document.within("contact")) {
    if (pair->name == "pair") paired_.insert({pair->required("geom1"), pair->required("geom2")});
  }
}

std::optional<Piece> MjcfGeoms::colliding_piece(const MjcfElement& geom) const {
  const auto bits = [&](const char* attribute) {
    return static_cast<unsigned>(
        static_cast<long>(std::clamp(geom.number(attribute, 1), -0x1p31, 0x1p32 - 1)));
  };
  Piece piece{.color = color_of(geom), .type = bits("contype"), .affinity = bits("conaffinity")};
  if (geom.has("friction")) piece.friction = std::max(geom.numbers("friction", {1, 0, 0})[0], 0.0);
  const bool meets = piece.type != 0 || piece.affinity != 0 || paired_.contains(geom.word("name"));
  return meets && !document_->settings().disabled.contains("contact") ? std::optional(piece) : std::nullopt;
}

std::optional<Color> MjcfGeoms::color_of(const MjcfElement& geom) const {
  const auto material = materials_.find(geom.word("material"));
  if (geom.has("rgba")) return color_from(geom.numbers("rgba", {0.5, 0.5, 0.5, 1}));
  if (material == materials_.end()) return std::nullopt;
  const MjcfElement given = document_->resolve(*material->second, "material");
  return given.has("rgba") ? color_from(given.numbers("rgba", {1, 1, 1, 1})) : std::nullopt;
}

std::optional<Link> MjcfGeoms::plane(const MjcfElement& geom, const Pose& frame) const {
  const std::optional<Piece> piece = colliding_piece(geom);
  if (!piece) return std::nullopt;
  return Link{.name = geom.word("name"),
              .where = geom.where(),
              .pose = frame * geom.pose(),
              .collisions = {*piece},
              .is_scenery = true,
              .is_plane = true};
}

Inertia MjcfGeoms::add(const MjcfElement& geom, const Pose& frame, bool weighs, Link& link) {
  geom.allow(
      "type size pos quat axisangle euler xyaxes zaxis fromto mesh fitscale hfield mass density shellinertia "
      "group rgba "
      "material castshadow contype conaffinity friction condim priority solmix solref solimp margin gap "
      "fluidshape fluidcoef");
  if (const XmlElement* plugin = geom.own().child("plugin")) refuse(plugin->where, "a <plugin>");
  const std::string type =
      geom.choice("type", {"sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh", "plane"});
  weighs = weighs && (geom.has("mass") ? geom.non_negative("mass") : geom.non_negative("density", 1)) > 0;
  const bool is_fitted = type != "mesh" && geom.has("mesh");
  if (is_fitted && !weighs && !colliding_piece(geom)) return {};
  const Inertia unit =
      type == "mesh" ? add_mesh(geom, frame, weighs, link)
                     : add_solid(geom, is_fitted ? fitted_solid(geom) : stated_solid(geom), frame, link);
  if (!weighs) return {};
  return with_mass(unit, geom.has("mass") ? geom.number("mass") : geom.number("density", 1000) * unit.mass);
}

// The box with the mesh's inertia, along its principal axes with the longest last, gives the sizes.
std::pair<Solid, Pose> MjcfGeoms::fitted_solid(const MjcfElement& geom) {
  if (document_->merged("compiler").word("fitaabb") == "true")
    refuse(geom.where(), "`fitaabb`", "give the geom its own `size`");
  const MjcfElement asset = asset_of(geom);
  const Inertia inertia = mesh_inertia(geom, asset, read_asset(asset));
  if (!(inertia.mass > 0)) throw InputError(geom.where(), "its mesh has no volume to fit a shape to");
  const auto [axes, second] = principal(trace(inertia.moments) / 2 * Mat3::identity() - inertia.moments);
  Vec3 box;
  for (int k = 0; k < 3; ++k)
    box[k] = geom.number("fitscale", 1) * std::sqrt(3 * std::max(second[k], 0.0) / inertia.mass);
  const std::string type = geom.word("type", "sphere");
  const double radius = type == "sphere" ? (box.x + box.y + box.z) / 3 : (box.x + box.y) / 2;
  if (type == "sphere" || type == "cylinder" || type == "capsule")
    box = {radius, type == "capsule" ? box.z - radius / 2 : box.z, 0};
  return {solid_of(type, box),
          geom.pose() * Pose{transpose({cross(axes.y, axes.z), axes.y, axes.z}), inertia.center}};
}

Inertia MjcfGeoms::add_solid(const MjcfElement& geom, const std::pair<Solid, Pose>& placed, const Pose& frame,
                             Link& link) const {
  const Solid& solid = placed.first;
  if (std::min({solid.half.x, solid.half.y, solid.half.z}) <= 0)
    throw InputError(geom.where(), "this ", geom.word("type", "sphere"),
                     " needs a `size` in which every number is positive");
  const Pose pose = frame * placed.second;
  const SimplexMesh mesh = transformed(solid.surface(files_->options().segments), pose);
  if (const std::optional<Piece> piece = colliding_piece(geom))
    link.collisions.emplace_back(*piece).mesh = mesh;
  if (const std::optional<Color> color = color_of(geom); is_shown(geom, color))
    link.visuals.push_back({mesh, color});
  constexpr int kFineSegments = 256;
  const bool is_shell = geom.choice("shellinertia", {"false", "true"}) == "true";
  return (is_shell ? shell_inertia(solid.surface(kFineSegments)) : solid.inertia()).placed(pose);
}

MjcfElement MjcfGeoms::asset_of(const MjcfElement& geom) const {
  const std::string name = geom.word("mesh");
  if (!meshes_.contains(name))
    throw InputError(geom.where(), "<asset> has no mesh '", name, "'",
                     meshes_.empty() ? "" : "; " + suggestion(name, names_of(meshes_)));
  return document_->resolve(*meshes_.at(name), "mesh");
}

SimplexMesh MjcfGeoms::read_asset(const MjcfElement& asset) {
  asset.allow(
      "file content_type scale refpos refquat vertex face normal texcoord facetexcoord smoothnormal inertia "
      "maxhullvert material");
  if (const XmlElement* plugin = asset.own().child("plugin")) refuse(plugin->where, "a <plugin>");
  SimplexMesh mesh;
  if (asset.has("file")) {
    using Path = std::filesystem::path;
    const MjcfElement compiler = document_->merged("compiler");
    std::string name = asset.word("file");
    if (compiler.word("strippath") == "true") name.erase(0, name.find_last_of("/\\") + 1);
    const Path within = compiler.word("meshdir", compiler.word("assetdir"));
    const Path own = Path(asset.where().file).parent_path();
    mesh = files_->mesh(
        files_->locate(name, {Path(document_->root().where.file).parent_path() / within, own / within, own},
                       asset.where()),
        asset.where());
  } else {
    asset.own().required("vertex");
    const std::vector<double> numbers = asset.own().numbers("vertex", 12, SIZE_MAX);
    const std::vector<double> corners = asset.own().numbers("face", 0, SIZE_MAX);
    for (std::size_t k = 0; k + 2 < numbers.size(); k += 3)
      mesh.vertices.push_back({numbers[k], numbers[k + 1], numbers[k + 2]});
    if (numbers.size() % 3 != 0 || corners.size() % 3 != 0 ||
        std::ranges::any_of(corners, [&](double v) { return v < 0 || v >= count_of(mesh.vertices); }))
      throw InputError(
          asset.where(),
          "`vertex` has three numbers for each vertex, and `face` three of their indices for each face");
    mesh.triangles.resize(corners.size() / 3);
    for (std::size_t k = 0; k < corners.size(); ++k)
      mesh.triangles[k / 3][k % 3] = static_cast<int>(corners[k]);
    if (corners.empty()) mesh = filled_out(mesh);
    if (mesh.triangles.empty())
      throw InputError(asset.where(), "its vertices lie in a plane, so it needs a `face`");
  }
  const Vec3 scale = asset.vector("scale", {1, 1, 1});
  if (scale.x * scale.y * scale.z == 0) throw InputError(asset.where(), "a mesh's `scale` cannot be zero");
  const Pose reference{rotation_from(asset.numbers("refquat", {1, 0, 0, 0}, 4), asset.where()),
                       asset.vector("refpos")};
  return transformed(transformed(std::move(mesh), reference.inverse()), {}, scale);
}

Inertia MjcfGeoms::add_mesh(const MjcfElement& geom, const Pose& frame, bool weighs, Link& link) {
  const MjcfElement asset = asset_of(geom);
  const std::optional<Piece> piece = colliding_piece(geom);
  const std::optional<Color> color = color_of(geom);
  const auto read = [&] { return transformed(read_asset(asset), frame * geom.pose()); };
  if (!piece && !weighs) {
    if (is_shown(geom, color)) link.visuals.push_back({files_->for_show(*model_, read), color});
    return {};
  }
  const SimplexMesh mesh = read();
  if (is_shown(geom, color)) link.visuals.push_back({mesh, color});
  if (piece)
    link.collisions.emplace_back(*piece).mesh =
        files_->options().is_convex.value_or(true) ? coarse_hull(mesh) : mesh;
  return weighs ? mesh_inertia(geom, asset, mesh) : Inertia();
}

Inertia MjcfGeoms::mesh_inertia(const MjcfElement& geom, const MjcfElement& asset,
                                const SimplexMesh& mesh) const {
  const std::string way = asset.choice("inertia", {"legacy", "convex", "exact", "shell"});
  if (way == "shell" || geom.word("shellinertia") == "true") return shell_inertia(mesh);
  if (way == "convex") return solid_inertia(filled_out(mesh));
  const bool is_exact = way == "exact" || document_->merged("compiler").word("exactmeshinertia") == "true";
  return is_exact ? solid_inertia(mesh) : star_inertia(mesh);
}

}  // namespace yasps::robot
