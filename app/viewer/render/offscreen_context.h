#pragma once

namespace yasps {

// An OpenGL context with no window or display, through EGL, current on this thread.
class OffscreenContext {
 public:
  // Throws, naming what to install.
  OffscreenContext();
  ~OffscreenContext();
  OffscreenContext(const OffscreenContext&) = delete;
  OffscreenContext& operator=(const OffscreenContext&) = delete;

  // To move it to another thread, release it on the one that has it, and then make it current on the other.
  void make_current() const;
  void release() const;

 private:
  bool open(void* display);

  void* display_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace yasps
