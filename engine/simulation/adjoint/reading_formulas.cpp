#include "engine/simulation/adjoint/reading_formulas.h"

#include <numeric>

#include "engine/simulation/context/reading_names.h"
#include "engine/symbolic/matrix_functions.h"

namespace yasps {
namespace {

// The centre of mass, and then the rotation by rows.
const Attribute& add_placements(ModelContext& context, const BodyModel& bodies) {
  std::vector<Vec3> rows;
  for (const Instance& instance : bodies.instances()) {
    const Mat3& rotation = instance.spec->rotation;
    rows.insert(rows.end(), {instance.center, rotation.x, rotation.y, rotation.z});
  }
  return context.clocks().instances().add_constant("placement", {4, 3}, flat(rows));
}

}  // namespace

ReadingFormulas::ReadingFormulas(ModelContext& context, const BodyModel& bodies, Readings& readings,
                                 const MotionFormulas& motions, const ContactFormulas* contact,
                                 Explanations& explanations)
    : context_(&context),
      bodies_(&bodies),
      readings_(&readings),
      motions_(&motions),
      contact_(contact),
      explanations_(&explanations),
      mesh_(&context.scene().add_mesh("readings")),
      placements_(&add_placements(context, bodies)) {
  for (const auto& [key, request] : context.requested_readings()) {
    Matrix& formula = explanations.formulas[request.values];
    if (request.vertex) {
      const int own = bodies.point_rows().own(slots_of(request.owner)[*request.vertex]);
      formula = gather(pick(bodies.points(), own, key), bodies.world());
      continue;
    }
    const bool is_joint = is_joint_reading(context.spec(), request.owner, request.quantity);
    const ArrayName name{is_joint ? ArrayName::Of::joint : ArrayName::Of::body, request.owner,
                         request.quantity};
    formula = located(request.where, [&] { return of(name).stored(); });
  }
}

const Connectivity& ReadingFormulas::pick(Domain& domain, int own, const std::string& label) {
  const WorldRows rows(domain, context_->world_count());
  std::vector<int> indices;
  for (int world = 0; world < context_->world_count(); ++world) indices.push_back(rows.row(world, own));
  return context_->clocks().worlds().add_connectivity("row of " + label, domain, 1, indices);
}

// World after world.
std::vector<int> ReadingFormulas::slots_of(const std::string& body) {
  const PointList points = readings_->vertices_of(body);
  const std::vector<int> places = download(context_->device(), points.places, points.count);
  std::vector<int> slots;
  for (int world = 0; world < context_->world_count(); ++world) {
    for (const int own : places) slots.push_back(bodies_->point_rows().row(world, own));
  }
  return slots;
}

const Attribute& ReadingFormulas::of(const ArrayName& name) {
  using Of = ArrayName::Of;
  if (name.of == Of::state) return context_->parameters().state(name.owner);
  if (name.of != Of::body && name.of != Of::joint)
    throw ModelError("'", name.quantity.empty() ? name.owner : name.quantity,
                     "' has no gradient; use a body's or a joint's readings, or the scene's state");
  const std::string label = text(name.of == Of::body ? "body " : "joint ", name.owner, ".", name.quantity);
  if (!known_.contains(label)) {
    const Attribute& attribute = name.of == Of::body
                                     ? add_of_body(name, label)
                                     : context_->clocks().worlds().add_computed(label, of_joint(name, label));
    known_[label] = &attribute;
  }
  return *known_.at(label);
}

const Attribute& ReadingFormulas::add_of_points(const std::string& body, const Attribute& by_slot,
                                                const std::string& label) {
  const std::vector<int> slots = slots_of(body);
  Primitive& vertices = mesh_->add_primitive(label, count_of(slots));
  return vertices.add_computed(
      "value", gather(vertices.add_connectivity("point", bodies_->points(), 1, slots), by_slot));
}

// See BodySums.
const Attribute& ReadingFormulas::add_of_body(const ArrayName& name, const std::string& label) {
  const std::string& quantity = name.quantity;
  if (quantity == "positions") return add_of_points(name.owner, bodies_->world(), label);
  if (quantity == "velocities") return add_of_points(name.owner, bodies_->velocity(), label);
  const Segment instances = readings_->instances_named(name.owner);
  if (quantity == "contact_force") return add_contact_force(instances, label);
  if (quantity == "vertex_forces" || quantity == "yielded")
    throw ModelError("the `", quantity, "` of '", name.owner, "' has no gradient; use its `contact_force`");

  Clocks& clocks = context_->clocks();
  std::vector<std::vector<int>> lists(context_->world_count(),
                                      std::vector<int>(instances.end - instances.begin));
  for (int world = 0; world < count_of(lists); ++world)
    std::iota(lists[world].begin(), lists[world].end(), world * clocks.in_world() + instances.begin);
  const Connectivity& members = clocks.worlds().add_lists("instances of " + label, clocks.instances(), lists);
  const bool is_motion = quantity == "velocity" || quantity == "angular_velocity";
  const BulkFormulas bulk(sum(members, is_motion ? motions_->at_present() : motions_->of_pose()));
  const Matrix placement = gather(pick(clocks.instances(), instances.begin, label), *placements_);
  Matrix value = bulk.velocity;
  if (quantity == "angular_velocity") value = bulk.spin / context_->spec().angle_unit();
  if (quantity == "center_of_mass") {
    // The centre from the set-up depends on all vertices at once, which SetupDifferences finds slow.
    const bool is_placed = lists[0].size() == 1 && bodies_->instances()[instances.begin].mass == 0;
    value = (is_placed ? row(placement, 0) : bulk.center) + bulk.velocity;
  }
  if (quantity == "orientation")
    value = polar(bulk.spread + bulk.flow) * members_at(placement, sizeof(Vec3), kMatrix3);
  return clocks.worlds().add_computed(label, value);
}

// Its rows are the last two impulses, and the mean; see ImpulseLedger::record.
Matrix ReadingFormulas::mean_force(Domain& domain, const Matrix& force, const std::string& label) {
  Attribute& ledger = domain.add_constant("impulses of " + label, {3, force.size()});
  const auto weight = [this](std::size_t offset) {
    return Matrix(motions_->fact(offsetof(StepFacts, weights) + offset));
  };
  const Matrix impulse = weight(offsetof(StepWeights, step)) * force +
                         weight(offsetof(StepWeights, last)) * row(ledger, 0) +
                         weight(offsetof(StepWeights, older)) * row(ledger, 1);
  const TimeSpec& time = context_->spec().time;
  const Matrix mean =
      time.is_static()
          ? force
          : only_if(1 - motions_->fact(offsetof(StepFacts, is_first)), row(ledger, 2)) + impulse / time.dt;
  ledgers_.add(ledger, concatenated({impulse, row(ledger, 0), mean}));
  return row(ledger, 2);
}

const Attribute& ReadingFormulas::add_contact_force(Segment instances, const std::string& label) {
  Clocks& clocks = context_->clocks();
  if (context_->spec().has_restitution())
    throw ModelError(
        "a `contact_force` has no gradient in a scene with `restitution`; use a change of `velocity`");
  const Attribute& total = clocks.worlds().add_constant(label, kVector3);
  if (contact_ == nullptr) return total;
  // Each instance has the part of the force that follows its scheme.
  const Attribute& force = clocks.instances().add_constant("share of " + label, kVector3);
  for (int side = 0; side < 2; ++side) {
    const auto number = [this](int which) {
      return contact_->fact(offsetof(PairFacts, numbers) + which * sizeof(double));
    };
    const Expr counts = both(both(less(instances.begin - 1, number(side)), less(number(side), instances.end)),
                             number(0) - number(1));
    const Attribute& terms = contact_->pairs().add_computed(
        text(label, " ", side), only_if(counts, (1 - 2 * side) * contact_->force()));
    explanations_->totals[&force].push_back({{&contact_->followers(), side}, &terms});
  }
  const Attribute& means =
      clocks.instances().add_computed("mean of " + label, mean_force(clocks.instances(), force, label));
  explanations_->totals[&total] = {{clocks.instances().route_to(clocks.worlds())[0], &means}};
  return total;
}

Matrix ReadingFormulas::of_joint(const ArrayName& name, const std::string& label) {
  const Readings::JointPlace place = readings_->joint_named(name.owner);
  const DrivenSet& set = *place.set;
  const Matrix value =
      name.quantity == "motor_force"
          ? mean_force(set.primitive(), set.motor_force(), label)
          : Matrix((name.quantity == "velocity" ? set.velocity() : set.coordinate()) / set.unit());
  return gather(pick(set.primitive(), place.joint, label),
                set.primitive().add_computed(label, value).stored());
}

}  // namespace yasps
