#include "app/viewer/mouse.h"

#include <algorithm>

#include "app/viewer/picking.h"

namespace yasps {

bool Mouse::grab(glm::dvec2 at) {
  Session& session = *session_;
  const Ray ray = session.camera.ray(at, session.aspect);
  const double slack = 0.012 * session.camera.height();
  std::vector<Handle>& handles = session.look.handles;
  const auto earlier = std::ranges::find_if(
      handles, [&](const Handle& h) { return norm(cross(h.target - ray.from, ray.direction)) < slack; });
  if (earlier != handles.end()) {
    held_ = earlier->id;
  } else if (std::optional<Pick> found =
                 pick(*session.stage, *session.shown(), session.look, ray, slack / 2)) {
    found->handle.id = held_ = ++ids_used_;
    handles.push_back(found->handle);
  } else {
    return false;
  }
  session.move_handles(true);
  return true;
}

void Mouse::press(Intent intent, glm::dvec2 at) {
  if (intent_ || !session_->shown()) return;
  // The past cannot be changed.
  if (intent == Intent::grab && !(session_->is_live() && grab(at))) intent = Intent::orbit;
  intent_ = intent == Intent::orbit && session_->stage->planar ? Intent::pan : intent;
  last_ = at;
}

void Mouse::move(glm::dvec2 to) {
  Session& session = *session_;
  const glm::dvec2 drag = to - std::exchange(last_, to);
  if (!intent_) return;
  session.needs_drawing = true;
  if (intent_ == Intent::orbit) return session.camera.orbit(drag);
  if (intent_ == Intent::pan) return session.camera.pan(drag, session.aspect);
  const auto handle = std::ranges::find(session.look.handles, held_, &Handle::id);
  if (handle == session.look.handles.end()) return;
  // It stays as far from the camera as it was.
  const Ray ray = session.camera.ray(to, session.aspect);
  const Vec3 backward = session.camera.backward();
  handle->target =
      ray.from + dot(handle->target - ray.from, backward) / dot(ray.direction, backward) * ray.direction;
  session.move_handles(true);
}

void Mouse::release(bool keep) {
  if (std::exchange(intent_, std::nullopt) != Intent::grab) return;
  if (!keep && !session_->stage->time.is_static())
    std::erase_if(session_->look.handles, [&](const Handle& handle) { return handle.id == held_; });
  session_->move_handles(false);
}

void Mouse::scroll(double clicks, glm::dvec2 at) {
  session_->camera.zoom(std::pow(0.88, clicks), at, session_->aspect);
  session_->needs_drawing = true;
}

}  // namespace yasps
