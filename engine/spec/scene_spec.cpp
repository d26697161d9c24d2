#include "engine/spec/scene_spec.h"

#include <algorithm>

namespace yasps {
namespace {

template <class Get>
bool any_may_be_positive(const ContactSpec& contact, const Get& get) {
  const auto counts = [&](const auto& owner) {
    return std::optional<Setting>(get(owner)).value_or(0).may_be_positive();
  };
  return contact.enabled &&
         (counts(contact) || std::ranges::any_of(contact.pairs, counts) ||
          std::ranges::any_of(contact.materials, [&](const auto& entry) { return counts(entry.second); }));
}

}  // namespace

int SceneSpec::instance_count() const {
  int count = 0;
  for (const BodySpec& body : bodies) count += count_of(body.instances);
  return count;
}

std::vector<std::string> SceneSpec::parameter_names() const {
  std::vector<std::string> names = names_of(parameters);
  for (const TableSpec& table : tables) names.push_back(table.name);
  return names;
}

const TableSpec* SceneSpec::find_table(const std::string& name) const {
  const auto table = std::ranges::find(tables, name, &TableSpec::name);
  return table == tables.end() ? nullptr : &*table;
}

bool SceneSpec::defines(const std::string& name) const {
  return std::ranges::count(parameter_names(), name) + std::ranges::count(names_of(state), name) > 0;
}

bool SceneSpec::has_friction() const {
  return any_may_be_positive(contact, [](const auto& owner) { return owner.friction; });
}

bool SceneSpec::has_armature() const {
  const auto has = [](const DriveSpec& drive) { return drive.armature.may_be_positive(); };
  return std::ranges::any_of(joints, has) || std::ranges::any_of(couplings, has);
}

bool SceneSpec::has_restitution() const {
  return !time.is_static() &&
         any_may_be_positive(contact, [](const auto& owner) { return owner.restitution; });
}

}  // namespace yasps
