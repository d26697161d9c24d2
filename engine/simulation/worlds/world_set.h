#pragma once

#include "engine/simulation/worlds/batch_set.h"
#include "engine/simulation/worlds/saved_values.h"

namespace yasps {

// All worlds of a scene, with what has become of each. Simulation is its public face.
class WorldSet {
 public:
  // For each batch.
  using Inputs = std::vector<Parameters::Values>;

  WorldSet(SceneSpec scene, Jit& jit, Warn warn);

  // Lists of flags, with one for each world.
  std::vector<std::uint8_t> all() const;
  std::vector<std::uint8_t> flags_of(std::span<const int> worlds) const;
  int checked(int world) const;
  // Calls action(batch, the world's place in it).
  template <class Action>
  auto in_world(int world, const Action& action) const {
    const BatchSet::Place place = batches.place_of(checked(world));
    return action(batches[place.batch], place.world);
  }

  // Each batch's frame goes to `tapes`, unless that is null.
  void advance(std::vector<TapedFrame>* tapes);
  void settle();
  // Only worlds that have been left may be reset for a survey.
  void reset(const std::vector<std::uint8_t>& worlds, Purpose purpose = Purpose::stepping);
  SavedState save();
  void restore(const SavedState& state, const std::vector<std::uint8_t>& worlds);
  // The values are `staged`.
  void assign(const std::string& parameter, std::size_t width);
  void assign_table(const std::string& name, std::span<const double> values);
  Inputs inputs() const;
  void set_inputs(const Inputs& inputs);

  // A backward pass takes the model to earlier states. `leave` first saves the present one, and mutes all
  // warnings. `come_back` puts it back, if it has been left.
  void leave();
  void come_back();
  void mute(bool is_mute);

  SceneSpec spec;
  BatchSet batches;
  std::vector<WorldRecord> records;
  Buffer<double> staged;
  long jumps = 0;  // counts the changes of the present state that went to no tape

 private:
  using Steps = std::function<WorldBatch::Outcome(int batch, std::span<const std::uint8_t> worlds)>;

  struct Present {
    SavedState state;
    Inputs inputs;
    std::vector<WorldRecord> records;
    long jumps;
  };

  void run(const Steps& steps, bool counts);

  std::optional<Present> left_;
  bool is_mute_ = false;
};

}  // namespace yasps
