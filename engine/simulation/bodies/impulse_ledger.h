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

// Averages forces over each of the scene's steps, which may be taken as several, so that each matches the
// impulse that it gave. A step gives h F at once, and extrapolation carries on the impulses of the steps
// before: I = h F + last I₁ + older I₂; see StepWeights.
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

  // Each world has an equal share of the keys below `keys`, in their order. It is part of the state under
  // `name`.
  ImpulseLedger(ModelContext& context, const History& history, const std::string& name, Key keys);

  // Device memory for the terms of a step, to be written before `record`.
  Term* terms(int count) { return terms_.resize(count); }
  // For the instances whose step has been kept.
  void record();
  void record_rows(const Buffer<Label>& labels, const double* rows, int width);

  // By ascending key. A force that has been zero for a while has none.
  const Buffer<Entry>& entries() const { return entries_; }
  // Those of some worlds.
  std::vector<Entry> read(Segment worlds) const;
  // The mean of each of their keys.
  std::vector<Wrench> read_all(Segment worlds) const;

 private:
  ModelContext* context_;
  const History* history_;
  Key keys_;
  Buffer<Term> terms_;
  Buffer<Entry> entries_;
  Buffer<Entry> earlier_;
  KeyGroups groups_;
};

// The entries of a ledger, for the loops.
struct LedgerView {
  const ImpulseLedger::Entry* entries = nullptr;
  int count = 0;

  static LedgerView of(const ImpulseLedger& ledger) {
    return {ledger.entries().data(), ledger.entries().count()};
  }

  // The sum of the means whose keys are from `begin` up to `end`.
  YASPS_HD Wrench total(Key begin, Key end) const {
    int first = 0;
    for (int last = count; first < last;) {
      const int middle = (first + last) / 2;
      if (entries[middle].key < begin) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    Wrench sum;
    for (int k = first; k < count && entries[k].key < end; ++k) sum = sum + entries[k].mean;
    return sum;
  }
};

}  // namespace yasps
