#include "formats/export/frame_files.h"

#include <fstream>

#include "formats/export/gltf_writer.h"
#include "formats/export/json_reports.h"
#include "formats/export/obj_writer.h"
#include "formats/export/pc2_writer.h"
#include "formats/export/vtu_writer.h"

namespace yasps {

StatisticsSoFar scan_statistics(const std::filesystem::path& folder, int last_kept) {
  StatisticsSoFar found;
  std::ifstream file(folder / OutputFolder::kStats, std::ios::binary);
  for (std::string line; last_kept >= 0 && std::getline(file, line) && !file.eof();) {
    found.last_frame =
        std::max(found.last_frame, std::strtol(line.c_str() + (line.find(':') + 1), nullptr, 10));
    if (found.last_frame <= last_kept) found.kept_bytes += line.size() + 1;
  }
  return found;
}

FrameFiles::FrameFiles(std::filesystem::path folder, Content content, int last_kept)
    : folder_(std::move(folder)),
      spec_(content.spec),
      formats_(content.formats),
      surfaces_(std::move(content.surfaces)),
      cells_(content.cells),
      vtu_frames_(OutputFolder::frames(folder_, ".vtu")),
      stats_(folder_ / OutputFolder::kStats) {
  stats_.truncate(scan_statistics(folder_, last_kept).kept_bytes);
  if (!vtu_frames_.empty() && !OutputFolder::is_foreign(folder_ / OutputFolder::kVtuIndex)) write_index();
  // Even if this part of the run adds nothing to them, the spools must lose the frames that are simulated
  // again.
  if (formats_.needs_spool() || std::filesystem::exists(folder_ / OutputFolder::kSpool))
    spool_.emplace(folder_ / OutputFolder::kSpool, last_kept, *spec_, surfaces_,
                   std::move(content.first_positions));
  if (spool_ && (formats_.usd || std::filesystem::exists(folder_ / OutputFolder::kUsdVelocitySpool)))
    usd_.emplace(*spool_, folder_ / OutputFolder::kUsdVelocitySpool, last_kept, *cells_);
}

void FrameFiles::write(const Frame& frame, const std::string& png) {
  if (spec_->output.exports(frame.number)) export_frame(frame);
  if (!png.empty()) write_file_atomically(folder_ / OutputFolder::frame_name(frame.number, ".png"), png);
  stats_.append(frame_json(frame));
}

void FrameFiles::sync() {
  stats_.sync();
  if (spool_) spool_->sync();
  if (usd_) usd_->sync();
}

void FrameFiles::export_frame(const Frame& frame) {
  const auto file = [&](const char* extension) {
    return folder_ / OutputFolder::frame_name(frame.number, extension);
  };
  if (formats_.obj) write_file_atomically(file(".obj"), obj_text(surfaces_, frame.positions));
  if (formats_.needs_spool()) spool_->add(frame);
  if (formats_.usd) usd_->add_velocities(frame);
  if (!formats_.vtu) return;
  write_file_atomically(file(".vtu"), vtu_text(*cells_, frame));
  vtu_frames_.push_back(frame.number);
  // Rewriting it for every frame would take quadratic time.
  if (vtu_frames_.size() > indexed_ + indexed_ / 50) write_index();
}

void FrameFiles::write_index() {
  std::vector<std::pair<double, std::string>> index;
  for (const int frame : vtu_frames_)
    index.emplace_back(spec_->time.at_frame(frame), OutputFolder::frame_name(frame, ".vtu"));
  write_file_atomically(folder_ / OutputFolder::kVtuIndex, pvd_text(index));
  indexed_ = index.size();
}

void FrameFiles::finish() {
  if (formats_.vtu && vtu_frames_.size() > indexed_) write_index();
  if (formats_.usd) usd_->write(folder_ / OutputFolder::kUsd);
  if (formats_.pc2) write_pc2_files(folder_, *spool_);
  if (formats_.gltf) write_glb(folder_ / OutputFolder::kGlb, *spool_);
}

}  // namespace yasps
