#include "engine/simulation/report/frame_report.h"

#include <algorithm>

#include "engine/geometry/topology.h"
#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/report/looks.h"

namespace yasps {
namespace {

// `velocities` are those of the instance's world.
double kinetic_energy(const Instance& instance, const WorldRows& rows, const Vec3* velocities) {
  const auto velocity = [&](int point) { return velocities[rows.own(instance.slots[point])]; };
  double twice = 0;
  for (int v = 0; instance.mass_elements.empty() && v < instance.vertex_count(); ++v)
    twice += instance.shares[v] * squared_norm(velocity(v));
  for (const MassElement& element : instance.mass_elements) {
    const auto& [points, matrix] = element;
    const int n = count_of(points);
    for (int k = 0; k < count_of(matrix); ++k) {
      twice += matrix[k] * (!element.is_whole()
                                ? dot(velocity(points[k / n]), velocity(points[k % n]))
                                : velocity(points[k / 36])[k / 12 % 3] * velocity(points[k % 12 / 3])[k % 3]);
    }
  }
  return twice / 2;
}

}  // namespace

std::vector<Surface> surfaces_of(const BodyModel& bodies, int world) {
  const WorldRows& rows = bodies.point_rows();
  std::vector<Surface> surfaces;
  int next_look = rows.in_world();
  for (const Instance& instance : bodies.instances_in(world)) {
    if (has_looks(instance)) {
      surfaces.push_back(surface_of_looks(bodies, instance, next_look));
      next_look += count_of(surfaces.back().slots);
      continue;
    }
    const bool is_proxy = instance.vertex_count() == 0;
    if (instance.is_plane() || (is_proxy && !instance.collider)) continue;
    const BodyShape& shape = is_proxy ? *instance.collider : *instance.shape;
    const SimplexMesh& mesh = shape.shown ? *shape.shown : shape.mesh;
    // A surface keeps all its vertices, and gains only those that TetGen put on it.
    std::vector<int> kept = used_vertices(flat(mesh.triangles));
    if (!shape.from_tets || mesh.triangles.empty()) {
      const int own =
          count_of((is_proxy ? instance.body->collision_mesh : instance.body->mesh)->mesh.vertices);
      for (int v = 0; v < own; ++v) kept.push_back(v);
      kept = used_vertices(kept);
    }
    Surface& surface =
        surfaces.emplace_back(Surface{instance.spec->name, {}, mesh.triangles, mesh.edges, shape.points});
    for (const int vertex : kept) surface.slots.push_back(rows.own(instance.slots[vertex]));
    for (Triangle& triangle : surface.triangles) {
      for (int& vertex : triangle) vertex = lower_bound_index(kept.data(), 0, count_of(kept), vertex);
    }
    if (!mesh.texture.empty()) surface.uvs = mesh.uvs;
    for (std::size_t t = 0; t < mesh.texture.size(); ++t) {
      const auto [a, b, c] = mesh.triangles[t];
      const TextureFace& face = mesh.texture[t];
      surface.texture.push_back({face.uv_of(a), face.uv_of(b), face.uv_of(c)});
    }
    if (!shape.carried.empty()) surface.carrying_cells.assign(kept.size(), -1);
    for (const CarriedVertex& vertex : shape.carried)
      surface.carrying_cells[vertex.vertex] = vertex.tet / (shape.quadratic ? shape.quadratic->pieces() : 1);
    surface.thickness = shape.is_solid() ? 0 : instance.body->thickness;
    surface.instance = static_cast<int>(&instance - bodies.instances_in(world).data());
    surface.moves = instance.is_free() || instance.body->motion.has_value();
    if (!instance.uniform_strain) continue;
    const Tet& frame = instance.proxy_tets[0];
    surface.carrier = {{}, instance.rest_tet(frame), {}};
    for (int k = 0; k < 4; ++k) surface.carrier->slots[k] = rows.own(instance.slots[frame[k]]);
    for (const int vertex : kept) surface.carrier->vertices.push_back(instance.points[vertex]);
  }
  return surfaces;
}

std::vector<Plane> planes_of(const BodyModel& bodies) {
  std::vector<Plane> planes;
  for (const Instance& instance : bodies.instances_in(0)) {
    if (!instance.is_plane()) continue;
    Plane& plane = planes.emplace_back(Plane{bodies.index_of(instance), {}});
    for (int k = 0; k < 3; ++k) plane.slots[k] = bodies.point_rows().own(instance.slots[k]);
  }
  return planes;
}

void FrameReport::report(Segment worlds, std::span<Frame> frames) {
  report_bodies(worlds, frames);
  report_energies(worlds, frames);
  const ContactSpec& spec = context_->spec().contact;
  for (Frame& frame : frames) {
    frame.has_pair_forces = spec.report_pairs;
    frame.has_vertex_forces = spec.report_vertices;
  }
  if (contact_ == nullptr) return;
  const std::vector<ContactTally> tallies =
      tally_contacts(contact_->narrow_phase().contacts(), contact_->table(), worlds);
  for (std::size_t k = 0; k < frames.size(); ++k) {
    frames[k].contacts = tallies[k].count;
    if (tallies[k].count > 0) frames[k].min_distance = tallies[k].least_distance;
  }
  report_pair_forces(worlds, frames);
  if (spec.report_vertices) report_vertex_forces(worlds, frames);
}

void FrameReport::report_bodies(Segment worlds, std::span<Frame> frames) {
  const WorldRows& rows = bodies_->point_rows();
  const std::size_t in_world = context_->clocks().in_world();
  const std::vector<Vec3> positions = bodies_->read_points(bodies_->positions(), worlds);
  const std::vector<Vec3> velocities =
      bodies_->read_points(context_->evaluator().values_as<Vec3>(bodies_->velocity()), worlds);
  const std::vector<BodyReading> readings = readings_->read_instances(worlds);
  const std::vector<Vec3> gravity =
      download(context_->device(), context_->gravity() + worlds.begin * in_world, readings.size());
  for (std::size_t k = 0; k < readings.size(); ++k) {
    const Instance& instance = bodies_->instances()[worlds.begin * in_world + k];
    const BodyReading& reading = readings[k];
    const std::size_t first_point = k / in_world * rows.in_world();
    Frame& frame = frames[k / in_world];
    if (k % in_world == 0) {
      frame.positions.assign(&positions[first_point], &positions[first_point] + rows.in_world());
      append_looks(*bodies_, instance.world, frame.positions);
      frame.energies = {{"kinetic", 0}, {"gravity", 0}};
    }
    frame.bodies.push_back({instance.spec->name, instance.mass, reading.center_of_mass, reading.velocity,
                            reading.angular_velocity, reading.orientation});
    if (!instance.is_free()) continue;
    frame.energies["kinetic"] += kinetic_energy(instance, rows, &velocities[first_point]);
    frame.energies["gravity"] -= instance.mass * dot(gravity[k], reading.center_of_mass);
  }
}

void FrameReport::report_energies(Segment worlds, std::span<Frame> frames) {
  const auto add = [&](const std::string& name, const Attribute& energy) {
    const std::vector<double> totals = sum_by_world(*context_, energy, worlds, groups_, totals_);
    for (std::size_t k = 0; k < frames.size(); ++k) frames[k].energies[name] += totals[k];
  };
  for (const EnergyTerm& term : context_->energies()) {
    if (term.reported)
      add(term.name == "kinetic" || term.name == "gravity" ? term.name + "_defined" : term.name,
          *term.attribute);
  }
  const RodFrames* rods = bodies_->rods();
  if (rods != nullptr && rods->spin_energy() != nullptr) add("kinetic", *rods->spin_energy());
}

void FrameReport::report_pair_forces(Segment worlds, std::span<Frame> frames) const {
  const Key in_world = context_->clocks().in_world();
  for (const ImpulseLedger::Entry& entry : contact_->pair_forces().read(worlds)) {
    const Key owner = entry.key / 2 / in_world;
    Frame& frame = frames[owner / in_world - worlds.begin];
    BodyState& body = frame.bodies[owner % in_world];
    body.contact_force += entry.mean.force;
    if (!frame.has_pair_forces || max_abs(entry.mean.force) + max_abs(entry.mean.torque) == 0) continue;
    ContactWrench& from = body.from_bodies[static_cast<int>(entry.key / 2 % in_world)];
    Wrench& wrench = (entry.key % 2 == 1 ? from.friction : from.normal) = entry.mean;
    // The torques on scenery are about the origin.
    if (!bodies_->instances()[owner].is_free()) wrench.torque -= cross(body.center_of_mass, wrench.force);
  }
}

void FrameReport::report_vertex_forces(Segment worlds, std::span<Frame> frames) const {
  const WorldRows& rows = bodies_->point_rows();
  std::vector<int> vertex_of(rows.in_world(), -1);
  for (const Instance& instance : bodies_->instances_in(0)) {
    for (int v = 0; instance.collider && v < count_of(instance.collider->mesh.vertices); ++v)
      vertex_of[rows.own(instance.slots[instance.first_collider_point + v])] = v;
  }
  for (const ImpulseLedger::Entry& entry : contact_->vertex_forces()->read(worlds)) {
    const Key place = entry.key / 2 % rows.in_world();
    if (vertex_of[place] < 0 || max_abs(entry.mean.force) == 0) continue;
    Frame& frame = frames[entry.key / 2 / rows.in_world() - worlds.begin];
    VertexForce& vertex =
        frame.bodies[bodies_->instance_of()[bodies_->slots()[place]]].on_vertices[vertex_of[place]];
    (entry.key % 2 == 1 ? vertex.friction : vertex.normal) = entry.mean.force;
  }
}

}  // namespace yasps
