#pragma once

#include <filesystem>
#include <fstream>
#include <future>

#include "formats/export/json_reports.h"

namespace yasps {

// Fills a run's output folder. A frame is written on another thread while the next is simulated.
class RunWriter {
 public:
  // Removes the frames and the summary of an earlier run. With `cells`, frames are written as VTU too, and
  // must
  // have their fields.
  RunWriter(std::filesystem::path folder, std::vector<Surface> surfaces, bool writes_obj,
            std::optional<CellMesh> cells = std::nullopt);

  // Throws if an earlier frame could not be written.
  void write(Frame frame);
  // Waits for the last frame, and completes the index of VTU files.
  void flush();
  void write_summary(const RunSummary& summary) const;

 private:
  void write_index();

  std::filesystem::path folder_;
  std::vector<Surface> surfaces_;
  bool writes_obj_;
  std::optional<CellMesh> cells_;
  std::vector<std::pair<double, std::string>> index_;
  std::size_t indexed_ = 0;
  std::ofstream stats_;
  std::future<void> pending_;  // last, so that it ends before what it uses
};

}  // namespace yasps
