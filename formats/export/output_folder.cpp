#include "formats/export/output_folder.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <map>

#include "formats/export/checkpoint.h"
#include "formats/export/obj_writer.h"
#include "formats/export/png_signature.h"
#include "formats/export/usd_writer.h"
#include "formats/export/vtu_writer.h"

namespace yasps {
namespace {

namespace fs = std::filesystem;

// Negative unless it is named as a frame is.
int frame_of(const fs::path& file) {
  const std::string stem = file.stem().string();
  int frame = -1;
  if (stem.starts_with("frame_")) std::from_chars(stem.data() + 6, stem.data() + stem.size(), frame);
  return file.filename() == OutputFolder::frame_name(frame, file.extension()) ? frame : -1;
}

// What a file of this name starts with, if the program ever writes one.
std::optional<std::string_view> signature_of(const fs::path& file) {
  const std::map<std::string, std::string_view> signatures{{"frame_*.obj", kObjSignature},
                                                           {"frame_*.vtu", kVtkSignature},
                                                           {"frame_*.png", kPngSignature},
                                                           {OutputFolder::kStats, "{\"frame\":"},
                                                           {OutputFolder::kSummary, "{\n  \"backend\""},
                                                           {OutputFolder::kVtuIndex, kVtkSignature},
                                                           {OutputFolder::kUsd, kUsdSignature},
                                                           {OutputFolder::kUsdSpool, ""},
                                                           {OutputFolder::kCheckpoint, kCheckpointSignature},
                                                           {OutputFolder::kRefused, kObjSignature}};
  if (is_partial_file(file)) return "";
  const auto found =
      signatures.find(frame_of(file) >= 0 ? "frame_*" + file.extension().string() : file.filename().string());
  return found == signatures.end() ? std::nullopt : std::optional(found->second);
}

bool is_own(const fs::path& file) {
  const std::optional<std::string_view> signature = signature_of(file);
  if (!signature || !fs::is_regular_file(fs::symlink_status(file))) return false;
  const std::size_t offset = signature == kPngSignature ? kPngHeaderBytes : 0;
  const std::optional<std::string> start = read_file(file, offset + signature->size());
  // A run that was killed may have left its statistics empty.
  return start &&
         (start->ends_with(*signature) || (start->empty() && file.filename() == OutputFolder::kStats));
}

fs::path made(fs::path folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot make the output folder " + folder.string());
  return folder;
}

}  // namespace

OutputFolder::OutputFolder(fs::path path)
    : path_(made(std::move(path))), lock_(path_ / ".yasps-lock", path_) {
  if (!lock_.try_lock())
    throw std::runtime_error(
        text("another run is writing to ", path_.string(), "; give each run its own --out"));
}

std::string OutputFolder::frame_name(int frame, const std::string& extension) {
  return text("frame_", std::setfill('0'), std::setw(5), frame, extension);
}

std::vector<int> OutputFolder::frames(const std::string& extension) const {
  std::vector<int> numbers;
  for (const fs::path& file : fs::directory_iterator(path_)) {
    if (file.extension() == extension && frame_of(file) >= 0 && is_own(file))
      numbers.push_back(frame_of(file));
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool OutputFolder::is_foreign(const fs::path& file) {
  return fs::exists(fs::symlink_status(file)) && !is_own(file);
}

void OutputFolder::clear(std::optional<int> last_kept, const Writes& writes,
                         std::span<const fs::path> inputs) const {
  std::vector<fs::path> stale;
  for (const fs::path& file : fs::directory_iterator(path_)) {
    const int frame = frame_of(file);
    if (!is_own(file)) {
      if (!signature_of(file) || !writes(file.filename(), frame)) continue;
      throw InputError(
          {}, file.string(),
          " was not written by yasps-sim, and this run would replace it; move it, or choose another --out");
    }
    if (last_kept && frame <= *last_kept && !is_partial_file(file) && file.filename() != kSummary) continue;
    std::error_code ignored;
    if (std::ranges::any_of(inputs,
                            [&](const fs::path& input) { return fs::equivalent(input, file, ignored); }))
      throw InputError({}, "the scene reads ", file.string(),
                       ", which this run would remove; copy it elsewhere, or choose another --out");
    stale.push_back(file);
  }
  // The checkpoint goes first, so that a kill cannot leave it without its frames.
  if (!last_kept && is_own(file(kCheckpoint))) fs::remove(file(kCheckpoint));
  for (const fs::path& file : stale) fs::remove(file);
}

}  // namespace yasps
