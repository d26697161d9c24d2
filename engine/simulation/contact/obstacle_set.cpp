#include "engine/simulation/contact/obstacle_set.h"

namespace yasps {

ObstacleSet::ObstacleSet(ModelContext& context, const BodyModel& bodies, const ContactRows& rows)
    : context_(&context),
      rows_(&rows),
      masses_(context.device()),
      pairs_(context.device()),
      obstacles_(context.device()),
      earlier_pairs_(context.device()),
      earlier_corners_(context.device()),
      earlier_terms_(context.device()) {
  std::vector<double> masses;
  for (const Instance& instance : bodies.instances())
    masses.push_back(instance.is_free() ? instance.mass : kInfinity);
  masses_.upload(masses);
}

void ObstacleSet::clear() {
  rows_->resize(0);
  pairs_.resize(0);
}

void ObstacleSet::face(const Motion& motion, const NarrowPhase& narrow, PairTable::View table,
                       StiffnessView stiffness) {
  earlier_pairs_.swap(pairs_);
  const int earlier = earlier_pairs_.count();
  earlier_terms_.assign(reinterpret_cast<const ObstacleTerms*>(rows_->terms->values()), earlier);
  earlier_corners_.assign(rows_->corners->indices(), std::size_t{4} * earlier);
  narrow.find_obstacles(motion, earlier_pairs_, pairs_, obstacles_);
  if (!rows_->resize(obstacles_.count())) return;
  write_obstacle_rows(
      obstacles_, {table, stiffness, masses_.data(), context_->clocks().view().clocks}, motion.end,
      {earlier, earlier_pairs_.data(), earlier_corners_.data(), earlier_terms_.data()},
      {obstacles_.count(), pairs_.data(), rows_->corners->overwrite(), rows_->overwrite<ObstacleTerms>()});
}

}  // namespace yasps
