#pragma once

#include "engine/simulation/constraints/joint_set.h"

namespace yasps {

// The scene's couplings. Each has a sum over the coordinates of some joints for a coordinate of its own.
class CouplingSet final : public DrivenSet {
 public:
  // Throws InputError for a term that names no joint with a coordinate.
  CouplingSet(ModelContext& context, const BodyModel& bodies, std::span<JointSet* const> joints,
              std::string state_name);

  std::string describe(int instance, int tie) const override;
  void report(Segment worlds, std::span<Frame> frames) const override;

  // Pairs of the instances that it ties together, in all worlds.
  const std::vector<TiedParts>& links() const { return links_; }
  // For each coupling of each world: the coordinate and the velocity, in the scene's units, at which its
  // first joint would follow the others as they now are. It is in device memory.
  const double* followers() const { return context_->evaluator().values(*followers_); }

 private:
  const Attribute* followers_ = nullptr;
  std::vector<TiedParts> links_;
  std::vector<int> places_;  // among a frame's joints, or negative
};

}  // namespace yasps
