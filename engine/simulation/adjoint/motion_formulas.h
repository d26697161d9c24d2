#pragma once

// How each instance moves as a whole, as formulas. BulkMeter measures the same with fixed kernels.

#include "engine/simulation/adjoint/adjoint_kernels.h"
#include "engine/simulation/adjoint/explaining.h"

namespace yasps {

// See BulkMotion and BulkMeter::Moments.
struct BulkFormulas {
  explicit BulkFormulas(const Matrix& moments);

  Expr mass;
  Matrix center;
  Matrix velocity;
  Matrix spread;
  Matrix flow;
  Matrix inverse_inertia;  // for each kilogram
  Matrix spin;
};

class MotionFormulas {
 public:
  // It explains the steady turn of History.
  MotionFormulas(ModelContext& context, const BodyModel& bodies, Explanations& explanations);

  // After a round has been put back.
  void refresh(const std::uint8_t* falling);
  // One of the StepFacts, for any formula.
  Expr fact(std::size_t offset) const { return member_at(*facts_, offset); }

  // Each instance's moments. They are of its velocities at the start of the step, at its end, and between
  // steps.
  const Attribute& at_start() const { return *at_start_; }
  const Attribute& at_end() const { return *at_end_; }
  const Attribute& at_present() const { return *at_present_; }
  // These are of its displacements, over its rest positions.
  const Attribute& of_pose() const { return *of_pose_; }

 private:
  const Attribute& add_moments(const std::string& name, const Attribute& positions, const Matrix& vector);
  void explain_turns(Explanations& explanations);

  ModelContext* context_;
  const BodyModel* bodies_;
  Attribute* facts_;
  const Connectivity* ends_ = nullptr;  // of each entry of the mass matrix
  const Connectivity* entries_of_ = nullptr;
  const Attribute* masses_ = nullptr;
  const Attribute* at_start_ = nullptr;
  const Attribute* at_end_ = nullptr;
  const Attribute* at_present_ = nullptr;
  const Attribute* of_pose_ = nullptr;
};

}  // namespace yasps
