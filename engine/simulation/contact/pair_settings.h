#pragma once

#include "engine/collision/pair_table.h"
#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// The table of a scene's pairs, which follows the parameters that its friction, stiffness and restitution
// read.
class PairSettingsModel {
 public:
  PairSettingsModel(ModelContext& context, const BodyModel& bodies);

  const PairTable& table() const { return table_; }
  // Lets the bodies of some joints to scenery pass through each other too. There is a flag for each joint of
  // each world.
  void part_joints(std::span<const std::uint8_t> parted);
  // Before a step.
  void follow_parameters();

  // Friction, stiffness and restitution, of each instance and of each pair in each world. Null if none can
  // change.
  const Attribute* of_bodies() const { return of_bodies_; }
  const Attribute* of_pairs() const { return of_pairs_; }
  // The table's rule that the first of those pairs is.
  int first_pair_rule() const { return first_pair_rule_; }

 private:
  std::vector<PairSpec> ranked_pairs() const;
  PairTable make_table(std::span<const std::uint8_t> parted);

  ModelContext* context_;
  const BodyModel* bodies_;
  std::vector<PairSpec> pairs_;  // the later outranks the earlier
  int first_pair_rule_ = 0;
  PairTable table_;
  const Attribute* of_bodies_ = nullptr;
  const Attribute* of_pairs_ = nullptr;
};

}  // namespace yasps
