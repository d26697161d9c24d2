#pragma once

// Chooses each island's *scheme*, which is the formula that its time step uses; see bodies/schemes.h.
//
// Extrapolating from earlier steps is right while forces change smoothly. But it turns an impact into a
// bounce, and can create energy. So once an island has nearly converged, its step is *reviewed*. If a force
// has jumped or energy has appeared, the solve goes on from where it is by implicit Euler, and the island
// keeps to that until the impact has left its history. All bodies of an island use the same scheme, since
// momentum would not be conserved otherwise.

#include "engine/simulation/solver/island_set.h"

namespace yasps {

// What an instance keeps from step to step, to tell whether its motion is smooth. Each force is a sum of
// magnitudes, so opposite forces do not cancel.
struct Smoothness {
  Scheme scheme = Scheme::blend;  // of its last step
  Calming calming;
  double force = 0;             // of its contacts
  double hard_force = 0;        // of those in which neither body yields, and of its joints' limits
  double tie_force = 0;         // the largest of its other hard ties
  double tie_jump = kInfinity;  // the last change of that
  double potential = 0;         // the energies that it owns, but for gravity's
  double peak_speed = 0;        // its greatest recent speed, which fades over tuning::kPeakSteps
  double surplus = 0;           // its part of the energy that its island has gained, and not yet lost
  double approach = 0;          // the speed at which the points that bear `force` were coming, on average

  // Whether contact sets in during the next step, which ends with `next_force`.
  YASPS_HD bool sets_in(double next_force) const { return force < tuning::kForceJump * next_force; }
};

class SchemeControl {
 public:
  // The problem's history must be multistep.
  SchemeControl(const StepProblem& problem, IslandSet& islands);

  // Chooses the schemes with which a step starts. It must be called before the ties and friction begin the
  // step.
  void begin_step();
  // Records the energies at the start. It must be called after the ties have begun the step, and before
  // anything moves or the barrier's stiffness adapts.
  void measure_start();
  // Reviews the parts that are awake, whose contact loads must have been measured. `ties` has an entry for
  // each part.
  void review(const TieReading* ties);
  // The last review of each instance. It is zero until the first one in a step.
  const Review* reviews() const { return reviews_.data(); }
  // Gives the islands that ask for it a lower scheme.
  void grant_requests();
  // Once the step has been solved, while the islands still have their states.
  void conclude();
  // The smoothness that `conclude` found, and the one with which the step began.
  const Smoothness* concluded() const { return trial_.data(); }
  const Smoothness* started() const { return smoothness_.data(); }
  // Keeps the concluded smoothness of the instances whose steps are accepted. `struck` flags those that have
  // had an impact since then, and may be null.
  void accept(const std::uint8_t* struck);

  // What never changes about an instance.
  struct Nature {
    bool is_driven;  // a hard pin moves it, by work that is in no energy
    bool deforms;    // otherwise than by one strain throughout
    bool is_solid;
    double contact_distance;
  };

 private:
  StepProblem problem_;
  IslandSet* islands_;
  std::set<const Attribute*> potentials_;
  Buffer<Nature> natures_;
  Buffer<Smoothness> smoothness_;
  Buffer<Smoothness> trial_;
  Buffer<double> start_potentials_;
  Buffer<Review> reviews_;
};

}  // namespace yasps
