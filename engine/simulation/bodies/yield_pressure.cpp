#include "engine/simulation/bodies/yield_pressure.h"

#include "engine/geometry/mass_properties.h"

namespace yasps {
namespace {

// In weights of a body over the area that it rests on. A collider must not dent when it throws cloth about,
// and must not tear the cloth that it pinches and rubs.
constexpr double kYieldingWeights = 500;

bool is_sheet_or_rod(const Instance& instance) {
  return !instance.uniform_strain && !instance.shape->is_solid() &&
         instance.shape->elements != Elements::points;
}

double mass_by_area(const Instance& instance) {
  const int dimension = instance.shape->dimension;
  if (!is_sheet_or_rod(instance))
    return instance.mass / std::pow(instance.volume, (dimension - 1.0) / dimension);
  const auto [cells, corners] = mass_elements(*instance.shape);
  const double measure = simplex_moments(instance.points, cells, corners).measure;
  return instance.mass / measure /
         (corners == dimension ? 1 : std::max(instance.body->thickness, instance.contact_distance));
}

}  // namespace

void choose_yield_pressures(const ModelContext& context, std::span<Instance> instances) {
  double heaviest = 0;
  double least_mass = kInfinity;
  bool has_thin = false;
  for (const Instance& instance : instances) {
    if (!instance.is_free() || !instance.collider) continue;
    heaviest = std::max(heaviest, mass_by_area(instance));
    least_mass = std::min(least_mass, instance.mass);
    has_thin = has_thin || is_sheet_or_rod(instance);
  }
  if (!context.spec().contact.enabled || heaviest == 0) return;
  const double automatic = kYieldingWeights * std::max(norm(context.spec().gravity), 9.81) * heaviest;
  for (Instance& instance : instances) {
    const BodySpec& body = *instance.body;
    if (!body.motion || !instance.moves() || !instance.collider) continue;
    if (!body.yields.value_or(has_thin && body.motion->animation)) continue;
    instance.yield_pressure = body.yield_pressure.value_or(automatic);
    instance.nominal_mass = least_mass;
  }
}

}  // namespace yasps
