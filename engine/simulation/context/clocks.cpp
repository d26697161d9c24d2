#include "engine/simulation/context/clocks.h"

#include "engine/device/parallel.h"
#include "engine/simulation/state/world_rows.h"

namespace yasps {
namespace {

void join_worlds(Partition& groups, int in_world) {
  const IslandJoiner joiner = groups.joiner();
  for_each(groups.device(), groups.parts(), [=] YASPS_HD(int i) { joiner.parents[i] = i - i % in_world; });
  groups.relabel();
}

}  // namespace

void belong_to_worlds(Domain& domain, const Clocks& clocks) {
  const WorldRows rows(domain, clocks.worlds().count());
  std::vector<int> owners(domain.count());
  for (int row = 0; row < domain.count(); ++row) owners[row] = rows.world_of(row) * clocks.in_world();
  domain.belong_to(domain.add_connectivity("first body", clocks.instances(), 1, owners));
}

Clocks::Clocks(Scene& scene, int worlds, int instances_in_world, double step)
    : worlds_(&scene.add_mesh("worlds").add_ambient_primitive("worlds", worlds)),
      instances_(&scene.add_mesh("clocks").add_ambient_primitive("instances", worlds * instances_in_world)),
      time_(&instances_->add_constant("t", kScalar)),
      step_(&instances_->add_constant("dt", kScalar, std::vector(instances_->count(), step))),
      groups_(scene.device(), std::vector(instances_->count(), Role::free)),
      clocks_(scene.device(), std::vector(instances_->count(), Clock{0, step})),
      by_world_(scene.device()),
      attempts_(scene.device(), std::vector<Attempt>(instances_->count())),
      solving_(scene.device(), std::vector<std::uint8_t>(instances_->count(), 1)),
      kept_(scene.device(), std::vector<std::uint8_t>(instances_->count(), 1)),
      work_(scene.device(), std::vector<WorldWork>(worlds)) {
  std::vector<int> world_of(instances_->count());
  for (int i = 0; i < count_of(world_of); ++i) world_of[i] = i / instances_in_world;
  instances_->belong_to(instances_->add_connectivity("world", *worlds_, 1, world_of));
  belong_to_worlds(*worlds_, *this);
  join_worlds(groups_, instances_in_world);
}

ClockView Clocks::view() {
  return {groups_.islands(), clocks_.data(), attempts_.data(), solving_.data(),
          kept_.data(),      work_.data(),   in_world()};
}

std::vector<WorldWork> Clocks::take_work() {
  std::vector<WorldWork> work = work_.download();
  work_.zero(work.size());
  return work;
}

void Clocks::set(std::span<const Clock> by_world) {
  by_world_.upload(by_world);
  const Clock* given = by_world_.data();
  const ClockView all = view();
  for_each(device(), clocks_.count(), [=] YASPS_HD(int i) { all.clocks[i] = given[all.world_of(i)]; });
  show(true);
}

void Clocks::show(bool steps_differ) {
  const Clock* clocks = clocks_.data();
  double* times = time_->overwrite();
  double* steps = steps_differ ? step_->overwrite() : nullptr;
  for_each(device(), clocks_.count(), [=] YASPS_HD(int i) {
    times[i] = clocks[i].time;
    if (steps != nullptr) steps[i] = clocks[i].step;
  });
  follower_();
}

void Clocks::look_at(const Clock* spans, double fraction) {
  double* times = time_->overwrite();
  for_each(device(), clocks_.count(),
           [=] YASPS_HD(int i) { times[i] = spans[i].time - (1 - fraction) * spans[i].step; });
  follower_();
}

}  // namespace yasps
