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
  // Before the simulation is built. See adopt_defaults.
  static void adopt_defaults_of_checkpoint(const Options& options, SceneSpec& spec);

  // Takes the output folder and, with --resume, restores the simulation from its checkpoint. Throws
  // InputError if that is damaged or of another scene. The arguments must outlive it.
  BatchRun(const Options& options, Simulation& simulation, Console& console);

  // `summary` has what is known before the first step. Returns the exit status.
  int run(const Device& device, RunSummary summary, StopSignals& signals);

 private:
  void note_first_positions();
  void resume();
  void simulate(const StopSignals& signals);
  void write_frame();
  void name_failures();
  void tell_of_yielding();
  void find_modes();
  void break_off_on(const StopSignals& signals);
  void fit(const StopSignals& signals);
  void judge_loss(const StopSignals& signals);
  void write_checkpoint();
  void finish(const Device& device);
  [[noreturn]] void refuse(const std::string& cause) const;

  const Options* options_;
  Simulation* simulation_;
  Console* console_;
  RunSetup setup_;
  Painter painter_;  // before the folder, which is not touched if the scene cannot be drawn
  OutputFolder folder_;
  std::optional<RunWriter> writer_;
  std::optional<Recording> recording_;  // for a gradient
  RunSummary summary_;
  std::vector<int> exported_;
  std::map<int, std::vector<Vec3>> first_positions_;
  std::vector<bool> has_failed_;
  int checkpointed_ = -1;
  Stopwatch since_checkpoint_;
};

}  // namespace yasps
