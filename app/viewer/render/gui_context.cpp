#include "app/viewer/render/gui_context.h"

#include <backends/imgui_impl_opengl3.h>
#include <imgui.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace yasps {

GuiContext::GuiContext(float scale) {
  ImGuiContext* before = ImGui::GetCurrentContext();
  context_ = ImGui::CreateContext();
  ImGui::SetCurrentContext(before);
  with([&] {
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    const char* chosen = std::getenv("YASPS_FONT");
    const char* font = chosen != nullptr ? chosen : YASPS_FONT;
    if (std::filesystem::is_regular_file(font)) {
      // Latin, Greek and Cyrillic.
      static constexpr ImWchar kLetters[] = {0x20, 0x17F, 0x370, 0x4FF, 0};
      io.Fonts->AddFontFromFileTTF(font, 15 * scale, nullptr, kLetters);
    }
    if (!ImGui_ImplOpenGL3_Init("#version 330 core"))
      throw std::runtime_error("cannot load OpenGL; install libgl1");
  });
}

GuiContext::~GuiContext() {
  with(ImGui_ImplOpenGL3_Shutdown);
  ImGuiContext* before = ImGui::GetCurrentContext();
  ImGui::DestroyContext(context_);
  ImGui::SetCurrentContext(before == context_ ? nullptr : before);
}

void GuiContext::with(const std::function<void()>& action) const {
  const std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> before(ImGui::GetCurrentContext(),
                                                                      ImGui::SetCurrentContext);
  ImGui::SetCurrentContext(context_);
  action();
}

void GuiContext::draw(const std::function<void()>& build) const {
  with([&] {
    ImGui_ImplOpenGL3_NewFrame();
    ImGui::NewFrame();
    build();
    ImGui::Render();
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  });
}

}  // namespace yasps
