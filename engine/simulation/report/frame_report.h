#pragma once

#include "engine/simulation/contact/contact_model.h"
#include "engine/simulation/frame.h"

namespace yasps {

std::vector<Surface> surfaces_of(const BodyModel& bodies);

// Fills in all but the frame's number, time and statistics. `contact` may be null.
void report_state(ModelContext& context, const BodyModel& bodies, ContactModel* contact, Frame& frame);

}  // namespace yasps
