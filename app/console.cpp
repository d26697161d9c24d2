#include "app/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <iostream>

namespace yasps {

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

void Console::start_progress(int frame) {
  first_frame_ = frame;
  since_start_ = {};
}

void Console::show_progress(const Frame& frame, int frames) {
  constexpr int kWidth = 28;
  constexpr double kSecondsBetweenBars = 0.1;
  if (frame.number == 0) return;
  if (!is_terminal_) {
    info(fmt::format("frame {}/{}: {} Newton and {} linear iterations, {} contacts, {:.3f} s", frame.number,
                     frames, frame.statistics.newton_iterations, frame.statistics.linear_iterations,
                     frame.contacts, frame.statistics.simulate));
  } else if (!bar_shown_ || since_bar_.seconds() > kSecondsBetweenBars) {
    const auto done = static_cast<std::size_t>(kWidth * static_cast<double>(frame.number) / frames);
    const long left =
        std::lround(since_start_.seconds() / (frame.number - first_frame_) * (frames - frame.number));
    std::cerr << fmt::format("\r[{:<{}}] {}/{}  {}:{:02} left  {} contacts\033[K", std::string(done, '='),
                             kWidth, frame.number, frames, left / 60, left % 60, frame.contacts);
    bar_shown_ = true;
    since_bar_ = {};
  }
}

}  // namespace yasps
