#include "engine/simulation/contact/contact_model.h"

#include <algorithm>

#include "engine/simulation/contact/contact_notes.h"
#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

// The trees only slow down as things move; no result depends on them.
constexpr int kStepsPerRebuild = 4;
constexpr int kLongestWait = 16;
// A narrow clearance is looked for on the host, so only now and then.
constexpr int kStepsPerLook = 16;
// The short steps of a bounce take fewer iterations than this.
constexpr int kImpactIterations = 16;

}  // namespace

ContactModel::ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies)
    : ContactModel(context, bodies, energies, std::nullopt) {}

// `lists` is only a place to keep them in while the members are made.
ContactModel::ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies,
                           std::optional<CollisionLists> lists)
    : context_(&context),
      bodies_(&bodies),
      energies_(&energies),
      settings_(context, bodies),
      broad_(context.device(), lists.emplace(list_primitives(context, bodies, settings_.table())),
             settings_.table()),
      narrow_(broad_),
      stiffness_(context.device()),
      gaps_(context.device()),
      raised_at_(context.device(), std::vector<double>(2 * bodies.instances().size())),
      last_gaps_(context.device()),
      friction_(context, bodies, energies, broad_.shapes()),
      forces_by_body_(context.device()),
      loads_(context.device(), std::vector<BodyLoad>(bodies.instances().size())),
      touches_(context.device()),
      pair_forces_(context, bodies.history(), "contact/pair forces",
                   2 * loads_.size() * context.clocks().in_world()),
      place_of_slot_(context.device()),
      shares_(context.device()) {
  if (energies.obstacles) obstacles_.emplace(context, bodies, *energies.obstacles);
  const SceneSpec& spec = context.spec();
  std::vector<BodyStiffness> stiffness;
  for (const double initial : initial_stiffness(context, bodies, lists->vertex_area))
    stiffness.push_back({initial, {initial}, {initial}});
  stiffness_.upload(stiffness);
  if (bodies.history().is_multistep() || (has_friction() && !spec.contact.friction_iterations))
    touches_.zero(stiffness.size());
  if (spec.contact.report_vertices || spec.keeps_vertex_forces) {
    vertex_forces_.emplace(context, bodies.history(), "contact/vertex forces",
                           Key{2} * bodies.points().count());
    std::vector<int> places(bodies.slots().size());
    for (int place = 0; place < count_of(places); ++place) places[bodies.slots()[place]] = place;
    place_of_slot_.upload(places);
  }
  looks_for_clearance_ =
      spec.contact.distance && std::ranges::any_of(pair_table().bodies(), [](const ContactBody& body) {
        return body.movable && !body.yields;
      });
  add_to_state();
  settings_.follow_parameters();
  reset();
}

void ContactModel::part_joints(std::span<const std::uint8_t> parted) {
  settings_.part_joints(parted);
  reset();
}

double* ContactModel::share_distances() {
  shares_.upload(std::vector<double>(loads_.size(), 1));
  context_->state().add("contact/shares of the distance", shares_, context_->clocks().instances());
  broad_.narrow_by(shares_.data());
  touches_.zero(loads_.size());
  return shares_.data();
}

void ContactModel::expect_impacts() {
  impacts_.emplace(narrow_.contacts(), stiffness_.count());
  context_->state().add("contact/stiffness for impacts", impacts_->stiffness(),
                        context_->clocks().instances());
}

void ContactModel::prepare_for_impacts(const ImpactNeed* needs) {
  if (impacts_->prepare(table(), pace(), stiffness_.data(), needs)) fill_stencils();
}

const double* ContactModel::find_strikes() {
  return impacts_->find_strikes(table(),
                                reinterpret_cast<const Vec3*>(bodies_->history().velocity().values()));
}

void ContactModel::excuse_from_impacts(const std::uint8_t* moved) {
  if (!impacts_) return;
  impacts_->excuse(table(), moved);
  fill_stencils();
}

StiffnessView ContactModel::stiffness_view() const {
  return {stiffness_.data(), impacts_ ? impacts_->stiffness().data() : nullptr};
}

void ContactModel::reset() {
  const Vec3* positions = bodies_->positions();
  broad_.forget();
  broad_.sweep({positions, positions});
  update();
}

void ContactModel::add_to_state() {
  State& state = context_->state();
  const Domain& instances = context_->clocks().instances();
  state.add("contact/stiffness", stiffness_, instances);
  state.add("contact/stiffened gaps", raised_at_, instances);
  state.add("contact/loads", loads_, instances);
  constexpr State::Kind kCache = State::Kind::cache;
  const BroadPhase::Memory search = broad_.memory();
  state.add_keyed("contact/search/candidates", search.candidates,
                  Key{1} << broad_.shapes().bits_within_world(), kCache);
  state.add("contact/search/anchor within", search.anchor_within, bodies_->points(), kCache);
  state.add("contact/search/anchor between", search.anchor_between, bodies_->points(), kCache);
  state.add("contact/search/margins within", search.margins_within, instances, kCache);
  state.add("contact/search/margin between", search.margins_between, context_->clocks().worlds(), kCache);
  state.add("contact/search/missed", search.missed, instances, kCache);
}

void ContactModel::follow_jump(const std::uint8_t* chosen) {
  friction_.clear();
  broad_.outdate_boxes();
  if (chosen != nullptr) broad_.sweep({bodies_->positions(), bodies_->positions()}, chosen);
}

void ContactModel::divide(const Partition& partition) {
  const Islands islands = partition.islands();
  broad_.divide(islands.awake, partition.is_trivial() ? nullptr : islands.root_of);
}

void ContactModel::refocus(bool some_asleep, bool woke) {
  some_asleep_ = some_asleep;
  broad_.refocus(some_asleep, woke);
  if (woke || narrow_.contacts().size() > 0) update();
}

void ContactModel::begin_step() {
  settings_.follow_parameters();
  if (looks_for_clearance_ && steps_ % kStepsPerLook == 0) {
    const std::string note =
        note_on_clearance(context_->spec(), *bodies_, pair_table().on_host(), contacts_of(0));
    if (!note.empty()) context_->warn(context_->world_prefix(0) + note);
    looks_for_clearance_ = note.empty();
  }
  ++steps_;
  // A rebuild costs as much for a few bodies as for all, so it waits for a step in which all take part.
  if (++tree_age_ >= (some_asleep_ ? kLongestWait : kStepsPerRebuild)) {
    broad_.outdate_trees();
    tree_age_ = 0;
  }
  lag_friction();
  last_gaps_.zero(raised_at_.size());
  if (adapt_stiffness(narrow_.contacts(), table(), pace(), gaps_, raised_at_, stiffness_)) fill_stencils();
}

StepPace ContactModel::pace() const {
  return {context_->clocks().view(), context_->spec().time.is_static() ? nullptr : context_->gravity(),
          context_->is_differentiable()};
}

std::vector<std::pair<int, Contact>> ContactModel::contacts_of(int world) const {
  if (narrow_.contacts().size() == 0) return {};
  std::vector<std::uint8_t> flags(loads_.size());
  std::fill_n(flags.begin() + std::ptrdiff_t{1} * world * context_->clocks().in_world(),
              context_->clocks().in_world(), 1);
  return read_contacts(narrow_.contacts(), Buffer<std::uint8_t>(context_->device(), flags).data(), kInfinity);
}

void ContactModel::end_step(const Vec3* rebounds) {
  record_forces(rebounds);
  friction_.end_step(table());
}

void ContactModel::record_forces(const Vec3* rebounds) {
  measure_loads();
  History& history = bodies_->history();
  const BulkMotion* motions = context_->spec().contact.report_pairs ? history.measure_motions() : nullptr;
  ContactForces all = forces();
  all.rebounds = rebounds;
  write_pair_terms(context_->device(), all, motions, pair_forces_);
  pair_forces_.record();
  if (!vertex_forces_) return;
  write_vertex_terms(context_->device(), all, history.instance_of(), place_of_slot_.data(), *vertex_forces_);
  vertex_forces_->record();
}

void ContactModel::stiffen(int iterations, const double* step_lengths) {
  bool has_changed = reopen_gaps(narrow_.contacts(), table(), pace(), iterations, step_lengths, gaps_,
                                 last_gaps_, stiffness_);
  if (impacts_ && iterations >= kImpactIterations)
    has_changed |= impacts_->soften(table(), pace(), stiffness_.data());
  if (has_changed) fill_stencils();
}

void ContactModel::lag_friction(const std::uint8_t* chosen) {
  if (has_friction()) friction_.lag(narrow_.contacts(), normal_forces(), table(), chosen, false);
}

void ContactModel::revisit_step() {
  settings_.follow_parameters();
  fill_stencils();
  const double* forces = normal_forces();
  if (has_friction()) friction_.lag(narrow_.contacts(), forces, table(), nullptr, true);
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
  write_barrier_rows(context_->device(), parts, table(), stiffness_view());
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
  obstacles_->face(motion, narrow_, table(), stiffness_view());
}

const double* ContactModel::normal_forces() {
  if (!std::exchange(all_filled_, true)) {
    write_barrier_rows(context_->device(), {make_room(*energies_->all, 0, narrow_.contacts().count())},
                       table(), stiffness_view());
  }
  return context_->evaluator().values(*energies_->normal_force);
}

void ContactModel::measure_loads() {
  if (measured_ == context_->scene().now()) return;
  ContactForces all = forces();
  if (const History& history = bodies_->history(); history.is_multistep()) {
    all.start_velocities = reinterpret_cast<const Vec3*>(history.velocity().values());
    all.start_motions = history.start_motions();
  }
  sum_loads(all, forces_by_body_, loads_, touches_);
  measured_ = context_->scene().now();
}

ContactForces ContactModel::forces() {
  return {narrow_.contacts().count(), narrow_.contacts().data(), normal_forces(), friction_.forces(), table(),
          bodies_->positions()};
}

std::vector<Markers::Arrow> ContactModel::arrows(int world) {
  const std::vector<std::pair<int, Contact>> contacts = contacts_of(world);
  if (contacts.empty()) return {};
  const std::vector<Vec3> x = bodies_->read_points(bodies_->positions(), {world, world + 1});
  const std::vector<double> sizes = download(context_->device(), normal_forces(), narrow_.contacts().size());
  std::vector<Markers::Arrow> result;
  for (auto [place, contact] : contacts) {
    for (int& slot : contact.vertices) slot = bodies_->point_rows().own(slot);
    const PointForce force = ContactForces{1, &contact, &sizes[place]}[0];
    result.push_back({force.place(x.data()), force.force});
  }
  return result;
}

std::string ContactModel::describe(Key pair) const {
  const PrimitivePair found = narrow_.describe(pair);
  return bodies_->describe_point(found.vertices[0]) + " and " +
         bodies_->describe_point(found.vertices[found.shape.first]);
}

std::string ContactModel::describe_tightest(int world) const {
  const int tightest = tightest_contact(narrow_.contacts(), table(), world);
  if (tightest < 0) return "";
  const Contact c = narrow_.contacts().read(tightest);
  const int other = c.vertices[c.threshold > 0 && c.weights[2] < 0 ? 2 : 1];
  return text(bodies_->describe_point(c.vertices[0]), " and ", bodies_->describe_point(other), ", ", c.gap,
              " m apart");
}

}  // namespace yasps
