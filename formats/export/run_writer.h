#pragma once

#include <filesystem>
#include <fstream>
#include <future>

#include "formats/export/json_reports.h"

namespace yasps {

// Fills a run's output folder. A frame is written on another thread while the next is simulated.
class RunWriter {
 public:
  // Removes the frames and the summary of an earlier run.
  RunWriter(std::filesystem::path folder, std::vector<Surface> surfaces, bool writes_obj);

  // Throws if an earlier frame could not be written.
  void write(Frame frame);
  // Waits for the last frame.
  void flush();
  void write_summary(const RunSummary& summary) const;

 private:
  std::filesystem::path folder_;
  std::vector<Surface> surfaces_;
  bool writes_obj_;
  std::ofstream stats_;
  std::future<void> pending_;  // last, so that it ends before what it uses
};

}  // namespace yasps
