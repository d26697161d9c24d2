#pragma once

#include <memory>
#include <string>

#include "engine/base/stopwatch.h"
#include "engine/simulation/context/step_statistics.h"

namespace spdlog {
class logger;
}

namespace yasps {

// Messages and progress, on standard error: a bar with the time left on a terminal, and otherwise a line
// for each frame.
class Console {
 public:
  Console();

  void info(const std::string& message);
  void warn(const std::string& message);
  void error(const std::string& message);
  // The time left is reckoned from now, and from this frame.
  void start_progress(int frame);
  // `work` is that of the frame, and `remark` says how much there is, as in "12 contacts".
  void show_progress(int frame, int frames, const StepStatistics& work, const std::string& remark);
  // Within the frame after the last one shown. It says nothing unless that frame takes long.
  void show_step(const StepProgress& step, int frames);

 private:
  void clear_bar();
  void reach_frame(int frame);
  void draw_bar(int frames, const std::string& remark);

  std::shared_ptr<spdlog::logger> log_;
  bool is_terminal_;
  bool bar_shown_ = false;
  int first_frame_ = 0;
  int last_frame_ = 0;
  double next_step_report_ = 0;  // in seconds since that frame
  Stopwatch since_start_;
  Stopwatch since_frame_;
  Stopwatch since_bar_;
};

}  // namespace yasps
