#include "engine/simulation/constraints/yielding.h"

#include "engine/device/islands.h"
#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Of the body's size: how far a vertex lags when it bears the yield pressure, and when it bears twice that.
// The rise brings back a vertex that has been dragged aside.
constexpr double kYieldingLag = 1e-3;
constexpr double kDoublingLag = 2e-2;

// The area that each point stands for. None gets much less than the mean, since one contact may rest on it
// alone.
std::vector<double> bearing_areas(const Instance& instance) {
  std::vector<double> areas(instance.points.size());
  const std::span<const Vec3> x = std::span(instance.points).subspan(instance.first_collider_point);
  double total = 0;
  for (const Triangle& triangle : instance.collider->faces()) {
    total += area(x, triangle);
    for (const int v : triangle) areas[instance.first_collider_point + v] += area(x, triangle) / 3;
  }
  if (total == 0) total = std::pow(instance.size(), instance.shape->dimension - 1);
  for (double& own : areas) own = std::max(own, total / count_of(areas) / 2);
  return areas;
}

void raise_lags(const Buffer<int>& owners, const double* lags, Segment instances, int in_world,
                double* values) {
  const int* owner = owners.data();
  for_each(owners.device(), owners.count(), [=] YASPS_HD(int i) {
    const int own = owner[i] % in_world;
    if (own >= instances.begin && own < instances.end)
      atomic_raise(values + owner[i] / in_world, lags[2 * i]);
  });
}

}  // namespace

Yielding::Yielding(ModelContext& context, const BodyModel& bodies, std::span<const Script> scripts,
                   const Attribute& goals)
    : context_(&context), device_owners_(context.device()) {
  std::vector<int> slots;
  std::vector<int> rows;
  std::vector<double> settings;
  for (const auto& [instance, first_goal] : scripts) {
    const double size = instance->size();
    const std::vector<double> areas = bearing_areas(*instance);
    for (int point = 0; point < count_of(areas); ++point) {
      slots.push_back(instance->slots[point]);
      rows.push_back(first_goal + point);
      settings.insert(settings.end(), {instance->yield_pressure * areas[point], size});
      owners_.push_back(bodies.index_of(*instance));
    }
  }
  device_owners_.upload(owners_);
  Primitive& springs = context.new_mesh("yielding").add_primitive("springs", count_of(slots));
  const Connectivity& point = springs.add_connectivity("point", bodies.points(), 1, slots);
  springs.belong_to(point);
  const Matrix setting = springs.add_constant("force and size", {2, 1}, settings);
  lags_ = &springs.add_constant("lags", {2, 1}, std::vector<double>(2 * slots.size()));
  context.state().add("yielding/lags", *lags_);

  const Matrix lags = *lags_;
  const Matrix lag = gather(point, bodies.world()) -
                     gather(springs.add_connectivity("goal", goals.domain(), 1, rows), goals.stored());
  const Expr stiffness =
      setting[0] * (1 / max(lags[0], kYieldingLag * setting[1]) + 1 / (kDoublingLag * setting[1]));
  context.add_update(*lags_, Matrix::vector({norm(lag), max(norm(lag), lags[1])}));
  context.add_energy({"yielding",
                      {},
                      &springs.add_computed("energy", stiffness / 2 * squared_norm(lag)),
                      {Projection::none},
                      [&bodies, slots](int spring) { return bodies.describe_point(slots[spring]); },
                      false});
}

void Yielding::report(Segment worlds, std::span<Frame> frames) const {
  const std::size_t each = owners_.size() / context_->world_count();
  const std::vector<double> lags =
      download(context_->device(), lags_->values() + 2 * each * worlds.begin, 2 * each * frames.size());
  for (std::size_t k = 0; 2 * k < lags.size(); ++k) {
    std::optional<Yield>& yield = frames[k / each].bodies[owners_[k % each]].yield;
    const Yield before = yield.value_or(Yield());
    yield = {std::max(before.now, lags[2 * k]), std::max(before.most, lags[2 * k + 1])};
  }
}

void Yielding::read(Segment instances, double* values) const {
  raise_lags(device_owners_, lags_->values(), instances, context_->clocks().in_world(), values);
}

}  // namespace yasps
