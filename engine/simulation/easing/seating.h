#pragma once

#include "engine/simulation/easing/start_easing.h"

namespace yasps {

// Gives the instances whose flag is set these positions, which are by slot.
using PutBodies = std::function<void(std::span<const Vec3> positions, std::span<const std::uint8_t> chosen)>;

// A ball rests on a few vertices, so the barrier carries it only deep within the usual gap, and it would drop
// there. This lowers each loose body that was eased, and has nothing on it, until its contacts bear its
// weight. The bodies must be at the eased positions.
void seat_bodies(ModelContext& context, const BodyModel& bodies, ContactModel& contact, const PutBodies& put,
                 EasedStart& eased);

}  // namespace yasps
