#include "app/viewer/render/legend.h"

#include <imgui.h>

#include <iomanip>

#include "engine/base/text.h"

namespace yasps {

void draw_legend(const GuiContext& gui, glm::ivec2 size, const std::string& name,
                 std::optional<std::array<double, 2>> range) {
  gui.with([&] { ImGui::GetIO().DisplaySize = {static_cast<float>(size.x), static_cast<float>(size.y)}; });
  gui.draw([&] {
    ImDrawList& list = *ImGui::GetBackgroundDrawList();
    const float em = ImGui::GetFontSize();
    const ImVec2 end{ImGui::GetIO().DisplaySize.x - 2 * em, ImGui::GetIO().DisplaySize.y - 2.6F * em};
    const ImVec2 start{end.x - 16 * em, end.y - 0.8F * em};
    const ImU32 ink = IM_COL32(40, 46, 58, 255);
    list.AddRectFilled({start.x - em, start.y - 2 * em}, {end.x + em, end.y + 1.7F * em},
                       IM_COL32(255, 255, 255, 215), 0.4F * em);
    list.AddText({start.x, start.y - 1.35F * em}, ink, name.c_str());
    if (!range) return list.AddText(start, ink, "was not recorded in this frame");

    const std::array colors = color_map();
    const auto packed = [&](int k) { return ImGui::GetColorU32({colors[k].x, colors[k].y, colors[k].z, 1}); };
    const auto x_at = [&](float share) { return start.x + share * (end.x - start.x); };
    for (int k = 0; k < 8; ++k) {
      const auto share = static_cast<float>(k) / 8;
      list.AddRectFilledMultiColor({x_at(share), start.y}, {x_at(share + 0.125F), end.y}, packed(k),
                                   packed(k + 1), packed(k + 1), packed(k));
    }
    const auto [low, high] = *range;
    for (const float share : {0.0F, 0.5F, 1.0F}) {
      const std::string label =
          text(std::setprecision(high - low < 0.05 * std::fabs(high) ? 5 : 3), low + share * (high - low));
      list.AddText({x_at(share) - share * ImGui::CalcTextSize(label.c_str()).x, end.y + 0.25F * em}, ink,
                   label.c_str());
    }
  });
}

}  // namespace yasps
