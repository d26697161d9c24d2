#pragma once

// A pin that holds both ends of a rod's edge holds its section too. The section turns as the pin's motion
// turns the space around it, and then about the edge by the pin's `twist`.

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/constraints/script_kernels.h"

namespace yasps {

class TwistHolds {
 public:
  // One pin on one instance.
  struct Pin {
    const PinSpec* spec;
    const Instance* instance;
    std::span<const int> vertices;  // ascending
    int script;                     // its row of `poses`
  };

  // The pins go world after world. `poses` has those of keyframes, or is null. Throws InputError for a
  // `twist` that would turn nothing.
  TwistHolds(ModelContext& context, const BodyModel& bodies, std::span<const Pin> pins,
             const Attribute* poses);

  // Does nothing to a minimizer that lacks the rods' target.
  void hold_in(Minimizer& minimizer) const;
  // Sets the holds and the goals of the time that the formulas see.
  void aim();
  void list_goals(std::vector<HeldGoals>& all) const;

 private:
  // A pin, and the edges that it holds, in the instance's own numbering.
  struct Grip {
    Pin pin;
    std::vector<int> edges;
  };

  void add_goals(const std::vector<Grip>& grips, const Attribute* poses);
  Matrix add_motions(Primitive& rows, const std::vector<Grip>& grips);
  void add_springs(Primitive& rows, const std::vector<Grip>& grips, Expr lag);

  ModelContext* context_;
  const BodyModel* bodies_;
  const Attribute* goals_ = nullptr;
  Buffer<HeldRow> rows_;
  Buffer<HeldAxes> held_;
  Buffer<HeldAxes> counting_;
  Buffer<double> target_goals_;
};

}  // namespace yasps
