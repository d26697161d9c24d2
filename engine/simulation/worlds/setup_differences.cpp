#include "engine/simulation/worlds/setup_differences.h"

#include <algorithm>
#include <numeric>

#include "engine/simulation/adjoint/backward_pass.h"
#include "engine/simulation/worlds/distant_rows.h"

namespace yasps {
namespace {

// Steps are shares of the larger of a value and 1, and shrink until two in a row agree.
constexpr double kFirstDifference = 1e-5;
constexpr double kDifferenceRatio = 30;
constexpr int kMostDifferences = 7;
constexpr const char* kPlayedValues = "(played)";

double sum_of(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

}  // namespace

SetupDifferences::SetupDifferences(WorldSet& worlds, const WorldSet::Inputs& inputs, std::string parameter,
                                   bool of_table)
    : worlds_(&worlds), inputs_(&inputs), name_(std::move(parameter)), of_table_(of_table) {
  BatchSet& batches = worlds.batches;
  worlds.set_inputs(inputs);
  if (of_table_) {
    values_ = inputs[0].tables.at(name_)->download();
    width_ = count_of(values_);
  } else {
    const ArrayName name{ArrayName::Of::parameter, name_};
    width_ = static_cast<int>(size_of(batches[0].shape(name)));
    rows_ = width_ > 1 ? batches[0].shape(name)[0] : 1;
    double* rows = worlds.staged.resize(static_cast<std::size_t>(width_) * batches.world_count());
    for (int k = 0; k < batches.count(); ++k)
      batches[k].read(name, rows + std::ptrdiff_t{width_} * batches.worlds_of(k).begin);
    values_ = worlds.staged.download();
  }
  // Unequal shares keep the effects of several entries from cancelling.
  for (int k = 0; k < width_; ++k)
    direction_.push_back((1 - random_in_world(0, 0, k) / 2) * std::max(std::fabs(values_[k]), 1.0));
}

void SetupDifferences::refuse(const std::string& cause) const {
  const FixedUses& uses = worlds_->batches.fixed_uses();
  throw InputError(uses.contains(name_) ? uses.at(name_).where : SourceLocation{},
                   "there is no gradient by '", name_, "': ", cause);
}

SetupDifferences::Shares SetupDifferences::shares_of(Segment entries) const {
  Shares shares(width_);
  std::fill(shares.begin() + entries.begin, shares.begin() + entries.end, 1);
  return shares;
}

SetupDifferences::Arrays SetupDifferences::observe(const Shares& shares, double step) {
  worlds_->batches.pause({[] { return Clock{}; }, 0});
  std::vector<double> values = values_;
  for (std::size_t first = 0; first < values.size(); first += width_) {
    for (int k = 0; k < width_; ++k) values[first + k] += step * shares[k] * direction_[k];
  }
  worlds_->set_inputs(*inputs_);
  if (of_table_) {
    worlds_->assign_table(name_, values);
  } else {
    worlds_->staged.upload(values);
    worlds_->assign(name_, width_);
  }
  worlds_->reset(worlds_->all(), Purpose::survey);

  Arrays arrays(worlds_->batches.count());
  for (int k = 0; k < count_of(arrays); ++k) {
    WorldBatch& batch = worlds_->batches[k];
    ModelContext& context = batch.context();
    batch.backward();  // which has constants of its own
    arrays[k][kPlayedValues] = batch.stepper().constraints().pins().played_values();
    for (const Attribute* attribute : context.scene().fixed_arrays()) {
      if (context.parameters().owns(*attribute)) continue;
      arrays[k][attribute->path()] = context.evaluator().read(*attribute);
      if (&attribute->domain() == &context.clocks().instances()) of_whole_bodies_.insert(attribute->path());
      std::vector<int>& worlds = worlds_of_[text(k, attribute->path())];
      const WorldRows rows(attribute->domain(), batch.count());
      const bool is_shared = attribute->domain().count() % batch.count() != 0;
      for (int row = count_of(worlds); row < attribute->domain().count(); ++row)
        worlds.push_back(worlds_->batches.worlds_of(k).begin + (is_shared ? 0 : rows.world_of(row)));
    }
  }
  return arrays;
}

std::optional<SetupDifferences::Arrays> SetupDifferences::differences(const Shares& shares, double step) {
  // At the edge of what is valid, both points are on one side.
  std::vector<std::pair<double, Arrays>> points;
  for (const double share : {1.0, -1.0, 0.5, -0.5}) {
    try {
      if (points.size() < 2) points.emplace_back(share * step, observe(shares, share * step));
    } catch (const InputError&) {
    }
  }
  if (points.size() < 2) return std::nullopt;
  Arrays derivatives(points[0].second.size());
  for (std::size_t k = 0; k < derivatives.size(); ++k) {
    for (auto& [path, values] : points[0].second[k]) {
      // The model may have gained an array in between.
      const auto other = points[1].second[k].find(path);
      if (other == points[1].second[k].end() || other->second == values) continue;
      if (path == kPlayedValues)
        refuse("it moves a keyframe or an animation. Write that motion as a formula, or with a table");
      if (other->second.size() != values.size())
        refuse("a small change of it gives the scene another structure");
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = values[i] == other->second[i]
                        ? 0
                        : (values[i] - other->second[i]) / (points[0].first - points[1].first);
      derivatives[k][path] = std::move(values);
    }
  }
  return derivatives;
}

SetupDifferences::Arrays SetupDifferences::valid_differences(const Shares& shares, double step) {
  std::optional<Arrays> derivatives = differences(shares, step);
  if (!derivatives) refuse("the scene cannot start with any value near its present one");
  return std::move(*derivatives);
}

std::set<std::string> SetupDifferences::changing_arrays() {
  double step = kFirstDifference;
  for (int tries = 0; tries < kMostDifferences; ++tries, step /= kDifferenceRatio) {
    const std::optional<Arrays> derivatives = differences(shares_of({0, width_}), step);
    if (!derivatives) continue;
    std::set<std::string> paths;
    for (const auto& batch : *derivatives) {
      for (const auto& entry : batch) paths.insert(entry.first);
    }
    return paths;
  }
  refuse("the scene cannot start with any value near its present one");
}

void SetupDifferences::visit_terms(const Arrays& derivatives, const Arrays& adjoints,
                                   const TermVisitor& visit) const {
  for (int k = 0; k < count_of(derivatives); ++k) {
    for (const auto& [path, changes] : derivatives[k]) {
      const auto found = adjoints[k].find(path);
      if (found == adjoints[k].end()) continue;
      const std::vector<int>& worlds = worlds_of_.at(text(k, path));
      for (std::size_t i = 0; i < changes.size(); ++i) {
        if (changes[i] != 0)
          visit(k, path, i, worlds[i * worlds.size() / changes.size()], changes[i], found->second[i]);
      }
    }
  }
}

SetupDifferences::Slopes SetupDifferences::slopes_of(const Arrays& derivatives,
                                                     const Arrays& adjoints) const {
  Slopes slopes{std::vector<double>(worlds_->batches.world_count())};
  visit_terms(derivatives, adjoints,
              [&](int, const std::string&, std::size_t, int world, double change, double adjoint) {
                slopes.net[world] += change * adjoint;
                slopes.gross += std::fabs(change * adjoint);
              });
  return slopes;
}

std::pair<double, SetupDifferences::Slopes> SetupDifferences::choose_step(const Arrays& adjoints) {
  constexpr double kAgreement = 1e-5;
  constexpr double kWorstAgreement = 3e-3;
  // Terms that cancel leave their round-off.
  constexpr double kCancelling = 1e-4;
  std::optional<Slopes> last;
  std::pair<double, Slopes> best;
  double least_error = kInfinity;
  double step = kFirstDifference;
  for (int tries = 0; tries < kMostDifferences && least_error > kAgreement;
       ++tries, step /= kDifferenceRatio) {
    const std::optional<Arrays> derivatives = differences(shares_of({0, width_}), step);
    if (!derivatives) continue;
    const Slopes slopes = slopes_of(*derivatives, adjoints);
    if (slopes.gross == 0 && !last) return {step, slopes};
    if (last) {
      const double error = std::fabs(sum_of(slopes.net) - sum_of(last->net)) /
                           (std::fabs(sum_of(slopes.net)) + kCancelling * slopes.gross);
      // Round-off has taken over.
      if (least_error < kWorstAgreement && error > least_error) break;
      if (error < least_error) {
        least_error = error;
        best = {step, slopes};
      }
    }
    last = slopes;
  }
  if (!(least_error <= kWorstAgreement))
    refuse("the start of the scene jumps with it. If bodies start in touch, place them a little apart");
  return best;
}

void SetupDifferences::store(int entry, const Slopes& slopes, std::vector<double>& gradient) const {
  for (std::size_t world = 0; world < slopes.net.size(); ++world)
    gradient[(of_table_ ? 0 : world * width_) + entry] += slopes.net[world] / direction_[entry];
}

// Few of a table's values bear on the start, so a whole range is tried before its halves.
void SetupDifferences::add_entries(Segment entries, double step, const Arrays& adjoints,
                                   std::vector<double>& gradient) {
  const int middle = (entries.begin + entries.end) / 2;
  if (middle == entries.begin || !worlds_->batches.fixed_uses().contains(name_)) {
    const Slopes slopes = slopes_of(valid_differences(shares_of(entries), step), adjoints);
    if (slopes.gross == 0) return;
    if (middle == entries.begin) return store(middle, slopes, gradient);
  }
  add_entries({entries.begin, middle}, step, adjoints, gradient);
  add_entries({middle, entries.end}, step, adjoints, gradient);
}

// No value depends on two of these entries, so they can move together (Curtis, Powell and Reid 1974). They
// then move again, each by its own share, and the ratio of a value's two changes tells which entry it
// follows.
void SetupDifferences::add_group(std::span<const int> entries, double step, const Arrays& adjoints,
                                 std::vector<double>& gradient) {
  const int count = count_of(entries);
  Shares equal(width_);
  Shares unequal(width_);
  double moved = 0;
  for (int k = 0; k < count; ++k) {
    equal[entries[k]] = 1;
    moved += direction_[entries[k]];
    unequal[entries[k]] = 2 * (k + 0.5) / count - 1;
  }
  std::vector<double> shared(worlds_->batches.world_count());
  const Arrays second = valid_differences(unequal, step);
  visit_terms(
      valid_differences(equal, step), adjoints,
      [&](int batch, const std::string& path, std::size_t i, int world, double change, double adjoint) {
        const auto found = second[batch].find(path);
        const double share = found == second[batch].end() ? 0 : found->second[i] / change;
        const double place = (share + 1) / 2 * count;
        const bool follows_one = !of_whole_bodies_.contains(path) && place > 0 && place < count &&
                                 std::fabs(place - std::floor(place) - 0.5) < 0.1;
        if (follows_one) {
          gradient[static_cast<std::size_t>(world) * width_ + entries[static_cast<int>(place)]] +=
              change * adjoint / direction_[entries[static_cast<int>(place)]];
        } else {
          shared[world] += change * adjoint;
        }
      });
  // A value that follows many entries, as the contact distance does, has little effect. They share it.
  for (std::size_t world = 0; world < shared.size(); ++world) {
    for (const int entry : entries) gradient[world * width_ + entry] += shared[world] / moved;
  }
}

// Nothing if that would be no quicker, or if the result fails a check along random directions. It does where
// the loss feels a value that depends on all rows, such as a rigid body's inertia.
std::optional<std::vector<double>> SetupDifferences::gradient_by_groups(double step, const Arrays& adjoints) {
  const double worst_error = worlds_->spec.contact.enabled ? 3e-3 : 3e-4;
  if (of_table_ || !worlds_->batches.fixed_uses().contains(name_)) return std::nullopt;
  const std::vector<std::vector<int>> groups = distant_rows(worlds_->batches[0].bodies().instances(), rows_);
  if (groups.empty() || 3 * count_of(groups) > rows_) return std::nullopt;
  std::vector<double> gradient(values_.size());
  const int columns = width_ / rows_;
  for (const std::vector<int>& rows : groups) {
    for (int column = 0; column < columns; ++column) {
      std::vector<int> entries = rows;
      for (int& entry : entries) entry = entry * columns + column;
      add_group(entries, step, adjoints, gradient);
    }
  }
  for (int draw = 1; draw <= 2; ++draw) {
    Shares shares;
    for (int k = 0; k < width_; ++k) shares.push_back(2 * random_in_world(draw, k, 0) - 1);
    double error = sum_of(slopes_of(valid_differences(shares, step), adjoints).net);
    double size = 0;
    for (std::size_t k = 0; k < gradient.size(); ++k) {
      const double term = gradient[k] * direction_[k % width_] * shares[k % width_];
      error -= term;
      size += term * term;
    }
    if (!(std::fabs(error) <= worst_error * std::sqrt(size))) return std::nullopt;
  }
  return gradient;
}

std::vector<double> SetupDifferences::gradient(std::span<const Costate> costates) {
  Arrays adjoints(costates.size());
  for (std::size_t k = 0; k < costates.size(); ++k) {
    for (const auto& [path, values] : costates[k].arrays) adjoints[k][path] = values.download();
  }
  std::vector<double> gradient(values_.size());
  const auto [step, slopes] = choose_step(adjoints);
  if (slopes.gross == 0) return gradient;
  if (width_ == 1) {
    store(0, slopes, gradient);
  } else if (std::optional<std::vector<double>> grouped = gradient_by_groups(step, adjoints)) {
    return std::move(*grouped);
  } else {
    add_entries({0, width_}, step, adjoints, gradient);
  }
  return gradient;
}

}  // namespace yasps
