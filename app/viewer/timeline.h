#pragma once

#include <deque>
#include <map>
#include <memory>

#include "app/viewer/render/snapshot.h"

namespace yasps {

// What the plots show of a frame.
struct FrameRecord {
  int frame = 0;
  int contacts = 0;
  StepStatistics statistics;
  std::map<std::string, double> energies;
};

// The frames so far. Past its budget it keeps every second one, then every fourth, and so on, and always the
// last.
class Timeline {
 public:
  explicit Timeline(std::size_t budget_bytes = 0) : budget_(budget_bytes) {}

  // It replaces the frame of its number, and all later ones.
  void add(std::shared_ptr<const Snapshot> snapshot, FrameRecord record);

  bool empty() const { return snapshots_.empty(); }
  int last_frame() const { return empty() ? 0 : snapshots_.rbegin()->first; }
  // The last that is kept up to this frame, and the first after it. It must not be empty.
  const std::shared_ptr<const Snapshot>& at(int frame) const;
  int after(int frame) const;
  std::size_t bytes() const { return bytes_; }
  int stride() const { return stride_; }
  const std::deque<FrameRecord>& records() const { return records_; }

 private:
  void drop_if(const std::function<bool(int frame)>& unwanted, int from);

  std::size_t budget_;
  std::size_t bytes_ = 0;
  int stride_ = 1;
  std::map<int, std::shared_ptr<const Snapshot>> snapshots_;
  std::deque<FrameRecord> records_;
};

}  // namespace yasps
