#include "engine/simulation/contact/contact_model.h"

#include <algorithm>

#include "engine/simulation/contact/contact_notes.h"
#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

// The trees only slow down as things move; no result depends on them.
constexpr int kStepsPerRebuild = 4;
// A narrow clearance is looked for on the host, so only now and then.
constexpr int kStepsPerLook = 16;

std::vector<std::uint8_t> parted_at_first(const SceneSpec& spec, const BodyModel& bodies) {
  std::vector<std::uint8_t> parted;
  for (const JointSpec& joint : spec.joints)
    parted.push_back(joint.collide.value_or(scenery_pair(joint, bodies).has_value()) ? 0 : 1);
  return parted;
}

}  // namespace

ContactModel::ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies)
    : ContactModel(context, bodies, energies, make_collision_mesh(bodies)) {}

ContactModel::ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies,
                           const CollisionMesh& mesh)
    : ContactModel(context, bodies, energies, mesh, make_collision_setup(context, bodies, mesh)) {}

ContactModel::ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies,
                           const CollisionMesh& mesh, const CollisionSetup& setup)
    : context_(&context),
      bodies_(&bodies),
      energies_(&energies),
      parted_(parted_at_first(context.spec(), bodies)),
      table_(make_pair_table(context, bodies, parted_)),
      broad_(context.device(), mesh, setup, table_),
      narrow_(broad_),
      stiffness_(context.device()),
      gaps_(context.device()),
      raised_at_(context.device(), std::vector<double>(2 * bodies.instances().size())),
      friction_(context, bodies, energies),
      forces_by_body_(context.device()),
      loads_(context.device(), bodies.instances().size()),
      touches_(context.device()),
      pair_forces_(context, bodies.history(), "contact/pair forces", 2 * loads_.size() * loads_.size()) {
  if (energies.obstacles) obstacles_.emplace(context, bodies, *energies.obstacles);
  const SceneSpec& spec = context.spec();
  std::vector<BodyStiffness> stiffness;
  for (const double initial : initial_stiffness(spec, bodies, setup))
    stiffness.push_back({initial, {initial}, {initial}});
  stiffness_.upload(stiffness);
  if (bodies.history().is_multistep() || (has_friction() && !spec.contact.friction_iterations))
    touches_.zero(stiffness.size());
  if (spec.contact.report_vertices)
    vertex_forces_.emplace(context, bodies.history(), "contact/vertex forces",
                           Key{2} * bodies.points().count());
  looks_for_clearance_ =
      spec.contact.distance && std::ranges::any_of(table_.bodies(), [](const ContactBody& body) {
        return body.movable && !body.yields;
      });
  add_to_state();
  part_joints({});
}

void ContactModel::part_joints(std::span<const int> joints) {
  for (const int joint : joints) parted_[joint] = 1;
  if (!joints.empty()) table_ = make_pair_table(*context_, *bodies_, parted_);
  reset();
  record_forces({context_->clock().step, true});
}

void ContactModel::reset() {
  const Vec3* positions = bodies_->positions();
  broad_.forget();
  broad_.sweep({positions, positions});
  update();
}

void ContactModel::add_to_state() {
  State& state = context_->state();
  state.add("contact/steps", steps_);
  state.add("contact/stiffness", stiffness_);
  state.add("contact/stiffened gaps", raised_at_);
  state.add("contact/loads", loads_);
  state.add("contact/positions", narrow_.measured_at());
  const BroadPhase::Memory search = broad_.memory();
  state.add("contact/search/candidates", search.candidates, true);
  state.add("contact/search/anchor within", search.anchor_within);
  state.add("contact/search/anchor between", search.anchor_between);
  state.add("contact/search/margins within", search.margins_within);
  state.add("contact/search/margin between", search.margin_between);
  state.after_restore([this] {
    broad_.outdate_trees();
    const Vec3* positions = narrow_.measured_at().data();
    // A negative margin says that the candidates were not kept.
    if (broad_.memory().margin_between < 0) {
      broad_.forget();
      broad_.sweep({positions, positions});
    }
    if (obstacles_) obstacles_->clear();
    narrow_.find_contacts(positions);
    fill_stencils();
  });
}

void ContactModel::divide(const Partition& partition) {
  const Islands islands = partition.islands();
  broad_.divide(islands.awake, partition.is_trivial() ? nullptr : islands.root_of);
}

void ContactModel::refocus(bool some_asleep, bool woke) {
  broad_.refocus(some_asleep, woke);
  if (woke || narrow_.contacts().size() > 0) update();
}

void ContactModel::begin_step() {
  has_stiffened_ = false;
  if (looks_for_clearance_ && steps_ % kStepsPerLook == 0) {
    const std::string note =
        note_on_clearance(context_->spec(), *bodies_, table_.on_host(), narrow_.contacts().download());
    if (!note.empty()) context_->warn(note);
    looks_for_clearance_ = note.empty();
  }
  if (++steps_ % kStepsPerRebuild == 0) broad_.outdate_trees();
  lag_friction();
  if (adapt_stiffness(narrow_.contacts(), table_.on_device(), pace(), gaps_, raised_at_, stiffness_))
    fill_stencils();
}

double ContactModel::pace() const {
  const SceneSpec& spec = context_->spec();
  return spec.time.is_static() ? 0 : context_->clock().step * std::sqrt(reference_acceleration(spec));
}

void ContactModel::end_step(Averaging averaging, const Vec3* rebounds) {
  record_forces(averaging, rebounds);
  friction_.end_step(broad_.shapes().key_bits());
}

void ContactModel::record_forces(Averaging averaging, const Vec3* rebounds) {
  measure_loads();
  History& history = bodies_->history();
  const BulkMotion* motions = context_->spec().contact.report_pairs ? history.measure_motions() : nullptr;
  ContactForces all = forces();
  all.rebounds = rebounds;
  write_pair_terms(context_->device(), all, loads_.count(), motions, pair_forces_);
  pair_forces_.record(averaging);
  if (!vertex_forces_) return;
  write_vertex_terms(context_->device(), all, history.instance_of(), *vertex_forces_);
  vertex_forces_->record(averaging);
}

void ContactModel::stiffen(int iterations) {
  if (!reopen_gaps(narrow_.contacts(), table_.on_device(), pace(), iterations, gaps_, stiffness_)) return;
  has_stiffened_ = true;
  fill_stencils();
}

void ContactModel::lag_friction(const std::uint8_t* chosen) {
  if (has_friction()) friction_.lag(narrow_.contacts(), normal_forces(), table_.on_device(), chosen);
}

BarrierRows ContactModel::make_room(const ContactRows& rows, int first, int count) const {
  if (!rows.resize(count)) return {};
  return {count, rows.corners->arity(), narrow_.contacts().data() + first, rows.corners->overwrite(),
          rows.overwrite<BarrierTerms>()};
}

void ContactModel::fill_stencils() {
  std::vector<BarrierRows> parts(kStencils);
  for (int k = 0; k < kStencils; ++k)
    parts[k] = make_room(energies_->stencils[k], narrow_.first(Stencil{k}), narrow_.count(Stencil{k}));
  write_barrier_rows(context_->device(), parts, table_.on_device(), stiffness_.data());
  all_filled_ = false;
}

void ContactModel::update() {
  if (obstacles_) obstacles_->clear();
  narrow_.find_contacts(bodies_->positions());
  measured_ = -1;
  fill_stencils();
}

void ContactModel::face_obstacles(const Motion& motion) {
  for (const ContactRows& rows : energies_->stencils) rows.resize(0);
  obstacles_->face(motion, narrow_, table_.on_device(), stiffness_.data());
}

const double* ContactModel::normal_forces() {
  if (!std::exchange(all_filled_, true)) {
    write_barrier_rows(context_->device(), {make_room(*energies_->all, 0, narrow_.contacts().count())},
                       table_.on_device(), stiffness_.data());
  }
  return context_->evaluator().values(*energies_->normal_force);
}

void ContactModel::measure_loads() {
  if (measured_ == context_->scene().now()) return;
  sum_loads(forces(), forces_by_body_, loads_, touches_);
  measured_ = context_->scene().now();
}

ContactForces ContactModel::forces() {
  return {narrow_.contacts().count(), narrow_.contacts().data(), normal_forces(),
          friction_.forces(),         table_.on_device(),        bodies_->positions()};
}

std::vector<Markers::Arrow> ContactModel::arrows() {
  const std::vector<Vec3> x = bodies_->read_positions();
  const std::vector<Contact> contacts = narrow_.contacts().download();
  const std::vector<double> sizes = download(context_->device(), normal_forces(), contacts.size());
  const ContactForces on_host{count_of(contacts), contacts.data(), sizes.data()};
  std::vector<Markers::Arrow> result;
  for (int i = 0; i < on_host.count(); ++i) result.push_back({on_host[i].place(x.data()), on_host[i].force});
  return result;
}

std::string ContactModel::describe(Key pair) const {
  const PrimitivePair found = narrow_.describe(pair);
  return bodies_->describe_point(found.vertices[0]) + " and " +
         bodies_->describe_point(found.vertices[found.shape.first]);
}

std::string ContactModel::describe_tightest() const {
  const std::vector<Contact> contacts = narrow_.contacts().download();
  if (contacts.empty()) return "";
  const Contact& c = *std::ranges::min_element(contacts, {}, &Contact::gap);
  const int other = c.vertices[c.threshold > 0 && c.weights[2] < 0 ? 2 : 1];
  return text(bodies_->describe_point(c.vertices[0]), " and ", bodies_->describe_point(other), ", ", c.gap,
              " m apart");
}

}  // namespace yasps
