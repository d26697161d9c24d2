#pragma once

#include "app/console.h"
#include "app/options.h"
#include "app/stop_signals.h"
#include "app/viewer/viewer.h"
#include "formats/export/run_writer.h"

namespace yasps {

// Simulates to the last frame, with its files and checkpoints.
class BatchRun {
 public:
  // Takes the output folder and, with --resume, reads its checkpoint. Throws InputError if that is damaged or
  // of another scene.
  BatchRun(const Options& options, const SceneSpec& spec, Console& console);

  // `summary` has what is known before the first step. Returns the exit status.
  int run(Simulation& simulation, const Device& device, RunSummary summary, StopSignals& signals);

 private:
  void resume(Simulation& simulation);
  void write_frame(Simulation& simulation);
  void write_checkpoint(Simulation& simulation);
  void finish(const Simulation& simulation, const Device& device);
  [[noreturn]] void refuse(const std::string& cause) const;

  const Options* options_;
  Console* console_;
  OutputFolder folder_;
  std::optional<Checkpoint> checkpoint_;
  Painter painter_;
  std::optional<RunWriter> writer_;
  RunSummary summary_;
  int checkpointed_ = -1;
  Stopwatch since_checkpoint_;
};

}  // namespace yasps
