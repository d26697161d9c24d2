#include "engine/simulation/contact/contact_setup.h"

#include <algorithm>
#include <set>

#include "engine/collision/surface_model.h"
#include "engine/compiler/linear_cut.h"

namespace yasps {
namespace {

Form form_of(const ModelContext& context, const Instance& instance) {
  if (!instance.collider || (instance.is_free() && !instance.uniform_strain)) return Form::deforms;
  const std::optional<MotionSpec>& motion = instance.body->motion;
  if (motion && motion->formula) {
    const HostScope& host = context.host();
    const Matrix position = host.scope().evaluate_as(*motion->formula, {context.dimension(), 1});
    if (!is_affine_in(position.entries(), std::span(host.variables()).subspan(2, 3))) return Form::deforms;
  }
  return instance.collider->is_solid() ? Form::solid : Form::sheet;
}

}  // namespace

CollisionMesh make_collision_mesh(const BodyModel& bodies) {
  std::vector<Triangle> faces;
  std::vector<Edge> edges;
  std::vector<int> points;
  for (const Instance& instance : bodies.instances()) {
    if (!instance.collider) continue;
    const auto slot = [&](int vertex) { return instance.slots[instance.first_collider_point + vertex]; };
    for (const auto& [a, b, c] : instance.collider->faces()) faces.push_back({slot(a), slot(b), slot(c)});
    for (const auto& [a, b] : instance.collider->lone_edges()) edges.push_back({slot(a), slot(b)});
    for (const int point : instance.collider->points) points.push_back(slot(point));
  }
  return {bodies.points().count(), std::move(faces), edges, points};
}

CollisionSetup make_collision_setup(ModelContext& context, const BodyModel& bodies,
                                    const CollisionMesh& mesh) {
  CollisionSetup setup;
  setup.planar = context.dimension() == 2;
  setup.body_of = bodies.instance_of();
  setup.rest = bodies.rest_points();
  for (const Instance& instance : bodies.instances()) {
    if (instance.is_plane() && instance.body->collides)
      setup.planes.push_back({instance.slots[0], instance.slots[1], instance.slots[2]});
    setup.forms.push_back(form_of(context, instance));
  }

  // The areas are wanted once, so their model is a passing one.
  std::vector<double> widths;
  for (const int owner : setup.body_of) {
    const Instance& instance = bodies.instances()[owner];
    const double width = std::max(instance.body->thickness, instance.contact_distance);
    // A planar scene is a slab one metre deep, and a point's area is the square of its width.
    widths.push_back(!setup.planar ? width
                                   : (instance.shape->elements == Elements::points ? std::sqrt(width) : 1));
  }
  Scene scene(context.device());
  Primitive& full = scene.add_mesh("full").add_primitive("vertices", mesh.full_count());
  const SurfaceModel surface(scene.add_mesh("surface"), mesh,
                             full.add_constant("rest", kVector3, flat(setup.rest)),
                             full.add_constant("width", kScalar, widths));
  Evaluator evaluator(scene, context.evaluator().jit());
  evaluator.prepare(*surface.vertex_area);
  setup.edge_area = evaluator.read(*surface.edge_area);
  const std::vector<double> areas = evaluator.read(*surface.vertex_area);
  setup.vertex_area.resize(mesh.full_count());
  for (int v = 0; v < mesh.vertex_count(); ++v) setup.vertex_area[mesh.to_full()[v]] = areas[v];
  return setup;
}

std::optional<std::pair<int, int>> scenery_pair(const JointSpec& joint, const BodyModel& bodies) {
  const std::span<const Instance> first = bodies.find(joint.first.name);
  const std::span<const Instance> second = bodies.find(joint.second.name);
  if (joint.collide || first.size() != 1 || second.size() != 1 || first[0].is_free() == second[0].is_free())
    return std::nullopt;
  const int a = bodies.index_of(first[0]);
  const int b = bodies.index_of(second[0]);
  return std::pair(std::min(a, b), std::max(a, b));
}

PairTable make_pair_table(const ModelContext& context, const BodyModel& bodies,
                          std::span<const std::uint8_t> parted) {
  const ContactSpec& contact = context.spec().contact;
  std::map<std::string, int> labels;
  const auto label_of = [&](const NameAt& name) {
    return labels.try_emplace(name.name, count_of(labels)).first->second;
  };
  std::set<std::string> whole_bodies;
  for (const BodySpec& body : context.spec().bodies) whole_bodies.insert(body.name);
  const auto rank = [&](const NameAt& name) {
    return whole_bodies.contains(name.name) ? 1 : (contact.materials.contains(name.name) ? 0 : 2);
  };

  // An instance outranks its body, and a body its material; among equals the later rule wins.
  std::vector<PairSpec> pairs = contact.pairs;
  std::ranges::stable_sort(pairs, {},
                           [&](const PairSpec& pair) { return rank(pair.first) + rank(pair.second); });
  std::vector<PairRule> rules;
  // Any rule of the scene's own outranks these.
  const auto part = [&](const LinkSpec& link) {
    rules.push_back({label_of(link.first), label_of(link.second), {}, {}, false});
  };
  for (std::size_t j = 0; j < parted.size(); ++j) {
    if (parted[j] != 0) part(context.spec().joints[j]);
  }
  for (const AttachmentSpec& attachment : context.spec().attachments) {
    if (attachment.collide == false) part(attachment);
  }
  for (const PairSpec& pair : pairs)
    rules.push_back({label_of(pair.first), label_of(pair.second), pair.friction, pair.stiffness, pair.enabled,
                     pair.restitution});

  const ContactMaterial plain{contact.friction, contact.restitution};
  std::vector<ContactBody> table;
  for (const Instance& instance : bodies.instances()) {
    const auto used = [&](const std::string& name) {
      return !name.empty() && labels.contains(name) ? labels.at(name) : kNoLabel;
    };
    const std::string& material = instance.spec->material;
    const ContactMaterial& own = material.empty() ? plain : contact.materials.at(material);
    table.push_back({{used(instance.spec->name), used(instance.body->name), used(material)},
                     instance.body->thickness / 2,
                     own.friction.value_or(contact.friction),
                     instance.body->self_contact,
                     instance.is_free(),
                     instance.contact_distance,
                     instance.self_distance,
                     own.restitution.value_or(contact.restitution),
                     instance.is_free() && !instance.uniform_strain,
                     instance.body->motion && !instance.spec->fixed});
  }
  return {context.device(), std::move(table), rules, contact.stiffness};
}

double reference_acceleration(const SceneSpec& spec) { return std::max(norm(spec.gravity), 9.81); }

// A multiple of the pressure that would carry a body's weight on its whole surface. A body that does not
// deform can rest on a few vertices only.
std::vector<double> initial_stiffness(const SceneSpec& spec, const BodyModel& bodies,
                                      const CollisionSetup& setup) {
  constexpr double kMargin = 10;
  constexpr int kSupportingVertices = 40;
  const double acceleration = reference_acceleration(spec);
  std::vector<double> stiffness;
  for (const Instance& instance : bodies.instances()) {
    double area = 0;
    int vertices = 0;
    for (const int slot : instance.slots) {
      area += setup.vertex_area[slot];
      vertices += setup.vertex_area[slot] > 0 ? 1 : 0;
    }
    if (instance.uniform_strain && vertices > kSupportingVertices)
      area *= static_cast<double>(kSupportingVertices) / vertices;
    stiffness.push_back(instance.is_free() && area > 0 ? kMargin * instance.mass / area * acceleration : 0);
  }
  return stiffness;
}

}  // namespace yasps
