#pragma once

#include <string>
#include <string_view>

#include "engine/simulation/state/saved_state.h"

namespace yasps {

// A file is this line, a line with the format's version, a line with the XXH128 hash of the rest, and then a
// CBOR map.
constexpr std::string_view kCheckpointSignature = "yasps-sim checkpoint\n";
constexpr int kCheckpointVersion = 2;

struct Checkpoint {
  std::map<std::string, std::string> fingerprint;  // of the scene
  SavedState state;
};

std::string checkpoint_bytes(const Checkpoint& checkpoint);
// One of an earlier version is migrated. Throws ModelError if it is damaged, or of a later version.
Checkpoint parse_checkpoint(std::string_view bytes);

}  // namespace yasps
