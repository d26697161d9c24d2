#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "engine/simulation/worlds/world_batch.h"

namespace yasps {

// All worlds of a scene, divided among batches. A GPU wants one large batch. On the CPU each thread takes
// whole batches, small enough to stay in its cache. No result depends on the division.
class BatchSet {
 public:
  // The spec must outlive it. Throws InputError, also if the worlds would not fit in memory.
  BatchSet(const SceneSpec& spec, Jit& jit, Warn warn);

  int world_count() const { return starts_.back(); }
  int count() const { return count_of(batches_); }
  WorldBatch& operator[](int batch) const { return *batches_[batch]; }
  Segment worlds_of(int batch) const { return {starts_[batch], starts_[batch + 1]}; }
  // The part of a list with an entry for each world that is this batch's.
  template <class T>
  std::span<const T> part_of(const std::vector<T>& all, int batch) const {
    return std::span(all).subspan(starts_[batch], starts_[batch + 1] - starts_[batch]);
  }
  struct Place {
    int batch;
    int world;  // within that
  };
  // Throws ModelError if there is no such world.
  Place place_of(int world) const;
  const FixedUses& fixed_uses() const { return fixed_uses_; }

  // It is called only on the thread that has called `change`.
  void monitor(StepMonitor monitor) { monitor_ = std::move(monitor); }
  // Calls that, and so may throw.
  void pause(const StepProgress& progress) const;
  // While it is set, warnings are dropped.
  void mute(bool is_mute) { is_mute_ = is_mute; }
  // Calls action(batch) for each, side by side on the CPU. If any throws, the first exception follows once
  // all have ended.
  void for_each(const std::function<void(int)>& action);
  // The same for the batches with a world whose flag is set. After an exception, all are as they were.
  void change(const std::vector<std::uint8_t>& worlds, const std::function<void(int)>& action);
  // The same, but those worlds are first laid out with these values. A batch in which that is news is built
  // again, and they are then at their start. So is one that was built for a survey, and is now to step.
  void lay_out_and_change(const std::vector<std::uint8_t>& worlds, const std::vector<WorldValues>& values,
                          Purpose purpose, const std::function<void(int)>& action);

 private:
  std::unique_ptr<WorldBatch> build(std::span<const WorldValues> worlds, WorldBatch* earlier = nullptr,
                                    Purpose purpose = Purpose::stepping);
  void note_fixed_uses(const FixedUses& uses);
  int choose_batch_size(const std::vector<WorldValues>& worlds);
  void warn(const std::string& message);

  const SceneSpec* spec_;
  Jit* jit_;
  Warn warn_;
  StepMonitor monitor_;
  SharedSetup shared_;
  FixedUses fixed_uses_;
  std::vector<int> starts_{0};
  std::vector<std::unique_ptr<WorldBatch>> batches_;

  std::thread::id caller_;
  std::atomic<bool> is_broken_off_ = false;
  std::mutex warnings_mutex_;
  bool is_mute_ = false;
  bool is_building_ = false;
  std::set<std::string> warned_;  // while building, where every batch would say the same
};

}  // namespace yasps
