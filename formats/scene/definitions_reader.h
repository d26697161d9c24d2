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

}  // namespace yasps
