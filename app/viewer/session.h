#pragma once

#include "app/viewer/live_run.h"
#include "app/viewer/render/camera.h"
#include "app/viewer/render/look.h"
#include "engine/base/stopwatch.h"

namespace yasps {

// What the window knows and what its user can do, with nothing of how either is drawn or typed.
class Session {
 public:
  Session(const ViewRequest& request, std::function<void()> wake);

  // Takes the simulation's news, and watches the scene's files.
  void update();

  bool is_playing() const { return replaying_ || run_.wishes().playing; }
  void play(bool on);
  void step_frame();
  void step_iteration();
  void step_back() { scrub(timeline.empty() ? 0 : shown()->frame - 1); }
  void scrub(int frame);
  void reset();
  void reload();
  // After a slider's value has changed.
  void retune();
  // Sends a joint to a target, and plays. With none, the joint goes back to what the scene says.
  void drive(JointSlider& joint, std::optional<double> target);
  // As flags for the command line.
  std::string tunings() const;
  void show_field(const std::string& name);
  void show_probe(std::optional<Probe> probe);
  // Up to `count` of them, from this place on.
  void show_worlds(int first, int count);
  void frame_all();

  // After `look.handles` has changed. A dynamic scene runs while one is `held`.
  void move_handles(bool held);
  bool is_recording() const { return !run_.wishes().recording.empty(); }
  void record(bool on);
  void save_screenshot(const std::string& png);

  // Null until a scene has loaded.
  std::shared_ptr<const Snapshot> shown() const;
  bool is_live() const { return !cursor_; }
  // "playing", "loading" and so on.
  std::string activity() const;
  bool is_busy() const { return news_.loading || news_.stepping || replaying_; }
  bool has_run() const { return has_run_; }
  const ViewRequest& request() const { return request_; }

  std::shared_ptr<const Stage> stage;
  Timeline timeline;
  Look look;
  Camera camera;
  double aspect = 1;
  std::vector<Slider> sliders;
  std::vector<JointSlider> joints;
  LiveRun::Failure failure;
  std::string failed_line;  // the text of the line at fault
  std::deque<std::string> warnings;
  std::string note;  // the last thing that happened
  Stopwatch since_note;
  bool needs_drawing = true;

 private:
  void take_stage(const LiveRun::News& news);
  void take_failure(LiveRun::Failure found);
  void ask_for_fields();
  void watch_files();
  void inform(const std::string& message);
  Tunings changed_sliders() const;
  std::filesystem::path unused_path(const std::string& stem, const std::string& extension) const;

  ViewRequest request_;
  LiveRun::News news_;
  std::optional<int> cursor_;  // the past frame that is shown
  bool replaying_ = false;
  bool runs_for_handle_ = false;
  bool has_run_ = false;
  Stopwatch since_replayed_;
  Stopwatch since_watched_;
  std::map<std::filesystem::path, std::filesystem::file_time_type> watched_;
  bool file_changed_ = false;
  LiveRun run_;
};

}  // namespace yasps
