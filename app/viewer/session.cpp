#include "app/viewer/session.h"

#include <algorithm>
#include <fstream>
#include <iomanip>

#include "engine/base/files.h"

namespace yasps {
namespace {

using Wishes = LiveRun::Wishes;

std::filesystem::file_time_type changed_at(const std::filesystem::path& file) {
  std::error_code missing;
  return std::filesystem::last_write_time(file, missing);
}

bool same_camera(const CameraSpec& a, const CameraSpec& b) {
  const auto same = [](const std::optional<Vec3>& u, const std::optional<Vec3>& v) {
    return u && v ? max_abs(*u - *v) == 0 : !u && !v;
  };
  return same(a.position, b.position) && same(a.target, b.target) && a.field_of_view == b.field_of_view;
}

// The user's choices stay, unless the file has changed that very thing.
Look merged_look(const Look& look, const Stage& before, const Stage& now) {
  Look merged(now);
  const auto keep = [&](auto ViewSpec::*member) {
    if (before.view.*member == now.view.*member) merged.view.*member = look.view.*member;
  };
  for (bool ViewSpec::*flag : {&ViewSpec::wireframe, &ViewSpec::contacts, &ViewSpec::pins, &ViewSpec::ground})
    keep(flag);
  keep(&ViewSpec::range);
  keep(&ViewSpec::cut_axis);
  keep(&ViewSpec::cut_share);
  if (look.view.field.empty() || std::ranges::count(now.field_names, look.view.field) > 0)
    keep(&ViewSpec::field);
  merged.shadows = look.shadows;
  merged.handles = look.handles;
  if (before.cells.slots == now.cells.slots && before.cells.corners == now.cells.corners &&
      before.cells.first_cells == now.cells.first_cells && look.probe && look.probe->vertex >= 0)
    merged.probe = look.probe;
  for (std::size_t b = 0; b < std::min(before.bodies.size(), now.bodies.size()); ++b) {
    if (before.bodies[b].name != now.bodies[b].name) continue;
    merged.shown[b] = look.shown[b];
    if (before.bodies[b].color == now.bodies[b].color) merged.colors[b] = look.colors[b];
  }
  return merged;
}

}  // namespace

Session::Session(const ViewRequest& request, std::function<void()> wake)
    : request_(request),
      watched_{{request.scene, changed_at(request.scene)}},
      run_(request, std::move(wake)) {}

void Session::inform(const std::string& message) {
  request_.inform(note = message);
  since_note = {};
}

void Session::take_stage(const LiveRun::News& news) {
  const bool is_new = !stage || stage->planar != news.stage->planar;
  if (is_new || stage->grid.count() != news.stage->grid.count() ||
      !same_camera(stage->view.camera, news.stage->view.camera))
    camera = Camera(*news.stage, aspect);
  look = is_new ? Look(*news.stage) : merged_look(look, *stage, *news.stage);
  if (is_new) look.view.pins = true;
  stage = news.stage;
  run_.wish([&](Wishes& wishes) { wishes.fields = look.needs_fields(); });
  if (!news.sliders) return;
  sliders = *news.sliders;
  joints = news.joints;
}

void Session::take_failure(LiveRun::Failure found) {
  failure = std::move(found);
  look.refused = failure.refused;
  failed_line.clear();
  if (failure.message.empty()) return;
  request_.warn(failure.message);
  std::ifstream file(failure.where.file);
  for (int line = 0; line < failure.where.line && std::getline(file, failed_line);) ++line;
  if (file.is_open()) watched_.try_emplace(failure.where.file, changed_at(failure.where.file));
}

void Session::update() {
  constexpr std::size_t kMostWarnings = 50;
  const std::shared_ptr<const Snapshot> before = shown();
  LiveRun::News news = run_.take_news();
  if (news.stage) take_stage(news);
  if (news.sliders) warnings.clear();
  if (news.take != news_.take) {
    timeline = Timeline(static_cast<std::size_t>(stage->view.timeline_mib * (1 << 20)));
    look.handles.clear();
    cursor_.reset();
    if (is_recording())
      news.notes.emplace_back(
          "the recording has ended, because the run has started over or shows other worlds");
    run_.wish([&](Wishes& wishes) {
      wishes.take = news.take;
      wishes.handles.clear();
      wishes.recording.clear();
    });
  }
  for (auto& [snapshot, record] : news.frames) timeline.add(snapshot, std::move(record));
  for (const std::filesystem::path& file : news.files) watched_.try_emplace(file, changed_at(file));
  for (const std::string& message : news.notes) inform(message);
  for (const std::string& message : news.warnings) {
    if (std::ranges::count(warnings, message) > 0) continue;
    request_.warn(warnings.emplace_back(message));
    if (warnings.size() > kMostWarnings) warnings.pop_front();
  }
  if (news.failure) take_failure(*news.failure);
  needs_drawing = needs_drawing || news.stage || news.failure;
  has_run_ = has_run_ || (news.runnable && !news.loading);
  news_ = std::move(news);

  if (replaying_ && cursor_) {
    const auto frames =
        static_cast<int>(since_replayed_.seconds() / std::min(stage->time.at_frame(1), 1.0 / 24));
    if (frames > 0) since_replayed_ = {};
    *cursor_ += frames;
    if (*cursor_ >= timeline.last_frame()) {
      cursor_.reset();
      play(timeline.last_frame() < stage->time.frames);
    }
  }
  watch_files();
  needs_drawing = needs_drawing || shown() != before;
}

// An editor may save in several writes, so a file is read once it has stopped changing.
void Session::watch_files() {
  if (since_watched_.seconds() < 0.15) return;
  since_watched_ = {};
  bool changing = false;
  for (auto& [file, time] : watched_) {
    const auto now = changed_at(file);
    changing = std::exchange(time, now) != now || changing;
  }
  if (std::exchange(file_changed_, changing) && !changing) reload();
}

std::shared_ptr<const Snapshot> Session::shown() const {
  if (timeline.empty()) return nullptr;
  return !cursor_ && news_.unfinished ? news_.unfinished
                                      : timeline.at(cursor_.value_or(timeline.last_frame()));
}

std::string Session::activity() const {
  if (news_.loading) return "loading";
  if (!failure.message.empty()) return "error";
  if (!cursor_ && news_.unfinished) return text("Newton iteration ", news_.unfinished->trace.size());
  return is_playing() ? "playing" : (news_.stepping ? "solving" : "paused");
}

void Session::play(bool on) {
  replaying_ = on && cursor_;
  runs_for_handle_ = false;
  since_replayed_ = {};
  run_.wish([&](Wishes& wishes) { wishes.playing = on && !replaying_; });
}

void Session::step_frame() {
  if (cursor_) return scrub(timeline.after(*cursor_));
  play(false);
  run_.wish([](Wishes& wishes) { ++wishes.frames; });
}

void Session::step_iteration() {
  scrub(timeline.last_frame());
  run_.wish([](Wishes& wishes) { ++wishes.iterations; });
}

void Session::scrub(int frame) {
  play(false);
  cursor_ = frame < timeline.last_frame() ? std::optional(std::max(frame, 0)) : std::nullopt;
  needs_drawing = true;
}

void Session::reset() {
  replaying_ = false;
  run_.wish([](Wishes& wishes) {
    wishes.reset = true;
    wishes.frames = wishes.iterations = 0;
  });
}

void Session::reload() {
  run_.wish([](Wishes& wishes) { wishes.reload = true; });
}

Tunings Session::changed_sliders() const {
  Tunings tunings;
  for (const Slider& slider : sliders) {
    if (slider.value != slider.original) tunings[slider.path] = slider.value;
  }
  return tunings;
}

void Session::retune() {
  run_.wish([&](Wishes& wishes) {
    wishes.tunings = changed_sliders();
    wishes.retune = true;
    wishes.targets.clear();
    for (const JointSlider& slider : joints) {
      if (slider.target) wishes.targets[slider.joint] = *slider.target;
    }
  });
}

void Session::drive(JointSlider& joint, std::optional<double> target) {
  joint.target = target;
  retune();
  cursor_.reset();
  play(!stage->time.is_static());
}

std::string Session::tunings() const {
  std::vector<std::string> flags;
  for (const std::string& assignment : assignments_of(changed_sliders()))
    flags.push_back("--set '" + joined(split(assignment, "'"), R"('\'')") + "'");
  return joined(flags, " ");
}

void Session::show_field(const std::string& name) {
  look.view.field = name;
  look.view.range.reset();
  ask_for_fields();
}

void Session::show_probe(std::optional<Probe> probe) {
  look.probe = probe;
  ask_for_fields();
}

void Session::ask_for_fields() {
  needs_drawing = true;
  run_.wish([&](Wishes& wishes) {
    wishes.refresh = wishes.refresh || (!wishes.fields && look.needs_fields());
    wishes.fields = look.needs_fields();
  });
}

void Session::show_worlds(int first, int count) {
  run_.wish([&](Wishes& wishes) {
    wishes.first_world = first;
    wishes.worlds = count;
    wishes.restage = true;
  });
}

void Session::frame_all() {
  const std::shared_ptr<const Snapshot> snapshot = shown();
  Bounds bounds;
  for (std::size_t b = 0; snapshot && b < stage->bodies.size(); ++b) {
    for (const int slot : look.shown[b] ? std::span(stage->bodies[b].slots) : std::span<const int>())
      bounds = bounds + Bounds{snapshot->position(slot), snapshot->position(slot)};
  }
  camera.frame(bounds, aspect);
  needs_drawing = true;
}

void Session::move_handles(bool held) {
  // A handle's spring stiffens, and its reach grows, from one solve to the next.
  constexpr int kSettlings = 10;
  cursor_.reset();
  replaying_ = false;
  needs_drawing = true;
  run_.wish([&](Wishes& wishes) {
    wishes.handles = look.handles;
    if (stage->time.is_static()) {
      wishes.settlings = kSettlings;
    } else if (held != runs_for_handle_ && (!held || !wishes.playing)) {
      wishes.playing = runs_for_handle_ = held;
    }
  });
}

std::filesystem::path Session::unused_path(const std::string& stem, const std::string& extension) const {
  for (int number = 1;; ++number) {
    std::filesystem::path path =
        request_.out / text(stem, "_", std::setfill('0'), std::setw(3), number, extension);
    if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return path;
  }
}

void Session::record(bool on) {
  const std::filesystem::path folder = on ? unused_path("recording", "") : "";
  inform(on ? "recording to " + folder.string() : "the recording has ended");
  run_.wish([&](Wishes& wishes) {
    wishes.recording = folder;
    wishes.refresh = wishes.refresh || on;
  });
}

void Session::save_screenshot(const std::string& png) {
  try {
    const std::filesystem::path path = unused_path("screenshot", ".png");
    std::filesystem::create_directories(request_.out);
    write_file_atomically(path, png);
    inform("saved " + path.string());
  } catch (const std::system_error& error) {
    inform(error.what());
  }
}

}  // namespace yasps
