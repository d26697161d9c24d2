#include "formats/export/checkpoint_migration.h"

#include <array>
#include <cstring>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/simulation/bodies/moved_centers.h"

namespace yasps {
namespace {

constexpr const char* kDefaultsKey = "the set of defaults";
constexpr const char* kFirstDefaults = "that of version 1";

// Removes the array from the state.
std::vector<double> take_numbers(SavedState& state, const std::string& name) {
  const SavedState::node_type entry = state.extract(name);
  if (entry.empty()) throw ModelError("it lacks '", name, "'");
  const std::string& bytes = entry.mapped();
  if (bytes.size() % sizeof(double) != 0) throw ModelError("its '", name, "' is damaged");
  std::vector<double> numbers(bytes.size() / sizeof(double));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

double take_number(SavedState& state, const std::string& name) {
  const std::vector<double> numbers = take_numbers(state, name);
  if (numbers.size() != 1) throw ModelError("its '", name, "' is damaged");
  return numbers[0];
}

// One hardness served all pins, and another all links. Now each tie has its own.
void spread_hardness(SavedState& state, const std::string& ties, double hardness) {
  const std::size_t count = state.at(ties + "/multipliers").size() / sizeof(double);
  state[ties + "/hardness"] = bytes_of<double>(std::vector<double>(count, hardness));
}

// A hard pin's spring kept its force by a shift of its anchor. A tie's anchor is shifted by minus its
// multiplier over its stiffness.
void migrate_pins(SavedState& state) {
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

void migrate_links(SavedState& state) {
  const double hardness = take_number(state, "links/hardness");
  for (int k = 0; state.contains(text("links/set ", k, "/multipliers")); ++k) {
    spread_hardness(state, text("links/set ", k), hardness);
    state.erase(text("links/set ", k, "/coordinates"));  // each is also the first of its joint's `motions`
  }
}

// Candidates name cells by their places, which change where repeated cells are left out. A negative margin
// has them searched for again.
void drop_candidates(SavedState& state) {
  if (!state.contains("contact/search/candidates")) return;
  state["contact/search/candidates"].clear();
  state["contact/search/margin between"] = bytes_of<double>(std::array{-1.0});
  // Each body now has its own margin within.
  constexpr std::size_t kStiffnessNumbers = 5;  // for each body
  take_number(state, "contact/search/margin within");
  state["contact/search/margins within"].assign(state["contact/stiffness"].size() / kStiffnessNumbers, '\0');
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
}

void migrate_from_version_1(Checkpoint& checkpoint) {
  checkpoint.fingerprint[kDefaultsKey] = kFirstDefaults;
  SavedState& state = checkpoint.state;
  migrate_pins(state);
  migrate_links(state);
  drop_candidates(state);
  state[kCentersMayDiffer] = "";
}

}  // namespace yasps
