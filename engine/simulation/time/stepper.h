#pragma once

#include "engine/simulation/bodies/carried_vertices.h"
#include "engine/simulation/energies/body_energies.h"
#include "engine/simulation/energies/user_primitives.h"
#include "engine/simulation/solver/newton.h"
#include "engine/simulation/time/clock_groups.h"
#include "engine/simulation/time/narrowing.h"
#include "engine/simulation/time/restitution.h"
#include "engine/simulation/time/script_legs.h"
#include "engine/simulation/time/step_control.h"
#include "engine/simulation/time/tape.h"
#include "engine/simulation/time/time_integrator.h"

namespace yasps {

// A model that is built only so that its set-up can be surveyed has no derivatives of its energies, which
// take most of the time of a build. It must take no step.
enum class Purpose { stepping, survey };

// Takes time steps in all worlds of a model. It completes the model with inertia, pins and contact.
class Stepper {
 public:
  Stepper(ModelContext& context, BodyModel& bodies, BodyEnergies& energies, UserPrimitives& primitives,
          Purpose purpose);

  // Each world takes its step, unless it is stopped. `start` must be a snapshot of the present state. Returns
  // the worlds that have failed, whose state must be restored, as all must after an exception.
  // Its rounds go to `tape`, unless that is null.
  std::vector<WorldError> step(std::span<const StepControl::Order> orders, const State::Snapshot& start,
                               std::vector<TapedRound>* tape);
  // Puts the model back at the solution of a round, with only the instances that kept it awake. Their
  // projected Hessian is assembled. Only `jump` with a whole state can undo this.
  void revisit(const TapedRound& round);
  // What the last one took, in all worlds together. Each world's own counts are added to Clocks' `work`.
  const StepStatistics& statistics() const { return statistics_; }

  // Runs `change`, which may put whole worlds back with their caches, and may move the instances that are
  // `moved`.
  void jump(const std::function<void()>& change, const std::uint8_t* moved = nullptr);
  // Puts the scripts of the instances that are `chosen` (null means all) where parameters now have them
  // start. Returns false if none can.
  bool place_scripts(const std::uint8_t* chosen);
  // Throws InputError unless a step could start in these worlds, which have a flag each.
  void require_start(std::span<const std::uint8_t> worlds);

  Minimizer& minimizer() { return minimizer_; }
  // Sets the DOFs of the instances that are `chosen`, and not held, so that their points that carry mass come
  // as near as they can to `goals`, which are by slot. It takes one step of Gauss and Newton's method. Call
  // it within `jump`.
  void fit(const Vec3* goals, const std::uint8_t* chosen);
  StepProblem problem();
  IslandSet& islands() { return *islands_; }
  Direction& direction() { return newton_->direction(); }
  Restitution* restitution() { return restitution_ ? &*restitution_ : nullptr; }
  UserPrimitives& primitives() { return *primitives_; }
  const TimeIntegrator& integrator() const { return integrator_; }
  Constraints& constraints() { return constraints_; }
  CarriedVertices& carried() { return carried_; }
  ContactModel* contact() { return contact_ ? &*contact_ : nullptr; }
  void observe(NewtonObserver observer) { newton_->observe(std::move(observer)); }
  void monitor(StepMonitor monitor);

 private:
  void set_up_minimizers(Purpose purpose);
  void set_up_solver();
  // One try of every clock that has not finished.
  void take_round(const State::Snapshot& start);
  void attempt();
  void solve(const std::uint8_t* chosen);
  void narrow_contacts(StaticNarrowing& narrowing);
  void seek_stability();
  void record(std::optional<Moment> started);
  void erase_from_tape(const std::uint8_t* chosen);
  void accept();
  void take_back(const State::Snapshot& snapshot, const std::uint8_t* chosen, int clocks);
  // Null, which means all, if that many are all the clocks.
  const std::uint8_t* unless_all(const std::uint8_t* flags, int clocks) const;
  std::vector<Fault> find_infinite_energies(const std::uint8_t* chosen);
  void report_failure(int instance, bool is_hopeless, const std::function<std::string()>& describe);
  // Fails the try of this instance's clock, unless that has failed already.
  void fail(int instance, const std::string& cause);
  void stop(WorldError error);
  void warn_of_kept_steps();

  ModelContext* context_;
  BodyModel* bodies_;
  BodyEnergies* energies_;
  std::optional<WaveCrossing> waves_;  // if steps adapt to impacts
  UserPrimitives* primitives_;
  CarriedVertices carried_;
  TimeIntegrator integrator_;
  Constraints constraints_;
  std::optional<ContactEnergies> contact_energies_;
  std::optional<IslandSet> islands_;
  Minimizer minimizer_;
  Minimizer guess_;
  std::optional<ContactModel> contact_;
  std::optional<SchemeControl> schemes_;
  std::optional<Bounces> bounces_;
  std::optional<StepControl> control_;
  std::optional<ClockGroups> groups_;
  std::optional<ScriptLegs> legs_;
  std::optional<Restitution> restitution_;
  std::optional<StaticNarrowing> static_narrowing_;
  std::optional<DynamicNarrowing> dynamic_narrowing_;
  std::optional<Newton> newton_;
  Buffer<std::uint8_t> all_;  // a flag that is set, for each instance
  bool has_unseen_energies_ =
      false;  // which nothing free can change, so that Newton's method never looks at them
  bool rebases_ = false;
  bool has_warned_of_turn_ = false;
  bool has_warned_of_saddle_ = false;

  // Within one of the scene's steps.
  std::vector<TapedRound>* tape_ = nullptr;
  State::Snapshot middle_;
  const State::Snapshot* before_round_ = nullptr;
  bool have_moved_ = false;  // since the contacts were found
  bool has_warned_of_retry_ = false;
  std::vector<WorldError> errors_;
  StepStatistics statistics_;
};

}  // namespace yasps
