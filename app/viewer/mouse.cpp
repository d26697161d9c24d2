#include "app/viewer/mouse.h"

#include <algorithm>

#include "app/viewer/inspection.h"

namespace yasps {

// How near, in the scene, the mouse must come to a handle or a thin body.
double Mouse::slack() const { return 0.012 * session_->camera.height(); }

bool Mouse::grab() {
  Session& session = *session_;
  const Ray ray = session.camera.ray(last_, session.aspect);
  std::vector<Handle>& handles = session.look.handles;
  const auto earlier = std::ranges::find_if(
      handles, [&](const Handle& h) { return norm(cross(h.target - ray.from, ray.direction)) < slack(); });
  if (earlier != handles.end()) {
    held_ = earlier->id;
  } else if (hit_ && pressed_stage_ == session.stage) {
    handles.push_back(hit_->handle);
    handles.back().id = held_ = ++ids_used_;
  } else {
    return false;
  }
  session.move_handles(true);
  return true;
}

void Mouse::begin_drag() {
  is_click_ = false;
  // The past cannot be changed.
  if (intent_ == Intent::grab && !(session_->is_live() && grab())) intent_ = Intent::orbit;
  if (intent_ == Intent::orbit && session_->stage->planar) intent_ = Intent::pan;
}

void Mouse::press(Intent intent, glm::dvec2 at) {
  Session& session = *session_;
  if (intent_ || !session.shown()) return;
  intent_ = intent;
  last_ = at;
  if (intent != Intent::grab) return begin_drag();
  is_click_ = true;
  pressed_stage_ = session.stage;
  hit_ = pick(*session.stage, *session.shown(), session.look, session.camera.ray(at, session.aspect),
              slack() / 2);
}

void Mouse::move(glm::dvec2 to) {
  // A hand shakes by about this much in a click, where the picture is 2 high.
  constexpr double kShake = 0.012;
  Session& session = *session_;
  if (!intent_ || (is_click_ && glm::length((to - last_) * glm::dvec2(session.aspect, 1)) < kShake)) return;
  if (is_click_) begin_drag();
  const glm::dvec2 drag = to - std::exchange(last_, to);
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
  if (is_click_ && keep) begin_drag();
  if (std::exchange(intent_, std::nullopt) != Intent::grab) return;
  if (std::exchange(is_click_, false)) {
    const bool is_hit = hit_ && pressed_stage_ == session_->stage && session_->shown();
    return session_->show_probe(is_hit ? std::optional(probe_at(*session_->stage, *session_->shown(), *hit_))
                                       : std::nullopt);
  }
  if (!keep && !session_->stage->time.is_static())
    std::erase_if(session_->look.handles, [&](const Handle& handle) { return handle.id == held_; });
  session_->move_handles(false);
}

void Mouse::scroll(double clicks, glm::dvec2 at) {
  session_->camera.zoom(std::pow(0.88, clicks), at, session_->aspect);
  session_->needs_drawing = true;
}

}  // namespace yasps
