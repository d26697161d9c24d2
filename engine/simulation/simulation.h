#pragma once

#include <memory>
#include <vector>

#include "engine/device/jit.h"
#include "engine/simulation/energies/derivative_report.h"
#include "engine/simulation/frame.h"
#include "engine/simulation/state/saved_state.h"
#include "engine/spec/scene_spec.h"

namespace yasps {

// A scene, built, compiled and checked, that advances frame by frame.
class Simulation {
 public:
  // Throws InputError, which is a StartError if the bodies start in an impossible state. `jit` must outlive
  // it.
  Simulation(
      SceneSpec spec, Jit& jit, Warn warn = [](const std::string&) {});
  ~Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // A step that fails is retried in halves. Throws SolverError if that fails too. After any exception the
  // simulation is back at its last frame.
  void advance();
  // `monitor` is called many times within each step. It may throw, to break the step off.
  void monitor(StepMonitor monitor);
  // The last frame reached.
  int frame_number() const;
  // Its forces are known only once it has been simulated, not after `restore`.
  Frame frame(bool with_fields = false);

  // Takes over the motion of an earlier version of the scene, such as one with another material. False if the
  // bodies would jump or their new state is impossible; this one is then back at its own start.
  bool take_over(Simulation& earlier);

  // For a scene that `takes_handles`; they act from the next step on.
  void set_handles(const std::vector<Handle>& handles);
  // For a static scene: finds the equilibrium again, at the present time.
  void settle();
  // For a scene that `traces`. The observer may call `positions`. It may throw too.
  void observe(NewtonObserver observer);
  std::vector<Vec3> positions() const;
  Markers markers();
  std::vector<Plane> planes() const;

  // Between frames. From a state of the same scene, on the same back end, the run goes on bit for bit.
  SavedState save();
  // Throws ModelError if the state does not fit.
  void restore(const SavedState& state);

  const SceneSpec& spec() const;
  std::vector<Surface> surfaces() const;
  CellMesh cells() const;
  // Those of scripted bodies do not count.
  int dofs() const;
  const StepStatistics& totals() const;

  // The edges that pass through a triangle that they collide with. There should never be any.
  int count_crossings();
  // The pairs that do not collide, and so are not counted, each with its reason.
  std::vector<std::string> pairs_left_out();
  // Every energy, near the present state, which is then restored.
  std::vector<DerivativeReport> check_derivatives();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace yasps
