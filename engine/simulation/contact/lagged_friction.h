#pragma once

#include "engine/simulation/contact/contact_energies.h"
#include "engine/simulation/contact/load_kernels.h"

namespace yasps {

// The rows of the friction energy. Each is *lagged*: it keeps the normal force and the tangents that its
// contact had when the row was made.
//
// Friction is smooth, so a contact that sticks still slips a little. With an automatic `slip_velocity` it
// starts each step with the force that it ended the last one with, as a spring would, and so does not creep.
class LaggedFriction {
 public:
  // The energies may have no friction; it then has no rows.
  LaggedFriction(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies,
                 const CollisionShapes& shapes);

  // Makes the rows anew: for the pairs with a body whose flag is set in `chosen` (device memory), or for all.
  void lag(const Buffer<Contact>& contacts, const double* normal_forces, PairTable::View table,
           const std::uint8_t* chosen, bool lists_idle);
  // After that has been done for all: contact i has the row ranks[i], unless that is ranks[i + 1].
  const int* ranks() const { return ranks_.data(); }
  KeptForces kept() const { return {kept_.count(), kept_.data()}; }
  const Buffer<Rubbing>& pairs() const { return rubbing_; }
  const KeyedLayout& layout() const { return layout_; }
  // After a Newton step from `start` toward `end`; see brake_reversals.
  void brake(const Vec3* start, const Vec3* end, PairTable::View table);
  // Before the model's updates.
  void end_step(PairTable::View table);
  // Until the next `lag`.
  void clear();

  // For each body, in device memory: whether it has a row.
  const std::uint8_t* rubs() const { return rubs_.data(); }
  // With their forces at the present positions.
  FrictionForces forces() const;

 private:
  const FrictionTerms* terms() const {
    return reinterpret_cast<const FrictionTerms*>(energies_->friction->terms->values());
  }

  ModelContext* context_;
  const BodyModel* bodies_;
  const ContactEnergies* energies_;
  Buffer<int> ranks_;
  Buffer<Rubbing> rubbing_;
  Buffer<std::uint8_t> rubs_;
  Buffer<Rubbing> earlier_pairs_;
  Buffer<int> earlier_corners_;
  Buffer<FrictionTerms> earlier_terms_;
  KeyedLayout layout_;
  Buffer<KeptForce> kept_;
  Buffer<KeptForce> latest_;
  Buffer<Word> merged_;
};

}  // namespace yasps
