#pragma once

#include "engine/simulation/energies/user_primitives.h"
#include "engine/simulation/links/links.h"
#include "engine/simulation/stepping/handles.h"
#include "engine/simulation/stepping/newton.h"
#include "engine/simulation/stepping/time_integrator.h"

namespace yasps {

// Takes time steps. It completes the model with inertia, pins and contact, and checks the initial state.
class Stepper {
 public:
  // A step that fails is halved up to this many times.
  static constexpr int kMostHalvings = 4;

  Stepper(ModelContext& context, BodyModel& bodies, UserPrimitives& primitives);

  // Throws SolverError, naming the cause.
  StepStatistics step(Clock clock);

  // All that one step leaves to the next.
  void transfer(StateArchive archive);
  const Minimizer& minimizer() const { return minimizer_; }
  // Adds the pins, joints and attachments to a frame that has its bodies.
  void report_constraints(Frame& frame);
  Handles* handles() { return handles_ ? &*handles_ : nullptr; }
  const Constraints& constraints() const { return constraints_; }
  void observe(NewtonObserver observer) { newton_->observe(std::move(observer)); }
  void monitor(StepMonitor monitor) { newton_->monitor(std::move(monitor)); }
  // Finds the contacts anew. False if no step could start from the present state.
  bool can_start();
  ContactModel* contact() { return contact_ ? &*contact_ : nullptr; }

 private:
  void step_or_halve(Clock clock, int halvings);
  void attempt(Clock clock);
  std::optional<std::string> tighten();
  std::string tightest_contact() const;
  const EnergyTerm* term_of(const NotFiniteError& error) const;
  std::string explain(const NotFiniteError& error) const;

  ModelContext* context_;
  BodyModel* bodies_;
  UserPrimitives* primitives_;
  TimeIntegrator integrator_;
  Constraints constraints_;
  Links links_;
  std::optional<Handles> handles_;
  std::optional<ContactEnergies> contact_energies_;
  Minimizer minimizer_;
  Minimizer guess_;
  TargetValues step_start_;
  std::optional<ContactModel> contact_;
  std::optional<StaticDamping> damping_;
  std::optional<Newton> newton_;
  StepStatistics statistics_;
};

}  // namespace yasps
