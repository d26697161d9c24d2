#pragma once

#include <functional>

struct ImGuiContext;

namespace yasps {

// A Dear ImGui context that draws with OpenGL.
class GuiContext {
 public:
  // `scale` is that of the text.
  explicit GuiContext(float scale);
  ~GuiContext();
  GuiContext(const GuiContext&) = delete;
  GuiContext& operator=(const GuiContext&) = delete;

  // Calls `action` with this context current, and then goes back to the one before.
  void with(const std::function<void()>& action) const;
  // Draws what `build` makes into the bound framebuffer. The display's size must have been set.
  void draw(const std::function<void()>& build) const;

 private:
  ImGuiContext* context_;
};

}  // namespace yasps
