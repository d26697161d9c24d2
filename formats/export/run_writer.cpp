#include "formats/export/run_writer.h"

#include <fstream>

#include "formats/export/obj_writer.h"
#include "formats/export/vtu_writer.h"

namespace yasps {
namespace {

struct StatisticsSoFar {
  std::size_t kept_bytes = 0;  // of the whole lines up to the last frame that is kept
  long last_frame = -1;
};

StatisticsSoFar scan_statistics(const std::filesystem::path& path, int last_kept) {
  StatisticsSoFar found;
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file, line) && !file.eof();) {
    found.last_frame =
        std::max(found.last_frame, std::strtol(line.c_str() + (line.find(':') + 1), nullptr, 10));
    if (found.last_frame <= last_kept) found.kept_bytes += line.size() + 1;
  }
  return found;
}

}  // namespace

RunWriter::RunWriter(const OutputFolder& folder, const Simulation& simulation, RunSetup setup)
    : folder_(&folder),
      spec_(&simulation.spec()),
      formats_(setup.formats),
      surfaces_(simulation.surfaces()),
      cells_(formats_.vtu || formats_.usd ? simulation.cells() : CellMesh()) {
  const int last_kept = setup.resumes ? simulation.frame_number() : -1;
  const StatisticsSoFar statistics =
      setup.resumes ? scan_statistics(folder.file(OutputFolder::kStats), last_kept) : StatisticsSoFar();
  folder.make_room(
      {.writes = [this](const std::filesystem::path& name, int frame) { return writes(name, frame); },
       .inputs = spec_->files,
       .resumes_after = setup.resumes ? std::optional(last_kept) : std::nullopt,
       .shortens_statistics = statistics.last_frame > spec_->time.frames,
       .overwrites = setup.overwrites},
      setup.inform);
  stats_.emplace(folder.file(OutputFolder::kStats));
  stats_->truncate(statistics.kept_bytes);
  vtu_frames_ = folder.frames(".vtu");
  if (!vtu_frames_.empty() && !OutputFolder::is_foreign(folder.file(OutputFolder::kVtuIndex))) write_index();
  // Even if this part of the run writes no USD, the spools must lose the frames that are simulated again.
  if (formats_.usd || std::filesystem::exists(folder.file(OutputFolder::kUsdSpool)))
    usd_.emplace(UsdWriter::Spools{folder.file(OutputFolder::kUsdSpool),
                                   folder.file(OutputFolder::kUsdVelocitySpool), last_kept},
                 *spec_, surfaces_, cells_, std::move(setup.first_positions));
}

bool RunWriter::needs_fields(int frame) const {
  return exports(frame) && (formats_.vtu || (formats_.usd && usd_->needs_fields()));
}

bool RunWriter::writes(const std::filesystem::path& name, int frame) const {
  if (frame >= 0) {
    const std::filesystem::path kind = name.extension();
    return frame <= spec_->time.frames && exports(frame) &&
           (kind == ".obj" ? formats_.obj : (kind == ".vtu" ? formats_.vtu : formats_.png));
  }
  if (name == OutputFolder::kVtuIndex) return formats_.vtu;
  if (name == OutputFolder::kUsd) return formats_.usd;
  return name == OutputFolder::kCheckpoint ? spec_->output.checkpoints : name != OutputFolder::kRefused;
}

void RunWriter::in_turn(std::function<void()> job) {
  if (pending_.valid()) pending_.get();
  pending_ = std::async(std::launch::async, std::move(job));
}

void RunWriter::write(Frame frame, std::function<std::string()> encode_png) {
  in_turn([this, frame = std::move(frame), encode_png = std::move(encode_png)] {
    if (exports(frame.number)) export_frame(frame);
    if (encode_png)
      write_file_atomically(folder_->file(OutputFolder::frame_name(frame.number, ".png")), encode_png());
    stats_->append(frame_json(frame));
  });
}

void RunWriter::write(Checkpoint checkpoint) {
  in_turn([this, checkpoint = std::move(checkpoint)] {
    stats_->sync();
    if (usd_) usd_->sync();
    write_file_atomically(folder_->file(OutputFolder::kCheckpoint), [&](OutputFile& file) {
      file.append(checkpoint_bytes(checkpoint));
      file.sync();
    });
  });
}

void RunWriter::export_frame(const Frame& frame) {
  const auto file = [&](const char* extension) {
    return folder_->file(OutputFolder::frame_name(frame.number, extension));
  };
  if (formats_.obj) write_file_atomically(file(".obj"), obj_text(surfaces_, frame.positions));
  if (formats_.usd) usd_->add(frame);
  if (!formats_.vtu) return;
  write_file_atomically(file(".vtu"), vtu_text(cells_, frame));
  vtu_frames_.push_back(frame.number);
  // Rewriting it for every frame would take quadratic time.
  if (vtu_frames_.size() > indexed_ + indexed_ / 50) write_index();
}

void RunWriter::write_index() {
  std::vector<std::pair<double, std::string>> index;
  for (const int frame : vtu_frames_)
    index.emplace_back(spec_->time.at_frame(frame), OutputFolder::frame_name(frame, ".vtu"));
  write_file_atomically(folder_->file(OutputFolder::kVtuIndex), pvd_text(index));
  indexed_ = index.size();
}

void RunWriter::finish() {
  if (pending_.valid()) pending_.get();
  if (formats_.vtu && vtu_frames_.size() > indexed_) write_index();
  if (formats_.usd) usd_->write(folder_->file(OutputFolder::kUsd));
}

void RunWriter::write_summary(const RunSummary& summary) const {
  write_file_atomically(folder_->file(OutputFolder::kSummary), summary_json(summary));
}

}  // namespace yasps
