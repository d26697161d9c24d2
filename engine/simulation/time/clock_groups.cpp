#include "engine/simulation/time/clock_groups.h"

#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

using Extent = ClockGroups::Extent;

// Boxes are compared in pairs.
constexpr int kMostInstances = 1024;
// A body looks so many steps ahead. Two that meet have then shared a clock for long enough to extrapolate
// alike.
constexpr double kStepsAhead = 3;
// Of a body's size. No step turns it so far that it strays further from the chord.
constexpr double kPad = 0.03;

struct Outlook {
  const Vec3* velocities;  // null for no look ahead
  const Vec3* gravity;
  double time;
};

// Sets the boxes of the instances that are chosen or, with `widens`, adds to them.
void measure_boxes(PartRuns::View runs, const std::uint8_t* chosen, const Vec3* positions, Outlook outlook,
                   const Extent* extents, bool widens, Buffer<Bounds>& sums, Buffer<Bounds>& boxes) {
  const Bounds* by_run = sum_runs(runs, chosen, sums, [=] YASPS_HD(const PartRuns::Run& run, int slot) {
    const Vec3 now = positions[slot];
    if (outlook.velocities == nullptr) return Bounds{now, now};
    const Vec3 ahead = now + outlook.time * outlook.velocities[slot];
    const Vec3 fallen =
        ahead + (extents[run.part].is_free ? outlook.time * outlook.time / 2 : 0) * outlook.gravity[run.part];
    return Bounds{now, now} + Bounds{ahead, ahead} + Bounds{fallen, fallen};
  });
  Bounds* box = boxes.data();
  for_each(boxes.device(), boxes.count(), [=] YASPS_HD(int i) {
    if (chosen[i] != 0) box[i] = (widens ? box[i] : Bounds{}) + runs.total(by_run, i);
  });
}

// Returns whether any were on different clocks, and flags those in `met` unless that is null.
bool join_overlapping(const Buffer<Bounds>& boxes, const Extent* extents, int in_world, IslandJoiner joiner,
                      std::uint8_t* met) {
  const Bounds* box = boxes.data();
  const auto join_earlier = [=] YASPS_HD(int i) {
    int joined = 0;
    for (int j = i - i % in_world; j < i && joiner.may_join(i); ++j) {
      if (!joiner.may_join(j) || !(extents[i].is_free || extents[j].is_free)) continue;
      const Vec3 gap = upper(box[i].low - box[j].high, box[j].low - box[i].high);
      if (greater(greater(gap.x, gap.y), gap.z) > extents[i].pad + extents[j].pad || !joiner.join(i, j))
        continue;
      joined = 1;
      if (met != nullptr) set_flag(met + i);
    }
    return joined;
  };
  return reduce(boxes.device(), boxes.count(), 0, Greatest{}, join_earlier, kHeavyGrain) == 1;
}

void join_links(const Buffer<TiedParts>& links, IslandJoiner joiner) {
  const TiedParts* link = links.data();
  for_each(links.device(), links.count(),
           [=] YASPS_HD(int k) { joiner.join(link[k].first, link[k].second); });
}

// What never moves needs no clock of its own, and takes that of the first body that does.
void join_scenery(Device& device, int count, int in_world, int first_moving, const Role* roles,
                  IslandJoiner joiner) {
  for_each(device, count, [=] YASPS_HD(int i) {
    if (roles[i] == Role::fixed) joiner.join(i, i - i % in_world + first_moving);
  });
}

void spread_to_groups(Buffer<std::uint8_t>& flags, const int* root_of) {
  std::uint8_t* flag = flags.data();
  for_each(flags.device(), flags.count(), [=] YASPS_HD(int i) {
    if (root_of[i] != i && flag[i] != 0) set_flag(flag + root_of[i]);
  });
  for_each(flags.device(), flags.count(), [=] YASPS_HD(int i) {
    if (root_of[i] != i) flag[i] = flag[root_of[i]];
  });
}

}  // namespace

bool ClockGroups::suit(const StepProblem& problem) {
  const SceneSpec& spec = problem.context->spec();
  const std::span<const Instance> instances = problem.bodies->instances_in(0);
  return spec.time.integrator == Integrator::automatic && spec.primitives.empty() &&
         spec.contact.method == ContactMethod::barrier && count_of(instances) <= kMostInstances &&
         std::ranges::count_if(instances, &Instance::moves) > 1;
}

ClockGroups::ClockGroups(const StepProblem& problem)
    : problem_(problem),
      runs_(problem.context->device()),
      extents_(problem.context->device()),
      roles_(extents_.device()),
      links_(extents_.device()),
      sums_(extents_.device()),
      boxes_(extents_.device(), problem.bodies->instances().size()),
      all_(extents_.device(), std::vector<std::uint8_t>(boxes_.size(), 1)),
      met_(extents_.device()) {
  const BodyModel& bodies = *problem.bodies;
  std::vector<Extent> extents;
  std::vector<Role> roles;
  for (const Instance& instance : bodies.instances()) {
    const double pad = kPad * instance.size() + instance.contact_distance + instance.body->thickness / 2;
    extents.push_back({instance.is_plane() ? kInfinity : pad, instance.is_free()});
    roles.push_back(instance.moves() ? Role::free : Role::fixed);
  }
  extents_.upload(extents);
  roles_.upload(roles);
  first_moving_ = static_cast<int>(std::ranges::find(roles, Role::free) - roles.begin());
  runs_.assign(bodies.instance_of(), boxes_.count(), sections_of(bodies.points()));

  std::vector<TiedParts> links;
  const auto add_link = [&](const LinkSpec& link) {
    for (int world = 0; world < problem.context->world_count(); ++world) {
      int last = -1;
      for (const NameAt* side : {&link.first, &link.second}) {
        for (const Instance& instance : bodies.find(side->name, world)) {
          if (!instance.moves()) continue;
          if (last >= 0) links.push_back({last, bodies.index_of(instance)});
          last = bodies.index_of(instance);
        }
      }
    }
  };
  std::ranges::for_each(problem.context->spec().joints, add_link);
  std::ranges::for_each(problem.context->spec().attachments, add_link);
  for (const TiedParts& pair : problem.constraints->coupled_parts()) links.push_back(pair);
  links_.upload(links);
  if (problem.contact != nullptr)
    problem.contact->broad_phase().set_clocks(problem.context->clocks().view().groups.root_of);
}

IslandJoiner ClockGroups::joiner_of_moving() {
  return {problem_.context->clocks().groups().joiner().parents, roles_.data(), all_.data()};
}

bool ClockGroups::is_divided() const {
  return problem_.contact != nullptr &&
         problem_.context->clocks().view().groups.count > problem_.context->world_count();
}

void ClockGroups::divide() {
  ModelContext& context = *problem_.context;
  Partition& groups = context.clocks().groups();
  const int in_world = context.clocks().in_world();
  const Vec3* positions = problem_.bodies->positions();
  groups.split();
  join_links(links_, joiner_of_moving());
  if (problem_.contact != nullptr) {
    const Outlook outlook{reinterpret_cast<const Vec3*>(problem_.bodies->velocity().values()),
                          context.gravity(), kStepsAhead * context.spec().time.dt};
    measure_boxes(runs_.view(), all_.data(), positions, outlook, extents_.data(), false, sums_, boxes_);
    join_overlapping(boxes_, extents_.data(), in_world, joiner_of_moving(), nullptr);
    join_recent_pairs(problem_.contact->pair_forces(), in_world, joiner_of_moving());
  }
  join_scenery(context.device(), roles_.count(), in_world, first_moving_, roles_.data(), groups.joiner());
  groups.relabel();
  if (is_divided())
    measure_boxes(runs_.view(), all_.data(), positions, {}, extents_.data(), false, sums_, boxes_);
}

void ClockGroups::trace() {
  if (!is_divided()) return;
  measure_boxes(runs_.view(), problem_.context->clocks().view().kept, problem_.bodies->positions(), {},
                extents_.data(), true, sums_, boxes_);
}

const std::uint8_t* ClockGroups::join_those_that_met() {
  Clocks& clocks = problem_.context->clocks();
  if (!is_divided() || !join_overlapping(boxes_, extents_.data(), clocks.in_world(), joiner_of_moving(),
                                         met_.zero(boxes_.size())))
    return nullptr;
  clocks.groups().relabel();
  spread_to_groups(met_, clocks.view().groups.root_of);
  return met_.data();
}

}  // namespace yasps
