#pragma once

#include "engine/simulation/links/link_set.h"

namespace yasps {

// All joints and attachments of a scene, through the steps.
class Links {
 public:
  Links(ModelContext& context, const BodyModel& bodies);

  // Whether any must hold exactly.
  bool are_hard() const { return are_hard_; }
  void begin_step(Clock clock);
  // After Newton has converged: updates the multipliers, and says which tie is furthest from holding; or
  // nothing if all hold, and the step is done.
  std::optional<std::string> tighten();
  void end_step(Clock clock);
  void report(Frame& frame);
  void transfer(StateArchive archive);

 private:
  std::vector<std::unique_ptr<LinkSet>> sets_;
  bool are_hard_ = false;
  double hardness_ = 1;  // grows if ties are slow to hold
  double last_excess_ = 0;
  int rounds_ = 0;
};

}  // namespace yasps
