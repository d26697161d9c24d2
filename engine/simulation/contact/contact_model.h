#pragma once

#include "engine/simulation/contact/lagged_friction.h"
#include "engine/simulation/contact/load_kernels.h"
#include "engine/simulation/contact/obstacle_set.h"
#include "engine/simulation/contact/pair_settings.h"

namespace yasps {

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
  // After the bodies that are `chosen` have been put elsewhere, which must be awake. Null means that only
  // whole worlds were restored, with their caches. `update` must follow.
  void follow_jump(const std::uint8_t* chosen);
  // See PairSettingsModel.
  void part_joints(std::span<const std::uint8_t> parted);
  // Has the forces of the present contacts be the mean ones, for the instances that are `kept`.
  void record_forces(const Vec3* rebounds = nullptr);

  // The contacts must be those of the present positions.
  void begin_step();
  // In its place, for a step that has been solved: fills all rows as they were at its end.
  void revisit_step();
  // Before the model's updates. `rebounds` has a further force for each contact, or is null.
  void end_step(const Vec3* rebounds);
  // Takes the normal forces and tangents that friction uses from the present contacts: for the pairs with a
  // body whose flag is set in `chosen` (device memory), or for all.
  void lag_friction(const std::uint8_t* chosen = nullptr);
  bool has_friction() const { return energies_->friction.has_value(); }
  // For each body, in device memory: whether it has a contact with friction, as that was last lagged.
  const std::uint8_t* rubs() const { return friction_.rubs(); }

  // Gives each instance a share of its contact distance, which starts at 1 and is part of the state. Returns
  // those, in device memory. `update` must follow any change of them.
  double* share_distances();
  // Gives each instance a stiffness for impacts, which is part of the state. For the rest, see
  // ImpactReadiness.
  void expect_impacts();
  void prepare_for_impacts(const ImpactNeed* needs);
  const double* find_strikes();
  void excuse_from_impacts(const std::uint8_t* moved);
  // After so many iterations of a step; see reopen_gaps.
  void stiffen(int iterations, const double* step_lengths);
  // Finds the pairs that may meet in a motion; the narrow phase can then bound it, or any first part of it.
  void sweep(const Motion& motion) { broad_.sweep(motion); }
  // After the bodies have moved along the path that was swept.
  void update();
  // Until the next `update`, replaces the barrier by an augmented Lagrangian of the pairs that obstruct this
  // motion, which must be the one swept. Each further call is one update of the multipliers.
  void face_obstacles(const Motion& motion);
  // After a Newton step from `start` toward `end`; see brake_reversals.
  void brake_friction(const Vec3* start, const Vec3* end) {
    friction_.brake(start, end, broad_.shapes().table);
  }

  // Finds the forces at the present positions. Friction's depend on the slip in this step, so the last
  // measurement must come before the step ends.
  void measure_loads();
  const Buffer<BodyLoad>& loads() const { return loads_; }
  // Likewise. It is null if nothing has any use for it.
  const BodyTouch* touches() const { return touches_.size() == 0 ? nullptr : touches_.data(); }
  // At the present positions.
  ContactForces forces();

  // The mean forces of the last step; see write_pair_terms and write_vertex_terms. The second is null unless
  // the scene reports it.
  const ImpulseLedger& pair_forces() const { return pair_forces_; }
  const ImpulseLedger* vertex_forces() const { return vertex_forces_ ? &*vertex_forces_ : nullptr; }
  // The normal forces at the present positions.
  std::vector<Markers::Arrow> arrows(int world);

  const ContactEnergies& energies() const { return *energies_; }
  const PairSettingsModel& settings() const { return settings_; }
  const LaggedFriction& friction() const { return friction_; }
  const Buffer<BodyStiffness>& stiffness() const { return stiffness_; }
  StiffnessView stiffness_view() const;
  const NarrowPhase& narrow_phase() const { return narrow_; }
  BroadPhase& broad_phase() { return broad_; }
  const PairTable& pair_table() const { return settings_.table(); }
  // For the loops. It knows which bodies are awake.
  PairTable::View table() const { return broad_.shapes().table; }
  // "vertex 3 of 'a' and vertex 7 of 'b'"
  std::string describe(Key pair) const;
  // The same for the pair with the smallest gap, with that gap; empty with no contacts.
  std::string describe_tightest(int world) const;

 private:
  ContactModel(ModelContext& context, const BodyModel& bodies, const ContactEnergies& energies,
               std::optional<CollisionLists> lists);

  BarrierRows make_room(const ContactRows& rows, int first, int count) const;
  void add_to_state();
  void fill_stencils();
  StepPace pace() const;
  std::vector<std::pair<int, Contact>> contacts_of(int world) const;

  const double* normal_forces();

  ModelContext* context_;
  const BodyModel* bodies_;
  const ContactEnergies* energies_;
  PairSettingsModel settings_;
  BroadPhase broad_;
  NarrowPhase narrow_;
  Buffer<BodyStiffness> stiffness_;
  std::optional<ImpactReadiness> impacts_;
  Buffer<double> gaps_;
  Buffer<double> raised_at_;
  Buffer<double> last_gaps_;  // within this step
  LaggedFriction friction_;
  KeyGroups forces_by_body_;
  Buffer<BodyLoad> loads_;
  Buffer<BodyTouch> touches_;
  ImpulseLedger pair_forces_;
  std::optional<ImpulseLedger> vertex_forces_;
  Buffer<int> place_of_slot_;
  std::optional<ObstacleSet> obstacles_;
  Buffer<double> shares_;
  long steps_ = 0;
  int tree_age_ = 0;
  bool some_asleep_ = false;
  bool looks_for_clearance_ = false;
  bool all_filled_ = false;

  Stamp measured_ = -1;
};

}  // namespace yasps
