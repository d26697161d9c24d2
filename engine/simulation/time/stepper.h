#pragma once

#include "engine/simulation/energies/body_energies.h"
#include "engine/simulation/energies/user_primitives.h"
#include "engine/simulation/solver/newton.h"
#include "engine/simulation/time/restitution.h"
#include "engine/simulation/time/step_control.h"
#include "engine/simulation/time/time_integrator.h"

namespace yasps {

// Takes time steps. It completes the model with inertia, pins and contact, and checks the initial state.
class Stepper {
 public:
  Stepper(ModelContext& context, BodyModel& bodies, BodyEnergies& energies, UserPrimitives& primitives);

  // `start` must be a snapshot of the present state. Throws SolverError, naming the cause. After any
  // exception the state must be restored.
  StepStatistics step(Clock clock, const State::Snapshot& start);

  const Minimizer& minimizer() const { return minimizer_; }
  Constraints& constraints() { return constraints_; }
  void observe(NewtonObserver observer) { newton_->observe(std::move(observer)); }
  void monitor(StepMonitor monitor);
  // Finds the contacts anew. False if no step could start from the present state.
  bool can_start();
  ContactModel* contact() { return contact_ ? &*contact_ : nullptr; }

 private:
  StepProblem problem();
  void step_or_halve(Clock clock, const State::Snapshot& start, int halvings);
  void step_adaptively(const State::Snapshot& start);
  // These return why they have failed, if they have.
  std::optional<std::string> attempt(Clock clock, bool is_rough);
  std::optional<std::string> follow_scripts(Clock clock);
  std::optional<std::string> solve();
  void accept(Clock clock);
  void report_failure(Clock clock, const std::string& cause, bool is_final);
  const EnergyTerm* term_of(const NotFiniteError& error) const;
  std::string explain(const NotFiniteError& error) const;

  ModelContext* context_;
  BodyModel* bodies_;
  BodyEnergies* energies_;
  UserPrimitives* primitives_;
  TimeIntegrator integrator_;
  Constraints constraints_;
  std::optional<ContactEnergies> contact_energies_;
  std::optional<IslandSet> islands_;
  Minimizer minimizer_;
  Minimizer guess_;
  std::optional<ContactModel> contact_;
  std::optional<SchemeControl> schemes_;
  std::optional<StepControl> control_;
  std::optional<Restitution> restitution_;
  std::optional<Newton> newton_;
  Clock whole_;  // the scene's step that is being taken
  State::Snapshot middle_;
  bool is_unconverged_ = false;
  StepStatistics statistics_;
};

}  // namespace yasps
