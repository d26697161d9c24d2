#include "formats/export/run_writer.h"

#include <iomanip>

#include "engine/base/files.h"
#include "engine/base/text.h"
#include "formats/export/obj_writer.h"
#include "formats/export/vtu_writer.h"

namespace yasps {
namespace {

constexpr const char* kIndexName = "frames.pvd";

bool is_earlier_frame(const std::filesystem::path& path) {
  const std::string stem = path.stem().string();
  const bool numbered = stem.starts_with("frame_") && stem.size() >= 11 &&
                        stem.find_first_not_of("0123456789", 6) == std::string::npos;
  const bool is_obj = path.extension() == ".obj" && (numbered || stem == "refused");
  if (!is_obj && !(path.extension() == ".vtu" && numbered) && path.filename() != kIndexName) return false;
  const std::string_view signature = is_obj ? kObjSignature : kVtkSignature;
  std::string head(signature.size(), ' ');
  std::ifstream(path, std::ios::binary).read(head.data(), count_of(head));
  return head == signature;
}

}  // namespace

RunWriter::RunWriter(std::filesystem::path folder, std::vector<Surface> surfaces, bool writes_obj,
                     std::optional<CellMesh> cells)
    : folder_(std::move(folder)),
      surfaces_(std::move(surfaces)),
      writes_obj_(writes_obj),
      cells_(std::move(cells)) {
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
  if (pending_.valid()) pending_.get();
  pending_ = std::async(std::launch::async, [this, frame = std::move(frame)] {
    const std::string stem = text("frame_", std::setfill('0'), std::setw(5), frame.number);
    if (writes_obj_) write_file_atomically(folder_ / (stem + ".obj"), obj_text(surfaces_, frame.positions));
    if (cells_) {
      write_file_atomically(folder_ / (stem + ".vtu"), vtu_bytes(*cells_, frame));
      index_.emplace_back(frame.time, stem + ".vtu");
      // Rewriting it for every frame would take quadratic time.
      if (index_.size() > indexed_ + indexed_ / 50) write_index();
    }
    if (!(stats_ << frame_json(frame) << std::flush)) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot write " + (folder_ / "stats.jsonl").string());
    }
  });
}

void RunWriter::write_index() {
  write_file_atomically(folder_ / kIndexName, pvd_text(index_));
  indexed_ = index_.size();
}

void RunWriter::flush() {
  if (pending_.valid()) pending_.get();
  if (index_.size() > indexed_) write_index();
}

void RunWriter::write_summary(const RunSummary& summary) const {
  write_file_atomically(folder_ / "summary.json", summary_json(summary));
}

}  // namespace yasps
