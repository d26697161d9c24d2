#include "app/viewer/timeline.h"

namespace yasps {

void Timeline::drop_if(const std::function<bool(int frame)>& unwanted, int from) {
  for (auto entry = snapshots_.lower_bound(from); entry != snapshots_.end();) {
    const bool goes = unwanted(entry->first);
    bytes_ -= goes ? entry->second->bytes() : 0;
    entry = goes ? snapshots_.erase(entry) : std::next(entry);
  }
}

void Timeline::add(std::shared_ptr<const Snapshot> snapshot, FrameRecord record) {
  constexpr std::size_t kMostRecords = 20'000;
  const int now = snapshot->frame;
  drop_if([&](int frame) { return frame >= now || frame % stride_ != 0; }, std::min(now, last_frame()));
  bytes_ += snapshot->bytes();
  snapshots_[now] = std::move(snapshot);
  while (bytes_ > budget_ && snapshots_.size() > 2) {
    stride_ *= 2;
    drop_if([&](int frame) { return frame != now && frame % stride_ != 0; }, 0);
  }

  while (!records_.empty() && records_.back().frame >= now) records_.pop_back();
  record.statistics.trace = {};
  records_.push_back(std::move(record));
  if (records_.size() > kMostRecords) records_.pop_front();
}

const std::shared_ptr<const Snapshot>& Timeline::at(int frame) const {
  const auto later = snapshots_.upper_bound(frame);
  return (later == snapshots_.begin() ? later : std::prev(later))->second;
}

int Timeline::after(int frame) const {
  const auto later = snapshots_.upper_bound(frame);
  return later == snapshots_.end() ? last_frame() : later->first;
}

}  // namespace yasps
