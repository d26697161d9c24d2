#pragma once

// What the rows of the barrier and of friction depend on. Fixed kernels fill those rows from the closest
// points of each contact. Friction so depends on the positions through its normal force, its tangents and its
// weights, as well as through its slip.

#include "engine/simulation/adjoint/adjoint_kernels.h"
#include "engine/simulation/adjoint/explaining.h"

namespace yasps {

class ContactFormulas {
 public:
  ContactFormulas(ModelContext& context, const BodyModel& bodies, ContactModel& contact,
                  Explanations& explanations);

  // After a round has been put back.
  void refresh();

  // The rest is for formulas of the primitive that has every contact.
  Primitive& pairs() const { return *pairs_; }
  const Connectivity& corners() const { return *contact_->energies().all->corners; }
  const Connectivity& bodies() const { return *bodies_of_; }
  const Connectivity& followers() const { return *followers_; }
  Expr fact(std::size_t offset) const { return member_at(*facts_, offset); }
  Matrix weights() const { return members_at(*closest_, offsetof(ClosestPoints, weights), {4, 1}); }
  Matrix normal() const { return members_at(*closest_, offsetof(ClosestPoints, normal), kVector3); }
  Expr friction() const;
  Expr restitution() const;
  // On its first body, with friction.
  Matrix force() const;

  // Of each row of friction: its force after the step before. Null if friction does not remember that.
  const Attribute* earlier_force() const { return remembers_ ? earlier_force_ : nullptr; }

 private:
  enum Trait { kOffset, kDistance, kSelfDistance, kStiffness, kAreaCap, kTraits };
  enum Column { kFrictionColumn, kStiffnessColumn, kRestitutionColumn };

  void add_traits();
  Expr trait(Trait which, int side) const { return gather(*bodies_of_, *traits_, side)[which]; }
  Expr of_body(Column column, int side) const;
  Expr of_rule(Column column) const;
  Expr contact_distance() const;
  Matrix closest_points() const;
  Matrix barrier_terms() const;
  Matrix friction_terms() const;
  Matrix lead_of_friction(Expr creep, Expr bound) const;

  ModelContext* context_;
  const BodyModel* bodies_;
  ContactModel* contact_;
  Primitive* pairs_;
  bool remembers_;
  Attribute* closest_;
  Attribute* facts_;
  Connectivity* bodies_of_;
  Connectivity* followers_;
  Connectivity* area_vertex_;
  Connectivity* area_edge_ = nullptr;
  Connectivity* rules_ = nullptr;
  const Attribute* traits_ = nullptr;
  const Attribute* vertex_areas_ = nullptr;
  const Attribute* edge_areas_ = nullptr;
  std::vector<Connectivity*> pair_of_stencil_;
  Connectivity* pair_of_friction_ = nullptr;
  Attribute* earlier_force_ = nullptr;
  Attribute* friction_force_ = nullptr;  // of each contact; only its adjoint is used
};

}  // namespace yasps
