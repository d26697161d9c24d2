#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/device/jit.h"
#include "engine/simulation/array_name.h"
#include "engine/simulation/energies/derivative_report.h"
#include "engine/simulation/frame.h"
#include "engine/simulation/state/saved_state.h"
#include "engine/spec/scene_spec.h"

namespace yasps {

class WorldSet;

// A scene, built, compiled and checked, whose worlds advance frame by frame. A world is known by its place
// among them, which is its number less `worlds.first`.
class Simulation {
 public:
  // Throws InputError, which is a StartError if the bodies start in an impossible state. `jit` must outlive
  // it. With several worlds, `warn` may be called on another thread.
  Simulation(
      SceneSpec spec, Jit& jit, Warn warn = [](const std::string&) {});
  ~Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  int world_count() const;

  // Takes a frame. A step that fails is retried in halves. If that fails too, the world stays at its last
  // frame, with an `error`. A lone world then throws SolverError, and may try again. One of several waits for
  // `reset` or `restore`. After any exception all worlds are back at their last frames.
  void advance();
  // `monitor` is called many times within each step. It may throw, to break the step off.
  void monitor(StepMonitor monitor);
  // While it is set, warnings are dropped.
  void mute(bool is_mute);
  // The last frame reached.
  int frame_number(int world = 0) const;
  // That of the world which has come furthest.
  int furthest_frame() const;
  // Why it has failed; empty if it has not.
  const std::string& error(int world = 0) const;
  // Of the first world.
  Frame frame(bool with_fields = false) { return std::move(frames(0, 1, with_fields)[0]); }
  std::vector<Frame> frames(int first_world, int count, bool with_fields = false);

  // Arrays have a row for each world. `values` may be host or device memory. The three throw InputError for a
  // name that is not the scene's.
  RowShape shape(const ArrayName& name);
  void read(const ArrayName& name, double* values);
  std::vector<double> read(const ArrayName& name);
  // A parameter acts from the next step or, where it sets a placement, a starting velocity or a mass, from
  // the next reset. A body's or a joint's array sets the state. Throws InputError, and changes nothing, for a
  // structural parameter, for a value that is not finite or not valid, and for a state in which bodies cross.
  void write(const ArrayName& name, const double* values);
  // The same with one row for all worlds, or with one for each.
  void write(const ArrayName& name, std::span<const double> values);
  // A table's values, row after row. All worlds share them, and they act from the next step.
  std::vector<double> read_table(const std::string& name) const;
  void write_table(const std::string& name, std::span<const double> values);
  // Where a parameter is needed as a number; null if it can change at any step.
  const FixedUse* fixed_use(const std::string& parameter) const;

  // Takes all worlds, or those that are listed, back to frame 0, with the present parameters. Throws
  // InputError, and changes nothing, if they cannot start with those.
  void reset();
  void reset(std::span<const int> worlds);
  // Between frames. From a state of the same scene, on the same back end and with the same parameters, the
  // run goes on bit for bit.
  SavedState save();
  // Throws ModelError, and changes nothing, if the state does not fit.
  void restore(const SavedState& state);
  void restore(const SavedState& state, std::span<const int> worlds);

  // Takes over the motion of an earlier version of the scene, such as one with another material. False if the
  // bodies would jump or their new state is impossible; this one is then back at its own start.
  bool take_over(Simulation& earlier);

  // For a scene that `takes_handles`; they act from the next step on.
  void set_handles(const std::vector<Handle>& handles);
  // For a static scene: finds the equilibrium again, at the present time.
  void settle();
  // For a scene of one world that `traces`. The observer may call `positions`. It may throw too.
  void observe(NewtonObserver observer);
  std::vector<Vec3> positions(int world = 0) const;
  Markers markers(int world = 0);
  std::vector<Plane> planes() const;

  const SceneSpec& spec() const;
  std::vector<Surface> surfaces(int world = 0) const;
  CellMesh cells() const;
  // In all worlds together. Those of scripted bodies do not count.
  int dofs() const;
  // The seconds are those of all worlds, which are stepped together.
  const StepStatistics& totals(int world) const;
  StepStatistics totals() const;

  // The `count` slowest vibrations about a world's present state, or as many as it has. Throws SolverError if
  // they cannot be found.
  Modes modes(int count, int world = 0);

  // The edges that pass through a triangle that they collide with. There should never be any.
  int count_crossings();
  // The pairs that do not collide, and so are not counted, each with its reason.
  std::vector<std::string> pairs_left_out();
  // Every energy, near the present state, which is then restored.
  std::vector<DerivativeReport> check_derivatives();

 private:
  friend class Recording;

  // A backward pass may have left the worlds at an earlier state. This brings them back first.
  WorldSet& present() const;

  std::unique_ptr<WorldSet> worlds_;
};

}  // namespace yasps
