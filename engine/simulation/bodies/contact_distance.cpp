#include "engine/simulation/bodies/contact_distance.h"

#include <algorithm>
#include <array>

#include "engine/simulation/context/tuning.h"

namespace yasps {
namespace {

std::span<const Vec3> collider_points(const Instance& instance) {
  const std::span<const Vec3> points(instance.points);
  return instance.collider
             ? points.subspan(instance.first_collider_point, instance.collider->mesh.vertices.size())
             : points;
}

// Infinite if it has no edges.
double median_edge(const Instance& instance) {
  if (!instance.collider) return kInfinity;
  const std::span<const Vec3> x = collider_points(instance);
  std::vector<double> lengths;
  for (const Triangle& face : instance.collider->faces()) {
    for (int k = 0; k < 3; ++k) lengths.push_back(norm(x[face[k]] - x[face[(k + 1) % 3]]));
  }
  for (const auto& [a, b] : instance.collider->lone_edges()) lengths.push_back(norm(x[a] - x[b]));
  if (lengths.empty()) return kInfinity;
  const auto middle = lengths.begin() + count_of(lengths) / 2;
  std::nth_element(lengths.begin(), middle, lengths.end());
  return *middle;
}

// Along the mesh's own axes.
Vec3 extents_of(const Instance& instance) {
  Bounds box;
  for (const Vec3& point : collider_points(instance)) {
    const Vec3 own = transposed_times(instance.spec->rotation, point);
    box = box + Bounds{own, own};
  }
  return box.size();
}

double automatic_distance(const Instance& instance, Vec3 extents) {
  if (instance.is_plane()) return kInfinity;
  const double longest = max_abs(extents);
  const double thickness = instance.body->thickness;
  const int dimension = instance.shape->dimension;
  if (!instance.is_free())
    return std::max(longest, thickness) > 0 ? tuning::kCoarseDistance * std::max(longest, thickness)
                                            : kInfinity;
  const BodyShape& shape = instance.collider ? *instance.collider : *instance.shape;
  if (shape.elements == Elements::points && !instance.uniform_strain) {
    const double grain = std::pow(instance.volume / std::max(instance.vertex_count(), 1), 1.0 / dimension);
    return tuning::kCoarseDistance * std::max(thickness, grain);
  }
  if (!shape.is_solid() && !instance.uniform_strain) {
    const double distance = tuning::kSheetDistance * std::max(longest, thickness);
    return thickness > 0 ? std::clamp(thickness, distance / 10, distance) : distance;
  }
  double product = 1;
  for (int axis = 0; axis < dimension; ++axis) product *= std::max({extents[axis], thickness, longest / 100});
  return (instance.uniform_strain ? tuning::kRigidDistance : tuning::kSoftDistance) *
         std::pow(product > 0 ? product : instance.volume, 1.0 / dimension);
}

}  // namespace

void choose_contact_distances(const ModelContext& context, std::span<Instance> instances) {
  const ContactSpec& contact = context.spec().contact;
  double widest = 0;
  const BodySpec* noted = nullptr;
  for (Instance& instance : instances) {
    const Vec3 extents = extents_of(instance);
    std::array sorted{extents.x, extents.y, extents.z};
    std::ranges::sort(sorted, std::greater());
    const bool is_grains = instance.collider && instance.collider->elements == Elements::points;
    instance.breadth = is_grains ? 0 : std::max(sorted[context.dimension() - 2], instance.body->thickness);
    instance.contact_distance = contact.distance ? *contact.distance : automatic_distance(instance, extents);
    if (instance.is_free()) widest = std::max(widest, instance.contact_distance);
    // Any further, and each vertex would have to be tested against ever more of its own neighbours.
    const double edge = instance.is_free() ? median_edge(instance) : kInfinity;
    instance.self_distance = std::min(instance.contact_distance, edge > 0 ? edge / 2 : kInfinity);
    if (!contact.enabled || instance.world > 0 || !(contact.distance > edge) ||
        std::exchange(noted, instance.body) == instance.body)
      continue;
    context.warn(
        text(instance.body->where.prefix(), "`contact.distance` of ", *contact.distance,
             " m is wider than the edges of '", instance.body->name, "', which are about ", edge,
             " m long, so contact will be slow and blunt; leave it out, and it follows each body's size"));
  }
  for (Instance& instance : instances) {
    // With no free body there is no contact, and any distance will do.
    instance.contact_distance = std::min(instance.contact_distance, widest > 0 ? widest : 1);
    instance.self_distance = std::min(instance.self_distance, instance.contact_distance);
  }
}

}  // namespace yasps
