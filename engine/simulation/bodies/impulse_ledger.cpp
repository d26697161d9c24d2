#include "engine/simulation/bodies/impulse_ledger.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

YASPS_HD double size_of(const Wrench& wrench) { return max_abs(wrench.force) + max_abs(wrench.torque); }

// Of the terms with one key.
struct TermSum {
  Wrench wrench;
  YASPS_HD TermSum operator+(const TermSum& other) const { return {wrench + other.wrench}; }
};

}  // namespace

ImpulseLedger::ImpulseLedger(ModelContext& context, const History& history, const std::string& name, Key keys)
    : history_(&history),
      keys_(keys),
      terms_(context.device()),
      entries_(context.device()),
      earlier_(context.device()),
      groups_(context.device()) {
  context.state().add(name, entries_, true);
}

void ImpulseLedger::record(Averaging averaging) {
  constexpr double kForgotten = 1e-9;
  Device& device = terms_.device();
  const SchemeView view = history_->view();
  // With one scheme, nothing of an earlier average is left.
  if (averaging.begins && view.schemes == nullptr) entries_.resize(0);
  earlier_.swap(entries_);
  const int kept = earlier_.count();
  const int count = kept + terms_.count();
  entries_.resize(0);
  if (count == 0) return;
  const Entry* earlier = earlier_.data();
  const Term* terms = terms_.data();
  const KeyGroups::Entries listed = groups_.entries(count);
  for_each(device, count, [=] YASPS_HD(int i) {
    listed.members[i] = i;
    if (i >= kept) {
      listed.keys[i] = terms[i - kept].key;
      return;
    }
    const Entry& entry = earlier[i];
    const bool lasts =
        !averaging.begins || size_of(entry.last) + size_of(entry.older) > kForgotten * entry.peak;
    listed.keys[i] = lasts ? entry.key : KeyGroups::kSkip;
  });
  groups_.group(bits_for(static_cast<std::int64_t>(keys_)));
  const int* offsets = groups_.offsets();
  const int* members = groups_.members();
  Entry* entries = entries_.resize(groups_.count());
  sum_segments<TermSum>(
      device, groups_.count(), Offsets{offsets},
      [=] YASPS_HD(int /*g*/, int begin, int end, int stride) {
        TermSum sum;
        for (int k = begin; k < end; k += stride) {
          if (members[k] >= kept) sum = sum + TermSum{terms[members[k] - kept].wrench};
        }
        return sum;
      },
      [=] YASPS_HD(int g, const TermSum& sum) {
        const int first = members[offsets[g]];
        const Entry old =
            first < kept ? earlier[first] : Entry{terms[first - kept].key, terms[first - kept].instance};
        const StepWeights weights = view.weights_of(old.instance);
        const Wrench impulse =
            weights.step * sum.wrench + weights.last * old.last + weights.older * old.older;
        const Wrench share = (1 / averaging.duration) * impulse;
        entries[g] = {old.key,
                      old.instance,
                      impulse,
                      old.last,
                      averaging.begins ? share : old.mean + share,
                      greater(old.peak, size_of(impulse))};
      });
}

void ImpulseLedger::record_rows(const Buffer<Label>& labels, const double* rows, int width,
                                Averaging averaging) {
  const Label* label = labels.data();
  Term* term = terms(labels.count());
  for_each(labels.device(), labels.count(), [=] YASPS_HD(int i) {
    const double* row = rows + static_cast<std::size_t>(width) * label[i].row;
    const auto at = [=](int k) { return k < width ? row[k] : 0; };
    term[i] = {label[i].key, label[i].instance, {{at(0), at(1), at(2)}, {at(3), at(4), at(5)}}};
  });
  record(averaging);
}

std::vector<Wrench> ImpulseLedger::read_all() const {
  std::vector<Wrench> means(keys_);
  for (const Entry& entry : read()) means[entry.key] = entry.mean;
  return means;
}

}  // namespace yasps
