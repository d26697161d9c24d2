#pragma once

// Which parameters a scene needs as numbers when it is built.

#include <set>
#include <string>

#include "engine/spec/scene_spec.h"

namespace yasps {

// The parameters, tables and state that a formula reads, also through other parameters and the scene's
// functions, and kWorldName if it reads `world` or `random`. Each comes with the name in the formula that
// leads to it. The `hidden` names mean something else there.
std::map<std::string, std::string> names_reached(const SceneSpec& spec, const Formula& formula,
                                                 const std::set<std::string>& hidden = {});

// Lists those names. A use that lasts longer replaces another.
void note_use(const SceneSpec& spec, const Formula& formula, FixedUse::Until until, FixedUses& uses,
              const std::set<std::string>& hidden = {});

// The scene's own, and those of its formulas that are evaluated once: selections, densities, the values of
// parameterizations, and those of primitives.
FixedUses find_fixed_uses(const SceneSpec& spec);

// What to tell the user who has tried to change such a parameter, or to vary it.
constexpr const char* kStructural =
    "is structural: it sets a count, a selection, a mesh, or a setting that all worlds share for the whole "
    "run";

}  // namespace yasps
