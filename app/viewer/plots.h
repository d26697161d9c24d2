#pragma once

#include "app/viewer/session.h"

namespace yasps {

// Energies, iterations, Newton's convergence and time by stage, side by side in the rest of the present ImGui
// window.
void draw_plots(const Session& session);

}  // namespace yasps
