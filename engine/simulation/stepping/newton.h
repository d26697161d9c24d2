#pragma once

#include "engine/simulation/contact/contact_model.h"
#include "engine/simulation/context/step_statistics.h"
#include "engine/simulation/stepping/constraints.h"
#include "engine/simulation/stepping/look_ahead.h"
#include "engine/simulation/stepping/static_damping.h"

namespace yasps {

// One step could not be finished; a shorter one may succeed.
class StepFailure : public SolverError {
 public:
  using SolverError::SolverError;
};

// Minimises one step's energy. Every move is bounded by CCD and then searched, so every state that the
// bodies pass through is free of intersections.
class Newton {
 public:
  // `contact` is null if the scene has none, and `damping` unless it is static.
  Newton(ModelContext& context, BodyModel& bodies, Minimizer& minimizer, ContactModel* contact,
         const Constraints& constraints, StaticDamping* damping, StepStatistics& statistics);

  void limit_linear_tolerance(double most) { linear_.tolerance = std::min(linear_.tolerance, most); }

  // It is called after each iteration's move, if the scene traces.
  void observe(NewtonObserver observer) { observer_ = std::move(observer); }
  void monitor(StepMonitor monitor) { monitor_ = std::move(monitor); }
  // Moves toward the least of `guess`, a minimizer over the bodies' targets, if that lowers the energy.
  void start_from(Minimizer& guess);
  // Returns the number of iterations, or nothing if the limit was reached first. Throws StepFailure.
  std::optional<int> minimize(double dt);

 private:
  // The part of the step that CCD allows, and what limits it.
  struct Bound {
    double share = 1;
    std::optional<Key> pair;
  };

  struct Search {
    double start_energy;
    double allowance;  // how far the energy may rise in a whole step: the work of taking held DOFs to their
                       // goals
    int trials;
    bool may_be_noise;
    bool may_use_slopes = false;
  };

  // What one iteration tells the next.
  struct Plan {
    bool step_remains = false;  // most of the last one was not taken
    bool is_rough = false;      // the solution is far, so a rough direction will do
    double stretch = 1;
    double since_hessian = kInfinity;  // how far the bodies have moved
  };

  struct Progress {
    double distance = kInfinity;  // of held DOFs from their goals, when it last fell
    int waited = 0;
  };

  double try_step(Minimizer& mover, double share);
  double measure_step(Minimizer& mover);
  Bound bound_step(Minimizer& mover, double size, double stretch);
  Minimizer::Total energy_at(Minimizer& mover, double share);
  double search(Minimizer& mover, double share, const Search& rules);
  LinearReport find_direction(const Plan& plan, bool reuse_hessian);
  double best_stretch(double share, double start_energy);
  void adapt_contact(int iteration, double moved);
  void look_ahead(double safe_share);
  void record_direction(double energy, double size, const LinearReport& linear);
  void report_move(double share);
  void require_progress(Progress& progress, double distance, double moved, const Bound& bound,
                        double share) const;
  bool has_contacts() const;
  [[noreturn]] void fail(const std::string& cause, const Bound& bound) const;

  ModelContext* context_;
  BodyModel* bodies_;
  Minimizer* minimizer_;
  ContactModel* contact_;
  const Constraints* constraints_;
  StaticDamping* damping_;
  StepStatistics* statistics_;
  std::optional<LookAhead> look_ahead_;
  NewtonObserver observer_;
  StepMonitor monitor_;
  LinearOptions linear_;
  Buffer<Vec3> start_;
  Buffer<Vec3> end_;
  double scene_size_;
  std::vector<Attribute*> free_targets_;  // of no body, so not seen in any position
  bool accelerates_;
  bool solves_roughly_;
  bool has_springs_;
};

}  // namespace yasps
