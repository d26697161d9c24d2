#pragma once

// What a backward pass needs of the steps that were taken, so that it can put the model back at each one.

#include "engine/simulation/bodies/schemes.h"
#include "engine/simulation/context/model_context.h"

namespace yasps {

// The state and the clocks.
struct Moment {
  explicit Moment(ModelContext& context) : clocks(context.device()) {
    context.state().copy_to(state, State::Extent::without_caches);
    clocks.assign(context.clocks().view().clocks, context.clocks().instances().count());
  }

  // Contacts, ties and weights are left as they were.
  void put_back(ModelContext& context) const {
    context.state().restore(state, State::Extent::without_caches, nullptr);
    context.device().copy(context.clocks().view().clocks, clocks.data(), clocks.size() * sizeof(Clock));
    context.clocks().show(true);
  }

  State::Snapshot state;
  Buffer<Clock> clocks;
};

// A round in which some clocks kept their steps; see StepControl. Its arrays are by instance.
struct TapedRound {
  Moment solved;                  // before the updates
  std::optional<Moment> started;  // only if there are pairs within a distance, which are listed then
  std::vector<std::uint8_t> kept;
  Buffer<int> clock_of;
  Buffer<Attempt> attempts;
  Buffer<Scheme> schemes;

  // Those instances have since been taken back.
  void leave_out(std::span<const std::uint8_t> instances) {
    for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = instances[i] != 0 ? 0 : kept[i];
  }
};

// One of the scene's steps.
struct TapedStep {
  std::vector<TapedRound> rounds;
  std::optional<Moment> end;  // before the scene's `update`, if it has one
};

struct TapedFrame {
  Parameters::Values parameters;
  std::vector<TapedStep> steps;
  std::optional<Moment> end;
  std::vector<std::uint8_t> running;  // for each instance: whether its world took this frame

  std::size_t bytes() const {
    std::size_t moments = 1;
    for (const TapedStep& step : steps) moments += step.rounds.size() + (step.end ? 1 : 0);
    return end ? moments * end->state.bytes() : 0;
  }
};

}  // namespace yasps
