#pragma once

#include "app/viewer/session.h"

namespace yasps {

// Turns the mouse, over the picture, into moves of the camera and of handles. Places are as Camera takes
// them.
class Mouse {
 public:
  enum class Intent { grab, orbit, pan };

  explicit Mouse(Session& session) : session_(&session) {}

  // A grab that meets no body orbits, or in a planar scene pans.
  void press(Intent intent, glm::dvec2 at);
  void move(glm::dvec2 to);
  // In a static scene, or with `keep`, the handle stays.
  void release(bool keep);
  void scroll(double clicks, glm::dvec2 at);

 private:
  bool grab(glm::dvec2 at);

  Session* session_;
  std::optional<Intent> intent_;
  glm::dvec2 last_{0, 0};
  int held_ = 0;  // the handle's id
  int ids_used_ = 0;
};

}  // namespace yasps
