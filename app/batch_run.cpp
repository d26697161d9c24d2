#include "app/batch_run.h"

#include <sys/resource.h>

#include <iomanip>

#include "app/fit_run.h"
#include "formats/export/checkpoint_migration.h"
#include "formats/scene/fingerprint.h"

namespace yasps {
namespace {

struct StopWithinFrame {};

// Each exported world keeps its files open.
void allow_many_files() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

BatchRun::BatchRun(const Options& options, Simulation& simulation, Console& console)
    : options_(&options),
      simulation_(&simulation),
      console_(&console),
      setup_{.formats = options.formats,
             .overwrites = options.overwrite,
             .has_modes = options.modes > 0,
             .fits = options.fit,
             .inform = [&console](const std::string& message) { console.info(message); }},
      painter_(options.formats.png ? make_painter(simulation, exported_worlds(simulation.spec())) : nullptr),
      folder_(options.out),
      exported_(exported_worlds(simulation.spec())),
      has_failed_(simulation.world_count()) {
  if (exported_.size() > 1) allow_many_files();
  if (options.gradient || options.fit) start_fit_run(simulation);
  note_first_positions();
  if (!options.resume) return;
  if (folder_.has_checkpoint()) {
    resume();
  } else {
    console.info("there is no checkpoint in " + options.out + ", so the run starts at frame 0");
  }
}

void BatchRun::note_first_positions() {
  for (const int world : exported_) first_positions_[world] = simulation_->positions(world);
}

void BatchRun::adopt_defaults_of_checkpoint(const Options& options, SceneSpec& spec) {
  const std::filesystem::path file = std::filesystem::path(options.out) / OutputFolder::kCheckpoint;
  std::error_code unreadable;
  if (!options.resume || !std::filesystem::exists(file, unreadable) ||
      !OutputFolder(options.out).has_checkpoint())
    return;
  try {
    adopt_defaults(parse_checkpoint(read_input_file(file, SIZE_MAX - 1, {})), spec);
  } catch (const ModelError&) {  // `resume` says what is wrong with it
  }
}

void BatchRun::refuse(const std::string& cause) const {
  throw InputError({}, "cannot resume from the checkpoint ", folder_.file(OutputFolder::kCheckpoint).string(),
                   ": ", cause,
                   ". Nothing was changed; to start again, leave out --resume or choose another --out");
}

void BatchRun::resume() {
  try {
    const Checkpoint checkpoint =
        parse_checkpoint(read_input_file(folder_.file(OutputFolder::kCheckpoint), SIZE_MAX - 1, {}));
    const std::string changes = differences(checkpoint.fingerprint, simulation_->spec().fingerprint);
    if (!changes.empty()) refuse("it is of a different scene: " + changes);
    simulation_->restore(checkpoint.state);
  } catch (const ModelError& error) {
    refuse(error.what());
  }
  setup_.resumes_after = checkpointed_ = simulation_->furthest_frame();
}

void BatchRun::write_frame() {
  const Stopwatch stopwatch;
  const SceneSpec& spec = simulation_->spec();
  const bool paints = painter_ && spec.output.exports(summary_.frames);
  const bool with_fields = writer_->needs_fields(summary_.frames) || (paints && !spec.view.field.empty());
  std::vector<RunWriter::WorldFrame> frames;
  for (int first = 0, end = 1; first < count_of(exported_); first = end++) {
    while (end < count_of(exported_) && exported_[end] == exported_[end - 1] + 1) ++end;
    int next = exported_[first];
    for (Frame& frame : simulation_->frames(next, end - first, with_fields)) {
      const int world = next++;
      if (frame.number < summary_.frames) continue;
      std::function<std::string()> png = paints ? painter_(world, frame) : nullptr;
      frames.push_back({world, std::move(frame), std::move(png)});
    }
  }
  if (options_->check_crossings)
    summary_.crossings = summary_.crossings.value_or(0) + simulation_->count_crossings();
  if (simulation_->world_count() == 1) {
    console_->show_progress(summary_.frames, spec.time.frames, frames[0].frame.statistics,
                            text(frames[0].frame.contacts, " contacts"));
  } else {
    const StepStatistics before = std::exchange(summary_.totals, simulation_->totals());
    const StepStatistics& now = summary_.totals;
    console_->show_progress(summary_.frames, spec.time.frames,
                            {.newton_iterations = now.newton_iterations - before.newton_iterations,
                             .linear_iterations = now.linear_iterations - before.linear_iterations,
                             .simulate = now.simulate - before.simulate},
                            text(simulation_->world_count() - summary_.failed_worlds.size(), " worlds"));
  }
  writer_->write(std::move(frames));
  summary_.export_seconds += stopwatch.seconds();

  // The first one lets --resume tell another scene from this one, however early the run is killed.
  const OutputSpec& output = spec.output;
  if (summary_.frames == 0 || since_checkpoint_.seconds() >= output.checkpoint_seconds ||
      (output.checkpoint_frames > 0 && summary_.frames % output.checkpoint_frames == 0))
    write_checkpoint();
}

void BatchRun::name_failures() {
  constexpr int kNamed = 10;
  for (int world = 0; world < simulation_->world_count(); ++world) {
    if (has_failed_[world] || simulation_->error(world).empty()) continue;
    has_failed_[world] = true;
    const int number = summary_.failed_worlds.emplace_back(simulation_->spec().all_worlds().first + world);
    if (simulation_->world_count() > 1 && count_of(summary_.failed_worlds) <= kNamed)
      console_->warn(text("world ", number, " has failed after frame ", simulation_->frame_number(world),
                          ": ", simulation_->error(world)));
  }
}

void BatchRun::write_checkpoint() {
  if (!simulation_->spec().output.checkpoints || checkpointed_ == summary_.frames) return;
  since_checkpoint_ = {};
  writer_->write(Checkpoint{simulation_->spec().fingerprint, simulation_->save()});
  checkpointed_ = summary_.frames;
  summary_.export_seconds += since_checkpoint_.seconds();
}

void BatchRun::tell_of_yielding() {
  const auto is_scripted = [](const BodySpec& body) { return body.motion.has_value(); };
  if (std::ranges::none_of(simulation_->spec().bodies, is_scripted)) return;
  std::pair<double, std::string> furthest;
  for (const int world : exported_) {
    const std::vector<Frame> last = simulation_->frames(world, 1);
    for (const BodyState& body : last[0].bodies) {
      if (body.yield) furthest = std::max(furthest, {body.yield->most, body.name});
    }
  }
  if (furthest.first > 0)
    console_->info(text("'", furthest.second, "' has yielded by at most ", std::setprecision(3),
                        furthest.first, " m; stats.jsonl has that for each frame"));
}

void BatchRun::find_modes() {
  constexpr std::size_t kListed = 12;
  for (const int world : exported_) {
    if (!simulation_->error(world).empty()) continue;
    const Modes modes = simulation_->modes(options_->modes, world);
    writer_->write_modes(world, std::move(simulation_->frames(world, 1)[0]), modes);
    if (world != exported_[0]) continue;
    std::vector<std::string> listed;
    for (const double frequency :
         std::span(modes.frequencies).first(std::min(kListed, modes.frequencies.size())))
      listed.push_back(text(std::setprecision(5), frequency));
    if (!listed.empty()) console_->info(text("the lowest frequencies are ", joined(listed), " Hz"));
    if (count_of(modes.frequencies) < options_->modes)
      console_->warn(text("the scene has only ", modes.frequencies.size(), " modes"));
    if (!listed.empty() && modes.frequencies[0] < 0)
      console_->warn(
          "a negative frequency is that of a mode which grows, since the last frame is no stable "
          "equilibrium");
  }
}

void BatchRun::break_off_on(const StopSignals& signals) {
  simulation_->monitor([&signals](const StepProgress& /*step*/) {
    if (signals.received() != 0) throw StopWithinFrame();
  });
}

void BatchRun::fit(const StopSignals& signals) {
  break_off_on(signals);
  // The best run is taken again, and gives its warnings then.
  simulation_->mute(true);
  try {
    run_fit(*simulation_, folder_, *console_, summary_.fit);
  } catch (const StopWithinFrame&) {  // the summary still gets the best values
    simulation_->reset();
  }
  simulation_->mute(false);
  note_first_positions();
}

void BatchRun::judge_loss(const StopSignals& signals) {
  summary_.loss = present_loss(*simulation_);
  console_->info(text("the loss is ", std::setprecision(9), *summary_.loss));
  if (!recording_) return;
  break_off_on(signals);
  const SavedState end = options_->check_gradient ? simulation_->save() : SavedState();
  try {
    summary_.gradient = finish_gradient(*simulation_, *recording_);
    tell_of_gradient(*summary_.gradient, *console_);
    simulation_->mute(true);
    if (options_->check_gradient) summary_.gradient_checks = check_gradient(*simulation_, *summary_.gradient);
  } catch (const StopWithinFrame&) {  // the frames are whole
  }
  if (options_->check_gradient) simulation_->restore(end);
}

void BatchRun::finish(const Device& device) {
  const Stopwatch stopwatch;
  writer_->finish();
  tell_of_yielding();
  if (simulation_->spec().worlds) {
    name_failures();
    std::ranges::sort(summary_.failed_worlds);
    summary_.worlds = simulation_->world_count();
    writer_->write_results(*simulation_);
  }
  summary_.export_seconds += stopwatch.seconds();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  summary_.peak_memory_bytes = usage.ru_maxrss * std::size_t{1024};
  summary_.peak_device_bytes = device.is_cuda() ? device.peak_bytes() : 0;
  summary_.totals = simulation_->totals();
  writer_->write_summary(summary_, *simulation_);
}

void BatchRun::simulate(const StopSignals& signals) {
  const int frames = simulation_->spec().time.frames;
  console_->start_progress(summary_.frames);
  simulation_->monitor([&signals, console = console_, frames](const StepProgress& step) {
    if (signals.received() != 0) throw StopWithinFrame();
    console->show_step(step, frames);
  });
  summary_.totals = simulation_->totals();
  if (!summary_.resumed_from) write_frame();
  if (options_->gradient) recording_.emplace(*simulation_);
  try {
    while (summary_.frames < frames && signals.received() == 0) {
      recording_ ? recording_->advance() : simulation_->advance();
      name_failures();
      if (summary_.failed_worlds.size() == has_failed_.size()) break;
      ++summary_.frames;
      write_frame();
    }
  } catch (const StopWithinFrame&) {  // the simulation is back at its last frame
  }
  write_checkpoint();
}

int BatchRun::run(const Device& device, RunSummary summary, StopSignals& signals) {
  const int frames = simulation_->spec().time.frames;
  if (checkpointed_ > frames) {
    console_->info(text("the checkpoint in ", options_->out, " is at frame ", checkpointed_,
                        ", which is past frame ", frames,
                        "; there is nothing to do, and nothing was changed"));
    return kDone;
  }
  summary_ = std::move(summary);
  if (setup_.resumes_after) {
    summary_.resumed_from = summary_.frames = checkpointed_;
    console_->info(text("resuming after frame ", checkpointed_));
  }
  if (options_->check_crossings) {
    constexpr int kListed = 12;
    std::vector<std::string> pairs = summary_.pairs_left_out = simulation_->pairs_left_out();
    if (const int more = count_of(pairs) - kListed; more > 0) {
      pairs.resize(kListed);
      pairs.push_back(text("and ", more, " more, which summary.json lists"));
    }
    console_->info("--check-crossings leaves out " +
                   (pairs.empty() ? "no pair" : "these pairs, which do not collide: " + joined(pairs, "; ")));
  }
  signals.defer();
  writer_.emplace(folder_, *simulation_, setup_);
  if (simulation_->spec().fit) summary_.shapes = fit_shapes(*simulation_);
  if (options_->fit) fit(signals);
  writer_->open(*simulation_, std::move(first_positions_));
  try {
    simulate(signals);
    if (options_->modes > 0 && signals.received() == 0) find_modes();
    if (simulation_->spec().fit && summary_.frames == frames && summary_.failed_worlds.empty())
      judge_loss(signals);
  } catch (const std::exception& error) {
    summary_.error = error.what();
    try {
      finish(device);
    } catch (const std::exception& later) {
      console_->warn(later.what());
    }
    if (dynamic_cast<const std::system_error*>(&error) == nullptr)
      console_->info(text("frames 0 to ", summary_.frames, " are in ", options_->out));
    throw;
  }
  const bool stopped = (summary_.frames < frames || options_->gradient) && signals.received() != 0;
  if (stopped) summary_.error = "stopped by " + signals.received_name();
  finish(device);

  if (stopped) {
    console_->info(text(summary_.error, " after frame ", summary_.frames,
                        simulation_->spec().output.checkpoints && !options_->gradient && !options_->fit
                            ? "; --resume goes on from there"
                            : ""));
  } else {
    console_->info(text(summary_.frames, " frames in ", std::setprecision(3), summary_.totals.simulate,
                        " s, with ", summary_.totals.newton_iterations,
                        " Newton iterations; the results are in ", options_->out));
  }
  if (summary_.totals.unconverged_steps > 0)
    console_->warn(
        text(summary_.totals.unconverged_steps, " steps did not converge; stats.jsonl marks their frames"));
  if (stopped) return kAfterSignal + signals.received();
  if (!summary_.gradient_checks.empty() && !print_gradient_checks(summary_.gradient_checks))
    return kOtherFailure;
  if (summary_.failed_worlds.empty()) return kDone;
  console_->error(text(summary_.failed_worlds.size(), " of ", simulation_->world_count(),
                       " worlds have failed; ", OutputFolder::kWorlds, " has their errors"));
  return kSolverFailure;
}

}  // namespace yasps
