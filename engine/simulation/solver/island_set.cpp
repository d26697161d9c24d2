// Forms and merges the islands, and counts what those that are awake want done.

#include "engine/simulation/solver/island_set.h"

#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

constexpr int kHessianFlags = 4;

void wake_parts(Device& device, const IslandView& islands, const Role* roles, const std::uint8_t* chosen,
                std::uint8_t* awake) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    awake[p] =
        roles[p] != Role::fixed && (chosen == nullptr || chosen[islands.part[p].instance] != 0) ? 1 : 0;
  });
}

void reset_parts(Device& device, const IslandView& islands, const Vec3* gravity) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    PartState& part = islands.part[p];
    part = {part.traits,
            part.mass,
            part.is_body,
            part.instance,
            part.world_extent,
            islands.clocks.clocks[part.instance].step,
            norm(gravity[part.instance])};
    islands.states[p] = {};
    islands.states[p].is_empty = false;
  });
}

// Lists each as its clock and then its root, and marks its attempt.
void list_failures(const IslandView& islands, Buffer<Key>& failures) {
  collect(failures.device(), islands.count, failures, [=] YASPS_HD(int k, const KeySink& sink) {
    const int root = islands.root(k);
    if (islands.awake[root] == 0 || islands.states[root].outcome == Outcome::iterating) return;
    const int instance = islands.part[root].instance;
    set_flag(&islands.clocks.attempt_of(instance).has_failed);
    sink.push(static_cast<Key>(islands.clocks.groups.root_of[instance]) << 32 | static_cast<Key>(root));
  });
}

void sleep_failed(Device& device, const IslandView& islands, std::uint8_t* awake) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    if (islands.clocks.attempt_of(islands.part[p].instance).has_failed == 0) return;
    awake[p] = 0;
    islands.path_lengths[p] = islands.step_lengths[p] = 0;
    if (islands.part[p].is_body) islands.clocks.solving[p] = 0;
  });
}

void mark_unconverged(Device& device, const IslandView& islands) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    const int instance = islands.part[p].instance;
    if (islands.clocks.solving[instance] != 0 && islands.states[p].outcome == Outcome::out_of_iterations &&
        islands.root_of[p] == p)
      set_flag(&islands.clocks.attempt_of(instance).is_unconverged);
  });
}

const Farthest* measure_distances(const NodeVectors& nodes, const std::uint8_t* awake,
                                  Buffer<Farthest>& sums) {
  return sum_runs(nodes.runs, awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
    return Farthest{max_abs(nodes.prescribed[node])};
  });
}

// Gives each part a copy of its island's state, as an island of its own. `distances` are by run, or null.
void split_states(Device& device, const IslandView& islands, const Role* roles, PartRuns::View runs,
                  const Farthest* distances, std::uint8_t* awake, IslandState* result) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    IslandState state = islands.state_of(p);
    PartState& part = islands.part[p];
    state.distance = part.distance = distances == nullptr ? 0 : runs.total(distances, p).value;
    state.traits = part.traits;
    state.plan = {.goes_straight = state.step.is_cut};
    state.step = {};
    state.requests = {};
    state.is_empty = state.has_woken = false;
    state.progress.motion = part.motion;
    result[p] = state;
    if (roles[p] == Role::scripted && part.distance == 0) awake[p] = 0;
  });
}

// Leaves each state at its present root, and empties the rest. A step that is asleep goes nowhere.
void mark_roots(Device& device, const IslandView& islands) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    IslandState& state = islands.states[p];
    state.is_empty = islands.root_of[p] != p;
    state.has_woken = islands.awake[p] == 0;
    if (state.has_woken) state.step = {};
  });
}

template <class T>
struct Optional {
  bool has_value = false;
  T value;

  YASPS_HD Optional operator+(const Optional& other) const {
    if (!has_value || !other.has_value) return has_value ? *this : other;
    return {true, value + other.value};
  }
};

template <class T, T IslandState::*Member>
struct MemberSum {
  IslandState* states;

  YASPS_HD Optional<T> operator()(int p) const { return {!states[p].is_empty, states[p].*Member}; }
  YASPS_HD void operator()(int root, const Optional<T>& sum) const { states[root].*Member = sum.value; }
};

// All of a state but its progress and its step.
struct Standing {
  bool has_woken = false;
  Outcome outcome = Outcome::iterating;
  double distance = 0;
  Traits traits;
  Plan plan;
  Damping damping;

  YASPS_HD Standing operator+(const Standing& other) const {
    return {has_woken || other.has_woken,
            outcome > other.outcome ? outcome : other.outcome,
            greater(distance, other.distance),
            traits + other.traits,
            plan + other.plan,
            damping + other.damping};
  }
};

// Makes one state of those in each island. It goes in three parts, since a whole state does not fit in a GPU
// thread's registers.
void sum_states(Device& device, const IslandView& islands) {
  const MemberSum<Progress, &IslandState::progress> progress{islands.states};
  sum_islands<Optional<Progress>>(device, islands, progress, progress);
  const MemberSum<Step, &IslandState::step> step{islands.states};
  sum_islands<Optional<Step>>(device, islands, step, step);
  sum_islands<Optional<Standing>>(
      device, islands,
      [=] YASPS_HD(int p) {
        const IslandState& state = islands.states[p];
        return Optional<Standing>{
            !state.is_empty,
            {state.has_woken, state.outcome, state.distance, state.traits, state.plan, state.damping}};
      },
      [=] YASPS_HD(int root, const Optional<Standing>& sum) {
        const Standing& all = sum.value;
        IslandState& state = islands.states[root];
        state.is_empty = false;
        state.has_woken = all.has_woken;
        state.outcome = all.outcome > Outcome::out_of_iterations ? all.outcome : Outcome::iterating;
        state.distance = all.distance;
        state.traits = all.traits;
        state.plan = all.plan;
        state.damping = all.damping;
        state.search = {};
        state.requests = {};
      });
}

void join_parts(const Buffer<TiedParts>& pairs, IslandJoiner joiner) {
  const TiedParts* pair = pairs.data();
  for_each(pairs.device(), pairs.count(),
           [=] YASPS_HD(int i) { joiner.join(pair[i].first, pair[i].second); });
}

YASPS_HD bool is_done(const Rules& rules, const IslandState& island) {
  return island.outcome == Outcome::converged ||
         (island.outcome == Outcome::out_of_iterations && rules.keeps_unconverged);
}

Census take_census(Device& device, const IslandView& islands) {
  return reduce(device, islands.count, Census{}, Plus{}, [=] YASPS_HD(int k) {
    const int root = islands.root(k);
    const IslandState& island = islands.states[root];
    Census one;
    if (islands.awake[root] == 0) {
      one.asleep = island.traits.has_free ? 1 : 0;

      return one;
    }
    const auto count = [](bool holds) { return holds ? 1 : 0; };
    one.awake = 1;
    one.woken = count(island.has_woken);
    one.travelling = count(island.travels());
    one.loosely_solved = count(islands.rules.linear_tolerance(island) >= kTightestCompactTolerance);
    one.bounding_force = count(island.plan.bounds_force);
    one.reusing = count(island.plan.reuses_hessian);
    one.single = count(!island.plan.reuses_hessian && islands.rules.has_single_hessian(island));
    one.lacking_only_balance = count(island.plan.lacks_only_balance);
    one.needing_forces = count(islands.rules.needs_forces(island));
    one.shortening = count(island.requests.shortening < 1);
    one.looking_ahead = count(island.requests.looks_ahead);
    one.searching = count(island.search.stage != Search::Stage::done);
    one.needing_slope = count(island.search.stage == Search::Stage::needs_slope);
    one.needing_turn = count(island.search.stage == Search::Stage::needs_turn);
    one.lagging_friction = count(island.requests.lags_friction);
    one.lowering_scheme = count(island.requests.lowers_scheme);
    one.tightening = count(island.requests.tie_growth > 0);
    one.linear_iterations = island.step.linear_iterations;
    one.failed = count(island.outcome != Outcome::iterating);
    return one;
  });
}

void write_flags(Device& device, const IslandView& islands, std::uint8_t* awake, std::uint8_t* hessians,
                 std::uint8_t* straight) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    const IslandState& island = islands.state_of(p);
    if (is_done(islands.rules, island)) awake[p] = 0;
    const bool is_fresh = awake[p] != 0 && !island.plan.reuses_hessian;
    const bool is_single = is_fresh && islands.rules.has_single_hessian(island);
    const bool flags[kHessianFlags] = {is_fresh, awake[p] != 0 && !is_fresh, is_single,
                                       is_fresh && !is_single};
    for (int k = 0; k < kHessianFlags; ++k) hessians[k * islands.parts + p] = flags[k] ? 1 : 0;
    straight[p] = island.plan.goes_straight ? 1 : 0;
    if (p < islands.clocks.groups.parts / islands.clocks.in_world) islands.clocks.work[p].count_iteration();
    islands.path_lengths[p] = islands.step_lengths[p] = 0;
  });
}

void copy_to_members(Device& device, const IslandView& islands) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    if (islands.root_of[p] != p) islands.states[p] = islands.state_of(p);
  });
}

// Joins the islands that ask to look ahead, and puts all others to sleep. Returns their root.
int keep_look_ahead(Device& device, const IslandView& islands, std::uint8_t* awake, IslandJoiner joiner) {
  const int first = reduce(device, islands.parts, islands.parts, Least{}, [=] YASPS_HD(int p) {
    return awake[p] != 0 && islands.state_of(p).requests.looks_ahead ? p : islands.parts;
  });
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    if (!islands.state_of(p).requests.looks_ahead) awake[p] = 0;
  });
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    if (awake[p] != 0) joiner.join(first, p);
  });
  return first;
}

}  // namespace

IslandSet::IslandSet(const StepProblem& problem, const PartList& list, std::span<const TiedParts> neighbours)
    : problem_(problem),
      partition_(problem.context->device(), list.roles,
                 problem.context->spec().worlds ? std::span(list.world_of) : std::span<const int>()),
      rules_(rules_of(problem)),
      neighbours_(device(), neighbours),
      parts_(device(), list.parts),
      states_(device(), std::vector<IslandState>(list.parts.size())),
      spread_(device(), list.parts.size()),
      path_lengths_(device(), std::vector<double>(list.parts.size())),
      step_lengths_(device(), std::vector<double>(list.parts.size())),
      hessians_(device(), kHessianFlags * list.parts.size()),
      straight_(device(), list.parts.size()),
      awake_before_(device()),
      distances_(device()),
      failures_(device()) {
  problem.minimizer->divide(partition_, list.owners);
  problem.guess->divide(partition_, problem.bodies->owners());
  if (problem.contact != nullptr) problem.contact->divide(partition_);
}

IslandView IslandSet::view() {
  return {partition_.islands(),
          rules_,
          states_.data(),
          parts_.data(),
          path_lengths_.data(),
          step_lengths_.data(),
          problem_.context->clocks().view()};
}

HessianChoice IslandSet::hessians() const {
  const auto flags = [&](std::size_t k, int islands) {
    return islands > 0 ? hessians_.data() + k * parts_.size() : nullptr;
  };
  const int fresh = census_.awake - census_.reusing;
  return {flags(0, fresh), flags(1, census_.reusing), flags(2, census_.single),
          flags(3, fresh - census_.single)};
}

const Census& IslandSet::count() { return census_ = take_census(device(), view()); }

void IslandSet::publish() {
  const int awake = census_.awake;
  write_flags(device(), view(), partition_.awake(), hessians_.data(), straight_.data());
  // The contacts are left alone once all are asleep: if none slept before, they are still whole.
  if (count().awake == awake || census_.awake == 0) return;
  partition_.announce(census_.awake, census_.asleep > 0);
  if (problem_.contact != nullptr && census_.asleep > 0) problem_.contact->refocus(true, false);
}

void IslandSet::begin_solve() { reset_parts(device(), view(), problem_.context->gravity()); }

void IslandSet::regroup() {
  Minimizer& minimizer = *problem_.minimizer;
  const Farthest* distances = nullptr;
  if (minimizer.has_goals()) {
    minimizer.aim();
    distances = measure_distances(minimizer.nodes(), partition_.awake(), distances_);
  }
  split_states(device(), view(), partition_.roles(), minimizer.nodes().runs, distances, partition_.awake(),
               spread_.data());
  states_.swap(spread_);
  if (!partition_.is_trivial()) {
    partition_.split();
    join_parts(neighbours_, partition_.joiner());
    minimizer.join_neighbours();
    if (problem_.contact != nullptr && problem_.bodies->history().is_multistep())
      join_recent_pairs(problem_.contact->pair_forces(), problem_.context->clocks().in_world(),
                        partition_.joiner());
    partition_.relabel();
    sum_states(device(), view());
  }
  write_flags(device(), view(), partition_.awake(), hessians_.data(), straight_.data());
  count();
  partition_.announce(census_.awake, census_.asleep > 0);
}

void IslandSet::merge() {
  mark_roots(device(), view());
  partition_.relabel();
  sum_states(device(), view());
  count();
  partition_.announce(census_.awake, census_.asleep > 0);
  if (census_.woken > 0) problem_.contact->refocus(census_.asleep > 0, true);
}

bool IslandSet::wake(const std::uint8_t* chosen) {
  const bool changes = partition_.some_asleep() || chosen != nullptr;
  wake_parts(device(), view(), partition_.roles(), chosen, partition_.awake());
  partition_.announce(partition_.parts(), chosen != nullptr);
  if (changes && problem_.contact != nullptr)
    problem_.contact->broad_phase().refocus(chosen != nullptr, true);
  return changes;
}

void IslandSet::wake_all() { wake(nullptr); }

void IslandSet::isolate(const std::uint8_t* chosen) {
  partition_.split();
  partition_.relabel();
  wake(chosen);
}

void IslandSet::focus(const std::uint8_t* chosen, bool moved) {
  if ((wake(chosen) || moved) && problem_.contact != nullptr) problem_.contact->update();
}

void IslandSet::end_solve() {
  if (rules_.keeps_unconverged) mark_unconverged(device(), view());
}

void IslandSet::abandon_failed() {
  if (census_.failed == 0) return;
  list_failures(view(), failures_);
  std::vector<Key> failures = failures_.download();
  std::sort(failures.begin(), failures.end());
  for (std::size_t k = 0; k < failures.size(); ++k) {
    if (k == 0 || failures[k] >> 32 != failures[k - 1] >> 32)
      report_(static_cast<int>(failures[k] & 0xFFFFFFFFU));
  }
  sleep_failed(device(), view(), partition_.awake());
  count();
  partition_.announce(census_.awake, true);
  if (problem_.contact != nullptr) problem_.contact->refocus(true, false);
}

int IslandSet::isolate_look_ahead() {
  awake_before_.assign(partition_.awake(), partition_.parts());
  // Each part keeps its island's state meanwhile.
  copy_to_members(device(), view());
  const int root = keep_look_ahead(device(), view(), partition_.awake(), partition_.joiner());
  partition_.relabel();
  partition_.announce(1, census_.asleep > 0 || census_.awake > census_.looking_ahead);
  problem_.contact->refocus(partition_.some_asleep(), false);
  return root;
}

void IslandSet::resume() {
  device().copy(partition_.awake(), awake_before_.data(), awake_before_.size());
  partition_.split();
  partition_.relabel();
  problem_.contact->refocus(census_.asleep > 0, true);
  // A contact that the look ahead has made may wake a sleeper.
  const int asleep = census_.asleep;
  regroup();
  if (asleep > 0) problem_.contact->refocus(census_.asleep > 0, true);
}

}  // namespace yasps
