#include "engine/simulation/report/frame_report.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/topology.h"
#include "engine/minimizer/target_vectors.h"

namespace yasps {
namespace {

double kinetic_energy(const Instance& instance, const std::vector<Vec3>& velocities) {
  const auto velocity = [&](int point) { return velocities[instance.slots[point]]; };
  double twice = 0;
  for (int v = 0; instance.mass_elements.empty() && v < instance.vertex_count(); ++v)
    twice += instance.shares[v] * squared_norm(velocity(v));
  for (const auto& [points, matrix] : instance.mass_elements) {
    for (int k = 0; k < count_of(matrix); ++k) {
      twice += matrix[k] * (matrix.size() == 16
                                ? dot(velocity(points[k / 4]), velocity(points[k % 4]))
                                : velocity(points[k / 36])[k / 12 % 3] * velocity(points[k % 12 / 3])[k % 3]);
    }
  }
  return twice / 2;
}

BodyState state_of(const Instance& instance, const std::vector<Vec3>& positions,
                   const std::vector<Vec3>& velocities) {
  std::vector<double> weights = instance.point_masses();
  if (instance.mass == 0) std::ranges::fill(weights, 1);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  BodyState state{instance.spec->name, instance.mass, instance.center};
  for (std::size_t point = 0; point < weights.size(); ++point) {
    state.center_of_mass +=
        weights[point] / total * (positions[instance.slots[point]] - instance.points[point]);
    state.velocity += weights[point] / total * velocities[instance.slots[point]];
  }
  return state;
}

void report_pair_forces(const BodyModel& bodies, const ImpulseLedger& ledger, Frame& frame) {
  const Key count = frame.bodies.size();
  for (const ImpulseLedger::Entry& entry : ledger.read()) {
    const auto owner = static_cast<int>(entry.key / 2 / count);
    BodyState& body = frame.bodies[owner];
    body.contact_force += entry.mean.force;
    if (!frame.has_pair_forces || max_abs(entry.mean.force) + max_abs(entry.mean.torque) == 0) continue;
    ContactWrench& from = body.from_bodies[static_cast<int>(entry.key / 2 % count)];
    Wrench& wrench = (entry.key % 2 == 1 ? from.friction : from.normal) = entry.mean;
    // The torques on scenery are about the origin.
    if (!bodies.instances()[owner].is_free()) wrench.torque -= cross(body.center_of_mass, wrench.force);
  }
}

void report_vertex_forces(const BodyModel& bodies, const ImpulseLedger& ledger, Frame& frame) {
  std::vector<int> vertex_of(frame.positions.size(), -1);
  for (const Instance& instance : bodies.instances()) {
    for (int v = 0; instance.collider && v < count_of(instance.collider->mesh.vertices); ++v)
      vertex_of[instance.slots[instance.first_collider_point + v]] = v;
  }
  for (const ImpulseLedger::Entry& entry : ledger.read()) {
    const Key slot = entry.key / 2;
    if (vertex_of[slot] < 0 || max_abs(entry.mean.force) == 0) continue;
    VertexForce& vertex = frame.bodies[bodies.instance_of()[slot]].on_vertices[vertex_of[slot]];
    (entry.key % 2 == 1 ? vertex.friction : vertex.normal) = entry.mean.force;
  }
}

}  // namespace

std::vector<Surface> surfaces_of(const BodyModel& bodies) {
  std::vector<Surface> surfaces;
  for (const Instance& instance : bodies.instances()) {
    const bool is_proxy = instance.vertex_count() == 0;
    if (instance.is_plane() || (is_proxy && !instance.collider)) continue;
    const BodyShape& shape = is_proxy ? *instance.collider : *instance.shape;
    // A surface keeps all its vertices, and gains only those that TetGen put on it.
    std::vector<int> kept = used_vertices(flat(shape.mesh.triangles));
    if (!shape.from_tets || shape.mesh.triangles.empty()) {
      const int own =
          count_of((is_proxy ? instance.body->collision_mesh : instance.body->mesh)->mesh.vertices);
      for (int v = 0; v < own; ++v) kept.push_back(v);
      kept = used_vertices(kept);
    }
    Surface& surface = surfaces.emplace_back(
        Surface{instance.spec->name, {}, shape.mesh.triangles, shape.mesh.edges, shape.points});
    for (const int vertex : kept) surface.slots.push_back(instance.slots[vertex]);
    for (Triangle& triangle : surface.triangles) {
      for (int& vertex : triangle) vertex = lower_bound_index(kept.data(), 0, count_of(kept), vertex);
    }
    if (!shape.mesh.texture.empty()) surface.uvs = shape.mesh.uvs;
    for (std::size_t t = 0; t < shape.mesh.texture.size(); ++t) {
      const auto [a, b, c] = shape.mesh.triangles[t];
      const TextureFace& face = shape.mesh.texture[t];
      surface.texture.push_back({face.uv_of(a), face.uv_of(b), face.uv_of(c)});
    }
    surface.thickness = shape.is_solid() ? 0 : instance.body->thickness;
    surface.instance = bodies.index_of(instance);
    surface.moves = instance.is_free() || instance.body->motion.has_value();
    if (!instance.uniform_strain) continue;
    const Tet& frame = instance.proxy_tets[0];
    surface.carrier = {{}, instance.rest_tet(frame), {}};
    for (int k = 0; k < 4; ++k) surface.carrier->slots[k] = instance.slots[frame[k]];
    for (const int vertex : kept) surface.carrier->vertices.push_back(instance.points[vertex]);
  }
  return surfaces;
}

void report_state(ModelContext& context, const BodyModel& bodies, ContactModel* contact, Frame& frame) {
  frame.positions = bodies.read_positions();
  const std::vector<Vec3> velocities = bodies.read_velocities();
  frame.energies = {{"kinetic", 0}, {"gravity", 0}};
  for (const Instance& instance : bodies.instances()) {
    const BodyState& state = frame.bodies.emplace_back(state_of(instance, frame.positions, velocities));
    if (!instance.is_free()) continue;
    frame.energies["kinetic"] += kinetic_energy(instance, velocities);
    frame.energies["gravity"] -= instance.mass * dot(context.spec().gravity, state.center_of_mass);
  }
  for (const EnergyTerm& term : context.energies()) {
    if (!term.reported) continue;
    const std::span values(context.evaluator().values(*term.attribute), term.attribute->domain().count());
    frame.energies[term.name == "kinetic" || term.name == "gravity" ? term.name + "_defined" : term.name] +=
        sum_arrays(context.device(), {values}).value;
  }
  frame.has_pair_forces = context.spec().contact.report_pairs;
  frame.has_vertex_forces = context.spec().contact.report_vertices;
  if (contact == nullptr) return;

  frame.contacts = contact->narrow_phase().contacts().count();
  if (frame.contacts > 0) frame.min_distance = least_distance(contact->narrow_phase().contacts());
  report_pair_forces(bodies, contact->pair_forces(), frame);
  if (frame.has_vertex_forces) report_vertex_forces(bodies, *contact->vertex_forces(), frame);
}

}  // namespace yasps
