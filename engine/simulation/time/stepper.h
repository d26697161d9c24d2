#pragma once

#include "engine/simulation/energies/user_primitives.h"
#include "engine/simulation/solver/newton.h"
#include "engine/simulation/time/time_integrator.h"

namespace yasps {

// Takes time steps. It completes the model with inertia, pins and contact, and checks the initial state.
class Stepper {
 public:
  // A step that fails is halved up to this many times.
  static constexpr int kMostHalvings = 4;

  Stepper(ModelContext& context, BodyModel& bodies, UserPrimitives& primitives);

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
  // Returns why it has failed, if it has.
  std::optional<std::string> attempt(Clock clock);
  const EnergyTerm* term_of(const NotFiniteError& error) const;
  std::string explain(const NotFiniteError& error) const;

  ModelContext* context_;
  BodyModel* bodies_;
  UserPrimitives* primitives_;
  TimeIntegrator integrator_;
  Constraints constraints_;
  std::optional<ContactEnergies> contact_energies_;
  std::optional<IslandSet> islands_;
  Minimizer minimizer_;
  Minimizer guess_;
  std::optional<ContactModel> contact_;
  std::optional<Newton> newton_;
  StepStatistics statistics_;
};

}  // namespace yasps
