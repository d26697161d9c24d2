#include "engine/simulation/contact/lagged_friction.h"

namespace yasps {

LaggedFriction::LaggedFriction(ModelContext& context, const BodyModel& bodies,
                               const ContactEnergies& energies)
    : context_(&context),
      bodies_(&bodies),
      energies_(&energies),
      ranks_(context.device()),
      rubbing_(context.device()),
      rubs_(context.device()),
      earlier_pairs_(context.device()),
      earlier_corners_(context.device()),
      earlier_terms_(context.device()),
      kept_keys_(context.device()),
      kept_forces_(context.device()) {
  rubs_.zero(bodies.instances().size());
  context.state().add("contact/rubbing pairs", kept_keys_, true);
  context.state().add("contact/friction forces", kept_forces_, true);
  context.state().after_restore([this] {
    rubbing_.resize(0);
    if (energies_->friction) energies_->friction->resize(0);
  });
}

void LaggedFriction::lag(const Buffer<Contact>& contacts, const double* normal_forces, PairTable::View table,
                         const std::uint8_t* chosen) {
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
      {earlier_pairs_.count(), earlier_corners_.data(), earlier_terms_.data(), earlier_pairs_.data()}};
  const int count = rank_rubbing(sources, ranks_);
  rubbing_.resize(count);
  rubs_.zero(rubs_.size());
  if (!rows.resize(count)) return;
  const History& history = bodies_->history();
  const SlipOrigins origins{history.view(),
                            history.past(),
                            {kept_keys_.count(), kept_keys_.data(), kept_forces_.data()},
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

void LaggedFriction::end_step(int key_bits) {
  if (!energies_->friction || context_->spec().contact.slip_velocity) return;
  keep_forces(rubbing_, forces().forces, key_bits, ranks_, kept_keys_, kept_forces_);
}

FrictionForces LaggedFriction::forces() const {
  if (rubbing_.size() == 0) return {};
  return {rubbing_.count(), rubbing_.data(), energies_->friction->corners->indices(), terms(),
          context_->evaluator().values_as<Vec3>(*energies_->friction_force)};
}

}  // namespace yasps
