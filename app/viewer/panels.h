#pragma once

#include "app/viewer/commands.h"

namespace yasps {

// The picture fills the top left of a window of this size. `scale` is that of the text.
glm::vec2 picture_size(glm::vec2 window, const WindowState& state, float scale);

// These need a current ImGui context, and the second a frame of it.
void set_style(float scale);
void draw_panels(Session& session, WindowState& state, float scale);

}  // namespace yasps
