#pragma once

// The values that every formula sees: parameters, tables and the state. All throw InputError.

#include "engine/spec/host_scope.h"
#include "formats/scene/document.h"

namespace yasps {

// Each replaces an earlier one of its name. The map may be null.
void read_parameters(const YamlNode* map, SceneSpec& spec);
// After the parameters. Either map may be null.
void read_state(const YamlNode* state, const YamlNode* update, SceneSpec& spec);
// That the state starts from numbers.
void check_state(const SceneSpec& spec, const HostScope& host);
// Finds SceneSpec::idle_parameters.
std::set<std::string> find_idle_parameters(const YamlNode& root, std::span<const YamlNode::Pointer> included,
                                           const SceneSpec& spec);

}  // namespace yasps
