#include "app/viewer/render/offscreen_context.h"

#include <dlfcn.h>

#define EGL_NO_X11
#include <epoxy/egl.h>

#include <array>
#include <stdexcept>

namespace yasps {

OffscreenContext::OffscreenContext() {
  // Epoxy aborts where a library is missing, so they are looked for first.
  const bool has_libraries = epoxy_has_egl() && (dlopen("libOpenGL.so.0", RTLD_LAZY) != nullptr ||
                                                 dlopen("libGL.so.1", RTLD_LAZY) != nullptr);
  if (has_libraries && epoxy_has_egl_extension(EGL_NO_DISPLAY, "EGL_EXT_platform_device")) {
    // GPUs are listed before Mesa's software renderer.
    std::array<EGLDeviceEXT, 16> devices{};
    EGLint count = 0;
    eglQueryDevicesEXT(devices.size(), devices.data(), &count);
    for (int k = 0; k < count; ++k) {
      if (open(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[k], nullptr))) return;
    }
  }
  throw std::runtime_error(
      "pictures need OpenGL 3.3 through EGL, and there is none; on Debian, install libegl1, libgl1 and "
      "libgl1-mesa-dri");
}

bool OffscreenContext::open(void* display) {
  if (display == EGL_NO_DISPLAY || eglInitialize(display, nullptr, nullptr) == EGL_FALSE) return false;
  const std::array<EGLint, 7> version{EGL_CONTEXT_MAJOR_VERSION,
                                      3,
                                      EGL_CONTEXT_MINOR_VERSION,
                                      3,
                                      EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                      EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                      EGL_NONE};
  eglBindAPI(EGL_OPENGL_API);
  context_ = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version.data());
  display_ = display;
  if (context_ != EGL_NO_CONTEXT &&
      eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_TRUE)
    return true;
  if (context_ != EGL_NO_CONTEXT) eglDestroyContext(display, context_);
  return false;
}

// The display is not terminated, since every user of EGL in the process shares it.
OffscreenContext::~OffscreenContext() {
  release();
  eglDestroyContext(display_, context_);
}

void OffscreenContext::make_current() const {
  eglBindAPI(EGL_OPENGL_API);
  if (eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_FALSE)
    throw std::runtime_error("the OpenGL context is lost; another library may have terminated EGL");
}

void OffscreenContext::release() const {
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglReleaseThread();
}

}  // namespace yasps
