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

int count_below(const Buffer<ImpulseLedger::Entry>& entries, Key key) {
  const ImpulseLedger::Entry* entry = entries.data();
  return reduce(entries.device(), entries.count(), 0, Plus{},
                [=] YASPS_HD(int i) { return entry[i].key < key ? 1 : 0; });
}

}  // namespace

ImpulseLedger::ImpulseLedger(ModelContext& context, const History& history, const std::string& name, Key keys)
    : context_(&context),
      history_(&history),
      keys_(keys),
      terms_(context.device()),
      entries_(context.device()),
      earlier_(context.device()),
      groups_(context.device()) {
  context.state().add_keyed(name, entries_, keys / context.world_count());
}

void ImpulseLedger::record() {
  constexpr double kForgotten = 1e-9;
  Device& device = terms_.device();
  const SchemeView view = history_->view();
  const ClockView clocks = context_->clocks().view();
  // An equilibrium has only its own forces.
  const double duration = context_->spec().time.is_static() ? 0 : context_->spec().time.dt;
  const auto begins = [=] YASPS_HD(int instance) {
    return duration == 0 || clocks.attempt_of(instance).is_first;
  };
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
      const Term& term = terms[i - kept];
      listed.keys[i] =
          term.key != KeyGroups::kSkip && clocks.kept[term.instance] != 0 ? term.key : KeyGroups::kSkip;
      return;
    }
    const Entry& entry = earlier[i];
    // With one scheme, nothing of an earlier average is left.
    const bool lasts =
        clocks.kept[entry.instance] == 0 || !begins(entry.instance) ||
        (view.schemes != nullptr && size_of(entry.last) + size_of(entry.older) > kForgotten * entry.peak);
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
        entries[g] = old;
        if (clocks.kept[old.instance] == 0) return;
        const StepWeights weights = view.weights_of(old.instance);
        const Wrench impulse =
            weights.step * sum.wrench + weights.last * old.last + weights.older * old.older;
        const Wrench share = (1 / (duration > 0 ? duration : weights.step)) * impulse;
        entries[g] = {old.key,
                      old.instance,
                      impulse,
                      old.last,
                      begins(old.instance) ? share : old.mean + share,
                      greater(old.peak, size_of(impulse))};
      });
}

void ImpulseLedger::record_rows(const Buffer<Label>& labels, const double* rows, int width) {
  const Label* label = labels.data();
  Term* term = terms(labels.count());
  for_each(labels.device(), labels.count(), [=] YASPS_HD(int i) {
    const double* row = rows + static_cast<std::size_t>(width) * label[i].row;
    const auto at = [=](int k) { return k < width ? row[k] : 0; };
    term[i] = {label[i].key, label[i].instance, {{at(0), at(1), at(2)}, {at(3), at(4), at(5)}}};
  });
  record();
}

std::vector<ImpulseLedger::Entry> ImpulseLedger::read(Segment worlds) const {
  if (worlds.end - worlds.begin == context_->world_count()) return entries_.download();
  const Key each = keys_ / context_->world_count();
  const int first = count_below(entries_, worlds.begin * each);
  return download(entries_.device(), entries_.data() + first,
                  count_below(entries_, worlds.end * each) - first);
}

std::vector<Wrench> ImpulseLedger::read_all(Segment worlds) const {
  const Key each = keys_ / context_->world_count();
  std::vector<Wrench> means((worlds.end - worlds.begin) * each);
  for (const Entry& entry : read(worlds)) means[entry.key - worlds.begin * each] = entry.mean;
  return means;
}

}  // namespace yasps
