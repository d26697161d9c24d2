#include "formats/export/run_writer.h"

#include <iomanip>

#include "engine/base/files.h"
#include "engine/base/text.h"
#include "formats/export/obj_writer.h"

namespace yasps {
namespace {

bool is_earlier_frame(const std::filesystem::path& path) {
  const std::string stem = path.stem().string();
  const bool numbered = stem.starts_with("frame_") && stem.size() >= 11 &&
                        stem.find_first_not_of("0123456789", 6) == std::string::npos;
  if (path.extension() != ".obj" || !(numbered || stem == "refused")) return false;
  std::string head(kObjSignature.size(), ' ');
  std::ifstream(path, std::ios::binary).read(head.data(), count_of(head));
  return head == kObjSignature;
}

}  // namespace

RunWriter::RunWriter(std::filesystem::path folder, std::vector<Surface> surfaces, bool writes_obj)
    : folder_(std::move(folder)), surfaces_(std::move(surfaces)), writes_obj_(writes_obj) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) throw std::system_error(error, "cannot make the output folder " + folder_.string());
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (is_earlier_frame(entry.path())) std::filesystem::remove(entry.path());
  }
  std::filesystem::remove(folder_ / "summary.json");
  stats_.open(folder_ / "stats.jsonl");
  if (!stats_)
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + (folder_ / "stats.jsonl").string());
}

void RunWriter::write(Frame frame) {
  flush();
  pending_ = std::async(std::launch::async, [this, frame = std::move(frame)] {
    if (writes_obj_) {
      write_file_atomically(folder_ / text("frame_", std::setfill('0'), std::setw(5), frame.number, ".obj"),
                            obj_text(surfaces_, frame.positions));
    }
    if (!(stats_ << frame_json(frame) << std::flush)) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot write " + (folder_ / "stats.jsonl").string());
    }
  });
}

void RunWriter::flush() {
  if (pending_.valid()) pending_.get();
}

void RunWriter::write_summary(const RunSummary& summary) const {
  write_file_atomically(folder_ / "summary.json", summary_json(summary));
}

}  // namespace yasps
