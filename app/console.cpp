#include "app/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <iostream>

namespace yasps {
namespace {

constexpr double kSecondsBetweenBars = 0.1;
constexpr double kSecondsBeforeStepBar = 1;
constexpr double kSecondsBeforeStepLine = 5;
constexpr double kSecondsBetweenStepLines = 15;

std::string minutes_and_seconds(double seconds) {
  const long whole = std::lround(seconds);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

Console::Console()
    : log_(std::make_shared<spdlog::logger>("yasps-sim",
                                            std::make_shared<spdlog::sinks::stderr_color_sink_mt>())),
      is_terminal_(isatty(STDERR_FILENO) != 0) {
  log_->set_pattern("%^%l%$: %v");
}

void Console::clear_bar() {
  if (std::exchange(bar_shown_, false)) std::cerr << "\r\033[K";
}

void Console::info(const std::string& message) {
  clear_bar();
  log_->info(message);
}

void Console::warn(const std::string& message) {
  clear_bar();
  log_->warn(message);
}

void Console::error(const std::string& message) {
  clear_bar();
  log_->error(message);
}

void Console::reach_frame(int frame) {
  last_frame_ = frame;
  since_frame_ = {};
  next_step_report_ = is_terminal_ ? kSecondsBeforeStepBar : kSecondsBeforeStepLine;
}

void Console::start_progress(int frame) {
  first_frame_ = frame;
  since_start_ = {};
  reach_frame(frame);
}

void Console::draw_bar(int frames, const std::string& remark) {
  constexpr int kWidth = 20;
  const auto done = static_cast<std::size_t>(kWidth * static_cast<double>(last_frame_) / frames);
  std::cerr << fmt::format("\r[{:<{}}] {}/{}  {}\033[K", std::string(done, '='), kWidth, last_frame_, frames,
                           remark);
  bar_shown_ = true;
  since_bar_ = {};
}

void Console::show_progress(int frame, int frames, const StepStatistics& work, const std::string& remark) {
  reach_frame(frame);
  if (frame == 0) return;
  if (!is_terminal_) {
    info(fmt::format("frame {}/{}: {} Newton and {} linear iterations, {}, {:.3f} s", frame, frames,
                     work.newton_iterations, work.linear_iterations, remark, work.simulate));
  } else if (!bar_shown_ || since_bar_.seconds() > kSecondsBetweenBars) {
    const double left = since_start_.seconds() / (frame - first_frame_) * (frames - frame);
    draw_bar(frames, fmt::format("{} left  {}", minutes_and_seconds(left), remark));
  }
}

void Console::show_step(const StepProgress& step, int frames) {
  const double seconds = since_frame_.seconds();
  if (seconds < next_step_report_) return;
  next_step_report_ = seconds + (is_terminal_ ? kSecondsBetweenBars : kSecondsBetweenStepLines);
  const Clock clock = step.clock();
  if (is_terminal_) {
    draw_bar(frames, fmt::format("next: {}, t = {:.5g}, iteration {}", minutes_and_seconds(seconds),
                                 clock.time, step.newton_iterations));
  } else {
    info(fmt::format(
        "frame {}/{} is still running after {:.0f} s: Newton iteration {} of a step of {:.3g} s to "
        "t = {:.6g}",
        last_frame_ + 1, frames, seconds, step.newton_iterations, clock.step, clock.time));
  }
}

}  // namespace yasps
