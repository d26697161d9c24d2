#pragma once

#include "engine/spec/scene_spec.h"
#include "formats/scene/values.h"

namespace yasps {

// The definitions in assets/library, which are part of the program.
Definitions built_in_definitions(int dimension = 3);

// Adds a file's `include`s and then its `define` and `parameters`; later ones replace earlier ones.
// Returns the included files.
std::vector<YamlNode::Pointer> read_definitions(const YamlNode& file, SceneSpec& spec);

// A map of `energies`, over `defaults`: an entry replaces the default of its name or type, and `false`
// removes it.
std::vector<EnergyUse> read_energy_uses(const YamlNode* node, std::vector<EnergyUse> defaults,
                                        const RegionNames& regions = {});

// The `update` among these keys. Throws InputError unless it sets only names of their `state`, or if the keys
// that are `others` have such a name too.
Bindings read_update(const Fields& fields, std::initializer_list<const char*> others);

}  // namespace yasps
