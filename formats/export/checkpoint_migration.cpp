#include "formats/export/checkpoint_migration.h"

#include <array>
#include <cstring>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/simulation/bodies/saved_frames.h"
#include "engine/simulation/bodies/schemes.h"
#include "engine/simulation/worlds/saved_values.h"
#include "formats/scene/fingerprint.h"

namespace yasps {
namespace {

constexpr const char* kDefaultsKey = "the set of defaults";
constexpr const char* kFirstDefaults = "that of version 1";

// Removes the array from the state.
std::vector<double> take_numbers(SavedWorld& state, const std::string& name) {
  const SavedWorld::node_type entry = state.extract(name);
  if (entry.empty()) throw ModelError("it lacks '", name, "'");
  const std::string& bytes = entry.mapped();
  if (bytes.size() % sizeof(double) != 0) throw ModelError("its '", name, "' is damaged");
  std::vector<double> numbers(bytes.size() / sizeof(double));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

double take_number(SavedWorld& state, const std::string& name) {
  const std::vector<double> numbers = take_numbers(state, name);
  if (numbers.size() != 1) throw ModelError("its '", name, "' is damaged");
  return numbers[0];
}

// One hardness served all pins, and another all links. Now each tie has its own.
void spread_hardness(SavedWorld& state, const std::string& ties, double hardness) {
  const std::size_t count = state.at(ties + "/multipliers").size() / sizeof(double);
  state[ties + "/hardness"] = bytes_of<double>(std::vector<double>(count, hardness));
}

// A hard pin's spring kept its force by a shift of its anchor. A tie's anchor is shifted by minus its
// multiplier over its stiffness.
void migrate_pins(SavedWorld& state) {
  const double hardness = take_number(state, "pins/hardness");
  const std::vector<double> stiffnesses = take_numbers(state, "pins/stiffnesses");
  std::vector<double> multipliers = take_numbers(state, "pins/shifts");
  state.erase("pins/rounds");
  if (multipliers.size() != 3 * stiffnesses.size()) throw ModelError("its 'pins/shifts' is damaged");
  if (multipliers.empty()) return;
  for (std::size_t k = 0; k < multipliers.size(); ++k) multipliers[k] *= -stiffnesses[k / 3];
  state["pins/multipliers"] = bytes_of<double>(multipliers);
  spread_hardness(state, "pins", hardness);
}

void migrate_links(SavedWorld& state) {
  const double hardness = take_number(state, "links/hardness");
  for (int k = 0; state.contains(text("links/set ", k, "/multipliers")); ++k) {
    spread_hardness(state, text("links/set ", k), hardness);
    state.erase(text("links/set ", k, "/coordinates"));  // each is also the first of its joint's `motions`
  }
}

// One length of the last step served all bodies. Now each has its own.
void spread_past_step(SavedWorld& state) {
  if (!state.contains("integrator/previous dt")) return;
  const PastSteps past{take_number(state, "integrator/previous dt")};
  state["integrator/past steps"] = bytes_of<PastSteps>(std::vector(state["integrator/falling"].size(), past));
}

// It was the only world, and some of its totals were not yet counted.
void add_record(SavedWorld& state) {
  SavedWorld record;
  save_record(record, {});
  save_values(record, {});
  state.merge(record);
}

}  // namespace

void adopt_defaults(const Checkpoint& checkpoint, SceneSpec& spec) {
  if (!checkpoint.fingerprint.contains(kDefaultsKey)) return;
  spec.fingerprint[kDefaultsKey] = kFirstDefaults;
  if (spec.time.integrator == Integrator::automatic) spec.time.integrator = Integrator::implicit_euler;
  ContactSpec& contact = spec.contact;
  contact.distance = contact.distance.value_or(0.001);
  contact.slip_velocity = contact.slip_velocity.value_or(0.001);
  if (!spec.time.is_static()) contact.friction_iterations = contact.friction_iterations.value_or(1);
  for (JointSpec& joint : spec.joints) joint.collide = joint.collide.value_or(false);
  spec.solver.seeks_stability = false;
  // Every element was plain and linear.
  for (BodySpec& body : spec.bodies) {
    body.order = body.order.value_or(1);
    body.nodal_pressure = body.nodal_pressure.value_or(false);
    for (InstanceSpec& instance : body.instances) instance.mass.centers_as_listed = true;
  }
  std::erase_if(spec.fingerprint, [](const auto& entry) { return entry.first.ends_with(kEdgeNodesKey); });
}

void migrate_from_version_1(Checkpoint& checkpoint) {
  checkpoint.fingerprint[kDefaultsKey] = kFirstDefaults;
  SavedWorld& state = checkpoint.state[0];
  migrate_pins(state);
  migrate_links(state);
  // Candidates name cells by their places, which change where repeated cells are left out. They are searched
  // for again.
  std::erase_if(state, [](const auto& array) { return array.first.starts_with("contact/search/"); });
  spread_past_step(state);
  add_record(state);
  state[kOfVersion1] = "";
}

}  // namespace yasps
