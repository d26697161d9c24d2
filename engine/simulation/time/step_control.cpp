#include "engine/simulation/time/step_control.h"

#include <algorithm>

#include "engine/device/parallel.h"
#include "engine/simulation/constraints/joint_set.h"

namespace yasps {
namespace {

// A step may be this much longer than is wanted, if that saves one.
constexpr double kStretch = 1.04;

YASPS_HD double squared_norm(const Mat3& a) {
  return squared_norm(a.x) + squared_norm(a.y) + squared_norm(a.z);
}

struct ErrorOfBody {
  double tolerance;
  double largest_turn;
  double whole_step;
  StepTimes times;
  const StepControl::Shape* shapes;
  const Smoothness* before;
  const Smoothness* after;
  const BulkMotion* starts;
  const BulkMotion* ends;
  const StepControl::Trend* trends;
  StepControl::Trend* next_trends;

  YASPS_HD StepControl::Errors operator()(int i) const {
    const BulkMotion& start = starts[i];
    const BulkMotion& end = ends[i];
    const StepControl::Shape shape = shapes[i];
    const double step = times.present;
    const StepControl::Trend trend =
        next_trends[i] = {(end.velocity - start.velocity) / step, (end.spin - start.spin) / step,
                          (1 / step) * (end.swell - start.swell)};
    if (end.mass == 0) return {};
    const Vec3 twist = trend.angular_acceleration - trends[i].angular_acceleration;
    const bool touches = before[i].force > 0 || after[i].force > 0;
    const double swinging = squared_norm(trend.acceleration - trends[i].acceleration) +
                            std::fabs(dot(twist, end.inertia * twist));
    const double jerk = std::sqrt((touches ? 1 : tuning::kSwingWeight * tuning::kSwingWeight) * swinging +
                                  (shape.yields ? squared_norm(trend.swell_rate - trends[i].swell_rate) : 0));
    const double difference = 2 * step * step / (step + (times.last > 0 ? times.last : step)) * jerk;

    // No step resolves the barrier, in which a body would bounce. Once steps are short for the sake of a
    // solid's own bounce, they may go further into it.
    const double barrier =
        shape.contact_distance * (shape.is_solid ? lesser(greater(8 * step / whole_step, 0.3), 1.0) : 1);
    const double negligible =
        greater(tuning::kNegligibleError * tolerance * shape.size, touches ? barrier : 0);
    const bool is_hard = before[i].hard_force > 0 || after[i].hard_force > 0 ||
                         before[i].calming.hard_steps > 0 || after[i].calming.hard_steps > 0;
    const double allowed = greater(tolerance / tuning::kPhaseError * after[i].peak_speed, negligible / step);

    double error = difference / allowed;
    // Where a force sets in, the impulse that it gives in that step is all error.
    if (before[i].force < tuning::kForceJump * after[i].force) {
      const double impulse = (after[i].force - before[i].force) * step / end.mass;
      error = greater(error, impulse / greater(tolerance * after[i].peak_speed, negligible / step));
    }

    // A rod that is nearly straight may whirl about itself at any rate, with hardly any motion.
    double turn = norm(end.spin) * step;
    const double swing = std::sqrt(std::fabs(dot(end.spin, end.inertia * end.spin))) * step;
    if (shape.yields) turn = lesser(turn, largest_turn * std::cbrt(turn * turn * swing / negligible));
    if (touches && after[i].calming.steps == 0) turn *= std::sqrt(tuning::kRollingError / tuning::kTurnError);
    return {is_hard && !shape.yields ? 0 : error, turn / largest_turn, std::sqrt(end.squared_speed)};
  }
};

Review sum_of(Device& device, const Review* reviews, int count) {
  return reduce(device, count, Review{}, Plus{}, [=] YASPS_HD(int i) { return reviews[i]; });
}

}  // namespace

StepControl::StepControl(const StepProblem& problem, const SchemeControl& schemes)
    : problem_(problem),
      schemes_(&schemes),
      shapes_(problem.context->device()),
      trends_(problem.context->device(), std::vector<Trend>(problem.bodies->instances().size())),
      next_trends_(problem.context->device(), trends_.size()),
      wanted_(tuning::kFirstStep * problem.context->spec().time.dt) {
  std::vector<Shape> shapes;
  for (const Instance& instance : problem.bodies->instances())
    shapes.push_back(
        {instance.size(), instance.contact_distance, !instance.uniform_strain, instance.shape->is_solid()});
  shapes_.upload(shapes);
  problem.context->state().add("integrator/trends", trends_);
  problem.context->state().add("integrator/next dt", wanted_);
}

double StepControl::largest_turn() const {
  return std::min(std::sqrt(problem_.context->spec().time.tolerance / tuning::kTurnError), 1.0);
}

void StepControl::begin(Clock whole) {
  whole_ = whole;
  remaining_ = whole.step;
  longest_ = wanted_;
  troubled_until_ = -kInfinity;
  first_speed_ = kInfinity;
  failures_ = 0;
  // A handle is a spring that counts on the damping of implicit Euler.
  is_rough_ = problem_.constraints->handles() != nullptr && problem_.constraints->handles()->are_held();
  if (is_rough_) longest_ = whole.step;
}

Clock StepControl::evenly(double longest) const {
  const double steps = std::ceil(remaining_ / (kStretch * longest));
  if (steps <= 1) return {whole_.time, remaining_};
  return {whole_.time - remaining_ + remaining_ / steps, remaining_ / steps};
}

Clock StepControl::next() {
  Constraints& constraints = *problem_.constraints;
  for (double longest = longest_; !is_rough_;) {
    tried_ = evenly(longest);
    const double excess = std::max(constraints.largest_motor_turn(tried_) / largest_turn(),
                                   constraints.pins().deviation(tried_, Pins::Measure::in_time));
    if (excess <= 1.1) return tried_;
    longest = std::max(tried_.step * std::clamp(1 / excess, 0.1, 0.8), shortest());
    is_rough_ = tried_.step <= kStretch * shortest();
    if (is_rough_) longest_ = whole_.step;
  }
  // A motor that jumps still gets there within the scene's step.
  const double turns = constraints.largest_motor_turn(evenly(remaining_)) / JointSet::kLargestTurn;
  return tried_ = evenly(std::min(longest_, remaining_ / std::ceil(std::max(turns, 1.0)) / kStretch * 1.001));
}

bool StepControl::halve() {
  const double least = shortest() / (1 << tuning::kMostStepHalvings);
  if (++failures_ > 2 * tuning::kMostStepHalvings || tried_.step <= kStretch * least) return false;
  longest_ = tried_.step / 2;
  troubled_until_ = std::max(troubled_until_, tried_.time);
  return true;
}

StepControl::Errors StepControl::measure() {
  History& history = problem_.bodies->history();
  const ErrorOfBody error_of{problem_.context->spec().time.tolerance,
                             largest_turn(),
                             whole_.step,
                             history.view().times,
                             shapes_.data(),
                             schemes_->started(),
                             schemes_->concluded(),
                             history.start_motions(),
                             history.measure_motions(),
                             trends_.data(),
                             next_trends_.data()};
  return reduce(problem_.context->device(), shapes_.count(), Errors{}, Plus{}, error_of);
}

// A long step dissipates the energy that stiffening puts into a barrier, but a short one turns it into speed.
bool StepControl::has_gained_by_stiffening() const {
  if (is_rough_ || tried_.step > whole_.step / tuning::kJumpSpeed || problem_.contact == nullptr ||
      !problem_.contact->has_stiffened())
    return false;
  return sum_of(problem_.context->device(), schemes_->reviews(), shapes_.count()).has_gained();
}

StepControl::Judgement StepControl::judge() {
  const auto start_again = [this] {
    begin(whole_);
    is_rough_ = true;
    longest_ = whole_.step;
    return Judgement::jumped;
  };
  if (has_gained_by_stiffening()) return start_again();
  const Errors errors = measure();
  const double shortening = std::max(std::sqrt(errors.error), errors.turn);
  if (is_rough_ || shortening <= tuning::kRefusedStep) {
    accept(errors);
    return Judgement::accepted;
  }
  if (first_speed_ == kInfinity) first_speed_ = errors.speed;
  if (errors.speed > tuning::kJumpSpeed * first_speed_ &&
      tried_.step < whole_.step / (2 * tuning::kJumpSpeed))
    return start_again();
  if (tried_.step <= kStretch * shortest()) {
    if (errors.turn > tuning::kRefusedStep && !std::exchange(has_warned_, true)) {
      problem_.context->warn(text("at t = ", tried_.time, " s a body turns too fast even for a step of ",
                                  tried_.step, " s, so its motion is inexact; lower `time.dt`"));
    }
    accept(errors);
    return Judgement::accepted;
  }
  longest_ = std::max(tried_.step * std::max(0.9 / shortening, 0.25), shortest());
  troubled_until_ = tried_.time;
  return Judgement::too_long;
}

void StepControl::accept(const Errors& errors) {
  trends_.assign(next_trends_.data(), next_trends_.size());
  const double growth = 1 / std::max({std::sqrt(errors.error), errors.turn, 0.5});
  wanted_ = std::clamp(tried_.step * (is_rough_ ? std::max(growth, 1.0) : growth), shortest(), whole_.step);
  remaining_ = tried_.time == whole_.time ? 0 : remaining_ - tried_.step;
  const bool is_troubled = tried_.time < troubled_until_ - tried_.step / 2;
  failures_ = 0;
  longest_ = is_troubled ? std::min(longest_, wanted_) : (is_rough_ ? whole_.step : wanted_);
}

}  // namespace yasps
