#pragma once

#include "engine/simulation/bodies/bulk_motion.h"
#include "engine/simulation/bodies/schemes.h"

namespace yasps {

// Where the points have been, and the base that a step starts from. Every step is implicit Euler from a base
// (x*, v*), with a length h of its own: its velocity is (x - x*) / h. See StepWeights.
//
// Those formulas turn a spinning body on a chord, which loses its spin. So the automatic integrator also
// shifts inertia's base by what they would miss of a steady turn at the body's present spin. Friction and
// damping read the plain base, so that bodies which move together have exactly no relative velocity.
class History {
 public:
  // What is extrapolated, given an attribute with the points' positions.
  using Quantity = std::function<Matrix(const Attribute& positions)>;

  // A steady turn: the rows of an attribute of the points.
  struct Turn {
    Vec3 position;     // added to x*
    Vec3 velocity;     // added to v*
    Vec3 centripetal;  // h² times the acceleration that keeps the point on its circle
  };

  // The points' positions, for the loops.
  struct Past {
    const Vec3* starts[3];

    YASPS_HD Vec3 base(int slot, const StepWeights& weights) const {
      return weights.base(starts[0][slot], starts[1][slot], starts[2][slot]);
    }
  };

  // `world` has the points' positions. The instances must have their slots.
  History(ModelContext& context, PrimitiveUnion& points, const Attribute& world,
          const std::vector<Instance>& instances, const std::vector<int>& instance_of);

  // Otherwise every step is plain implicit Euler.
  bool is_multistep() const { return weights_ != nullptr; }

  // At the start of the step.
  Attribute& previous() const { return *positions_[0]; }
  Attribute& velocity() const { return *velocities_[0]; }

  // For formulas over `corners`: h, and a quantity's base.
  Expr step(const Connectivity& corners) const;
  Matrix base(const Connectivity& corners, const Quantity& quantity) const;
  // The same for a number, given its values at the starts of this step and of those before.
  Expr base(const Connectivity& corners, const std::array<Expr, 3>& values) const;

  // Of the points: where inertia and gravity alone would take them, and the velocity of the step so far.
  // Null in statics.
  const Attribute* predicted() const { return predicted_; }
  const Attribute* end_velocity() const { return end_velocity_; }

  // The bodies are at these positions, and always have been.
  void start(const std::vector<Vec3>& positions, const std::vector<Vec3>& velocities);

  // If it is multistep, `schemes` must then be written, and `apply_schemes` must follow any change of them.
  void begin_step();
  Scheme* schemes() { return schemes_.data(); }
  void apply_schemes();
  // After the model's updates.
  void end_step();
  // Until the next step, every base is the present value.
  void forget_weights();
  // The instances that are `chosen` have been put where they are, or given their velocities, from outside.
  // They forget their past.
  void restart(const std::uint8_t* chosen);

  const SchemeView& view() const { return view_; }
  Past past() const;
  // Null unless the integrator is automatic.
  const Turn* turns() const {
    return turns_ == nullptr ? nullptr : reinterpret_cast<const Turn*>(turns_->values());
  }
  const Attribute* turn_attribute() const { return turns_; }
  // For each instance, in device memory: whether it may have such a turn. Beyond kLargestTurn radians in a
  // step it has none, since the spin of its start then says little of its end.
  const std::uint8_t* may_spin() const { return may_spin_.data(); }
  static constexpr double kLargestTurn = 1.5;
  // The positions at the start of this step, or of one of the two before.
  const Attribute& positions(int steps_back) const { return *positions_[steps_back]; }
  const int* instance_of() const { return instance_of_.data(); }
  // Those of the present step, by instance. Null unless it is multistep.
  const StepWeights* weights() const { return is_multistep() ? instance_weights_.data() : nullptr; }

  // Of each instance: at the start of the step, and at its end so far. A multistep one measures the first by
  // itself.
  void measure_start_motions();
  const BulkMotion* start_motions() const { return start_motions_.data(); }
  BulkMotion* measure_motions(const std::uint8_t* chosen = nullptr);

 private:
  void add_past(PrimitiveUnion& points, int levels);
  void add_prediction(PrimitiveUnion& points);

  ModelContext* context_;
  const Attribute* world_;
  // At the starts of this step and of those before. The oldest that is kept stands for the rest.
  std::array<Attribute*, 3> positions_{};
  std::array<Attribute*, 3> velocities_{};
  Attribute* weights_ = nullptr;
  Attribute* turns_ = nullptr;
  const Attribute* predicted_ = nullptr;
  const Attribute* end_velocity_ = nullptr;
  Buffer<int> instance_of_;
  Buffer<Scheme> schemes_;
  Buffer<std::uint8_t> may_spin_;
  BulkMeter meter_;
  Buffer<BulkMotion> start_motions_;
  Buffer<BulkMotion> motions_;
  Buffer<PastSteps> past_steps_;
  Buffer<PastSteps> no_steps_;
  Buffer<StepWeights> instance_weights_;
  SchemeView view_;
};

}  // namespace yasps
