#pragma once

#include "app/viewer/picking.h"
#include "app/viewer/session.h"

namespace yasps {

// Turns the mouse, over the picture, into moves of the camera and of handles, and into probes. Places are as
// Camera takes them.
class Mouse {
 public:
  enum class Intent { grab, orbit, pan };

  explicit Mouse(Session& session) : session_(&session) {}

  // A grab acts once the mouse has moved. If it has met no body it orbits, or in a planar scene pans.
  void press(Intent intent, glm::dvec2 at);
  void move(glm::dvec2 to);
  // In a static scene, or with `keep`, the handle stays. A grab that never moved is a click, which probes
  // what it met; with `keep` it leaves a handle there instead.
  void release(bool keep);
  void scroll(double clicks, glm::dvec2 at);

 private:
  double slack() const;
  void begin_drag();
  bool grab();

  Session* session_;
  std::optional<Intent> intent_;
  bool is_click_ = false;                       // so far
  std::optional<Pick> hit_;                     // by the press
  std::shared_ptr<const Stage> pressed_stage_;  // which that belongs to
  glm::dvec2 last_{0, 0};
  int held_ = 0;  // the handle's id
  int ids_used_ = 0;
};

}  // namespace yasps
