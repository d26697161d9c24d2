#pragma once

#include <array>
#include <glm/glm.hpp>
#include <optional>
#include <string>

#include "app/viewer/render/gui_context.h"

namespace yasps {

// Samples of viridis (van der Walt and Smith; CC0).
inline std::array<glm::vec3, 9> color_map() {
  return {{{0.267, 0.005, 0.329},
           {0.279, 0.175, 0.483},
           {0.230, 0.322, 0.546},
           {0.173, 0.449, 0.558},
           {0.128, 0.567, 0.551},
           {0.158, 0.684, 0.502},
           {0.369, 0.789, 0.383},
           {0.678, 0.864, 0.190},
           {0.993, 0.906, 0.144}}};
}

// Draws a field's name and colours at the bottom right of the bound framebuffer. With no range it says that
// the frame has no such values.
void draw_legend(const GuiContext& gui, glm::ivec2 size, const std::string& name,
                 std::optional<std::array<double, 2>> range);

}  // namespace yasps
