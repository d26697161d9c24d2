#pragma once

#include "engine/simulation/contact/contact_energies.h"

namespace yasps {

// The pairs in a trial state's way, as the rows of an augmented Lagrangian. See LookAhead.
class ObstacleSet {
 public:
  ObstacleSet(ModelContext& context, const BodyModel& bodies, const ContactRows& rows);

  void clear();
  // Adds the pairs that obstruct this motion, which must be the one swept, and updates the others'
  // multipliers.
  void face(const Motion& motion, const NarrowPhase& narrow, PairTable::View table, StiffnessView stiffness);

 private:
  ModelContext* context_;
  const ContactRows* rows_;
  Buffer<double> masses_;
  Buffer<Key> pairs_;
  Buffer<Contact> obstacles_;
  Buffer<Key> earlier_pairs_;
  Buffer<int> earlier_corners_;
  Buffer<ObstacleTerms> earlier_terms_;
};

}  // namespace yasps
