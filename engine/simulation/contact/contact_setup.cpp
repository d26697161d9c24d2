#include "engine/simulation/contact/contact_setup.h"

#include <algorithm>
#include <set>

#include "engine/collision/surface_model.h"
#include "engine/compiler/linear_cut.h"

namespace yasps {
namespace {

bool keeps_shape(const ModelContext& context, const Instance& instance) {
  if (instance.is_free() && !instance.uniform_strain) return false;
  const std::optional<MotionSpec>& motion = instance.body->motion;
  if (instance.yields() || (motion && motion->animation)) return false;
  if (!motion || !motion->formula) return true;
  const HostScope& host = context.host();
  // In any world, and after any change of a parameter.
  const Matrix position = host.evaluate_live(*motion->formula);
  return is_affine_in(position.entries(), std::span(host.variables()).subspan(2, 3));
}

Form form_of(const ModelContext& context, const Instance& instance) {
  if (!instance.collider || (soft_breadth(context, instance) == 0 && !keeps_shape(context, instance)))
    return Form::loose;
  // A surface that was repaired for its mass may still be open, or cross itself.
  const BodyShape& shape = *instance.collider;
  return shape.is_solid() && (!shape.union_moments || shape.shown) ? Form::solid : Form::sheet;
}

// A long edge would touch its own body, and would not follow a displacement of the rest shape.
bool stays_straight(const ModelContext& context, const Instance& instance) {
  return instance.collider && keeps_shape(context, instance) && !instance.body->displacement &&
         !(instance.is_free() && instance.body->self_contact);
}

// That of every world, in its own numbering.
CollisionMesh make_collision_mesh(const BodyModel& bodies) {
  std::vector<Triangle> faces;
  std::vector<Edge> edges;
  std::vector<int> points;
  for (const Instance& instance : bodies.instances_in(0)) {
    if (!instance.collider) continue;
    const auto slot = [&](int vertex) {
      return bodies.point_rows().own(instance.slots[instance.first_collider_point + vertex]);
    };
    for (const auto& [a, b, c] : instance.collider->faces()) faces.push_back({slot(a), slot(b), slot(c)});
    for (const auto& [a, b] : instance.collider->lone_edges()) edges.push_back({slot(a), slot(b)});
    for (const int point : instance.collider->points) points.push_back(slot(point));
  }
  return {bodies.point_rows().in_world(), std::move(faces), edges, points};
}

// Works out the areas of one world after another. They are wanted once, so their model is a passing one.
class SetupMaker {
 public:
  SetupMaker(ModelContext& context, const BodyModel& bodies, const CollisionMesh& mesh)
      : bodies_(bodies),
        mesh_(mesh),
        scene_(context.device()),
        full_(scene_.add_mesh("full").add_primitive("vertices", mesh.full_count())),
        rest_(full_.add_constant("rest", kVector3)),
        widths_(full_.add_constant("width", kScalar)),
        surface_(scene_.add_mesh("surface"), mesh, rest_, widths_),
        evaluator_(scene_, context.evaluator().jit()) {
    evaluator_.prepare(*surface_.vertex_area);
    shared_.planar = context.dimension() == 2;
    const auto own = [&](int slot) { return bodies.point_rows().own(slot); };
    for (int point = 0; point < mesh.full_count(); ++point)
      shared_.body_of.push_back(bodies.instance_of()[bodies.slots()[point]]);
    for (const Instance& instance : bodies.instances_in(0)) {
      if (instance.is_plane() && instance.body->collides)
        shared_.planes.push_back({own(instance.slots[0]), own(instance.slots[1]), own(instance.slots[2])});
      shared_.forms.push_back(form_of(context, instance));
      shared_.stays_straight.push_back(stays_straight(context, instance));
    }
  }

  CollisionSetup make(int world) {
    CollisionSetup setup = shared_;
    std::vector<double> widths;
    for (const int slot : std::span(bodies_.slots())
                              .subspan(std::size_t{1} * world * mesh_.full_count(), mesh_.full_count())) {
      setup.rest.push_back(bodies_.rest_points()[slot]);
      const Instance& instance = bodies_.instances()[bodies_.instance_of()[slot]];
      const double width = std::max(instance.body->thickness, instance.contact_distance);
      // A planar scene is a slab one metre deep, and a point's area is the square of its width.
      widths.push_back(!setup.planar ? width
                                     : (instance.shape->elements == Elements::points ? std::sqrt(width) : 1));
    }
    rest_.set(flat(setup.rest));
    widths_.set(widths);
    setup.edge_area = evaluator_.read(*surface_.edge_area);
    const std::vector<double> areas = evaluator_.read(*surface_.vertex_area);
    setup.vertex_area.resize(mesh_.full_count());
    for (int v = 0; v < mesh_.vertex_count(); ++v) setup.vertex_area[mesh_.to_full()[v]] = areas[v];
    return setup;
  }

 private:
  const BodyModel& bodies_;
  const CollisionMesh& mesh_;
  Scene scene_;
  Primitive& full_;
  Attribute& rest_;
  Attribute& widths_;
  SurfaceModel surface_;
  Evaluator evaluator_;
  CollisionSetup shared_;
};

}  // namespace

double soft_breadth(const ModelContext& context, const Instance& instance) {
  // Less than the whole, so that round-off does not decide between two bodies of one size.
  constexpr double kShare = 0.9;
  if (!instance.collider || !instance.is_free() || instance.uniform_strain || context.spec().contact.distance)
    return 0;
  // However a rod winds, only its own width is under what lies on it.
  const bool is_rod = instance.collider->elements == Elements::edges;
  return kShare * (is_rod ? lesser(instance.breadth, instance.body->thickness) : instance.breadth);
}

CollisionLists list_primitives(ModelContext& context, const BodyModel& bodies, const PairTable& table) {
  const CollisionMesh mesh = make_collision_mesh(bodies);
  SetupMaker maker(context, bodies, mesh);
  std::deque<CollisionSetup> setups;
  CollisionWorlds worlds{{}, bodies.slots()};
  for (int world = 0; world < context.world_count(); ++world) {
    if (!context.worlds()[world].repeats) setups.push_back(maker.make(world));
    worlds.setups.push_back(&setups.back());
  }
  return {context.device(), mesh, worlds, table};
}

std::optional<std::pair<int, int>> scenery_pair(const JointSpec& joint, const BodyModel& bodies, int world) {
  const std::span<const Instance> first = bodies.find(joint.first.name, world);
  const std::span<const Instance> second = bodies.find(joint.second.name, world);
  if (joint.collide || first.size() != 1 || second.size() != 1 || first[0].is_free() == second[0].is_free())
    return std::nullopt;
  const int a = bodies.index_of(first[0]);
  const int b = bodies.index_of(second[0]);
  return std::pair(std::min(a, b), std::max(a, b));
}

// A multiple of the pressure that would carry a body's weight on its whole surface. A body that does not
// deform can rest on a few vertices only.
std::vector<double> initial_stiffness(ModelContext& context, const BodyModel& bodies,
                                      std::span<const double> vertex_area) {
  constexpr double kMargin = 10;
  constexpr int kSupportingVertices = 40;
  const std::vector<Vec3> gravity = download(context.device(), context.gravity(), bodies.instances().size());
  std::vector<double> stiffness;
  for (const Instance& instance : bodies.instances()) {
    double area = 0;
    int vertices = 0;
    for (const int slot : instance.slots) {
      area += vertex_area[slot];
      vertices += vertex_area[slot] > 0 ? 1 : 0;
    }
    if (instance.uniform_strain && vertices > kSupportingVertices)
      area *= static_cast<double>(kSupportingVertices) / vertices;
    stiffness.push_back(instance.is_free() && area > 0 ? kMargin * instance.mass / area *
                                                             reference_acceleration(gravity[stiffness.size()])
                                                       : 0);
  }
  return stiffness;
}

}  // namespace yasps
