#include "formats/export/run_writer.h"

#include <algorithm>

#include "formats/export/gltf_writer.h"
#include "formats/export/pc2_writer.h"
#include "formats/export/vtu_writer.h"

namespace yasps {
namespace {

// All that have one value in a world.
std::map<std::string, std::vector<double>> read_parameters(Simulation& simulation) {
  std::map<std::string, std::vector<double>> values;
  for (const auto& parameter : simulation.spec().parameters) {
    try {
      values[parameter.first] = simulation.read({ArrayName::Of::parameter, parameter.first});
    } catch (const InputError&) {  // it differs from place to place
    }
  }
  return values;
}

// Of each world; empty without a `fit`.
std::vector<double> read_losses(Simulation& simulation) {
  return simulation.spec().fit ? simulation.read({ArrayName::Of::loss, ""}) : std::vector<double>();
}

}  // namespace

std::vector<int> exported_worlds(const SceneSpec& spec) {
  if (!spec.output.worlds || spec.all_worlds().count == 1) return {0};
  std::vector<int> places = *spec.output.worlds;
  for (int& place : places) place -= spec.all_worlds().first;
  return places;
}

RunWriter::RunWriter(const OutputFolder& folder, const Simulation& simulation, const RunSetup& setup)
    : folder_(&folder),
      spec_(&simulation.spec()),
      formats_(setup.formats),
      has_modes_(setup.has_modes),
      fits_(setup.fits),
      last_kept_(setup.resumes_after.value_or(-1)),
      cells_(formats_.vtu || formats_.usd || has_modes_ ? simulation.cells() : CellMesh()) {
  bool shortens = false;
  for (const int world : exported_worlds(*spec_)) {
    places_.insert(place_of(world));
    shortens =
        shortens || scan_statistics(folder.file(place_of(world)), last_kept_).last_frame > spec_->time.frames;
  }
  const std::vector<Surface> surfaces =
      formats_.pc2 || formats_.gltf ? simulation.surfaces(0) : std::vector<Surface>();
  if (formats_.gltf) require_room_in_glb(*spec_, surfaces);
  for (const std::string& name : body_file_names(surfaces))
    body_files_.insert({name + ".obj", name + ".pc2"});
  folder.make_room(
      {.writes = [this](const std::filesystem::path& path, int frame) { return writes(path, frame); },
       .inputs = spec_->files,
       .resumes_after = setup.resumes_after,
       .shortens_statistics = shortens,
       .overwrites = setup.overwrites},
      setup.inform);
}

void RunWriter::open(const Simulation& simulation, std::map<int, std::vector<Vec3>> first_positions) {
  for (const int world : exported_worlds(*spec_)) {
    std::filesystem::create_directories(folder_->file(place_of(world)));
    files_.try_emplace(world, folder_->file(place_of(world)),
                       FrameFiles::Content{spec_, formats_, simulation.surfaces(world), &cells_,
                                           std::move(first_positions.at(world))},
                       last_kept_);
  }
}

std::filesystem::path RunWriter::place_of(int world) const {
  return spec_->all_worlds().count == 1 ? "" : OutputFolder::world_name(spec_->all_worlds().first + world);
}

bool RunWriter::needs_fields(int frame) const {
  return spec_->output.exports(frame) && !files_.empty() && files_.begin()->second.needs_fields();
}

bool RunWriter::writes(const std::filesystem::path& path, int frame) const {
  const std::filesystem::path name = path.filename();
  if (path == OutputFolder::kCheckpoint) return spec_->output.checkpoints;
  if (path == OutputFolder::kWorlds) return spec_->worlds.has_value();
  if (name == OutputFolder::kFitLog || name == OutputFolder::kFitPlot) return fits_ && path == name;
  if (!places_.contains(path.parent_path())) return path == OutputFolder::kSummary;
  if (frame >= 0) {
    const std::filesystem::path kind = name.extension();
    return frame <= spec_->time.frames && spec_->output.exports(frame) &&
           (kind == ".obj" ? formats_.obj : (kind == ".vtu" ? formats_.vtu : formats_.png));
  }
  if (name == OutputFolder::kVtuIndex) return formats_.vtu;
  if (name.string().starts_with(kBodyFilePrefix)) return formats_.pc2 && body_files_.contains(name);
  if (name == OutputFolder::kModes) return has_modes_;
  if (name == OutputFolder::kGlb) return formats_.gltf;
  if (name == OutputFolder::kUsd) return formats_.usd;
  return name != OutputFolder::kRefused && name != OutputFolder::kCheckpoint && name != OutputFolder::kWorlds;
}

void RunWriter::in_turn(std::function<void()> job) {
  if (pending_.valid()) pending_.get();
  pending_ = std::async(std::launch::async, std::move(job));
}

void RunWriter::write(std::vector<WorldFrame> frames) {
  in_turn([this, frames = std::move(frames)] {
    for (const WorldFrame& each : frames)
      files_.at(each.world).write(each.frame, each.encode_png ? each.encode_png() : "");
  });
}

void RunWriter::write(Checkpoint checkpoint) {
  in_turn([this, checkpoint = std::move(checkpoint)] {
    for (auto& entry : files_) entry.second.sync();
    write_file_atomically(folder_->file(OutputFolder::kCheckpoint), [&](OutputFile& file) {
      file.append(checkpoint_bytes(checkpoint));
      file.sync();
    });
  });
}

void RunWriter::write_modes(int world, Frame last, const Modes& modes) {
  frequencies_[world] = modes.frequencies;
  last.fields = {{"frequencies", Field::On::primitive, 1, modes.frequencies}};
  for (const std::vector<Vec3>& shape : modes.shapes) {
    last.fields.push_back({text("mode_", last.fields.size()),
                           Field::On::vertices,
                           3,
                           {flat(shape).begin(), flat(shape).end()}});
  }
  write_file_atomically(files_.at(world).folder() / OutputFolder::kModes, vtu_text(cells_, last));
}

void RunWriter::finish() {
  if (pending_.valid()) pending_.get();
  for (auto& entry : files_) entry.second.finish();
}

void RunWriter::write_summary(RunSummary summary, Simulation& simulation) const {
  const std::vector<double> losses = read_losses(simulation);
  if (simulation.world_count() == 1 && !frequencies_.empty()) summary.frequencies = frequencies_.at(0);
  for (const auto& [world, files] : files_) {
    if (place_of(world).empty()) continue;
    RunSummary own = summary;
    own.worlds.reset();
    own.crossings.reset();
    own.gradient.reset();
    own.gradient_checks.clear();
    if (own.loss) own.loss = losses[world];
    own.frames = simulation.frame_number(world);
    own.dofs = summary.dofs / simulation.world_count();
    own.totals = simulation.totals(world);
    if (frequencies_.contains(world)) own.frequencies = frequencies_.at(world);
    if (!simulation.error(world).empty()) own.error = simulation.error(world);
    write_file_atomically(files.folder() / OutputFolder::kSummary, summary_json(own));
  }
  write_file_atomically(folder_->file(OutputFolder::kSummary), summary_json(summary));
}

void RunWriter::write_results(Simulation& simulation) const {
  constexpr int kWorldsAtOnce = 1024;
  const int count = simulation.world_count();
  const std::map<std::string, std::vector<double>> parameters = read_parameters(simulation);
  const std::vector<double> losses = read_losses(simulation);
  write_file_atomically(folder_->file(OutputFolder::kWorlds), [&](OutputFile& file) {
    for (int world = 0; world < count;) {
      std::string lines;
      for (Frame& frame : simulation.frames(world, std::min(kWorldsAtOnce, count - world))) {
        WorldResult result{spec_->all_worlds().first + world, {}, simulation.error(world), std::move(frame)};
        for (const auto& [name, values] : parameters) {
          const std::span own =
              std::span(values).subspan(values.size() / count * world, values.size() / count);
          result.parameters[name].assign(own.begin(), own.end());
        }
        if (!losses.empty()) result.loss = losses[world];
        lines += world_json(result);
        ++world;
      }
      file.append(lines);
    }
  });
}

}  // namespace yasps
