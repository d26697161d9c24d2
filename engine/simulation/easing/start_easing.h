#pragma once

#include "engine/simulation/contact/contact_model.h"

namespace yasps {

struct EasedStart {
  std::vector<Vec3> before;  // by slot
  std::vector<Vec3> positions;
  std::vector<std::uint8_t> moved;  // by instance

  // Gives the largest move.
  std::string note(const BodyModel& bodies) const;
};

// Finds positions in which bodies that start touching, within their thickness or slightly overlapping are
// apart, in the worlds whose flag is set. It stops at a world whose overlap is too deep, which `check_start`
// then refuses. Nothing if no body has moved.
std::optional<EasedStart> ease_start(const ModelContext& context, const BodyModel& bodies,
                                     ContactModel& contact, std::span<const std::uint8_t> worlds);

}  // namespace yasps
