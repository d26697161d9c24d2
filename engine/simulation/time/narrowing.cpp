#include "engine/simulation/time/narrowing.h"

#include <algorithm>

#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

using SearchPhase = StaticNarrowing::Search::Phase;

bool widen_shares(Device& device, const ClockView& clocks, StaticNarrowing::Search* searches,
                  double* shares) {
  return 1 == reduce(device, clocks.groups.parts, 0, Greatest{}, [=] YASPS_HD(int i) {
           StaticNarrowing::Search& search = searches[i];
           if (search.phase == SearchPhase::never || !clocks.is_stepping(i)) return 0;
           search.phase = SearchPhase::fresh;
           if (shares[i] == 1) return 0;
           shares[i] = 1;
           search.stiffness = kInfinity;
           return 1;
         });
}

// The share for the next solve, given the load and the mean gap that the present one has led to.
YASPS_HD double next_share(StaticNarrowing::Search& search, double share, double load, double gap) {
  const bool has_tried = search.phase == SearchPhase::trying;
  // The gap need not follow the distance, since the barrier's stiffness adapts too.
  if (has_tried)
    search.stiffness = gap < search.gap ? std::fabs(load - search.load) / (search.gap - gap) : kInfinity;
  const auto suffices = [&](double some_gap) {
    return load == 0 || search.stiffness * some_gap <= tuning::kGapError * load;
  };
  // If the whole distance has proved good enough, it stays in use, and need not be tried in the next step.
  const bool goes_back = has_tried && load > 0 && share * tuning::kNarrowing == 1 && suffices(search.gap);
  const bool goes_on = !suffices(gap) && share > tuning::kNarrowestShare;
  search = {goes_on ? SearchPhase::trying : SearchPhase::done, load, gap, search.stiffness};
  if (goes_on) return share / tuning::kNarrowing;
  return goes_back ? 1 : share;
}

bool adjust_shares(Device& device, const ClockView& clocks, const BodyTouch* touches,
                   StaticNarrowing::Search* searches, double* shares,
                   std::uint8_t* changed) {  // NOLINT(readability-non-const-parameter)
  for_each(device, clocks.groups.parts, [=] YASPS_HD(int i) {
    const SearchPhase phase = searches[i].phase;
    if (clocks.solving[i] == 0 || phase == SearchPhase::never || phase == SearchPhase::done) return;
    const double load = greater(touches[i].force, 0.0);
    const double share = next_share(searches[i], shares[i], load, load > 0 ? touches[i].gap_work / load : 0);
    if (share != shares[i]) set_flag(changed + clocks.groups.root_of[i]);
    shares[i] = share;
  });
  return 1 == reduce(device, clocks.groups.parts, 0, Greatest{}, [=] YASPS_HD(int i) {
           clocks.solving[i] = clocks.solving[i] != 0 && changed[clocks.groups.root_of[i]] != 0 ? 1 : 0;
           return int{clocks.solving[i]};
         });
}

std::vector<DynamicNarrowing::Nature> natures_of(const StepProblem& problem) {
  std::vector<DynamicNarrowing::Nature> natures;
  for (const Instance& instance : problem.bodies->instances()) {
    natures.push_back({instance.is_free() && !instance.uniform_strain && instance.shape->is_solid(),
                       instance.has_moving_pins() || (instance.moves() && !instance.is_free()), false});
  }
  for (const int instance : problem.constraints->forced_links()) natures[instance].is_driven = true;
  for (const int instance : problem.constraints->anchored_instances()) natures[instance].is_anchored = true;
  return natures;
}

struct Press {
  double gap_work = 0;  // of the bodies that are squeezed
  double energy = 0;
  double peak_energy = 0;
  bool is_driven = false;
  bool squeezes_solid = false;

  YASPS_HD Press operator+(const Press& other) const {
    return {gap_work + other.gap_work, energy + other.energy, peak_energy + other.peak_energy,
            is_driven || other.is_driven, squeezes_solid || other.squeezes_solid};
  }

  // For the shares. They widen only while the press deepens, so its error stays that of its deepest point.
  YASPS_HD double factor() const {
    constexpr double kAim = 0.75 * tuning::kMovingGapError;
    constexpr double kQuickestWidening = 1.5;  // a sudden one would strike the body
    if (!is_driven || !squeezes_solid || !(gap_work > 0)) return 0;
    const double error = gap_work / (2 * peak_energy);
    if (error > tuning::kMovingGapError) return greater(kAim / error, 1 / tuning::kNarrowing);
    return energy >= peak_energy && error * tuning::kStiffnessGrade < kAim
               ? lesser(kAim / error, kQuickestWidening)
               : 1;
  }
};

struct PressGauge {
  IslandView islands;
  const DynamicNarrowing::Nature* natures;
  const Vec3* gravity;
  const BodyLoad* loads;
  const BodyTouch* touches;
  PartEnergies energies;
  DynamicNarrowing::Stored* stored;
  double* carried;
  double* factors;
  double* shares;

  YASPS_HD bool counts(int p) const { return islands.part[p].mass > 0 && islands.clocks.kept[p] != 0; }

  // The force that this body's weight and inertia put on its contacts.
  YASPS_HD double burden_of(int p) const {
    if (!counts(p)) return 0;
    return natures[p].is_anchored ? islands.part[p].mass * norm(gravity[p]) : norm(loads[p].force);
  }

  // At the bottom of a stack, a body has the burden of the others on both sides. The margin is for slopes.
  YASPS_HD bool is_squeezed(int p) const {
    constexpr double kMargin = 1.5;
    return counts(p) && touches[p].force > kMargin * (2 * carried[islands.root_of[p]] - burden_of(p));
  }

  YASPS_HD double energy_of(int p) const { return greater(energies.of(p).value - stored[p].least, 0.0); }

  YASPS_HD Press press_of(int p) const {
    if (!counts(p)) return {};
    return {is_squeezed(p) ? touches[p].gap_work : 0, energy_of(p), greater(energy_of(p), stored[p].most),
            natures[p].is_driven || touches[p].is_driven, natures[p].is_soft_solid && is_squeezed(p)};
  }

  // Returns whether its share has changed. Shares are graded as stiffnesses are, so they need no derivative.
  YASPS_HD bool follow(int p) const {
    if (!counts(p)) return false;
    const double factor = factors[islands.root_of[p]];
    stored[p] = {lesser(stored[p].least, energies.of(p).value),
                 factor > 0 ? greater(stored[p].most, energy_of(p)) : stored[p].most};
    if (factor == 0 || factor == 1 || !is_squeezed(p)) return false;
    const double old = shares[p];
    shares[p] = lesser(1 / tuning::graded(1 / greater(factor * old, tuning::kNarrowestShare)), 1.0);
    return shares[p] != old;
  }
};

bool follow_presses(Device& device, int instances, const PressGauge& gauge) {
  sum_islands<double>(
      device, gauge.islands, [=] YASPS_HD(int p) { return gauge.burden_of(p); },
      [=] YASPS_HD(int root, double sum) { gauge.carried[root] = sum; });
  sum_islands<Press>(
      device, gauge.islands, [=] YASPS_HD(int p) { return gauge.press_of(p); },
      [=] YASPS_HD(int root, const Press& press) { gauge.factors[root] = press.factor(); });
  return 1 ==
         reduce(device, instances, 0, Greatest{}, [=] YASPS_HD(int p) { return gauge.follow(p) ? 1 : 0; });
}

bool has_automatic_distance(const StepProblem& problem) {
  return problem.contact != nullptr && !problem.context->spec().contact.distance;
}

}  // namespace

bool StaticNarrowing::suits(const StepProblem& problem) {
  return has_automatic_distance(problem) && problem.context->spec().time.is_static();
}

StaticNarrowing::StaticNarrowing(const StepProblem& problem)
    : problem_(problem),
      shares_(problem.contact->share_distances()),
      searches_(problem.context->device()),
      changed_(searches_.device()) {
  std::vector<Search> searches;
  for (const Instance& instance : problem.bodies->instances())
    searches.push_back({instance.is_free() ? SearchPhase::done : SearchPhase::never, 0, 0, kInfinity});
  searches_.upload(searches);
  problem.context->state().add("contact/narrowing", searches_, problem.context->clocks().instances());
}

bool StaticNarrowing::begin_step() {
  return widen_shares(searches_.device(), problem_.context->clocks().view(), searches_.data(), shares_);
}

bool StaticNarrowing::adjust() {
  problem_.contact->measure_loads();
  return adjust_shares(searches_.device(), problem_.context->clocks().view(), problem_.contact->touches(),
                       searches_.data(), shares_, changed_.zero(searches_.size()));
}

bool DynamicNarrowing::suits(const StepProblem& problem) {
  if (!has_automatic_distance(problem) || problem.context->spec().time.is_static()) return false;
  const std::vector<Nature> natures = natures_of(problem);
  return std::ranges::any_of(natures, &Nature::is_soft_solid) &&
         std::ranges::any_of(natures, &Nature::is_driven);
}

DynamicNarrowing::DynamicNarrowing(const StepProblem& problem, IslandSet& islands)
    : problem_(problem),
      islands_(&islands),
      shares_(problem.contact->share_distances()),
      natures_(islands.device(), natures_of(problem)),
      stored_(islands.device(), std::vector<Stored>(natures_.size())),
      carried_(islands.device(), islands.partition().parts()),
      factors_(islands.device(), carried_.size()) {
  for (const EnergyTerm& term : problem.context->energies()) {
    if (term.is_potential && !term.attribute->domain().is_dynamic()) potentials_.insert(term.attribute);
  }
  problem.context->state().add("contact/pressed energies", stored_, problem.context->clocks().instances());
}

bool DynamicNarrowing::adjust() {
  ContactModel& contact = *problem_.contact;
  contact.measure_loads();
  return follow_presses(
      islands_->device(), natures_.count(),
      {islands_->view(), natures_.data(), problem_.context->gravity(), contact.loads().data(),
       contact.touches(), problem_.minimizer->measure_energies(&potentials_), stored_.data(), carried_.data(),
       factors_.data(), shares_});
}

}  // namespace yasps
