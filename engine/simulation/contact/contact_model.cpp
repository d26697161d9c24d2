#include "engine/simulation/contact/contact_model.h"

#include <algorithm>

#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

// The trees only slow down as things move; no result depends on them.
constexpr int kStepsPerRebuild = 4;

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
      table_(make_pair_table(context, bodies)),
      broad_(context.device(), mesh, setup, table_),
      narrow_(broad_),
      stiffness_(context.device()),
      gaps_(context.device()),
      ranks_(context.device()),
      rubbing_(context.device()),
      rubs_(context.device()),
      kept_pairs_(context.device()),
      kept_corners_(context.device()),
      kept_terms_(context.device()),
      friction_forces_(context.device()),
      forces_by_body_(context.device()),
      loads_(context.device(), bodies.instances().size()) {
  if (energies.obstacles) obstacles_.emplace(context, bodies, *energies.obstacles);
  const SceneSpec& spec = context.spec();
  std::vector<BodyStiffness> stiffness;
  for (const double initial : initial_stiffness(spec, bodies, setup))
    stiffness.push_back({initial, {initial}, {initial}});
  stiffness_.upload(stiffness);
  rubs_.zero(stiffness.size());
  add_to_state();
  reset();
  measure_loads();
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
    rubbing_.resize(0);
    if (energies_->friction) energies_->friction->resize(0);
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
  if (++steps_ % kStepsPerRebuild == 0) broad_.outdate_trees();
  lag_friction();
  const double distance = context_->spec().contact.distance;
  const double elapsed =
      context_->spec().time.is_static()
          ? 1
          : context_->clock().step / std::sqrt(distance / reference_acceleration(context_->spec()));
  if (adapt_stiffness(narrow_.contacts(), distance, elapsed, gaps_, stiffness_)) fill_stencils();
}

void ContactModel::stiffen() {
  if (reopen_gaps(narrow_.contacts(), context_->spec().contact.distance, gaps_, stiffness_)) fill_stencils();
}

void ContactModel::lag_friction(const std::uint8_t* chosen) {
  if (!energies_->friction) return;
  const ContactRows& rows = *energies_->friction;
  const std::size_t kept = chosen == nullptr ? 0 : rubbing_.size();
  kept_pairs_.assign(rubbing_.data(), kept);
  kept_corners_.assign(rows.corners->indices(), 4 * kept);
  kept_terms_.assign(reinterpret_cast<const FrictionTerms*>(rows.terms->values()), kept);
  const FrictionSources sources{
      narrow_.contacts().count(),
      narrow_.contacts().data(),
      normal_forces(),
      table_.on_device(),
      chosen,
      {kept_pairs_.count(), kept_corners_.data(), kept_terms_.data(), kept_pairs_.data()}};
  const int count = rank_rubbing(sources, ranks_);
  rubbing_.resize(count);
  rubs_.zero(rubs_.size());
  if (!rows.resize(count)) return;
  write_friction_rows(context_->device(), sources, ranks_.data(),
                      {count, rows.corners->overwrite(), rows.overwrite<FrictionTerms>(), rubbing_.data()},
                      rubs_.data());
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

void ContactModel::brake_friction(const Vec3* start, const Vec3* end) {
  if (rubbing_.size() == 0) return;
  const ContactRows& rows = *energies_->friction;
  const NewtonPath path{reinterpret_cast<const Vec3*>(bodies_->previous().values()), start, end,
                        bodies_->positions()};
  brake_reversals(rubbing_, broad_.shapes().table, rows.corners->indices(), path,
                  context_->clock().step * context_->spec().contact.slip_velocity,
                  rows.overwrite<FrictionTerms>());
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
  if (energies_->friction)
    friction_forces_.assign(context_->evaluator().values_as<Vec3>(*energies_->friction_force),
                            rubbing_.size());
  sum_loads(narrow_.contacts(), normal_forces(), rubbing_, friction_forces_.data(), forces_by_body_, loads_);
  measured_ = context_->scene().now();
}

std::vector<PointForce> ContactModel::forces() {
  Device& device = context_->device();
  std::vector<PointForce> result;
  const std::vector<Contact> contacts = narrow_.contacts().download();
  const std::vector<double> sizes = download(device, normal_forces(), contacts.size());
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    const Contact& c = contacts[i];
    result.push_back({std::to_array(c.vertices),
                      std::to_array(c.weights),
                      {c.bodies[0], c.bodies[1]},
                      sizes[i] * c.normal,
                      false});
  }
  if (rubbing_.size() == 0) return result;
  const ContactRows& rows = *energies_->friction;
  const std::vector<BodyPair> pairs = rubbing_.download();
  const auto slots =
      download(device, reinterpret_cast<const std::array<int, 4>*>(rows.corners->indices()), pairs.size());
  const auto terms =
      download(device, reinterpret_cast<const FrictionTerms*>(rows.terms->values()), pairs.size());
  const auto friction = friction_forces_.download();
  for (std::size_t i = 0; i < pairs.size(); ++i)
    result.push_back({slots[i], std::to_array(terms[i].weights), pairs[i], friction[i], true});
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
