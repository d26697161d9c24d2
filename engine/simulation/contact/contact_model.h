#pragma once

#include "engine/simulation/contact/obstacle_set.h"

namespace yasps {

// One contact or friction force. Point i takes weights[i] times it; the positive weights are the first
// body's.
struct PointForce {
  std::array<int, 4> slots;
  std::array<double, 4> weights;
  BodyPair bodies;
  Vec3 force;
  bool is_friction;
};

// Keeps the contact energies in step with the bodies' positions, and bounds their moves.
class ContactModel {
 public:
  // `energies` must have been made for the same bodies.
  ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies);

  // From now on, only pairs with a body that is awake count. The partition must outlive it.
  void divide(const Partition& partition);
  // After bodies have fallen asleep or, with `woke`, have woken too. The contacts are then those of the rest.
  void refocus(bool some_asleep, bool woke);

  // Finds the contacts from nothing: at the start, and after the bodies were put back.
  void reset();
  // The contacts must be those of the present positions.
  void begin_step();
  // Takes the normal forces and tangents that friction uses from the present contacts: for the pairs with a
  // body whose flag is set in `chosen` (device memory), or for all.
  void lag_friction(const std::uint8_t* chosen = nullptr);
  bool has_friction() const { return energies_->friction.has_value(); }
  // For each body, in device memory: whether it has a contact with friction, as that was last lagged.
  const std::uint8_t* rubs() const { return rubs_.data(); }

  // See reopen_gaps.
  void stiffen();

  // Finds the pairs that may meet in a motion; the narrow phase can then bound it, or any first part of it.
  void sweep(const Motion& motion) { broad_.sweep(motion); }
  // After the bodies have moved along the path that was swept.
  void update();
  // Until the next `update`, replaces the barrier by an augmented Lagrangian of the pairs that obstruct this
  // motion, which must be the one swept. Each further call is one update of the multipliers.
  void face_obstacles(const Motion& motion);
  // After a Newton step from `start` toward `end`; see brake_reversals.
  void brake_friction(const Vec3* start, const Vec3* end);

  // Finds the forces at the present positions. Friction's depend on the slip in this step, so the last
  // measurement must come before the step ends.
  void measure_loads();
  const Buffer<BodyLoad>& loads() const { return loads_; }
  // As last measured.
  std::vector<PointForce> forces();

  const NarrowPhase& narrow_phase() const { return narrow_; }
  BroadPhase& broad_phase() { return broad_; }
  const PairTable& pair_table() const { return table_; }
  // "vertex 3 of 'a' and vertex 7 of 'b'"
  std::string describe(Key pair) const;
  // The same for the pair with the smallest gap, with that gap; empty with no contacts.
  std::string describe_tightest() const;

 private:
  ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies,
               const CollisionMesh& mesh);
  ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies,
               const CollisionMesh& mesh, const CollisionSetup& setup);

  BarrierRows make_room(const ContactRows& rows, int first, int count) const;
  void add_to_state();
  void fill_stencils();
  const double* normal_forces();

  ModelContext* context_;
  const BodyModel* bodies_;
  const ContactEnergies* energies_;
  PairTable table_;
  BroadPhase broad_;
  NarrowPhase narrow_;
  Buffer<BodyStiffness> stiffness_;
  Buffer<double> gaps_;
  Buffer<int> ranks_;
  Buffer<BodyPair> rubbing_;
  Buffer<std::uint8_t> rubs_;
  Buffer<BodyPair> kept_pairs_;
  Buffer<int> kept_corners_;
  Buffer<FrictionTerms> kept_terms_;
  Buffer<Vec3> friction_forces_;
  KeyGroups forces_by_body_;
  Buffer<BodyLoad> loads_;
  std::optional<ObstacleSet> obstacles_;
  long steps_ = 0;
  bool all_filled_ = false;
  Stamp measured_ = -1;
};

}  // namespace yasps
