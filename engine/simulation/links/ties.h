#pragma once

#include "engine/simulation/context/model_context.h"

namespace yasps {

// A spring on one number, whose force is bounded. A hard one also has a Lagrange multiplier, which takes over
// the spring's force until the number is at its goal or the force at a bound: an augmented Lagrangian.
struct Tie {
  double goal = 0;
  double stiffness = 1;
  double least = 0;  // of the force; with both bounds zero it does nothing
  double most = 0;
  double tolerance = 0;  // of a hard one
};

// The same number of ties for each instance of a primitive, as an energy.
class Ties {
 public:
  Ties(ModelContext& context, Primitive& primitive, const Matrix& values);

  int width() const { return values_->shape().size(); }
  // Of other expressions for the same values.
  Expr energy(const Matrix& values) const;
  std::span<Tie> row(int instance) { return std::span(ties_).subspan(index(instance), width()); }

  // After the rows have been set. Multipliers are those that the last finished step left.
  void begin_step();
  void end_step() { settled_ = multipliers_; }
  void transfer(StateArchive& archive) { archive.transfer("multipliers", settled_); }

  // Reads the values, for the three methods below it.
  void measure() { measured_ = context_->evaluator().read(*values_); }
  double value(int instance, int k) const { return measured_[index(instance) + k]; }
  // The derivative of the energy by the value.
  double force(int instance, int k) const;
  // Of the springs that are not hard.
  double elastic_energy(int instance, int k) const;

  struct Worst {
    double excess = 0;  // the error over its tolerance
    int instance = 0;
    int tie = 0;
  };

  // Measures, and gives the multipliers the present forces. The energy changes at the next `upload`.
  Worst update_multipliers();
  // Hard springs are `hardness` times as stiff as their rows say.
  void upload(double hardness);

 private:
  std::size_t index(int instance) const { return static_cast<std::size_t>(instance) * width(); }

  ModelContext* context_;
  const Attribute* values_;
  Attribute* constants_;
  std::vector<Tie> ties_;
  std::vector<Tie> uploaded_;
  std::vector<double> multipliers_;
  std::vector<double> settled_;
  std::vector<double> measured_;
};

}  // namespace yasps
