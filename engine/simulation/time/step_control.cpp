#include "engine/simulation/time/step_control.h"

#include <algorithm>

#include "engine/device/parallel.h"
#include "engine/minimizer/island_sums.h"
#include "engine/simulation/constraints/joint_set.h"
#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

YASPS_HD double squared_norm(const Mat3& a) {
  return squared_norm(a.x) + squared_norm(a.y) + squared_norm(a.z);
}

struct ErrorOfBody {
  double tolerance;
  double largest_turn;
  const Vec3* gravity;
  SchemeView schemes;
  const StepControl::Shape* shapes;
  const Smoothness* before;
  const Smoothness* after;
  const BulkMotion* starts;
  const BulkMotion* ends;
  const StepControl::Trend* trends;
  StepControl::Trend* next_trends;
  const Bounce* bounces;  // may be null

  YASPS_HD StepErrors operator()(int i) const {
    const StepTimes times = schemes.times_of(i);
    const BulkMotion& start = starts[i];
    const BulkMotion& end = ends[i];
    const StepControl::Shape shape = shapes[i];
    const double step = times.present;
    const Bounce bounce = bounces != nullptr ? bounces[i] : Bounce{};
    const double crossing = bounce.crossing;
    const double least_impact = tuning::kImpactWeights * reference_acceleration(gravity[i]) * end.mass;
    const double landing_speed = crossing > 0
                                     ? greater(after[i].force > least_impact ? after[i].approach : 0,
                                               trends[i].landing_speed * std::exp(-2 * step / crossing))
                                     : 0;
    const double bounce_left =
        bounce.begins ? tuning::kLongestBounce * crossing : greater(trends[i].bounce_left - step, 0.0);
    const StepControl::Trend trend =
        next_trends[i] = {(end.velocity - start.velocity) / step, (end.spin - start.spin) / step,
                          (1 / step) * (end.swell - start.swell), landing_speed, bounce_left};
    if (end.mass == 0) return {};
    const Vec3 twist = trend.angular_acceleration - trends[i].angular_acceleration;
    const bool touches = before[i].force > 0 || after[i].force > 0;
    const double swinging = squared_norm(trend.acceleration - trends[i].acceleration) +
                            std::fabs(dot(twist, end.inertia * twist));
    const double jerk = std::sqrt((touches ? 1 : tuning::kSwingWeight * tuning::kSwingWeight) * swinging +
                                  (shape.yields ? squared_norm(trend.swell_rate - trends[i].swell_rate) : 0));
    const double difference = 2 * step * step / (step + (times.last > 0 ? times.last : step)) * jerk;

    // No step resolves the barrier, in which any body would bounce, unless for the sake of a solid's own
    // bounce.
    const bool is_bouncing =
        crossing > 0 && greater(before[i].force, after[i].force) > (bounce_left > 0 ? 0 : least_impact);
    const double negligible = lesser(
        greater(tuning::kNegligibleError * tolerance * shape.size, touches ? shape.contact_distance : 0),
        is_bouncing ? tuning::kSqueezeError * tolerance * bounce.squeeze() : kInfinity);
    const bool is_hard = before[i].hard_force > 0 || after[i].hard_force > 0 ||
                         before[i].calming.hard_steps > 0 || after[i].calming.hard_steps > 0;
    const double allowed = greater(tolerance / tuning::kPhaseError * after[i].peak_speed, negligible / step);

    double error = (shape.is_in_limp_chain && !touches ? tuning::kChainWeight : 1) * difference / allowed;
    // Where a force sets in, the impulse that it gives in that step is all error.
    const double sudden_force = before[i].sets_in(after[i].force) ? after[i].force - before[i].force : 0;
    const double impulse = sudden_force * step / end.mass;
    error = greater(error, impulse / greater(tolerance * after[i].peak_speed, negligible / step));
    const double resolving_step =
        touches && crossing > 0 ? crossing * std::sqrt(tolerance / tuning::kCrossingError) : kInfinity;
    // A plate lands part by part. Each part has a bounce of its own, which the bulk motion hardly shows.
    if (landing_speed * crossing > tuning::kLeastSqueeze * shape.contact_distance &&
        landing_speed > tuning::kLeastLanding * after[i].peak_speed)
      error = greater(error, std::pow(step / resolving_step, 2));

    // A rod that is nearly straight may whirl about itself at any rate, with hardly any motion.
    double turn = norm(end.spin) * step;
    const double swing = std::sqrt(std::fabs(dot(end.spin, end.inertia * end.spin))) * step;
    if (shape.yields) turn = lesser(turn, largest_turn * std::cbrt(turn * turn * swing / negligible));
    if (touches && after[i].calming.steps == 0) turn *= std::sqrt(tuning::kRollingError / tuning::kTurnError);
    const double speed =
        greater(std::sqrt(greater(start.squared_speed, end.squared_speed)), bounce.begins ? bounce.speed : 0);
    return {is_hard && !shape.yields ? 0 : error, turn / largest_turn, speed, resolving_step,
            bounce.was_unforeseen};
  }
};

using Judgement = Pace::Judgement;

struct PaceArrays {
  ClockView clocks;
  const StepControl::Order* orders;
  Pace* paces;

  YASPS_HD Pace& of(int instance) const { return paces[clocks.groups.root_of[instance]]; }
  YASPS_HD bool is_stopped(int instance) const { return orders[clocks.world_of(instance)].is_stopped; }
};

struct Shortest {
  double step = kInfinity;
  YASPS_HD Shortest operator+(const Shortest& other) const { return {lesser(step, other.step)}; }
};

// `wanted` is null unless the steps adapt.
void start_paces(Device& device, const PaceArrays& all, const std::uint8_t* chosen,
                 const StepControl::Shape* shapes, const double* wanted) {
  const Islands groups = all.clocks.groups;
  sum_segments<Shortest>(
      device, groups.count, Offsets{groups.offsets},
      [=] YASPS_HD(int /*k*/, int begin, int end, int stride) {
        Shortest least;
        for (int m = begin; wanted != nullptr && m < end; m += stride) {
          if (shapes[groups.members[m]].moves) least = least + Shortest{wanted[groups.members[m]]};
        }
        return least;
      },
      [=] YASPS_HD(int k, const Shortest& least) {
        const int root = groups.root(k);
        if (chosen != nullptr && chosen[root] == 0) return;
        const StepControl::Order order = all.orders[all.clocks.world_of(root)];
        all.paces[root] =
            Pace(order.whole, wanted != nullptr, lesser(least.step, order.whole.step), order.is_rough);
        if (order.is_stopped) all.paces[root].stop();
      });
}

StepControl::Tally tally_paces(Device& device, const PaceArrays& all) {
  return reduce(device, all.clocks.groups.count, StepControl::Tally{}, Plus{}, [=] YASPS_HD(int k) {
    const int root = all.clocks.groups.root(k);
    const Pace& pace = all.paces[root];
    const auto one_if = [](bool holds) { return holds ? 1 : 0; };
    const bool is_kept = pace.judgement() == Judgement::kept;
    return StepControl::Tally{
        one_if(pace.stage() != Pace::Stage::done && !all.is_stopped(root)),
        one_if(pace.stage() == Pace::Stage::probing || pace.stage() == Pace::Stage::probing_jump),
        one_if(is_kept),
        one_if(pace.judgement() == Judgement::again),
        one_if(pace.judgement() == Judgement::from_start),
        is_kept && pace.turns_too_fast() ? root : StepControl::Tally::kNone,
        is_kept && all.clocks.attempts[root].is_unconverged != 0 ? root : StepControl::Tally::kNone};
  });
}

struct TurnLimits {
  double largest;
  double furthest;
};

// Without `probes`, no script or motor has a say.
void propose_steps(Device& device, const PaceArrays& all, bool probes, TurnLimits limits) {
  for_each(device, all.clocks.groups.count, [=] YASPS_HD(int k) {
    const int root = all.clocks.groups.root(k);
    Pace& pace = all.paces[root];
    if (all.is_stopped(root)) pace.stop();
    pace.propose();
    if (!probes) pace.refine(0, 0, limits.largest, limits.furthest);
  });
}

void refine_steps(Device& device, const PaceArrays& all, const double* probes, TurnLimits limits) {
  const int count = all.clocks.groups.parts;
  for_each(device, all.clocks.groups.count, [=] YASPS_HD(int k) {
    const int root = all.clocks.groups.root(k);
    all.paces[root].refine(probes[root], probes[count + root], limits.largest, limits.furthest);
  });
}

void spread_steps(Device& device, const PaceArrays& all, std::uint8_t* stepping) {
  for_each(device, all.clocks.groups.parts, [=] YASPS_HD(int i) {
    const Pace& pace = all.of(i);
    stepping[i] = all.clocks.solving[i] = pace.stage() != Pace::Stage::done ? 1 : 0;
    all.clocks.attempts[i] = {pace.is_rough(), pace.steps() == 0, pace.defers_growth()};
    if (pace.stage() != Pace::Stage::done) all.clocks.clocks[i] = pace.tried();
  });
}

struct Evidence {
  StepErrors errors;
  Review review;
  YASPS_HD Evidence operator+(const Evidence& other) const {
    return {errors + other.errors, review + other.review};
  }
};

// `reviews` is null unless the steps adapt.
void judge_steps(Device& device, const PaceArrays& all, const ErrorOfBody& error_of, const Review* reviews) {
  sum_islands<Evidence>(
      device, all.clocks.groups,
      [=] YASPS_HD(int i) {
        return reviews == nullptr ? Evidence{} : Evidence{error_of(i), reviews[i]};
      },
      [=] YASPS_HD(int root, const Evidence& evidence) {
        Pace& pace = all.paces[root];
        const Attempt attempt = all.clocks.attempts[root];
        WorldWork& work = all.clocks.work[all.clocks.world_of(root)];
        if (all.is_stopped(root)) return pace.stop();
        if (attempt.has_failed != 0) {
          atomic_increment(&work.retried_steps);
          return pace.halve();
        }
        pace.judge(evidence.errors, attempt.has_stiffened != 0 && pace.may_gain_by_stiffening() &&
                                        evidence.review.has_gained());
        if (pace.judgement() == Judgement::kept && attempt.is_unconverged != 0)
          atomic_increment(&work.unconverged_steps);
      });
}

struct Outcomes {
  std::uint8_t* again;
  std::uint8_t* from_start;
  // Null unless the steps adapt.
  double* wanted;
  StepControl::Trend* trends;
  const StepControl::Trend* next_trends;
};

void spread_judgements(Device& device, const PaceArrays& all, const Outcomes& outcomes) {
  for_each(device, all.clocks.groups.parts, [=] YASPS_HD(int i) {
    const Pace& pace = all.of(i);
    all.clocks.kept[i] = pace.judgement() == Judgement::kept ? 1 : 0;
    outcomes.again[i] = pace.judgement() == Judgement::again ? 1 : 0;
    outcomes.from_start[i] = pace.judgement() == Judgement::from_start ? 1 : 0;
    if (outcomes.wanted == nullptr || pace.judgement() != Judgement::kept) return;
    outcomes.wanted[i] = pace.wanted();
    outcomes.trends[i] = outcomes.next_trends[i];
  });
}

// A world has taken as many steps as the clock that took the most.
void finish_paces(Device& device, const PaceArrays& all) {
  const int in_world = all.clocks.in_world;
  sum_segments<Farthest>(
      device, all.clocks.groups.parts / in_world,
      [=] YASPS_HD(int world) {
        return Segment{world * in_world, (world + 1) * in_world};
      },
      [=] YASPS_HD(int world, int begin, int end, int stride) {
        Farthest steps;
        for (int i = begin; i < end; i += stride) {
          steps = steps + Farthest{static_cast<double>(all.of(i).steps())};
          all.clocks.clocks[i] = all.orders[world].whole;
        }
        return steps;
      },
      [=] YASPS_HD(int world, const Farthest& steps) {
        all.clocks.work[world].steps += static_cast<int>(steps.value);
        all.clocks.work[world].count_iteration();
      });
}

void mark_failed(Device& device, const ClockView& clocks, int instance) {
  for_each(device, clocks.groups.parts, [=] YASPS_HD(int i) {
    if (clocks.groups.root_of[i] != clocks.groups.root_of[instance]) return;
    clocks.attempts[i].has_failed = 1;
    clocks.solving[i] = 0;
  });
}

void list_unfailed(Device& device, const ClockView& clocks) {
  for_each(device, clocks.groups.parts, [=] YASPS_HD(int i) {
    clocks.solving[i] = clocks.is_stepping(i) && clocks.attempt_of(i).has_failed == 0 ? 1 : 0;
  });
}

void stop_world(Device& device, const ClockView& clocks, int world, StepControl::Order* orders) {
  for_each(device, clocks.in_world, [=] YASPS_HD(int k) {
    if (k == 0) orders[world].is_stopped = true;
    clocks.attempts[world * clocks.in_world + k].has_failed = 1;
    clocks.solving[world * clocks.in_world + k] = 0;
  });
}

}  // namespace

StepControl::StepControl(const StepProblem& problem, const SchemeControl* schemes, Bounces* bounces)
    : problem_(problem),
      schemes_(schemes),
      bounces_(bounces),
      adapts_(problem.context->spec().time.integrator == Integrator::automatic),
      shapes_(problem.context->device()),
      trends_(shapes_.device()),
      next_trends_(shapes_.device()),
      wanted_(shapes_.device()),
      orders_(shapes_.device()),
      paces_(shapes_.device(), std::vector<Pace>(problem.bodies->instances().size())),
      probes_(shapes_.device()),
      again_(shapes_.device(), paces_.size()),
      from_start_(shapes_.device(), paces_.size()) {
  if (!adapts_) return;
  std::vector<Shape> shapes;
  for (const Instance& instance : problem.bodies->instances()) {
    shapes.push_back(
        {instance.size(), instance.contact_distance, !instance.uniform_strain, instance.moves()});
  }
  for (const int instance : problem.constraints->limp_links()) shapes[instance].is_in_limp_chain = true;
  shapes_.upload(shapes);
  trends_.zero(shapes.size());
  next_trends_.zero(shapes.size());
  wanted_.upload(std::vector(shapes.size(), tuning::kFirstStep * problem.context->spec().time.dt));
  const Domain& instances = problem.context->clocks().instances();
  problem.context->state().add("integrator/trends", trends_, instances);
  problem.context->state().add("integrator/next dt", wanted_, instances);
}

double StepControl::largest_turn() const {
  return std::min(std::sqrt(problem_.context->spec().time.tolerance / tuning::kTurnError), 1.0);
}

const StepControl::Tally& StepControl::count() {
  return tally_ =
             tally_paces(paces_.device(), {problem_.context->clocks().view(), orders_.data(), paces_.data()});
}

void StepControl::begin(std::span<const Order> orders) {
  orders_.upload(orders);
  if (bounces_ != nullptr) bounces_->begin();
  const ClockView clocks = problem_.context->clocks().view();
  start_paces(paces_.device(), {clocks, orders_.data(), paces_.data()}, nullptr, shapes_.data(),
              wanted_.data());
  tally_ = {clocks.groups.count};
  if (std::ranges::any_of(orders, &Order::is_stopped)) count();
}

void StepControl::begin_again(const std::uint8_t* chosen) {
  start_paces(paces_.device(), {problem_.context->clocks().view(), orders_.data(), paces_.data()}, chosen,
              shapes_.data(), wanted_.data());
  count();
}

void StepControl::stop(int world) {
  stop_world(paces_.device(), problem_.context->clocks().view(), world, orders_.data());
}

const std::uint8_t* StepControl::solve_all_again() {
  const ClockView clocks = problem_.context->clocks().view();
  list_unfailed(paces_.device(), clocks);
  return clocks.solving;
}

void StepControl::fail(int instance) {
  mark_failed(paces_.device(), problem_.context->clocks().view(), instance);
}

Pace StepControl::pace_of(int instance) const {
  return paces_.read(
      download(paces_.device(), problem_.context->clocks().view().groups.root_of + instance, 1)[0]);
}

void StepControl::propose() {
  Device& device = paces_.device();
  Clocks& clocks = problem_.context->clocks();
  Constraints& constraints = *problem_.constraints;
  const PaceArrays all{clocks.view(), orders_.data(), paces_.data()};
  const TurnLimits limits{largest_turn(), JointSet::kLargestTurn};
  const bool probes = adapts_ && (constraints.pins().has_scripts() || constraints.has_turning_motors());
  has_divided_ = has_divided_ || adapts_ || tally_.again > 0;
  propose_steps(device, all, probes, limits);
  for (bool is_probing = probes;; is_probing = count().probing > 0) {
    spread_steps(device, all, clocks.groups().awake());
    clocks.show(has_divided_);
    if (!is_probing) return;
    double* turns = probes_.zero(2 * paces_.size());
    constraints.raise_motor_turns(turns);
    constraints.pins().raise_deviations(all.clocks.clocks, Pins::Measure::in_time, turns + paces_.size());
    refine_steps(device, all, turns, limits);
  }
}

void StepControl::judge() {
  History& history = problem_.bodies->history();
  const PaceArrays all{problem_.context->clocks().view(), orders_.data(), paces_.data()};
  ErrorOfBody error_of{};
  if (adapts_) {
    const TimeSpec& time = problem_.context->spec().time;
    error_of = {
        time.tolerance,        largest_turn(),          problem_.context->gravity(),
        history.view(),        shapes_.data(),          schemes_->started(),
        schemes_->concluded(), history.start_motions(), history.measure_motions(all.clocks.groups.awake),
        trends_.data(),        next_trends_.data(),     bounces_ != nullptr ? bounces_->review() : nullptr};
  }
  judge_steps(paces_.device(), all, error_of, adapts_ ? schemes_->reviews() : nullptr);
  spread_judgements(paces_.device(), all,
                    {again_.data(), from_start_.data(), wanted_.data(), trends_.data(), next_trends_.data()});
  count();
}

void StepControl::finish() {
  Clocks& clocks = problem_.context->clocks();
  finish_paces(paces_.device(), {clocks.view(), orders_.data(), paces_.data()});
  if (std::exchange(has_divided_, false)) clocks.show(true);
}

}  // namespace yasps
