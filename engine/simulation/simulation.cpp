#include "engine/simulation/simulation.h"

#include <algorithm>
#include <numeric>

#include "engine/device/array_scans.h"
#include "engine/simulation/contact/contact_notes.h"
#include "engine/simulation/energies/energy_check.h"
#include "engine/simulation/report/looks.h"
#include "engine/simulation/worlds/world_set.h"

namespace yasps {
namespace {

std::string describe(const ArrayName& name) {
  return name.quantity.empty() ? text("'", name.owner, "'")
                               : text("the `", name.quantity, "` of '", name.owner, "'");
}

const TableSpec& table_named(const SceneSpec& spec, const std::string& name) {
  const TableSpec* table = spec.find_table(name);
  if (table == nullptr) throw InputError({}, "there is no table '", name, "'");
  return *table;
}

}  // namespace

Simulation::Simulation(SceneSpec spec, Jit& jit, Warn warn)
    : worlds_(std::make_unique<WorldSet>(std::move(spec), jit, std::move(warn))) {}

Simulation::~Simulation() = default;

WorldSet& Simulation::present() const {
  worlds_->come_back();
  return *worlds_;
}

int Simulation::world_count() const { return worlds_->batches.world_count(); }
void Simulation::monitor(StepMonitor monitor) { worlds_->batches.monitor(std::move(monitor)); }
void Simulation::mute(bool is_mute) { worlds_->mute(is_mute); }
void Simulation::advance() { present().advance(nullptr); }

void Simulation::settle() {
  if (!present().spec.time.is_static()) throw ModelError("only a static scene can settle");
  present().settle();
}

int Simulation::frame_number(int world) const {
  return present().in_world(world,
                            [](const WorldBatch& batch, int place) { return batch.frame_number(place); });
}

int Simulation::furthest_frame() const {
  int frame = 0;
  for (int world = 0; world < world_count(); ++world) frame = std::max(frame, frame_number(world));
  return frame;
}

const std::string& Simulation::error(int world) const {
  return present().records[present().checked(world)].error;
}

std::vector<Frame> Simulation::frames(int first_world, int count, bool with_fields) {
  std::vector<Frame> frames;
  if (count > 0) present().checked(first_world + count - 1);
  while (count_of(frames) < count) {
    present().in_world(first_world + count_of(frames), [&](WorldBatch& batch, int place) {
      std::ranges::move(
          batch.frames({place, std::min(place + count - count_of(frames), batch.count())}, with_fields),
          std::back_inserter(frames));
    });
  }
  for (int k = 0; k < count; ++k) frames[k].statistics = present().records[first_world + k].last_frame;
  return frames;
}

RowShape Simulation::shape(const ArrayName& name) {
  return located({}, [&] { return worlds_->batches[0].shape(name); });
}

void Simulation::read(const ArrayName& name, double* values) {
  const std::size_t width = size_of(shape(name));
  const BatchSet& batches = present().batches;
  Buffer<double>& staged = present().staged;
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
  BatchSet& batches = present().batches;
  Buffer<double>& staged = present().staged;
  staged.assign(values, width * world_count());
  if (const int first = first_not_finite(staged.device(), staged.data(), staged.count());
      first < staged.count()) {
    throw InputError(
        {},
        present().in_world(static_cast<int>(first / width),
                           [](WorldBatch& batch, int place) { return batch.context().world_prefix(place); }),
        describe(name), " must be finite, not ", staged.read(first));
  }
  if (name.of == ArrayName::Of::parameter) return present().assign(name.owner, width);
  ++present().jumps;
  located({}, [&] {
    batches.change(present().all(), [&](int k) {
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

std::vector<double> Simulation::read_table(const std::string& name) const {
  const TableSpec& table = table_named(spec(), name);
  ModelContext& context = present().batches[0].context();
  return download(context.device(), context.parameters().table(name).values, table.values.size());
}

void Simulation::write_table(const std::string& name, std::span<const double> values) {
  const TableSpec& table = table_named(spec(), name);
  if (values.size() != table.values.size() ||
      !std::ranges::all_of(values, [](double v) { return is_finite(v); }))
    throw InputError(table.where, "the table '", name, "' takes ", table.values.size(), " finite numbers");
  present().assign_table(name, values);
}

const FixedUse* Simulation::fixed_use(const std::string& parameter) const {
  const FixedUses& uses = worlds_->batches.fixed_uses();
  return uses.contains(parameter) ? &uses.at(parameter) : nullptr;
}

void Simulation::reset() { present().reset(present().all()); }
void Simulation::reset(std::span<const int> worlds) { present().reset(present().flags_of(worlds)); }

SavedState Simulation::save() { return present().save(); }

void Simulation::restore(const SavedState& state) { present().restore(state, present().all()); }
void Simulation::restore(const SavedState& state, std::span<const int> worlds) {
  present().restore(state, present().flags_of(worlds));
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
      fits = agree(present().in_world(world, rest_of), earlier.present().in_world(world, rest_of)) &&
             agree(positions(world), earlier.positions(world));
    for (int k = 0; fits && k < present().batches.count(); ++k)
      present().batches[k].require_start(present().batches.part_of(present().all(), k));
    if (fits) return true;
  } catch (const ModelError&) {  // its state has another shape
  } catch (const InputError&) {  // it cannot start from there
  }
  restore(start);
  return false;
}

void Simulation::set_handles(const std::vector<Handle>& handles) {
  if (!present().spec.takes_handles) throw ModelError("this scene takes no handles");
  std::vector<std::vector<Handle>> by_batch(present().batches.count());
  for (const Handle& handle : handles) {
    const BatchSet::Place place = present().batches.place_of(handle.world);
    const BodyModel& bodies = present().batches[place.batch].bodies();
    by_batch[place.batch].emplace_back(on_own_points(bodies, place.world, handle)).world = place.world;
  }
  for (int k = 0; k < count_of(by_batch); ++k)
    present().batches[k].stepper().constraints().handles()->set(by_batch[k]);
}

void Simulation::observe(NewtonObserver observer) {
  if (world_count() == 1) present().batches[0].stepper().observe(std::move(observer));
}

std::vector<Vec3> Simulation::positions(int world) const {
  return present().in_world(world, [](const WorldBatch& batch, int place) {
    std::vector<Vec3> positions = batch.bodies().read_points(batch.bodies().positions(), {place, place + 1});
    append_looks(batch.bodies(), place, positions);
    return positions;
  });
}

Markers Simulation::markers(int world) {
  return present().in_world(world, [](WorldBatch& batch, int place) { return batch.markers(place); });
}

Modes Simulation::modes(int count, int world) {
  if (count < 1) throw InputError({}, "the number of modes must be at least 1, not ", count);
  return present().in_world(world,
                            [count](WorldBatch& batch, int place) { return batch.modes(place, count); });
}

std::vector<Surface> Simulation::surfaces(int world) const {
  return present().in_world(
      world, [](const WorldBatch& batch, int place) { return surfaces_of(batch.bodies(), place); });
}

std::vector<Plane> Simulation::planes() const { return planes_of(present().batches[0].bodies()); }
const SceneSpec& Simulation::spec() const { return worlds_->spec; }
CellMesh Simulation::cells() const { return present().batches[0].fields().mesh(); }
int Simulation::dofs() const { return present().batches[0].dofs_in_world() * world_count(); }
const StepStatistics& Simulation::totals(int world) const {
  return present().records[present().checked(world)].totals;
}

StepStatistics Simulation::totals() const {
  const auto longest = std::ranges::max_element(
      present().records, {}, [](const WorldRecord& record) { return record.totals.simulate; });
  StepStatistics sum = longest->totals;
  for (const WorldRecord& record : present().records) {
    if (&record != &*longest) sum += record.totals.counts();
  }
  return sum;
}

int Simulation::count_crossings() {
  std::vector<int> counts(present().batches.count());
  present().batches.for_each([&](int k) { counts[k] = present().batches[k].count_crossings(); });
  return std::accumulate(counts.begin(), counts.end(), 0);
}

std::vector<std::string> Simulation::pairs_left_out() {
  WorldBatch& batch = present().batches[0];
  const ContactModel* contact = batch.stepper().contact();
  return describe_pairs_left_out(present().spec, batch.bodies(),
                                 contact == nullptr ? nullptr : &contact->pair_table());
}

std::vector<DerivativeReport> Simulation::check_derivatives() {
  WorldBatch& batch = present().batches[0];
  return check_energies(batch.context(), batch.bodies(), batch.stepper().minimizer().targets(),
                        batch.stepper().contact());
}

}  // namespace yasps
