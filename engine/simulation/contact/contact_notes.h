#pragma once

// What a user should know about a scene's contact.

#include "engine/collision/narrow_phase.h"
#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// If a body that moves as a whole is pressed from opposite sides by one other such body, or by scenery that
// stays, a clearance is narrower than the scene's stated contact distance. The note is empty if there is
// none.
std::string note_on_clearance(const SceneSpec& spec, const BodyModel& bodies, PairTable::View table,
                              std::span<const std::pair<int, Contact>> contacts);

// The pairs that may pass through each other, with the reason for each. The table is
// null if the scene has no contact.
std::vector<std::string> describe_pairs_left_out(const SceneSpec& spec, const BodyModel& bodies,
                                                 const PairTable* table);

}  // namespace yasps
