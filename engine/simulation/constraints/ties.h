#pragma once

#include <array>

#include "engine/minimizer/minimizer.h"
#include "engine/simulation/constraints/tie_kernels.h"
#include "engine/simulation/context/model_context.h"

namespace yasps {

// A spring on one number, whose force is bounded. A hard one also has a Lagrange multiplier, which takes over
// the spring's force until the number is at its goal or the force at a bound: an augmented Lagrangian. Pins,
// joints, attachments and handles are all made of ties. These formulas give a tie for one step; see
// TieSettings.
struct Tie {
  Expr goal = 0;
  Expr stiffness = 1;
  Expr least = 0;  // of the force; with both bounds zero it does nothing
  Expr most = 0;
  Expr tolerance = 0;  // of a hard one
  Expr lever = 1;
  // Of one that is not hard: what there is of its stiffness in a step of any length, and the inertia that it
  // stands for. The rest is damping.
  Expr elasticity = 0;
  Expr inertia = 0;

  static Tie spring(Expr goal, Expr stiffness) {
    return {goal, stiffness, -kInfinity, kInfinity, 0, 1, stiffness};
  }
  // One that only resists a rate, or its change.
  static Tie drag(Expr goal, Expr stiffness, Expr inertia = 0) {
    return {goal, stiffness, -kInfinity, kInfinity, 0, 1, 0, inertia};
  }
  // `inertia` is the mass, or its moment, that the tie may have to move.
  static Tie hard(const ModelContext& context, Expr inertia, Expr tolerance);
};

Tie select(Expr truth, const Tie& a, const Tie& b);
// Whether the step ends within these times. Their ends count, however the steps' times were rounded.
Expr is_within(const ModelContext& context, Expr begin, Expr end);

// The same number of ties for each instance of a primitive, as an energy.
class Ties {
 public:
  // Its multipliers are part of the state under `name`, unless that is empty.
  Ties(ModelContext& context, Primitive& primitive, const Matrix& values, const std::vector<Tie>& ties,
       const std::string& name);
  // The two parts that each instance ties together. They may be the same, and the first is free.
  void set_parts(std::span<const TiedParts> parts) { parts_.upload(parts); }

  const TiedParts* parts() const { return parts_.data(); }
  int width() const { return values_->shape().size(); }
  // Of other expressions for the same values.
  Expr energy(const Matrix& values) const;
  // What one tie exerts on its value.
  Expr force(int tie) const;

  // Two energies, whose Hessians are the stiffness and the mass that they give small vibrations. A hard tie
  // has `hardening` times its usual stiffness there.
  std::pair<const Attribute*, const Attribute*> add_vibration(Expr hardening) const;

  void begin_step();
  // See the functions of these names in tie_kernels.h.
  void refresh(const std::uint8_t* chosen);
  void follow(const TieMove& move);
  void tighten(const double* growth);
  void renew_multipliers(const std::uint8_t* chosen);
  void end_step();

  struct Reading {
    double value;
    double elastic_energy;  // zero for a hard one
    double excess;          // its error over its tolerance
  };
  // Instance after instance, for some worlds.
  std::vector<Reading> read(Segment worlds) const;
  // The first instance of a world.
  int first_of(int world) const;
  // In device memory, instance after instance.
  const double* values() const { return context_->evaluator().values(*values_); }

  // The same as an attribute, and those with the rows of TieSettings and of TieSpring.
  const Attribute& tied_values() const { return *values_; }
  const Attribute& settings() const { return *settings_; }
  const Attribute& springs() const { return *springs_; }
  TieArrays arrays();

 private:
  ModelContext* context_;
  std::vector<Tie> ties_;
  const Attribute* values_;
  const Attribute* settings_;
  Attribute* springs_;
  Buffer<TiedParts> parts_;
  Buffer<double> multipliers_;
  Buffer<double> hardness_;
  Buffer<TieWork> work_;
};

}  // namespace yasps
