#include "engine/simulation/worlds/world_set.h"

#include <algorithm>
#include <numeric>

#include "engine/base/stopwatch.h"

namespace yasps {
namespace {

// A program may have set the gravity after its scene was read.
SceneSpec with_stated_gravity(SceneSpec spec) {
  if (!spec.gravity_formula) return spec;
  const HostScope host(spec);
  const std::vector<double> first =
      host.evaluate(host.scope().evaluate(*spec.gravity_formula), {0, spec.time.dt});
  for (int axis = 0; axis < count_of(first); ++axis) {
    if (first[axis] != spec.gravity[axis]) spec.gravity_formula.reset();
  }
  return spec;
}

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& failure) {
    return failure.what();
  }
}

// Batches that ran side by side have each counted their own seconds.
StepStatistics seconds_of(std::span<const WorldBatch::Outcome> outcomes, std::span<const double> seconds,
                          double elapsed) {
  StepStatistics sum;
  for (const WorldBatch::Outcome& outcome : outcomes) sum += outcome.statistics;
  const double share = elapsed / std::max(std::accumulate(seconds.begin(), seconds.end(), 0.0), elapsed);
  return {.simulate = elapsed,
          .assemble = share * sum.assemble,
          .solve = share * sum.solve,
          .collide = share * sum.collide,
          .line_search = share * sum.line_search};
}

}  // namespace

WorldSet::WorldSet(SceneSpec scene, Jit& jit, Warn warn)
    : spec(with_stated_gravity(std::move(scene))),
      batches(spec, jit, std::move(warn)),
      records(batches.world_count()),
      staged(jit.device()) {}

std::vector<std::uint8_t> WorldSet::all() const {
  std::vector<std::uint8_t> flags(records.size(), 1);
  return flags;
}

std::vector<std::uint8_t> WorldSet::flags_of(std::span<const int> worlds) const {
  std::vector<std::uint8_t> flags(records.size());
  for (const int world : worlds) flags[checked(world)] = 1;
  return flags;
}

int WorldSet::checked(int world) const {
  located({}, [&] { batches.place_of(world); });
  return world;
}

void WorldSet::advance(std::vector<TapedFrame>* tapes) {
  if (tapes == nullptr) ++jumps;
  if (tapes != nullptr) tapes->resize(batches.count());
  run(
      [&](int k, std::span<const std::uint8_t> worlds) {
        return batches[k].advance(worlds, tapes != nullptr ? &(*tapes)[k] : nullptr);
      },
      true);
}

void WorldSet::settle() {
  ++jumps;
  run([this](int k, std::span<const std::uint8_t> worlds) { return batches[k].settle(worlds); }, false);
}

void WorldSet::run(const Steps& steps, bool counts) {
  const Stopwatch stopwatch;
  const bool is_alone = records.size() == 1;
  std::vector<std::uint8_t> running;
  for (const WorldRecord& record : records) running.push_back(is_alone || record.error.empty() ? 1 : 0);
  std::vector<WorldBatch::Outcome> outcomes(batches.count());
  std::vector<double> seconds(batches.count());
  batches.change(running, [&](int k) {
    const Stopwatch own;
    outcomes[k] = steps(k, batches.part_of(running, k));
    seconds[k] = own.seconds();
  });
  const StepStatistics shared = seconds_of(outcomes, seconds, stopwatch.seconds());
  for (int k = 0; k < batches.count(); ++k) {
    const WorldBatch::Outcome& outcome = outcomes[k];
    const int first = batches.worlds_of(k).begin;
    for (const WorldError& error : outcome.errors) {
      running[first + error.world] = 0;
      records[first + error.world].error = message_of(error.error);
      if (is_alone) std::rethrow_exception(error.error);
    }
    for (int world = 0; world < count_of(outcome.work); ++world) {
      if (running[first + world] == 0) continue;
      const WorldWork& work = outcome.work[world];
      WorldRecord& record = records[first + world];
      record.error.clear();
      record.last_frame = shared;
      record.last_frame += {work.steps, work.newton_iterations, work.linear_iterations,
                            work.unconverged_steps, work.retried_steps};
      if (outcome.work.size() == 1) record.last_frame.trace = outcome.statistics.trace;
      if (counts) record.totals += record.last_frame;
    }
  }
}

void WorldSet::reset(const std::vector<std::uint8_t>& worlds, Purpose purpose) {
  ++jumps;
  std::vector<WorldValues> values;
  for (int k = 0; k < batches.count(); ++k) {
    const auto is_fixed = [this](const std::string& name) { return batches.fixed_uses().contains(name); };
    std::ranges::move(batches[k].context().parameters().read_given(is_fixed), std::back_inserter(values));
  }
  batches.lay_out_and_change(worlds, values, purpose,
                             [&](int k) { batches[k].reset(batches.part_of(worlds, k)); });
  for (std::size_t world = 0; world < records.size(); ++world) {
    if (worlds[world] != 0) records[world] = {};
  }
}

void WorldSet::restore(const SavedState& state, const std::vector<std::uint8_t>& worlds) {
  if (state.size() != records.size())
    throw ModelError("it has ", state.size(), " worlds, where this scene has ", records.size());
  ++jumps;
  std::vector<WorldRecord> restored = records;
  std::vector<WorldValues> values(records.size());
  std::vector<const SavedWorld*> chosen(records.size());
  for (int world = 0; world < count_of(records); ++world) {
    if (worlds[world] == 0) continue;
    chosen[world] = &state[world];
    restored[world] = saved_record(state[world]);
    values[world] = saved_values(state[world]);
    const int number = spec.all_worlds().first + world;
    if (values[world].number != number)
      throw ModelError("it has world ", values[world].number, " in the place of world ", number);
    for (const auto& [name, numbers] : values[world].values) {
      if (!batches.fixed_uses().contains(name) ||
          numbers.size() != size_of(batches[0].shape({ArrayName::Of::parameter, name})))
        throw ModelError("its bodies were placed by a parameter '", name,
                         "' that does not place those of this scene");
    }
  }
  batches.lay_out_and_change(worlds, values, Purpose::stepping,
                             [&](int k) { batches[k].restore(batches.part_of(chosen, k)); });
  records = std::move(restored);
}

void WorldSet::assign(const std::string& parameter, std::size_t width) {
  if (const auto use = batches.fixed_uses().find(parameter);
      use != batches.fixed_uses().end() && use->second.until == FixedUse::Until::ever)
    throw InputError(use->second.where, "'", parameter, "' ", kStructural,
                     ". It cannot change in a running scene; load the scene again with the new value");
  int k = 0;
  try {
    for (; k < batches.count(); ++k)
      batches[k].assign(parameter, staged.data() + width * batches.worlds_of(k).begin);
  } catch (...) {
    for (; k >= 0; --k) batches[k].context().parameters().take_back();
    throw;
  }
}

SavedState WorldSet::save() {
  SavedState state;
  for (int k = 0; k < batches.count(); ++k) std::ranges::move(batches[k].save(), std::back_inserter(state));
  for (std::size_t world = 0; world < records.size(); ++world) save_record(state[world], records[world]);
  return state;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the batches
void WorldSet::assign_table(const std::string& name, std::span<const double> values) {
  for (int k = 0; k < batches.count(); ++k) batches[k].context().parameters().assign_table(name, values);
}

WorldSet::Inputs WorldSet::inputs() const {
  Inputs all;
  for (int k = 0; k < batches.count(); ++k) all.push_back(batches[k].context().parameters().values());
  return all;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the batches
void WorldSet::set_inputs(const Inputs& inputs) {
  for (int k = 0; k < batches.count(); ++k) batches[k].context().parameters().set_values(inputs[k]);
}

void WorldSet::leave() {
  if (!left_) left_ = {save(), inputs(), records, jumps};
  batches.mute(true);
}

void WorldSet::come_back() {
  if (!left_) return;
  set_inputs(left_->inputs);
  restore(left_->state, all());
  records = std::move(left_->records);
  jumps = left_->jumps;
  left_.reset();
  batches.mute(is_mute_);
}

void WorldSet::mute(bool is_mute) {
  is_mute_ = is_mute;
  batches.mute(is_mute || left_);
}

}  // namespace yasps
