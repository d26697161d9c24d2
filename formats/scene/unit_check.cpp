#include "formats/scene/unit_check.h"

#include <algorithm>
#include <set>

#include "engine/geometry/mass_properties.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

constexpr double kLarge = 10;   // m
constexpr double kHeavy = 1e5;  // kg
// A mesh this many times the size of the rest would be in proportion at a thousandth of it.
constexpr double kOutOfProportion = 300;
// m/s². Stronger gravity means that the whole scene is in other units.
constexpr double kStrongGravity = 100;

double stretch_of(const InstanceSpec& instance) {
  return std::max({norm(instance.linear * Vec3{1, 0, 0}), norm(instance.linear * Vec3{0, 1, 0}),
                   norm(instance.linear * Vec3{0, 0, 1})});
}

bool is_unscaled(const InstanceSpec& instance) {
  const Mat3 change = instance.linear - instance.rotation;
  return std::max({max_abs(change.x), max_abs(change.y), max_abs(change.z)}) < 1e-12;
}

// Of a solid, or the area of a planar one; otherwise 0.
double volume_of(const BodySpec& body, int dimension) {
  const SimplexMesh& mesh = body.mesh->mesh;
  if (body.elements && static_cast<int>(*body.elements) != dimension) return 0;
  if (!mesh.tets.empty()) return simplex_moments(mesh.vertices, flat(mesh.tets), 4).measure;
  if (mesh.triangles.empty()) return 0;
  if (dimension == 2) return simplex_moments(mesh.vertices, flat(mesh.triangles), 3).measure;
  if (!why_not_closed(mesh.triangles).empty()) return 0;
  std::vector<Triangle> outward = mesh.triangles;
  orient_outward(mesh.vertices, outward);
  return solid_moments(mesh.vertices, outward).measure;
}

class UnitCheck {
 public:
  UnitCheck(const SceneSpec& scene, const std::vector<const MeshSpec*>& unscaled_files)
      : scene_(scene), unscaled_files_(unscaled_files.begin(), unscaled_files.end()) {
    for (const BodySpec& body : scene.bodies) {
      if (!body.mesh || !moves(body)) continue;
      const double size = max_abs(extent(*body.mesh));
      for (const InstanceSpec& instance : body.instances) {
        largest_moving_ = std::max(largest_moving_, size * stretch_of(instance));
        if (!unscaled_files_.contains(body.mesh.get()) || !is_unscaled(instance))
          largest_stated_ = std::max(largest_stated_, size * stretch_of(instance));
      }
    }
  }

  std::vector<std::string> notes() {
    std::vector<std::string> notes;
    for (const BodySpec& body : scene_.bodies) {
      const auto instance = std::ranges::find_if(body.instances, is_unscaled);
      for (const MeshSpec* mesh : {body.mesh.get(), body.collision_mesh.get()}) {
        if (instance == body.instances.end() || !unscaled_files_.contains(mesh)) continue;
        const std::string oddity = moves(body) ? as_a_body(body, instance->mass, *mesh) : as_scenery(*mesh);
        if (oddity.empty()) continue;
        notes.push_back(
            text(mesh->where.prefix(), "'", body.name, "' is ", max_abs(extent(*mesh)), " m across", oddity,
                 "; if ", mesh->file.filename().string(),
                 " is in millimetres, give the mesh `scale: 0.001`, and if in metres, `scale: 1`"));
        unscaled_files_.erase(mesh);
      }
    }
    return notes;
  }

 private:
  bool moves(const BodySpec& body) const {
    return scene_.definitions.parameterizations.at(body.parameterization.type).has_dofs();
  }

  Vec3 extent(const MeshSpec& mesh) {
    if (!extents_.contains(&mesh)) extents_[&mesh] = used_bounds(mesh.mesh).size();
    return extents_[&mesh];
  }

  // These end the sentence on the mesh's size, or are empty if it is plausible.
  std::string as_a_body(const BodySpec& body, const MassSpec& mass, const MeshSpec& mesh) {
    const Vec3 sides = extent(mesh);
    const double size = max_abs(sides);
    if (size <= 10 * largest_stated_) return "";  // the scene means its bodies to be this large
    const double box = sides.x * sides.y * (scene_.dimension == 2 ? 1 : sides.z);
    const bool weighed = &mesh == body.mesh.get() && !mass.mass && !mass.densities && mass.matrix.empty();
    if (weighed && mass.density * box >= kHeavy) {
      const double weight = mass.density * volume_of(body, scene_.dimension);
      if (weight >= kHeavy) return text(" and weighs ", std::round(weight / 1000), " t");
    }
    if (size >= kLarge) return ", which is large for a moving body";
    return largest_stated_ > 0 && size >= kOutOfProportion * largest_stated_ ? beside(largest_stated_) : "";
  }

  // Floors and terrain are often far wider than what moves on them, but not far thicker.
  std::string as_scenery(const MeshSpec& mesh) {
    const Vec3 sides = extent(mesh);
    const double thinnest = std::min({sides.x, sides.y, scene_.dimension == 2 ? kInfinity : sides.z});
    const bool odd = largest_moving_ > 0 && max_abs(sides) >= kLarge &&
                     max_abs(sides) >= kOutOfProportion * largest_moving_ && thinnest >= 50 * largest_moving_;
    return odd ? beside(largest_moving_) : "";
  }

  static std::string beside(double size) { return text(", beside bodies of at most ", size, " m"); }

  const SceneSpec& scene_;
  std::set<const MeshSpec*> unscaled_files_;  // that have no note yet
  std::map<const MeshSpec*, Vec3> extents_;
  double largest_moving_ = 0;
  double largest_stated_ = 0;  // of the moving bodies whose size the scene itself gives
};

}  // namespace

std::vector<std::string> notes_on_units(const SceneSpec& scene,
                                        const std::vector<const MeshSpec*>& unscaled_files) {
  // In statics without gravity nothing has a weight, and any consistent units will do.
  const double gravity = norm(scene.gravity);
  if (unscaled_files.empty() || gravity > kStrongGravity || (scene.time.is_static() && gravity == 0))
    return {};
  return UnitCheck(scene, unscaled_files).notes();
}

}  // namespace yasps
