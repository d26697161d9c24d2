#include "engine/simulation/worlds/batch_set.h"

#include <algorithm>
#include <iomanip>

#include "engine/base/memory.h"

namespace yasps {
namespace {

// A world's size is the number of its DOFs, or of its points' coordinates if that is greater.
constexpr int kLargestCpuBatch = 10'000;
// Every array of a batch then stays within 32-bit indices.
constexpr int kLargestGpuBatch = 16'000'000;
// A running world takes more than a new one: its contacts, and the copies of its state.
constexpr double kRunningShare = 1.5;

struct BrokenOff {};

struct MemoryUse {
  double host;
  double device;

  static MemoryUse of(const Device& device) {
    return {static_cast<double>(allocated_host_bytes()), static_cast<double>(device.live_bytes())};
  }
  MemoryUse operator-(const MemoryUse& other) const { return {host - other.host, device - other.device}; }
};

// How many worlds fit, and what says so.
std::pair<double, std::string> room_for(MemoryUse each, Device& device) {
  const auto room = [](double bytes, std::size_t free_bytes, const char* where) {
    const double needed = kRunningShare * std::max(bytes, 1.0);
    const auto free = static_cast<double>(free_bytes);
    return std::pair(std::floor(free / needed),
                     text(std::setprecision(3), "each takes about ", needed / (1 << 20), " MiB, and ", where,
                          " has ", free / (1 << 30), " GiB free"));
  };
  return std::min(room(each.host, available_host_bytes(), "the host"),
                  room(each.device, device.free_bytes(), device.is_cuda() ? "the GPU" : "the host"));
}

}  // namespace

BatchSet::BatchSet(const SceneSpec& spec, Jit& jit, Warn warn)
    : spec_(&spec), jit_(&jit), warn_(std::move(warn)), shared_(spec), is_building_(true) {
  const WorldsSpec all = spec.all_worlds();
  if (all.count < 1 || all.count > WorldsSpec::kMost)
    throw InputError(all.where, "a scene has from 1 to ", WorldsSpec::kMost, " worlds, not ", all.count);
  for (const std::string& note : spec.notes) warn_(note);
  if (spec.worlds) jit.device().fix_order_of_sums();
  note_fixed_uses(shared_.uses());
  std::vector<WorldValues> worlds;
  for (int k = 0; k < all.count; ++k) worlds.push_back({all.first + k});
  const int size = all.count == 1 ? 1 : choose_batch_size(worlds);
  while (starts_.back() < all.count) starts_.push_back(std::min(starts_.back() + size, all.count));
  batches_.resize(starts_.size() - 1);
  const std::vector<std::uint8_t> every(all.count, 1);
  for_each([&](int k) {
    batches_[k] = build(part_of(worlds, k));
    batches_[k]->require_start(part_of(every, k));
  });
  note_fixed_uses(batches_[0]->context().host().fixed_uses());
  is_building_ = false;
}

void BatchSet::note_fixed_uses(const FixedUses& uses) {
  for (const auto& [name, use] : uses) {
    if (use.until == FixedUse::Until::ever || !fixed_uses_.contains(name))
      fixed_uses_.insert_or_assign(name, use);
    if (name != kWorldName || use.until != FixedUse::Until::ever || spec_->all_worlds().count == 1) continue;
    throw InputError(use.where,
                     use.through.empty() || !spec_->defines(use.through) ? "this" : "'" + use.through + "'",
                     " differs from world to world, but it ", kStructural);
  }
}

// It builds a few worlds, to see how large they are.
int BatchSet::choose_batch_size(const std::vector<WorldValues>& worlds) {
  Device& device = jit_->device();
  const int count = count_of(worlds);
  int world_size = 0;
  const auto measure = [&](int some) {
    const MemoryUse before = MemoryUse::of(device);
    const std::unique_ptr<WorldBatch> batch = build(std::span(worlds).first(some));
    note_fixed_uses(batch->context().host().fixed_uses());
    world_size =
        std::max({batch->stepper().minimizer().dofs(), 3 * batch->bodies().points().count(), some}) / some;
    return MemoryUse::of(device) - before;
  };
  const MemoryUse first = measure(1);
  const int threads = device.is_cuda() ? 1 : device.threads();
  // The multipliers of those obstacles, and a trace, know no worlds.
  const bool each_alone = spec_->contact.method == ContactMethod::augmented_lagrangian ||
                          (spec_->solver.traces && !spec_->takes_handles);
  const int most =
      each_alone ? 1 : std::max((device.is_cuda() ? kLargestGpuBatch : kLargestCpuBatch) / world_size, 1);
  const int batches = ((count - 1) / (most * threads) + 1) * threads;
  const int size = (count - 1) / batches + 1;
  if (room_for(first, device).first >= count) return size;

  // Much of the first was its kernels and its graph, which the worlds of a batch share.
  MemoryUse each = measure(1);
  if (const int some = std::min({size, std::max(kLargestCpuBatch / world_size, 2), 64});
      some > 1 && room_for(each, device).first >= some) {
    const MemoryUse more = measure(some) - each;
    each = {more.host / (some - 1) + each.host / size, more.device / (some - 1) + each.device / size};
  }
  const auto [room, reason] = room_for(each, device);
  if (room >= count) return size;
  throw InputError(spec_->all_worlds().where, count, " worlds do not fit in memory: ", reason, ". About ",
                   static_cast<int>(0.95 * room),
                   " would fit; run the others apart from those, with `worlds.first`");
}

std::unique_ptr<WorldBatch> BatchSet::build(std::span<const WorldValues> worlds, WorldBatch* earlier,
                                            Purpose purpose) {
  auto batch = std::make_unique<WorldBatch>(
      *spec_, worlds, shared_, *jit_, [this](const std::string& message) { warn(message); }, earlier,
      purpose);
  batch->stepper().monitor([this](const StepProgress& progress) { pause(progress); });
  return batch;
}

void BatchSet::warn(const std::string& message) {
  const std::scoped_lock lock(warnings_mutex_);
  if (!is_mute_ && (!is_building_ || warned_.insert(message).second)) warn_(message);
}

void BatchSet::pause(const StepProgress& progress) const {
  if (is_broken_off_) throw BrokenOff();
  if (monitor_ && std::this_thread::get_id() == caller_) monitor_(progress);
}

BatchSet::Place BatchSet::place_of(int world) const {
  if (world < 0 || world >= world_count())
    throw ModelError("there is no world ", world, "; their places are 0 to ", world_count() - 1);
  const auto batch = static_cast<int>(std::ranges::upper_bound(starts_, world) - starts_.begin()) - 1;
  return {batch, world - starts_[batch]};
}

void BatchSet::for_each(const std::function<void(int)>& action) {
  caller_ = std::this_thread::get_id();
  is_broken_off_ = false;
  if (count() == 1) return action(0);
  std::vector<std::exception_ptr> errors(count());
  std::atomic<int> next = 0;
  Device& device = jit_->device();
  device.for_each_chunk(device.is_cuda() ? 1 : std::min(device.threads(), count()), 1,
                        [&](int /*chunk*/, int /*begin*/, int /*end*/) {
                          for (int batch = 0; !is_broken_off_ && (batch = next++) < count();) {
                            try {
                              action(batch);
                            } catch (const BrokenOff&) {  // by another's exception
                            } catch (...) {
                              errors[batch] = std::current_exception();
                              is_broken_off_ = true;
                            }
                          }
                        });
  is_broken_off_ = false;
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void BatchSet::change(const std::vector<std::uint8_t>& worlds, const std::function<void(int)>& action) {
  std::vector<std::uint8_t> is_marked(count());
  try {
    for_each([&](int k) {
      if (std::ranges::count(part_of(worlds, k), 1) == 0) return;
      batches_[k]->mark();
      is_marked[k] = 1;
      action(k);
    });
  } catch (...) {
    for (int k = 0; k < count(); ++k) {
      if (is_marked[k] != 0) batches_[k]->undo();
    }
    throw;
  }
}

void BatchSet::lay_out_and_change(const std::vector<std::uint8_t>& worlds,
                                  const std::vector<WorldValues>& values, Purpose purpose,
                                  const std::function<void(int)>& action) {
  std::vector<std::unique_ptr<WorldBatch>> replaced(count());
  const auto lay_out = [&](int k) {
    WorldBatch& batch = *batches_[k];
    std::vector<WorldValues> placed;
    std::vector<std::uint8_t> is_new;
    for (int world = 0; world < batch.count(); ++world) {
      placed.push_back(worlds[starts_[k] + world] != 0 ? values[starts_[k] + world] : batch.placed(world));
      is_new.push_back(placed.back() == batch.placed(world) ? 0 : 1);
    }
    const bool suits = batch.purpose() == Purpose::stepping || purpose == Purpose::survey;
    if (suits && std::ranges::count(is_new, 1) == 0) return;
    std::unique_ptr<WorldBatch> fresh = build(placed, &batch, purpose);
    fresh->require_start(is_new);
    const SavedState saved = batch.save();
    std::vector<const SavedWorld*> kept;
    for (int world = 0; world < batch.count(); ++world)
      kept.push_back(is_new[world] != 0 ? nullptr : &saved[world]);
    fresh->restore(kept);
    replaced[k] = std::exchange(batches_[k], std::move(fresh));
  };
  is_building_ = true;
  try {
    for_each(lay_out);
    is_building_ = false;
    change(worlds, action);
  } catch (...) {
    is_building_ = false;
    for (int k = 0; k < count(); ++k) {
      if (replaced[k]) batches_[k] = std::move(replaced[k]);
    }
    throw;
  }
}

}  // namespace yasps
