#pragma once

#include "engine/simulation/solver/island_set.h"

namespace yasps {

// What is kept of an instance from step to step, to tell whether its motion is smooth. Forces are sums of
// sizes.
struct Smoothness {
  Scheme scheme = Scheme::blend;  // of its last step
  Calming calming;
  double force = 0;             // of its contacts
  double hard_force = 0;        // of those in which neither body yields, and of its joints' limits
  double tie_force = 0;         // the largest of its other hard ties
  double tie_jump = kInfinity;  // the last change of that
  double potential = 0;         // the energies that it owns, but for gravity's
  double peak_speed = 0;        // which fades
  double surplus = 0;           // its part of the energy that its island has gained, and not yet lost
};

// Chooses each island's scheme. Extrapolating from earlier steps is right while forces change smoothly, but
// it turns an impact into a bounce, and can make energy. So once an island has nearly converged, its step is
// reviewed. If a force has jumped or energy has appeared, it goes on from where it is by implicit Euler, and
// keeps to that until the impact has left its history. All bodies of an island have one scheme, or else
// momentum would not be kept.
class SchemeControl {
 public:
  // The problem's history must be multistep.
  SchemeControl(const StepProblem& problem, IslandSet& islands);

  // Before ties and friction begin the step.
  void begin_step();
  // After they have, and before anything moves.
  void measure_start();
  // Of the parts that are awake, whose contact loads must have been measured. `ties` are by part.
  void review(const TieReading* ties);
  // As last reviewed, for each instance; zero before that.
  const Review* reviews() const { return reviews_.data(); }
  // Gives the islands that ask for it a lower scheme.
  void grant_requests();
  // Once the step has been solved, while the islands still have their states.
  void conclude();
  // What `conclude` came to, and what the step began with.
  const Smoothness* concluded() const { return trial_.data(); }
  const Smoothness* started() const { return smoothness_.data(); }
  // For the steps that are kept. Instances whose flag is set in `struck` have had an impact since. It may be
  // null.
  void accept(const std::uint8_t* struck);

  // Of an instance; it never changes.
  struct Nature {
    bool is_driven;  // a hard pin moves it, by work that is in no energy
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
