#include "app/batch_run.h"

#include <sys/resource.h>

#include <iomanip>

#include "formats/export/checkpoint_migration.h"
#include "formats/scene/fingerprint.h"

namespace yasps {
namespace {

struct StopWithinFrame {};

}  // namespace

BatchRun::BatchRun(const Options& options, Simulation& simulation, Console& console)
    : options_(&options),
      simulation_(&simulation),
      console_(&console),
      setup_{.formats = options.formats,
             .first_positions = simulation.positions(),
             .overwrites = options.overwrite,
             .inform = [&console](const std::string& message) { console.info(message); }},
      painter_(options.formats.png ? make_painter(simulation) : nullptr),
      folder_(options.out) {
  if (!options.resume) return;
  if (folder_.has_checkpoint()) {
    resume();
  } else {
    console.info("there is no checkpoint in " + options.out + ", so the run starts at frame 0");
  }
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
  setup_.resumes = true;
  checkpointed_ = simulation_->frame_number();
}

void BatchRun::write_frame() {
  const Stopwatch stopwatch;
  summary_.frames = simulation_->frame_number();
  const bool exports = writer_->exports(summary_.frames);
  Frame frame = simulation_->frame(writer_->needs_fields(summary_.frames) ||
                                   (exports && painter_ && !simulation_->spec().view.field.empty()));
  std::function<std::string()> png = exports && painter_ ? painter_(frame) : nullptr;
  if (options_->check_crossings)
    summary_.crossings = summary_.crossings.value_or(0) + simulation_->count_crossings();
  console_->show_progress(frame, simulation_->spec().time.frames);
  writer_->write(std::move(frame), std::move(png));
  summary_.export_seconds += stopwatch.seconds();

  // The first one lets --resume tell another scene from this one, however early the run is killed.
  const OutputSpec& output = simulation_->spec().output;
  if (summary_.frames == 0 || since_checkpoint_.seconds() >= output.checkpoint_seconds ||
      (output.checkpoint_frames > 0 && summary_.frames % output.checkpoint_frames == 0))
    write_checkpoint();
}

void BatchRun::write_checkpoint() {
  if (!simulation_->spec().output.checkpoints || checkpointed_ == simulation_->frame_number()) return;
  since_checkpoint_ = {};
  writer_->write(Checkpoint{simulation_->spec().fingerprint, simulation_->save()});
  checkpointed_ = simulation_->frame_number();
  summary_.export_seconds += since_checkpoint_.seconds();
}

void BatchRun::finish(const Device& device) {
  const Stopwatch stopwatch;
  writer_->finish();
  summary_.export_seconds += stopwatch.seconds();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  summary_.peak_memory_bytes = usage.ru_maxrss * std::size_t{1024};
  summary_.peak_device_bytes = device.is_cuda() ? device.peak_bytes() : 0;
  summary_.totals = simulation_->totals();
  writer_->write_summary(summary_);
}

void BatchRun::simulate(const StopSignals& signals) {
  const int frames = simulation_->spec().time.frames;
  console_->start_progress(summary_.frames);
  simulation_->monitor([&signals, console = console_, frames](const StepProgress& step) {
    if (signals.received() != 0) throw StopWithinFrame();
    console->show_step(step, frames);
  });
  if (!summary_.resumed_from) write_frame();
  try {
    while (summary_.frames < frames && signals.received() == 0) {
      simulation_->advance();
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
  if (setup_.resumes) {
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
  writer_.emplace(folder_, *simulation_, std::move(setup_));
  try {
    simulate(signals);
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
  const bool stopped = summary_.frames < frames;
  if (stopped) summary_.error = "stopped by " + signals.received_name();
  finish(device);

  if (stopped) {
    console_->info(text(summary_.error, " after frame ", summary_.frames,
                        simulation_->spec().output.checkpoints ? "; --resume goes on from there" : ""));
  } else {
    console_->info(text(summary_.frames, " frames in ", std::setprecision(3), summary_.totals.simulate,
                        " s, with ", summary_.totals.newton_iterations,
                        " Newton iterations; the results are in ", options_->out));
  }
  if (summary_.totals.unconverged_steps > 0)
    console_->warn(
        text(summary_.totals.unconverged_steps, " steps did not converge; stats.jsonl marks their frames"));
  return stopped ? kAfterSignal + signals.received() : kDone;
}

}  // namespace yasps
