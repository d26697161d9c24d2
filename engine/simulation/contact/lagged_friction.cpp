#include "engine/simulation/contact/lagged_friction.h"

namespace yasps {

LaggedFriction::LaggedFriction(ModelContext& context, const BodyModel& bodies,
                               const ContactEnergies& energies, const CollisionShapes& shapes)
    : context_(&context),
      bodies_(&bodies),
      energies_(&energies),
      ranks_(context.device()),
      rubbing_(context.device()),
      rubs_(context.device()),
      earlier_pairs_(context.device()),
      earlier_corners_(context.device()),
      earlier_terms_(context.device()),
      layout_{sizeof(KeptForce) / sizeof(Word), Key{1} << shapes.bits_within_world(),
              context.clocks().in_world(), context.world_count()},
      kept_(context.device()),
      latest_(context.device()),
      merged_(context.device()) {
  rubs_.zero(bodies.instances().size());
  context.state().add_keyed("contact/friction forces", kept_, layout_.keys_in_world);
}

void LaggedFriction::clear() {
  rubbing_.resize(0);
  if (energies_->friction) energies_->friction->resize(0);
}

void LaggedFriction::lag(const Buffer<Contact>& contacts, const double* normal_forces, PairTable::View table,
                         const std::uint8_t* chosen, bool lists_idle) {
  const ContactRows& rows = *energies_->friction;
  const std::size_t kept = chosen == nullptr ? 0 : rubbing_.size();
  earlier_pairs_.assign(rubbing_.data(), kept);
  earlier_corners_.assign(rows.corners->indices(), 4 * kept);
  earlier_terms_.assign(terms(), kept);
  const FrictionSources sources{
      contacts.count(),
      contacts.data(),
      normal_forces,
      table,
      chosen,
      {earlier_pairs_.count(), earlier_corners_.data(), earlier_terms_.data(), earlier_pairs_.data()},
      lists_idle};
  const int count = rank_rubbing(sources, ranks_);
  rubbing_.resize(count);
  rubs_.zero(rubs_.size());
  if (!rows.resize(count)) return;
  const History& history = bodies_->history();
  const SlipOrigins origins{history.view(), history.past(), this->kept(),
                            context_->spec().contact.slip_velocity.value_or(0)};
  write_friction_rows(context_->device(), sources, origins, ranks_.data(),
                      {count, rows.corners->overwrite(), rows.overwrite<FrictionTerms>(), rubbing_.data()},
                      rubs_.data());
}

void LaggedFriction::brake(const Vec3* start, const Vec3* end, PairTable::View table) {
  if (rubbing_.size() == 0) return;
  const ContactRows& rows = *energies_->friction;
  brake_reversals(rubbing_, table, rows.corners->indices(),
                  {bodies_->history().past().starts[0], start, end, bodies_->positions()},
                  rows.overwrite<FrictionTerms>());
}

void LaggedFriction::end_step(PairTable::View table) {
  if (!energies_->friction || context_->spec().contact.slip_velocity || kept_.size() + rubbing_.size() == 0)
    return;
  list_forces(rubbing_, forces().forces, table, latest_);
  const auto words_of = [this](const Buffer<KeptForce>& rows) {
    return std::span(reinterpret_cast<const Word*>(rows.data()), rows.size() * layout_.words);
  };
  merge_rows(layout_, words_of(kept_), words_of(latest_), context_->clocks().view().kept, merged_);
  kept_.assign(reinterpret_cast<const KeptForce*>(merged_.data()), merged_.size() / layout_.words);
}

FrictionForces LaggedFriction::forces() const {
  if (rubbing_.size() == 0) return {};
  return {rubbing_.count(), rubbing_.data(), energies_->friction->corners->indices(), terms(),
          context_->evaluator().values_as<Vec3>(*energies_->friction_force)};
}

}  // namespace yasps
