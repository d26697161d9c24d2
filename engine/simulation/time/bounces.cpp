#include "engine/simulation/time/bounces.h"

#include "engine/device/parallel.h"
#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

struct BounceGauge {
  const WaveTimes* waves;
  const ContactBody* bodies;
  const Vec3* gravity;
  double whole_step;

  // Whether stopping it within the scene's step takes the force of an impact.
  YASPS_HD bool is_fast(int i, double speed) const {
    return 1 + speed / (reference_acceleration(gravity[i]) * whole_step) > tuning::kImpactWeights;
  }

  // A slow, stiff solid counts as rigid, so that it comes to rest after few bounces.
  YASPS_HD Bounce at(int i, double speed) const {
    const Bounce bounce{speed, waves[i].crossing};
    const bool counts = bounce.squeeze() > tuning::kLeastSqueeze * bodies[i].distance || is_fast(i, speed);
    return counts ? bounce : Bounce{speed};
  }

  // The barrier's stiffness for that bounce, over its first one, which is in proportion to the weight. Its
  // force grows with the square of its give, so this makes it give a fixed share of the solid's squeeze.
  // Viscosity lessens that squeeze.
  YASPS_HD double growth_for(int i, const Bounce& bounce) const {
    const double weights = bounce.speed / bounce.crossing / reference_acceleration(gravity[i]);
    const double give = tuning::kBarrierGive * bounce.squeeze() / (1 + waves[i].damping());
    return weights * std::pow(bodies[i].distance / give, 2);
  }

  // A fast solid that stays in touch may still tip over and strike again. A slow one is being pressed.
  YASPS_HD ImpactNeed need_at(int i, double speed) const {
    const Bounce bounce = at(i, speed);
    if (bounce.crossing == 0) return {};
    const double longest = tuning::kLongestBounce * bounce.crossing * (1 + waves[i].damping());
    return {growth_for(i, bounce), is_fast(i, speed) ? kInfinity : longest};
  }
};

BounceGauge gauge_of(const StepProblem& problem, const WaveCrossing& waves) {
  return {waves.times(), problem.contact->table().bodies, problem.context->gravity(),
          problem.context->spec().time.dt};
}

void find_needs(const BounceGauge& gauge, const Smoothness* before, const double* struck_at,
                Buffer<ImpactNeed>& needs) {
  ImpactNeed* need = needs.data();
  for_each(needs.device(), needs.count(),
           [=] YASPS_HD(int i) { need[i] = gauge.need_at(i, greater(before[i].peak_speed, struck_at[i])); });
}

struct FindBounces {
  BounceGauge gauge;
  ClockView clocks;
  const Smoothness* before;
  const Smoothness* after;
  const double* strikes;
  double* struck_at;
  Bounce* bounces;

  YASPS_HD void operator()(int i) const {
    if (!clocks.is_stepping(i)) return;
    const bool was_ready = gauge.at(i, greater(before[i].peak_speed, struck_at[i])).crossing > 0;
    const bool was_unforeseen = !was_ready && gauge.need_at(i, strikes[i]).growth > 1;
    if (was_unforeseen) struck_at[i] = strikes[i];
    bounces[i] = gauge.at(i, greater(after[i].peak_speed, greater(struck_at[i], strikes[i])));
    bounces[i].begins = gauge.at(i, strikes[i]).crossing > 0;
    bounces[i].was_unforeseen = was_unforeseen;
  }
};

}  // namespace

Bounces::Bounces(const StepProblem& problem, const SchemeControl& schemes, WaveCrossing& waves)
    : problem_(problem),
      schemes_(&schemes),
      waves_(&waves),
      struck_at_(problem.context->device(), problem.bodies->instances().size()),
      needs_(struck_at_.device(), struck_at_.size()),
      bounces_(struck_at_.device(), std::vector<Bounce>(struck_at_.size())) {
  problem.contact->expect_impacts();
}

void Bounces::begin() { struck_at_.zero(struck_at_.size()); }

void Bounces::foresee() {
  waves_->measure();
  find_needs(gauge_of(problem_, *waves_), schemes_->started(), struck_at_.data(), needs_);
  problem_.contact->prepare_for_impacts(needs_.data());
}

const Bounce* Bounces::review() {
  for_each(bounces_.device(), bounces_.count(),
           FindBounces{gauge_of(problem_, *waves_), problem_.context->clocks().view(), schemes_->started(),
                       schemes_->concluded(), problem_.contact->find_strikes(), struck_at_.data(),
                       bounces_.data()});
  return bounces_.data();
}

}  // namespace yasps
