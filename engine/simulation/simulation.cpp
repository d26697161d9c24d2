#include "engine/simulation/simulation.h"

#include <algorithm>
#include <numeric>

#include "engine/base/stopwatch.h"
#include "engine/device/array_scans.h"
#include "engine/simulation/contact/contact_notes.h"
#include "engine/simulation/energies/energy_check.h"
#include "engine/simulation/report/looks.h"
#include "engine/simulation/worlds/batch_set.h"
#include "engine/simulation/worlds/saved_values.h"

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

std::string describe(const ArrayName& name) {
  return name.quantity.empty() ? text("'", name.owner, "'")
                               : text("the `", name.quantity, "` of '", name.owner, "'");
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

class Simulation::Parts {
 public:
  Parts(SceneSpec scene, Jit& jit, Warn warn)
      : spec(with_stated_gravity(std::move(scene))),
        batches(spec, jit, std::move(warn)),
        records(batches.world_count()),
        staged(jit.device()) {}

  std::vector<std::uint8_t> all() const {
    std::vector<std::uint8_t> flags(records.size(), 1);
    return flags;
  }
  std::vector<std::uint8_t> flags_of(std::span<const int> worlds) const {
    std::vector<std::uint8_t> flags(records.size());
    for (const int world : worlds) flags[checked(world)] = 1;
    return flags;
  }
  int checked(int world) const {
    located({}, [&] { batches.place_of(world); });
    return world;
  }
  // Calls action(batch, the world's place in it).
  template <class Action>
  auto in_world(int world, const Action& action) const {
    const BatchSet::Place place = batches.place_of(checked(world));
    return action(batches[place.batch], place.world);
  }

  void run(WorldBatch::Outcome (WorldBatch::*steps)(std::span<const std::uint8_t>), bool counts);
  void reset(const std::vector<std::uint8_t>& worlds);
  void restore(const SavedState& state, const std::vector<std::uint8_t>& worlds);
  void assign(const std::string& parameter, std::size_t width);

  SceneSpec spec;
  BatchSet batches;
  std::vector<WorldRecord> records;
  Buffer<double> staged;
};

void Simulation::Parts::run(WorldBatch::Outcome (WorldBatch::*steps)(std::span<const std::uint8_t>),
                            bool counts) {
  const Stopwatch stopwatch;
  const bool is_alone = records.size() == 1;
  std::vector<std::uint8_t> running;
  for (const WorldRecord& record : records) running.push_back(is_alone || record.error.empty() ? 1 : 0);
  std::vector<WorldBatch::Outcome> outcomes(batches.count());
  std::vector<double> seconds(batches.count());
  batches.change(running, [&](int k) {
    const Stopwatch own;
    outcomes[k] = (batches[k].*steps)(batches.part_of(running, k));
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

void Simulation::Parts::reset(const std::vector<std::uint8_t>& worlds) {
  std::vector<WorldValues> values;
  for (int k = 0; k < batches.count(); ++k) {
    const auto is_fixed = [this](const std::string& name) { return batches.fixed_uses().contains(name); };
    std::ranges::move(batches[k].context().parameters().read_given(is_fixed), std::back_inserter(values));
  }
  batches.lay_out_and_change(worlds, values, [&](int k) { batches[k].reset(batches.part_of(worlds, k)); });
  for (std::size_t world = 0; world < records.size(); ++world) {
    if (worlds[world] != 0) records[world] = {};
  }
}

void Simulation::Parts::restore(const SavedState& state, const std::vector<std::uint8_t>& worlds) {
  if (state.size() != records.size())
    throw ModelError("it has ", state.size(), " worlds, where this scene has ", records.size());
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
  batches.lay_out_and_change(worlds, values, [&](int k) { batches[k].restore(batches.part_of(chosen, k)); });
  records = std::move(restored);
}

// The values are `staged`.
void Simulation::Parts::assign(const std::string& parameter, std::size_t width) {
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

Simulation::Simulation(SceneSpec spec, Jit& jit, Warn warn)
    : parts_(std::make_unique<Parts>(std::move(spec), jit, std::move(warn))) {}

Simulation::~Simulation() = default;

int Simulation::world_count() const { return parts_->batches.world_count(); }
void Simulation::monitor(StepMonitor monitor) { parts_->batches.monitor(std::move(monitor)); }
void Simulation::advance() { parts_->run(&WorldBatch::advance, true); }

void Simulation::settle() {
  if (!parts_->spec.time.is_static()) throw ModelError("only a static scene can settle");
  parts_->run(&WorldBatch::settle, false);
}

int Simulation::frame_number(int world) const {
  return parts_->in_world(world,
                          [](const WorldBatch& batch, int place) { return batch.frame_number(place); });
}

int Simulation::furthest_frame() const {
  int frame = 0;
  for (int world = 0; world < world_count(); ++world) frame = std::max(frame, frame_number(world));
  return frame;
}

const std::string& Simulation::error(int world) const {
  return parts_->records[parts_->checked(world)].error;
}

std::vector<Frame> Simulation::frames(int first_world, int count, bool with_fields) {
  std::vector<Frame> frames;
  if (count > 0) parts_->checked(first_world + count - 1);
  while (count_of(frames) < count) {
    parts_->in_world(first_world + count_of(frames), [&](WorldBatch& batch, int place) {
      std::ranges::move(
          batch.frames({place, std::min(place + count - count_of(frames), batch.count())}, with_fields),
          std::back_inserter(frames));
    });
  }
  for (int k = 0; k < count; ++k) frames[k].statistics = parts_->records[first_world + k].last_frame;
  return frames;
}

RowShape Simulation::shape(const ArrayName& name) {
  return located({}, [&] { return parts_->batches[0].shape(name); });
}

void Simulation::read(const ArrayName& name, double* values) {
  const std::size_t width = size_of(shape(name));
  const BatchSet& batches = parts_->batches;
  Buffer<double>& staged = parts_->staged;
  staged.resize(width * world_count());
  for (int k = 0; k < batches.count(); ++k)
    located({}, [&] { batches[k].read(name, staged.data() + width * batches.worlds_of(k).begin); });
  staged.device().copy(values, staged.data(), staged.size() * sizeof(double));
}

std::vector<double> Simulation::read(const ArrayName& name) {
  std::vector<double> values(size_of(shape(name)) * world_count());
  read(name, values.data());
  return values;
}

void Simulation::write(const ArrayName& name, const double* values) {
  const std::size_t width = size_of(shape(name));
  BatchSet& batches = parts_->batches;
  Buffer<double>& staged = parts_->staged;
  staged.assign(values, width * world_count());
  if (const int first = first_not_finite(staged.device(), staged.data(), staged.count());
      first < staged.count()) {
    throw InputError(
        {},
        parts_->in_world(static_cast<int>(first / width),
                         [](WorldBatch& batch, int place) { return batch.context().world_prefix(place); }),
        describe(name), " must be finite, not ", staged.read(first));
  }
  if (name.of == ArrayName::Of::parameter) return parts_->assign(name.owner, width);
  located({}, [&] {
    batches.change(parts_->all(), [&](int k) {
      batches[k].write(name, staged.data() + width * batches.worlds_of(k).begin);
    });
  });
}

void Simulation::write(const ArrayName& name, std::span<const double> values) {
  const std::size_t width = size_of(shape(name));
  if (values.size() == width * world_count()) return write(name, values.data());
  if (values.size() != width)
    throw InputError({}, describe(name), " takes ", width,
                     " numbers for all worlds, or that many for each of the ", world_count(), ", but not ",
                     values.size());
  std::vector<double> rows;
  for (int world = 0; world < world_count(); ++world) rows.insert(rows.end(), values.begin(), values.end());
  write(name, rows.data());
}

const FixedUse* Simulation::fixed_use(const std::string& parameter) const {
  const FixedUses& uses = parts_->batches.fixed_uses();
  return uses.contains(parameter) ? &uses.at(parameter) : nullptr;
}

void Simulation::reset() { parts_->reset(parts_->all()); }
void Simulation::reset(std::span<const int> worlds) { parts_->reset(parts_->flags_of(worlds)); }

SavedState Simulation::save() {
  SavedState state;
  for (int k = 0; k < parts_->batches.count(); ++k)
    std::ranges::move(parts_->batches[k].save(), std::back_inserter(state));
  for (int world = 0; world < world_count(); ++world) save_record(state[world], parts_->records[world]);
  return state;
}

void Simulation::restore(const SavedState& state) { parts_->restore(state, parts_->all()); }
void Simulation::restore(const SavedState& state, std::span<const int> worlds) {
  parts_->restore(state, parts_->flags_of(worlds));
}

bool Simulation::take_over(Simulation& earlier) {
  const auto rest_of = [](WorldBatch& batch, int place) {
    return batch.bodies().read_points(batch.context().evaluator().values_as<Vec3>(batch.bodies().rest()),
                                      {place, place + 1});
  };
  const auto agree = [](const std::vector<Vec3>& now, const std::vector<Vec3>& before) {
    const double round_off = 1e-12 * max_abs(bounds_of(before).size());
    return std::ranges::equal(now, before, [&](Vec3 a, Vec3 b) { return max_abs(a - b) <= round_off; });
  };
  const SavedState start = save();
  try {
    restore(earlier.save());
    bool fits = true;
    for (int world = 0; fits && world < world_count(); ++world)
      fits = agree(parts_->in_world(world, rest_of), earlier.parts_->in_world(world, rest_of)) &&
             agree(positions(world), earlier.positions(world));
    for (int k = 0; fits && k < parts_->batches.count(); ++k)
      parts_->batches[k].require_start(parts_->batches.part_of(parts_->all(), k));
    if (fits) return true;
  } catch (const ModelError&) {  // its state has another shape
  } catch (const InputError&) {  // it cannot start from there
  }
  restore(start);
  return false;
}

void Simulation::set_handles(const std::vector<Handle>& handles) {
  if (!parts_->spec.takes_handles) throw ModelError("this scene takes no handles");
  std::vector<std::vector<Handle>> by_batch(parts_->batches.count());
  for (const Handle& handle : handles) {
    const BatchSet::Place place = parts_->batches.place_of(handle.world);
    const BodyModel& bodies = parts_->batches[place.batch].bodies();
    by_batch[place.batch].emplace_back(on_own_points(bodies, place.world, handle)).world = place.world;
  }
  for (int k = 0; k < count_of(by_batch); ++k)
    parts_->batches[k].stepper().constraints().handles()->set(by_batch[k]);
}

void Simulation::observe(NewtonObserver observer) {
  if (world_count() == 1) parts_->batches[0].stepper().observe(std::move(observer));
}

std::vector<Vec3> Simulation::positions(int world) const {
  return parts_->in_world(world, [](const WorldBatch& batch, int place) {
    std::vector<Vec3> positions = batch.bodies().read_points(batch.bodies().positions(), {place, place + 1});
    append_looks(batch.bodies(), place, positions);
    return positions;
  });
}

Markers Simulation::markers(int world) {
  return parts_->in_world(world, [](WorldBatch& batch, int place) { return batch.markers(place); });
}

Modes Simulation::modes(int count, int world) {
  if (count < 1) throw InputError({}, "the number of modes must be at least 1, not ", count);
  return parts_->in_world(world, [count](WorldBatch& batch, int place) { return batch.modes(place, count); });
}

std::vector<Surface> Simulation::surfaces(int world) const {
  return parts_->in_world(
      world, [](const WorldBatch& batch, int place) { return surfaces_of(batch.bodies(), place); });
}

std::vector<Plane> Simulation::planes() const { return planes_of(parts_->batches[0].bodies()); }
const SceneSpec& Simulation::spec() const { return parts_->spec; }
CellMesh Simulation::cells() const { return parts_->batches[0].fields().mesh(); }
int Simulation::dofs() const { return parts_->batches[0].dofs_in_world() * world_count(); }
const StepStatistics& Simulation::totals(int world) const {
  return parts_->records[parts_->checked(world)].totals;
}

StepStatistics Simulation::totals() const {
  const auto longest = std::ranges::max_element(
      parts_->records, {}, [](const WorldRecord& record) { return record.totals.simulate; });
  StepStatistics sum = longest->totals;
  for (const WorldRecord& record : parts_->records) {
    if (&record != &*longest) sum += record.totals.counts();
  }
  return sum;
}

int Simulation::count_crossings() {
  std::vector<int> counts(parts_->batches.count());
  parts_->batches.for_each([&](int k) { counts[k] = parts_->batches[k].count_crossings(); });
  return std::accumulate(counts.begin(), counts.end(), 0);
}

std::vector<std::string> Simulation::pairs_left_out() {
  WorldBatch& batch = parts_->batches[0];
  const ContactModel* contact = batch.stepper().contact();
  return describe_pairs_left_out(parts_->spec, batch.bodies(),
                                 contact == nullptr ? nullptr : &contact->pair_table());
}

std::vector<DerivativeReport> Simulation::check_derivatives() {
  WorldBatch& batch = parts_->batches[0];
  return check_energies(batch.context(), batch.bodies(), batch.stepper().minimizer().targets(),
                        batch.stepper().contact());
}

}  // namespace yasps
