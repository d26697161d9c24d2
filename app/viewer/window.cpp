#include "app/viewer/render/renderer.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <imgui.h>

#include "app/viewer/mouse.h"
#include "app/viewer/panels.h"

namespace yasps {
namespace {

// GLFW, and a window whose OpenGL context is current.
class GlfwWindow {
 public:
  GlfwWindow() {
    if (glfwInit() == GLFW_FALSE) fail("there is no display");
    const GLFWvidmode* screen =
        glfwGetPrimaryMonitor() == nullptr ? nullptr : glfwGetVideoMode(glfwGetPrimaryMonitor());
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    const glm::ivec2 size =
        screen == nullptr ? glm::ivec2(1280, 800) : glm::ivec2(screen->width, screen->height) * 7 / 8;
    handle_ = glfwCreateWindow(std::min(size.x, 2 * size.y), size.y, "yasps-sim", nullptr, nullptr);
    if (handle_ == nullptr) fail("the display has no OpenGL 3.3");
    glfwMakeContextCurrent(handle_);
    glfwSwapInterval(1);
  }
  ~GlfwWindow() { glfwTerminate(); }
  GlfwWindow(const GlfwWindow&) = delete;
  GlfwWindow& operator=(const GlfwWindow&) = delete;

  GLFWwindow* handle() const { return handle_; }
  glm::ivec2 size(void (*query)(GLFWwindow*, int*, int*) = glfwGetWindowSize) const {
    glm::ivec2 result(0, 0);
    query(handle_, &result.x, &result.y);
    return glm::max(result, glm::ivec2(1));
  }
  // Of the desktop's text, beyond what the framebuffer's own scale gives.
  float scale() const {
    float scale = 1;
    glfwGetWindowContentScale(handle_, &scale, nullptr);
    return std::max(1.0F, std::round(4 * scale * static_cast<float>(size().x) /
                                     static_cast<float>(size(glfwGetFramebufferSize).x)) /
                              4);
  }

 private:
  [[noreturn]] static void fail(const char* cause) {
    const char* detail = nullptr;
    glfwGetError(&detail);
    const std::string message = text("cannot open a window: ", cause, " (", detail == nullptr ? "" : detail,
                                     "); --format png draws the same pictures without one");
    glfwTerminate();
    throw std::runtime_error(message);
  }

  GLFWwindow* handle_ = nullptr;
};

class Viewer {
 public:
  explicit Viewer(const ViewRequest& request)
      : scale_(window_.scale()),
        renderer_(scale_),
        gui_(scale_),
        session_(request, glfwPostEmptyEvent),
        mouse_(session_) {
    glfwSetWindowUserPointer(window_.handle(), this);
    glfwSetCharCallback(window_.handle(),
                        [](GLFWwindow* window, unsigned letter) { of(window).on_letter(letter); });
    glfwSetMouseButtonCallback(window_.handle(), [](GLFWwindow* window, int button, int action, int keys) {
      of(window).on_button(button, action, keys);
    });
    glfwSetCursorPosCallback(window_.handle(), [](GLFWwindow* window, double x, double y) {
      of(window).on_move({x, y});
    });
    glfwSetScrollCallback(window_.handle(), [](GLFWwindow* window, double /*across*/, double clicks) {
      of(window).on_scroll(clicks);
    });
    // ImGui's own callbacks go on to these.
    gui_.with([&] {
      ImGui_ImplGlfw_InitForOpenGL(window_.handle(), true);
      set_style(scale_);
    });
  }
  ~Viewer() {
    // The simulation may take a moment to stop.
    glfwHideWindow(window_.handle());
    gui_.with(ImGui_ImplGlfw_Shutdown);
  }
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;

  bool run() {
    gui_.with([&] {
      while (!state_.quits && glfwWindowShouldClose(window_.handle()) == GLFW_FALSE) {
        const Stopwatch drawing;
        draw();
        // Without a GPU, drawing takes time from the simulation, so it is held to half of a core.
        const double rest = since_input_.seconds() < 0.5 ? 0 : drawing.seconds();
        for (const Stopwatch waiting; waiting.seconds() < rest && since_input_.seconds() > 0.5;)
          glfwWaitEventsTimeout(rest);
        glfwWaitEventsTimeout(since_input_.seconds() < 0.5 || session_.is_busy() ? 0.01 : 0.15);
      }
    });
    return session_.has_run();
  }

 private:
  static Viewer& of(GLFWwindow* window) {
    Viewer& viewer = *static_cast<Viewer*>(glfwGetWindowUserPointer(window));
    viewer.since_input_ = {};
    return viewer;
  }

  glm::vec2 picture() const { return picture_size(window_.size(), state_, scale_); }
  glm::dvec2 place() const { return {2 * cursor_.x / picture().x - 1, 1 - 2 * cursor_.y / picture().y}; }
  bool is_over_picture() const {
    return cursor_.x < picture().x && cursor_.y < picture().y &&
           !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
  }

  void on_letter(unsigned letter) {
    if (ImGui::GetIO().WantTextInput || letter > 127) return;
    for (const Command& command : commands()) {
      if (command.key == std::tolower(static_cast<int>(letter))) command.run(session_, state_);
    }
    session_.needs_drawing = true;
  }
  void on_button(int button, int action, int keys) {
    const bool shift = (keys & GLFW_MOD_SHIFT) != 0;
    if (action == GLFW_RELEASE) return mouse_.release(shift);
    if (!is_over_picture()) return;
    const bool grabs = button == GLFW_MOUSE_BUTTON_LEFT && (keys & GLFW_MOD_ALT) == 0;
    const bool pans = button == GLFW_MOUSE_BUTTON_MIDDLE || shift;
    mouse_.press(grabs ? Mouse::Intent::grab : (pans ? Mouse::Intent::pan : Mouse::Intent::orbit), place());
  }
  void on_move(glm::dvec2 cursor) {
    cursor_ = cursor;
    mouse_.move(place());
  }
  void on_scroll(double clicks) {
    if (is_over_picture()) mouse_.scroll(clicks, place());
  }

  void draw() {
    const glm::ivec2 pixels = window_.size(glfwGetFramebufferSize);
    const glm::ivec2 size = picture() * glm::vec2(pixels) / glm::vec2(window_.size());
    session_.aspect = static_cast<double>(size.x) / size.y;
    session_.update();
    const std::shared_ptr<const Snapshot> shown = session_.shown();
    if (shown && (std::exchange(session_.needs_drawing, false) || size != drawn_size_)) {
      renderer_.draw(session_.stage, shown, session_.camera, session_.look, size);
      drawn_size_ = size;
    }
    if (std::exchange(state_.wants_screenshot, false) && shown)
      session_.save_screenshot(png_bytes(renderer_.read()));

    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glClearColor(0.925F, 0.94F, 0.96F, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    if (drawn_size_ == size) {
      glBindFramebuffer(GL_READ_FRAMEBUFFER, renderer_.framebuffer());
      glBlitFramebuffer(0, 0, size.x, size.y, 0, pixels.y - size.y, size.x, pixels.y, GL_COLOR_BUFFER_BIT,
                        GL_NEAREST);
    }
    ImGui_ImplGlfw_NewFrame();
    gui_.draw([&] { draw_panels(session_, state_, scale_); });
    glfwSwapBuffers(window_.handle());

    const std::string title = text(session_.request().scene.filename().string(), " - frame ",
                                   shown ? shown->frame : 0, " - ", session_.activity(), " - yasps-sim");
    if (std::exchange(title_, title) != title) glfwSetWindowTitle(window_.handle(), title.c_str());
  }

  GlfwWindow window_;
  float scale_;
  Renderer renderer_;
  GuiContext gui_;
  Session session_;
  Mouse mouse_;
  WindowState state_;
  glm::dvec2 cursor_{0, 0};
  glm::ivec2 drawn_size_{0, 0};
  std::string title_;
  Stopwatch since_input_;
};

}  // namespace

bool view(const ViewRequest& request) { return Viewer(request).run(); }

}  // namespace yasps
