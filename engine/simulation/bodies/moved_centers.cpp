#include "engine/simulation/bodies/moved_centers.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace yasps {
namespace {

// Of a body's size: well above round-off, and well below any contact distance.
constexpr double kSameWithin = 1e-9;

template <class T>
T read_at(const std::string& bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void write_at(std::string& bytes, std::size_t index, const T& value) {
  std::memcpy(bytes.data() + index * sizeof(T), &value, sizeof(T));
}

Vec3 coordinates_in(const std::array<Vec3, 4>& frame, Vec3 point) {
  const std::array<double, 4> weights = barycentric(frame, point);
  return {weights[1], weights[2], weights[3]};
}

// The points that stand for an affine motion are the centre, and one a radius of gyration along each axis. So
// a vertex's coordinates between the saved ones are `scale` times those between the present ones, plus
// `shift`. Returns whether the two differed.
bool move_frame(const Instance& instance, SavedWorld& saved) {
  const int vertices = instance.vertex_count();
  if (!instance.uniform_strain || vertices == 0) return false;
  const Tet& corners = instance.proxy_tets[0];
  const int dimension = instance.shape->dimension;
  const auto saved_at = [&](int point) {
    return read_at<Vec3>(saved.at("bodies/previous"), instance.slots[point]);
  };
  const std::array before{saved_at(corners[0]), saved_at(corners[1]), saved_at(corners[2]),
                          dimension == 2 ? saved_at(corners[0]) + Vec3{0, 0, 1} : saved_at(corners[3])};
  const std::array<Vec3, 4> now = instance.rest_tet(corners);
  const std::span<const Vec3> rest = std::span(instance.points).first(vertices);
  const int furthest = static_cast<int>(
      std::ranges::max_element(rest, {}, [&](Vec3 point) { return norm(point - rest[0]); }) - rest.begin());
  if (furthest == 0) return false;
  const double scale =
      norm(coordinates_in(before, saved_at(furthest)) - coordinates_in(before, saved_at(0))) /
      norm(coordinates_in(now, rest[furthest]) - coordinates_in(now, rest[0]));
  const Vec3 shift = coordinates_in(before, saved_at(0)) - scale * coordinates_in(now, rest[0]);
  if (!(std::fabs(scale - 1) + norm(shift) > kSameWithin)) return false;

  for (const char* name :
       {"bodies/previous", "bodies/velocity", "integrator/older positions", "integrator/older velocities"}) {
    std::string& bytes = saved.at(name);
    Vec3 center = read_at<Vec3>(bytes, instance.slots[corners[0]]);
    std::array<Vec3, 3> arms{};
    for (int k = 0; k < dimension; ++k)
      arms[k] = read_at<Vec3>(bytes, instance.slots[corners[k + 1]]) - center;
    for (int k = 0; k < dimension; ++k) center += shift[k] * arms[k];
    write_at(bytes, instance.slots[corners[0]], center);
    for (int k = 0; k < dimension; ++k)
      write_at(bytes, instance.slots[corners[k + 1]], center + scale * arms[k]);
  }
  return true;
}

// From where the DOFs put a part to where its first point was; zero if that is round-off.
Vec3 offset_of(const Instance& instance, const Part& part, const SavedWorld& saved,
               std::span<const Vec3> positions) {
  const int slot = instance.slots[part.points[0]];
  const Vec3 offset = read_at<Vec3>(saved.at("bodies/previous"), slot) - positions[slot];
  const double size = max_abs(bounds_of(instance.points).size()) + max_abs(positions[slot]);
  return norm(offset) > kSameWithin * size ? offset : Vec3{};
}

// Moves the DOFs that start at the centre of mass.
void move_dofs(const Instance& instance, const Part& part, Vec3 offset, SavedWorld& saved) {
  const int dimension = instance.shape->dimension;
  for (const ParameterDefinition& dof : part.definition->dofs) {
    if (!dof.fallback || dof.fallback->kind != Formula::Kind::name || dof.fallback->name != "center")
      continue;
    std::string& bytes = saved.at(text("bodies/group ", part.group, "/", dof.name));
    for (int axis = 0; axis < dimension; ++axis) {
      const std::size_t index = static_cast<std::size_t>(part.place) * dimension + axis;
      write_at(bytes, index, read_at<double>(bytes, index) + offset[axis]);
    }
  }
}

}  // namespace

void restore_about_present_centers(SavedWorld saved, const BodyModel& bodies, State& state) {
  state.restore(std::array{&std::as_const(saved)});  // which also checks every size
  std::vector<Vec3> positions = bodies.read_positions();
  std::vector<std::pair<const Instance*, const Part*>> moved;
  for (const Instance& instance : bodies.instances()) {
    const bool has_new_frame = move_frame(instance, saved);
    for (const Part& part : instance.parts) {
      // A `rebase` may have moved the part on purpose, after its positions were saved.
      if (part.points.empty() || !(has_new_frame || part.definition->rebase.empty())) continue;
      const Vec3 offset = offset_of(instance, part, saved, positions);
      if (!has_new_frame && max_abs(offset) == 0) continue;
      move_dofs(instance, part, offset, saved);
      moved.emplace_back(&instance, &part);
    }
  }
  if (moved.empty()) return;
  state.restore(std::array{&std::as_const(saved)});
  positions = bodies.read_positions();
  for (const auto& [instance, part] : moved) {
    if (max_abs(offset_of(*instance, *part, saved, positions)) == 0) continue;
    throw ModelError("the centre of mass of '", instance->spec->name,
                     "' has moved, since repeated cells now count once, and '", part->definition->name,
                     "' has no DOF that starts at `center` and could follow it; finish this run with the "
                     "program that began it");
  }
}

}  // namespace yasps
