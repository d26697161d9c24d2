#include "formats/export/output_folder.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <map>
#include <set>

#include "formats/animation/cache_files.h"
#include "formats/export/checkpoint.h"
#include "formats/export/gltf_writer.h"
#include "formats/export/loss_plot.h"
#include "formats/export/obj_writer.h"
#include "formats/export/pc2_writer.h"
#include "formats/export/png_signature.h"
#include "formats/export/usd_writer.h"
#include "formats/export/vtu_writer.h"

namespace yasps {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWorldPrefix = "world_";

// Negative unless it is named as a frame is.
int frame_of(const fs::path& file) {
  const std::string stem = file.stem().string();
  int frame = -1;
  if (stem.starts_with("frame_")) std::from_chars(stem.data() + 6, stem.data() + stem.size(), frame);
  return file.filename() == OutputFolder::frame_name(frame, file.extension()) ? frame : -1;
}

// What a file of this name starts with, if the program ever writes one.
std::optional<std::string_view> signature_of(const fs::path& file) {
  const std::map<std::string, std::string_view> signatures{
      {"frame_*.obj", kObjSignature},           {"frame_*.vtu", kVtkSignature},
      {"frame_*.png", kPngSignature},           {OutputFolder::kStats, "{\"frame\":"},
      {OutputFolder::kWorlds, "{\"world\":"},   {OutputFolder::kSummary, "{\n  \"backend\""},
      {OutputFolder::kVtuIndex, kVtkSignature}, {OutputFolder::kUsd, kUsdSignature},
      {OutputFolder::kGlb, kGlbSignature},      {"body_*.obj", kObjSignature},
      {"body_*.pc2", Pc2Header::kSignature},    {OutputFolder::kSpool, ""},
      {OutputFolder::kUsdVelocitySpool, ""},    {OutputFolder::kCheckpoint, kCheckpointSignature},
      {OutputFolder::kRefused, kObjSignature},  {OutputFolder::kModes, kVtkSignature},
      {OutputFolder::kFitLog, "{\"try\":"},     {OutputFolder::kFitPlot, kPlotSignature}};
  if (is_partial_file(file)) return "";
  const std::string name = file.filename().string();
  const std::string series =
      frame_of(file) >= 0 ? "frame_*" : (name.starts_with(kBodyFilePrefix) ? "body_*" : "");
  const auto found = signatures.find(series.empty() ? name : series + file.extension().string());
  return found == signatures.end() ? std::nullopt : std::optional(found->second);
}

bool is_own(const fs::path& file) {
  const std::optional<std::string_view> signature = signature_of(file);
  if (!signature || !fs::is_regular_file(fs::symlink_status(file))) return false;
  // A PC2 file has no room for a mark, so it goes by the OBJ beside it.
  if (signature == Pc2Header::kSignature && !is_own(fs::path(file).replace_extension(".obj"))) return false;
  const std::size_t offset =
      signature == kPngSignature ? kPngHeaderBytes : (signature == kGlbSignature ? kGlbHeaderBytes : 0);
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

// The names of the inputs that lie in this folder, by whatever path or link the scene reaches them.
std::set<fs::path> inputs_in(const fs::path& folder, std::span<const fs::path> inputs) {
  std::set<fs::path> names;
  for (const fs::path& input : inputs) {
    std::error_code absent;
    const fs::path real = fs::canonical(input, absent);
    if (fs::equivalent(real.parent_path(), folder, absent)) names.insert(real.filename());
  }
  return names;
}

[[noreturn]] void refuse_to_take(const fs::path& input) {
  throw InputError({}, "the scene reads ", input.string(),
                   ", which this run would take away; copy it elsewhere, or choose another --out");
}

void remove_files(std::span<const fs::path> files) {
  for (const fs::path& file : files) fs::remove(file);
}

}  // namespace

// The program's own files that cannot stay.
struct OutputFolder::Contents {
  std::vector<fs::path> results;
  std::vector<fs::path> litter;  // holds nothing, or nothing that this run will not write again
};

OutputFolder::OutputFolder(fs::path path)
    : path_(made(std::move(path))),
      lock_(path_ / ".yasps-lock", path_),
      run_move_(path_, "yasps-moving-run"),
      tail_move_(path_, "yasps-moving-frames") {
  if (!lock_.try_lock())
    throw std::runtime_error(
        text("another run is writing to ", path_.string(), "; give each run its own --out"));
}

std::string OutputFolder::frame_name(int frame, const std::string& extension) {
  return text("frame_", std::setfill('0'), std::setw(5), frame, extension);
}

std::string OutputFolder::world_name(int number) {
  return text(kWorldPrefix, std::setfill('0'), std::setw(5), number);
}

std::vector<fs::path> OutputFolder::places() const {
  std::vector<fs::path> places{{}};
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename().string();
    int number = -1;
    if (name.starts_with(kWorldPrefix))
      std::from_chars(name.data() + kWorldPrefix.size(), name.data() + name.size(), number);
    if (number >= 0 && name == world_name(number) && entry.is_directory()) places.emplace_back(name);
  }
  return places;
}

std::vector<int> OutputFolder::frames(const fs::path& folder, const std::string& extension) {
  std::vector<int> numbers;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == extension && frame_of(file) >= 0 && is_own(file))
      numbers.push_back(frame_of(file));
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool OutputFolder::is_foreign(const fs::path& file) {
  return fs::exists(fs::symlink_status(file)) && !is_own(file);
}

bool OutputFolder::has_checkpoint() const {
  return !run_move_.is_under_way() && fs::exists(file(kCheckpoint));
}

void OutputFolder::sort_contents(const Plan& plan, const fs::path& place, Contents& contents) const {
  for (const MoveToEarlier* move : {&run_move_, &tail_move_}) {
    for (const fs::path& name : inputs_in(move->gathering_folder() / place, plan.inputs))
      refuse_to_take(move->gathering_folder() / place / name);
  }
  const std::set<fs::path> inputs = inputs_in(path_ / place, plan.inputs);
  for (const fs::path& file : fs::directory_iterator(path_ / place)) {
    const fs::path name = file.filename();
    const int frame = frame_of(file);
    if (plan.resumes_after && frame >= 0 && frame <= *plan.resumes_after) continue;
    if (!is_own(file)) {
      if (!signature_of(file) || !plan.writes(place / name, frame)) continue;
      throw InputError(
          {}, file.string(),
          " was not written by yasps-sim, and this run would replace it; move it, or choose another --out");
    }
    if (name == kRefused && inputs.contains(name)) continue;
    const bool is_scrap = is_partial_file(file) || name == kRefused;
    if (plan.resumes_after && frame < 0 && !is_scrap && name != kSummary && name != kWorlds) continue;
    if (inputs.contains(name)) refuse_to_take(file);
    const bool is_litter =
        is_scrap || (plan.resumes_after ? plan.writes(place / name, frame) : fs::file_size(file) == 0);
    (is_litter ? contents.litter : contents.results).push_back(file);
  }
}

void OutputFolder::set_run_aside(const Contents& contents, const Plan& plan, const Warn& inform) const {
  if (tail_move_.is_under_way())
    inform("frames that were being moved are now in " + tail_move_.complete({}).string());
  // Even with --overwrite: the command that began the move asked for that run to be kept.
  if (run_move_.is_under_way()) {
    inform("the earlier run, whose move was interrupted, is now in " +
           run_move_.complete(contents.results).string());
  } else if (contents.results.empty()) {
    return;
  } else if (plan.overwrites) {
    remove_files(contents.results);
    inform("deleted the earlier run in " + path_.string());
  } else {
    inform("moved the earlier run to " + run_move_.complete(contents.results).string() +
           "; --overwrite would delete it instead");
  }
}

void OutputFolder::set_tail_aside(const Contents& contents, const Plan& plan, const Warn& inform) const {
  if (!tail_move_.is_under_way()) {
    if (plan.overwrites) return remove_files(contents.results);
    if (contents.results.empty() && !plan.shortens_statistics) return;
  }
  std::vector<fs::path> reports;
  for (const fs::path& place : places()) {
    for (const fs::path& own : fs::directory_iterator(path_ / place)) {
      const std::string name = own.filename().string();
      const bool is_whole_run =
          std::ranges::count(std::array{kStats, kSummary, kWorlds, kUsd, kGlb}, name) > 0 ||
          name.starts_with(kBodyFilePrefix);
      if (is_whole_run && is_own(own)) reports.push_back(own);
    }
  }
  inform(text("the results after frame ", plan.resumes_after.value_or(0),
              " that this run will not write again are now in ",
              tail_move_.complete(contents.results, reports).string()));
}

void OutputFolder::make_room(const Plan& plan, const Warn& inform) const {
  Contents contents;
  for (const fs::path& place : places()) sort_contents(plan, place, contents);
  // The checkpoint goes first, so that a kill cannot leave it without its frames, nor a PC2 file without its
  // OBJ.
  std::ranges::stable_sort(contents.results, {}, [](const fs::path& file) {
    return std::pair(file.filename() != kCheckpoint, file.extension() != ".pc2");
  });
  if (plan.resumes_after) {
    set_tail_aside(contents, plan, inform);
  } else {
    set_run_aside(contents, plan, inform);
  }
  remove_files(contents.litter);
  for (const fs::path& place : places()) {
    if (!place.empty() && !fs::is_symlink(file(place)) && fs::is_empty(file(place))) fs::remove(file(place));
  }
}

}  // namespace yasps
