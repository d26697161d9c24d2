#pragma once

#include "engine/device/key_groups.h"
#include "engine/simulation/bodies/history.h"
#include "engine/simulation/frame.h"

namespace yasps {

YASPS_HD inline Wrench operator+(const Wrench& a, const Wrench& b) {
  return {a.force + b.force, a.torque + b.torque};
}
YASPS_HD inline Wrench operator*(double scale, const Wrench& w) {
  return {scale * w.force, scale * w.torque};
}

// The time that forces are averaged over: one of the scene's steps, which may be taken as several.
struct Averaging {
  double duration;
  bool begins;  // with the step that has just been taken
};

// Averages forces over time, so that each matches the impulse that it gave. A step gives h F at once, and
// extrapolation carries on the impulses of the steps before: I = h F + last I₁ + older I₂; see StepWeights.
class ImpulseLedger {
 public:
  // A force at the end of a step. Those with one key are added.
  struct Term {
    Key key;       // KeyGroups::kSkip for none
    int instance;  // whose scheme it follows
    Wrench wrench;
  };
  // The same for a row of an array, which has up to six numbers.
  struct Label {
    Key key;
    int instance;
    int row;
  };
  struct Entry {
    Key key;
    int instance;
    Wrench last;  // impulses
    Wrench older;
    Wrench mean;  // force
    double peak;  // of its impulses' sizes
  };

  // Keys must be below `keys`. It is part of the state under `name`.
  ImpulseLedger(ModelContext& context, const History& history, const std::string& name, Key keys);

  // Device memory for the terms of a step, to be written before `record`.
  Term* terms(int count) { return terms_.resize(count); }
  void record(Averaging averaging);
  void record_rows(const Buffer<Label>& labels, const double* rows, int width, Averaging averaging);

  // By ascending key. A force that has been zero for a while has none.
  const Buffer<Entry>& entries() const { return entries_; }
  std::vector<Entry> read() const { return entries_.download(); }
  // For each key.
  std::vector<Wrench> read_all() const;

 private:
  const History* history_;
  Key keys_;
  Buffer<Term> terms_;
  Buffer<Entry> entries_;
  Buffer<Entry> earlier_;
  KeyGroups groups_;
};

}  // namespace yasps
