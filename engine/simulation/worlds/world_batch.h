#pragma once

#include "engine/simulation/edit/state_editor.h"
#include "engine/simulation/report/field_report.h"
#include "engine/simulation/report/frame_report.h"
#include "engine/simulation/report/vibrations.h"
#include "engine/simulation/worlds/controller.h"
#include "engine/simulation/worlds/objective.h"

namespace yasps {

class BackwardPass;

// One model of some consecutive worlds, which are known by their places in it.
class WorldBatch {
 public:
  // It takes over the parameters of `earlier`, unless that is null. Nothing has yet checked that its worlds
  // can start.
  WorldBatch(const SceneSpec& spec, std::span<const WorldValues> worlds, SharedSetup& shared, Jit& jit,
             Warn warn, WorldBatch* earlier, Purpose purpose);
  ~WorldBatch();
  WorldBatch(const WorldBatch&) = delete;
  WorldBatch& operator=(const WorldBatch&) = delete;

  int count() const { return context_.world_count(); }
  Purpose purpose() const { return purpose_; }
  // What a world was laid out with.
  const WorldValues& placed(int world) const { return context_.worlds()[world].placed; }
  int frame_number(int world) const { return frames_[world]; }
  int dofs_in_world();

  // Any change must follow `mark`. After an exception, `undo` brings it back there.
  void mark();
  void undo();

  struct Outcome {
    std::vector<WorldWork> work;
    std::vector<WorldError> errors;  // those worlds are back at the mark
    StepStatistics statistics;       // of all together
  };
  // Takes a frame in the worlds whose flag is set. It goes to `tape` too, unless that is null.
  Outcome advance(std::span<const std::uint8_t> worlds, TapedFrame* tape);
  // Finds their equilibrium again, at the present time.
  Outcome settle(std::span<const std::uint8_t> worlds);

  // Both throw InputError if one of the worlds whose flag is set cannot start.
  void require_start(std::span<const std::uint8_t> worlds) { stepper_.require_start(worlds); }
  void reset(std::span<const std::uint8_t> worlds);
  SavedState save();
  // Null leaves that world alone. Throws ModelError if a state does not fit.
  void restore(std::span<const SavedWorld* const> worlds);

  RowShape shape(const ArrayName& name);
  // `values` is device memory.
  void read(const ArrayName& name, double* values);
  // These throw InputError or ModelError. After the first, `take_back` undoes it; it needs no mark.
  void assign(const std::string& parameter, const double* values);
  void write(const ArrayName& name, const double* values);

  // All but their statistics.
  std::vector<Frame> frames(Segment worlds, bool with_fields);
  Markers markers(int world);
  Modes modes(int world, int count);
  int count_crossings();

  ModelContext& context() { return context_; }
  const BodyModel& bodies() const { return bodies_; }
  const FieldReport& fields() const { return fields_; }
  Stepper& stepper() { return stepper_; }
  // It is made when it is first asked for.
  BackwardPass& backward();

 private:
  // In device memory, for each instance; null if all are set.
  const std::uint8_t* by_instance(std::span<const std::uint8_t> worlds);
  void put_back(const State::Snapshot& snapshot, std::span<const std::uint8_t> worlds);
  void set_clocks();
  // `substep` 0 ends where the frame starts.
  void take_step(int substep, std::vector<std::uint8_t>& running, Outcome& outcome,
                 std::vector<TapedRound>* tape);
  void finish_tape(std::span<const std::uint8_t> running, TapedFrame& tape);
  void stop(const std::vector<WorldError>& errors, std::vector<std::uint8_t>& running, Outcome& outcome);
  void collect_work(Outcome& outcome);
  void require_valid(const std::uint8_t* chosen);
  void ease_apart(std::span<const std::uint8_t> worlds);
  StateEditor& editor();

  Purpose purpose_;
  // In the order in which they are built.
  ModelContext context_;
  BodyModel bodies_;
  BodyEnergies energies_;
  UserPrimitives primitives_;
  FieldReport fields_;
  Controller controller_;
  Objective objective_;
  Stepper stepper_;
  Readings readings_;
  FrameReport report_;
  std::optional<StateEditor> editor_;
  std::optional<Vibrations> vibrations_;
  std::unique_ptr<BackwardPass> backward_;
  std::vector<int> frames_;
  std::vector<int> marked_frames_;
  State::Snapshot start_;
  State::Snapshot mark_;
  State::Snapshot step_start_;
  Buffer<std::uint8_t> chosen_;
};

}  // namespace yasps
