#pragma once

// A barrier holds surfaces a little apart, so a body that is pressed in by a stated depth feels too great a
// force. That matters where the depth is not large beside the contact distance, and only the solution can
// tell. So each body uses a *share* of its automatic distance, which is lowered until closing the gaps
// altogether would hardly change the forces.

#include "engine/simulation/solver/island_set.h"

namespace yasps {

// An equilibrium is found again with a narrower distance, which shows how its forces depend on the gaps.
class StaticNarrowing {
 public:
  // What is known of one instance.
  struct Search {
    // As wide as the rest, so that a saved state has no padding.
    enum class Phase : std::int64_t { never, fresh, trying, done };

    Phase phase;
    double load;       // the sum of its normal forces, when they were last measured
    double gap;        // the mean of its gaps then, weighted by their forces
    double stiffness;  // the change of the load with that gap; infinite if it is not known
  };

  static bool suits(const StepProblem& problem);

  explicit StaticNarrowing(const StepProblem& problem);

  // Goes back to the whole distance, since a narrow one would cut the step's move into many. Returns whether
  // any share has changed.
  bool begin_step();
  // After a solve. Returns whether any share has changed. Of the clocks that are `solving`, only those with
  // such a body then stay so.
  bool adjust();

 private:
  StepProblem problem_;
  double* shares_;
  Buffer<Search> searches_;
  Buffer<std::uint8_t> changed_;
};

// In dynamics a second solve would show only inertia, so the error is estimated from energies. Forces f that
// press linear solids in by a depth d store U = Σ f d / 2 (Clapeyron's theorem). Gaps g therefore add a share
// Σ f g / 2U to the depth. An island's distances follow that share from step to step, while a script or a
// motor squeezes a solid in it.
class DynamicNarrowing {
 public:
  // What never changes about an instance.
  struct Nature {
    bool is_soft_solid;
    bool is_driven;    // along a stated path, whatever force that takes
    bool is_anchored;  // so its contacts need not carry its weight or its inertia
  };
  // Of the energy that an instance owns.
  struct Stored {
    double least = kInfinity;  // so far, which stands for its energy at rest
    double most = 0;           // above that, while it was squeezed
  };

  static bool suits(const StepProblem& problem);

  DynamicNarrowing(const StepProblem& problem, IslandSet& islands);

  // For the steps that are kept, before the model's updates. Returns whether any share has changed.
  bool adjust();

 private:
  StepProblem problem_;
  IslandSet* islands_;
  std::set<const Attribute*> potentials_;  // but for the barrier's
  double* shares_;
  Buffer<Nature> natures_;
  Buffer<Stored> stored_;
  Buffer<double> carried_;  // by root: the loads that weight and inertia explain
  Buffer<double> factors_;  // by root
};

}  // namespace yasps
