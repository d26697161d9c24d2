#include "engine/simulation/stepping/static_damping.h"

#include <algorithm>

namespace yasps {
namespace {

// In units of the scene's extent.
constexpr double kFirstRadius = 4;
constexpr double kRunaway = 1e4;

constexpr int kMostStiffenings = 4;

}  // namespace

StaticDamping::StaticDamping(const ModelContext& context, const BodyModel& bodies, TimeIntegrator& integrator)
    : context_(&context), bodies_(&bodies), integrator_(&integrator) {}

void StaticDamping::begin_step() {
  start_ = bodies_->read_positions();
  extent_ = std::max(max_abs(bounds_of(start_).size()), context_->spec().contact.distance);
  radius_ = kFirstRadius * extent_;
  stiffenings_ = 0;
  // A free body would fall by the scene's extent.
  const double gravity = norm(context_->spec().gravity);
  least_weight_ = std::max(1e-6 * gravity, 1e-10) / extent_;
  weight_ = std::max(gravity / extent_, least_weight_);
}

bool StaticDamping::stiffen() {
  least_weight_ = weight_ *= 1e3;
  return ++stiffenings_ <= kMostStiffenings;
}

void StaticDamping::adapt(double size, double allowed, double taken) {
  const double wanted = taken < allowed && taken > 0 ? 2 * taken * size : radius_ / kFirstRadius;
  weight_ = std::max(least_weight_, weight_ * std::clamp(size / wanted, 1e-2, 1e8));
  if (taken * size < radius_ / (2 * kFirstRadius)) return;
  radius_ *= 2;
  if (radius_ < kRunaway * extent_) return;
  const std::vector<Vec3> now = bodies_->read_positions();
  int furthest = 0;
  const auto travel = [&](int slot) { return norm(now[slot] - start_[slot]); };
  for (int slot = 0; slot < count_of(now); ++slot)
    furthest = travel(slot) > travel(furthest) ? slot : furthest;
  throw UnsupportedError(text("'", bodies_->instances()[bodies_->instance_of()[furthest]].spec->name,
                              "' has no equilibrium at t = ", context_->clock().time, " s: it has moved ",
                              travel(furthest),
                              " m and nothing supports it. Pin it, rest it on something, or remove its loads "
                              "(`gravity` is one)"));
}

}  // namespace yasps
