#include "app/batch_run.h"

#include <sys/resource.h>

#include <iomanip>

#include "formats/scene/fingerprint.h"

namespace yasps {

BatchRun::BatchRun(const Options& options, const SceneSpec& spec, Console& console)
    : options_(&options), console_(&console), folder_(options.out) {
  const std::filesystem::path path = folder_.file(OutputFolder::kCheckpoint);
  if (!options.resume) return;
  if (!std::filesystem::exists(path)) {
    console.info("there is no checkpoint in " + options.out + ", so the run starts at frame 0");
    return;
  }
  try {
    checkpoint_ = parse_checkpoint(read_input_file(path, SIZE_MAX - 1, {}));
  } catch (const ModelError& error) {
    refuse(error.what());
  }
  const std::string changes = differences(checkpoint_->fingerprint, spec.fingerprint);
  if (!changes.empty()) refuse("it is of a different scene: " + changes);
}

void BatchRun::refuse(const std::string& cause) const {
  throw InputError({}, "cannot resume from the checkpoint ", folder_.file(OutputFolder::kCheckpoint).string(),
                   ": ", cause,
                   ". Nothing was changed; to start again, leave out --resume or choose another --out");
}

void BatchRun::resume(Simulation& simulation) {
  try {
    simulation.restore(std::exchange(checkpoint_, std::nullopt)->state);
  } catch (const ModelError& error) {
    refuse(error.what());
  }
  summary_.resumed_from = summary_.frames = checkpointed_ = simulation.frame_number();
  console_->info(text("resuming after frame ", checkpointed_));
}

void BatchRun::write_frame(Simulation& simulation) {
  const Stopwatch stopwatch;
  summary_.frames = simulation.frame_number();
  const bool exports = writer_->exports(summary_.frames);
  Frame frame = simulation.frame(
      exports && (options_->formats.vtu || (painter_ && !simulation.spec().view.field.empty())));
  std::function<std::string()> png = exports && painter_ ? painter_(frame) : nullptr;
  if (options_->check_crossings)
    summary_.crossings = summary_.crossings.value_or(0) + simulation.count_crossings();
  console_->show_progress(frame, simulation.spec().time.frames);
  writer_->write(std::move(frame), std::move(png));
  summary_.export_seconds += stopwatch.seconds();

  // The first one lets --resume tell another scene from this one, however early the run is killed.
  const OutputSpec& output = simulation.spec().output;
  if (summary_.frames == 0 || since_checkpoint_.seconds() >= output.checkpoint_seconds ||
      (output.checkpoint_frames > 0 && summary_.frames % output.checkpoint_frames == 0))
    write_checkpoint(simulation);
}

void BatchRun::write_checkpoint(Simulation& simulation) {
  if (!simulation.spec().output.checkpoints || checkpointed_ == simulation.frame_number()) return;
  since_checkpoint_ = {};
  writer_->write(Checkpoint{simulation.spec().fingerprint, simulation.save()});
  checkpointed_ = simulation.frame_number();
  summary_.export_seconds += since_checkpoint_.seconds();
}

void BatchRun::finish(const Simulation& simulation, const Device& device) {
  const Stopwatch stopwatch;
  writer_->finish();
  summary_.export_seconds += stopwatch.seconds();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  summary_.peak_memory_bytes = usage.ru_maxrss * std::size_t{1024};
  summary_.peak_device_bytes = device.is_cuda() ? device.peak_bytes() : 0;
  summary_.totals = simulation.totals();
  writer_->write_summary(summary_);
}

int BatchRun::run(Simulation& simulation, const Device& device, RunSummary summary, StopSignals& signals) {
  summary_ = std::move(summary);
  if (options_->formats.png) painter_ = make_painter(simulation);
  if (checkpoint_) resume(simulation);
  signals.defer();
  writer_.emplace(folder_, simulation, options_->formats, summary_.resumed_from.has_value());
  const int frames = simulation.spec().time.frames;
  console_->start_progress(summary_.frames);
  try {
    if (!summary_.resumed_from) write_frame(simulation);
    while (summary_.frames < frames && signals.received() == 0) {
      simulation.advance();
      write_frame(simulation);
    }
    write_checkpoint(simulation);
  } catch (const std::exception& error) {
    summary_.error = error.what();
    try {
      finish(simulation, device);
    } catch (const std::exception& later) {
      console_->warn(later.what());
    }
    if (dynamic_cast<const std::system_error*>(&error) == nullptr)
      console_->info(text("frames 0 to ", summary_.frames, " are in ", options_->out));
    throw;
  }
  const bool stopped = summary_.frames < frames;
  if (stopped) summary_.error = text("stopped by ", signals.received() == SIGINT ? "SIGINT" : "SIGTERM");
  finish(simulation, device);

  if (stopped) {
    console_->info(text(summary_.error, " after frame ", summary_.frames,
                        simulation.spec().output.checkpoints ? "; --resume goes on from there" : ""));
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
