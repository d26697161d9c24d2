#include "engine/simulation/contact/narrowing.h"

#include "engine/device/parallel.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {
namespace {

using SearchPhase = Narrowing::Search::Phase;

bool widen_shares(Device& device, const ClockView& clocks, Narrowing::Search* searches, double* shares) {
  return 1 == reduce(device, clocks.groups.parts, 0, Greatest{}, [=] YASPS_HD(int i) {
           Narrowing::Search& search = searches[i];
           if (search.phase == SearchPhase::never || !clocks.is_stepping(i)) return 0;
           search.phase = SearchPhase::fresh;
           if (shares[i] == 1) return 0;
           shares[i] = 1;
           search.stiffness = kInfinity;
           return 1;
         });
}

// The share for the next solve, given the load and the mean gap that the present one has led to.
YASPS_HD double next_share(Narrowing::Search& search, double share, double load, double gap) {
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

const double* weigh_gaps(const ContactForces& forces, Buffer<double>& products) {
  double* product = products.resize(forces.normals);
  for_each(products.device(), forces.normals,
           [=] YASPS_HD(int i) { product[i] = forces.normal_forces[i] * forces.contacts[i].gap; });
  return product;
}

bool adjust_shares(Device& device, const ClockView& clocks, const BodyLoad* loads, const BodyLoad* works,
                   Narrowing::Search* searches, double* shares,
                   std::uint8_t* changed) {  // NOLINT(readability-non-const-parameter)
  for_each(device, clocks.groups.parts, [=] YASPS_HD(int i) {
    const SearchPhase phase = searches[i].phase;
    if (clocks.solving[i] == 0 || phase == SearchPhase::never || phase == SearchPhase::done) return;
    const double load = loads[i].magnitude;
    const double share = next_share(searches[i], shares[i], load, load > 0 ? works[i].magnitude / load : 0);
    if (share != shares[i]) set_flag(changed + clocks.groups.root_of[i]);
    shares[i] = share;
  });
  return 1 == reduce(device, clocks.groups.parts, 0, Greatest{}, [=] YASPS_HD(int i) {
           clocks.solving[i] = clocks.solving[i] != 0 && changed[clocks.groups.root_of[i]] != 0 ? 1 : 0;
           return int{clocks.solving[i]};
         });
}

}  // namespace

Narrowing::Narrowing(ModelContext& context, const BodyModel& bodies)
    : clocks_(&context.clocks()),
      shares_(context.device(), std::vector<double>(bodies.instances().size(), 1)),
      searches_(context.device()),
      forces_by_body_(context.device()),
      loads_(context.device(), shares_.size()),
      weighted_gaps_(context.device()),
      works_(context.device(), shares_.size()),
      changed_(context.device()) {
  std::vector<Search> searches;
  for (const Instance& instance : bodies.instances())
    searches.push_back({instance.is_free() ? SearchPhase::done : SearchPhase::never, 0, 0, kInfinity});
  searches_.upload(searches);
  context.state().add("contact/shares of the distance", shares_, clocks_->instances());
  context.state().add("contact/narrowing", searches_, clocks_->instances());
}

bool Narrowing::begin_step() {
  return widen_shares(shares_.device(), clocks_->view(), searches_.data(), shares_.data());
}

bool Narrowing::adjust(ContactForces forces) {
  forces.friction = {};
  Buffer<BodyTouch> no_touches(loads_.device());
  sum_loads(forces, forces_by_body_, loads_, no_touches);
  forces.normal_forces = weigh_gaps(forces, weighted_gaps_);
  sum_loads(forces, forces_by_body_, works_, no_touches);
  return adjust_shares(loads_.device(), clocks_->view(), loads_.data(), works_.data(), searches_.data(),
                       shares_.data(), changed_.zero(shares_.size()));
}

}  // namespace yasps
