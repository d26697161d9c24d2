#include "app/viewer/render/snapshot.h"

#include <algorithm>

namespace yasps {
namespace {

ScalarField scalar_of(const Field& field, const Stage& stage, std::size_t slots) {
  const bool on_cells = field.on == Field::On::cells;
  const std::size_t rows = field.values.size() / field.width;
  ScalarField result{field.name, on_cells, std::vector<float>(on_cells ? rows : slots), {0, 1}, field.width};
  if (field.width > 1) result.entries.assign(field.values.begin(), field.values.end());
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span entries = std::span(field.values).subspan(row * field.width, field.width);
    double squares = 0;
    for (const double entry : entries) squares += entry * entry;
    result.values[on_cells ? row : stage.cells.slots[row]] =
        static_cast<float>(field.width == 1 ? entries[0] : std::sqrt(squares));
  }
  std::vector<float> seen;
  for (std::size_t b = 0; b < stage.bodies.size(); ++b) {
    if (!stage.bodies[b].is_free) continue;
    for (int c = stage.cells.first_cells[b]; on_cells && c < stage.cells.first_cells[b + 1]; ++c)
      seen.push_back(result.values[c]);
    for (const int slot : on_cells ? std::span<const int>() : stage.bodies[b].slots)
      seen.push_back(result.values[slot]);
  }
  std::erase_if(seen, [](float value) { return !is_finite(static_cast<double>(value)); });
  if (seen.empty()) return result;
  // A few slivers would leave all the rest one colour.
  const auto outliers = static_cast<std::ptrdiff_t>(seen.size() / 200);
  for (const int end : {0, 1}) {
    const auto place = end == 0 ? seen.begin() + outliers : seen.end() - 1 - outliers;
    std::nth_element(seen.begin(), place, seen.end());
    result.range[end] = *place;
  }
  result.range[1] =
      std::max(result.range[1], result.range[0] + std::max(1e-4 * std::fabs(result.range[0]), 1e-20));
  return result;
}

}  // namespace

Snapshot::Snapshot(const Stage& stage, std::span<const Vec3> places) : origin(stage.origin) {
  positions.reserve(places.size());
  for (const Vec3& place : places)
    positions.emplace_back(place.x - origin.x, place.y - origin.y, place.z - origin.z);
}

Snapshot::Snapshot(const Stage& stage, const Frame& state, Markers marks) : Snapshot(stage, state.positions) {
  constexpr std::size_t kMostContacts = 5000;
  frame = state.number;
  time = state.time;
  trace = state.statistics.trace;
  for (const JointState& joint : state.joints) joints.push_back(joint.coordinate.value_or(0));
  markers = std::move(marks);
  if (std::vector<Markers::Arrow>& contacts = markers.contacts; contacts.size() > kMostContacts) {
    std::nth_element(
        contacts.begin(), contacts.begin() + kMostContacts, contacts.end(),
        [](const auto& a, const auto& b) { return squared_norm(a.vector) > squared_norm(b.vector); });
    contacts = {contacts.begin(), contacts.begin() + kMostContacts};
  }
  for (const Field& given : state.fields) {
    if (given.on != Field::On::primitive) fields.push_back(scalar_of(given, stage, positions.size()));
  }
}

const ScalarField* Snapshot::field(const std::string& name) const {
  const auto found = std::ranges::find(fields, name, &ScalarField::name);
  return found == fields.end() ? nullptr : &*found;
}

std::size_t Snapshot::bytes() const {
  std::size_t total = sizeof(*this) + positions.size() * sizeof(glm::vec3) +
                      trace.size() * sizeof(NewtonRecord) + joints.size() * sizeof(double) +
                      (markers.contacts.size() + markers.pins.size()) * sizeof(Markers::Arrow);
  for (const ScalarField& each : fields) total += (each.values.size() + each.entries.size()) * sizeof(float);
  return total;
}

Vec3 normal_of(const Plane& plane, const Snapshot& snapshot) {
  const auto [a, b, c] = plane.slots;
  return normalized(
      cross(snapshot.position(b) - snapshot.position(a), snapshot.position(c) - snapshot.position(a)));
}

}  // namespace yasps
