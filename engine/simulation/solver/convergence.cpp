// Measures each part's balance of forces, and has every island pass its verdict; see verdict.h.

#include "engine/simulation/solver/convergence.h"

#include "engine/minimizer/island_sums.h"
#include "engine/simulation/solver/timed_stage.h"
#include "engine/simulation/solver/verdict.h"

namespace yasps {
namespace {

// Whether the twelve sums that make up a part's imbalance are its whole residual.
YASPS_HD bool is_affine(const PartState& part) { return part.traits.nodes <= 4; }

// What else bears on the parts.
struct Loads {
  int bodies;
  const BodyLoad* contacts;  // null without contact
  const std::uint8_t* rubs;
  const BodyTouch* touches;  // null unless friction is judged
  const TieReading* ties;

  YASPS_HD double of_contacts(int part) const {
    return contacts != nullptr && part < bodies ? contacts[part].magnitude : 0;
  }

  YASPS_HD double allowed_imbalance(const IslandView& islands, int p) const {
    const Rules& rules = islands.rules;
    const PartState& part = islands.part[p];
    const IslandState& island = islands.state_of(p);
    double loads = part.mass * part.gravity + part.reaction + part.contact_load + ties[p].load;
    if (!rules.is_static) {
      const double tolerance = automatic_tolerance(part, island.progress.motion);
      const double allowed =
          tuning::kImbalance * loads + part.mass * tolerance / (part.time_step * part.time_step);
      const double share = rules.tolerance > 0 && !is_affine(part) ? tuning::kStatedImbalance : 1;
      return share * allowed + part.force_noise();
    }
    // A body whose loads balance each other, as a balloon's do, has none of those. They show in the work that
    // it stores.
    if (loads == 0)
      loads = lesser(std::fabs(island.progress.descent), island.step.energy.magnitude) / island.traits.size;
    return tuning::kImbalance * loads + part.force_noise();
  }
};

Loads loads_of(const StepProblem& problem, const Buffer<TieReading>& tie_readings) {
  const ContactModel* contact = problem.contact;
  return {count_of(problem.bodies->instances()), contact == nullptr ? nullptr : contact->loads().data(),
          contact == nullptr || !contact->has_friction() ? nullptr : contact->rubs(),
          contact == nullptr || !contact->has_friction() ? nullptr : contact->touches(), tie_readings.data()};
}

std::vector<double> read_diagonal(Device& device, const NodeVectors& nodes) {
  return download(device, nodes.diagonal, nodes.matrix.size);
}

const Residual* sum_residuals(const NodeVectors& nodes, const std::uint8_t* awake, const NodeScale* scales,
                              Buffer<Residual>& sums) {
  return sum_runs(nodes.runs, awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
    const NodeScale scale = scales[node];
    const HeldAxes held = nodes.held[node];
    const ForceMoments reaction =
        held == 0 ? ForceMoments{} : ForceMoments::of(held_part(held, nodes.gradient[node]), scale);
    if (is_wholly_held(held)) return Residual{{}, reaction};
    const ForceMoments moments = ForceMoments::of(free_part(held, nodes.gradient[node]), scale);
    const double diagonal = nodes.diagonal[node];
    const double stiffness = diagonal * (scale.modes[0] != 0 ? scale.modes[0] * scale.modes[0]
                                                             : (scale.gain > 0 ? scale.gain : 1));
    return Residual{moments, reaction, stiffness, stiffness * stiffness, diagonal * scale.gain};
  });
}

void store_balance(Device& device, const IslandView& islands, PartRuns::View runs, const Residual* by_run,
                   Loads loads, bool starts_damping) {
  sum_islands<Farthest>(
      device, islands,
      [=] YASPS_HD(int p) {
        const Residual residual = runs.total(by_run, p);
        PartState& part = islands.part[p];
        part.imbalance = residual.free.size();
        part.reaction = residual.held.size();
        part.stiffness = residual.sum;
        if (!islands.rules.is_static) part.least_stiffness = lesser(part.least_stiffness, residual.sum);
        part.rms_stiffness = std::sqrt(residual.squares);
        part.allowed_imbalance = part.mass > 0 ? loads.allowed_imbalance(islands, p) : 0;
        return Farthest{part.mass > 0 ? residual.highest_rate / part.mass : 0};
      },
      [=] YASPS_HD(int root, const Farthest& rate) {
        IslandState& island = islands.states[root];
        const double size = island.traits.size > 0 ? island.traits.size : islands.part[root].world_extent;
        if (starts_damping) island.damping = Damping::start(size, islands.part[root].gravity, rate.value);
      });
}

void find_too_stiff(Device& device, const IslandView& islands) {
  sum_islands<Farthest>(
      device, islands,
      [=] YASPS_HD(int p) {
        const PartState& part = islands.part[p];
        if (!part.traits.has_free) return Farthest{};
        return Farthest{part.mass > 0 ? part.stiffness * part.time_step * part.time_step / part.mass
                                      : kInfinity};
      },
      [=] YASPS_HD(int root, const Farthest& ratio) {
        IslandState& island = islands.states[root];
        if (!island.plan.reuses_hessian && ratio.value > tuning::kStiffestSingle)
          island.progress.needs_double = true;
      });
}

void weigh_forces(Device& device, const IslandView& islands, const NodeVectors& nodes,
                  const NodeScale* scales, double* weights) {
  for_each(device, nodes.matrix.size, [=] YASPS_HD(int node) {
    const int p = nodes.part_of[node];
    const double allowed = islands.part[p].allowed_imbalance;
    const bool counts = islands.awake[p] != 0 && !is_wholly_held(nodes.held[node]) && allowed > 0;
    weights[node] = counts ? scales[node].gain / (allowed * allowed * islands.state_of(p).traits.parts) : 0;
  });
}

void take_contact_loads(Device& device, const IslandView& islands, Loads loads) {
  for_each(device, islands.parts,
           [=] YASPS_HD(int p) { islands.part[p].contact_load = loads.of_contacts(p); });
}

// How far a body's normal forces have changed, or moved, since friction was lagged.
YASPS_HD void compare_friction(const IslandView& islands, int p, const BodyTouch& touch, Findings& findings) {
  const PartState& part = islands.part[p];
  const double bound = greater(touch.present.bound, touch.lagged.bound);
  if (bound == 0) return;
  double change = std::fabs(touch.present.bound - touch.lagged.bound) / bound;
  if (change < 1) {
    const Vec3 shift = touch.present.moment / touch.present.bound - touch.lagged.moment / touch.lagged.bound;
    change = greater(change, 2 * norm(shift) / part.traits.size);
  }
  const Rules& rules = islands.rules;
  const double tolerance = rules.tolerance > 0
                               ? rules.tolerance * part.time_step
                               : automatic_tolerance(part, islands.state_of(p).progress.motion);
  findings.friction_change = change;
  findings.friction_excess =
      lesser(change / tuning::kFrictionChange,
             change * bound * part.time_step * part.time_step / (part.mass * tolerance));
}

// `reviews` is null if there is only one scheme.
void reach_verdicts(Device& device, const IslandView& islands, Loads loads, const SchemeView& schemes,
                    const Review* reviews) {
  sum_islands<Findings>(
      device, islands,
      [=] YASPS_HD(int p) {
        PartState& part = islands.part[p];
        part.distance *= std::fabs(1 - islands.step_lengths[p]);
        // Steps that are all cut short never arrive exactly, but soon leave only round-off.
        if (part.distance < tuning::kRoundOff * part.reach) part.distance = 0;
        // The loads are measured for all if any needs them, which must change nothing for the others.
        if (islands.rules.needs_forces(islands.state_of(p))) part.contact_load = loads.of_contacts(p);
        const bool is_judged = part.mass > 0 && part.imbalance > 0;
        Findings findings{is_judged ? part.imbalance / loads.allowed_imbalance(islands, p) : 0,
                          loads.ties[p].excess, part.distance, loads.rubs != nullptr && part.contact_load > 0,
                          loads.rubs != nullptr && p < loads.bodies && loads.rubs[p] != 0};
        findings.world_extent = part.world_extent;
        if (part.mass == 0) return findings;
        if (loads.touches != nullptr) compare_friction(islands, p, loads.touches[p], findings);
        findings.lowest = findings.highest = schemes.scheme_of(p);
        findings.has_past = true;
        findings.past = schemes.past_of(p);
        if (reviews != nullptr) findings.review = reviews[p];
        return findings;
      },
      [=] YASPS_HD(int root, const Findings& findings) {
        Verdict(islands.rules, findings, islands.states[root]).reach();
      });
}

void accept_balanced(Device& device, const IslandView& islands) {
  sum_islands<Farthest>(
      device, islands,
      [=] YASPS_HD(int p) {
        const PartState& part = islands.part[p];
        const double share = islands.rules.tolerance > 0 && is_affine(part) ? 1 : tuning::kFinalImbalance;
        return Farthest{
            part.mass > 0 && part.imbalance > 0 ? part.imbalance / (share * part.allowed_imbalance) : 0};
      },
      [=] YASPS_HD(int root, const Farthest& imbalance) {
        IslandState& island = islands.states[root];
        if (island.plan.lacks_only_balance && imbalance.value <= 1) island.outcome = Outcome::converged;
      });
}

void spread_requests(Device& device, const IslandView& islands, std::uint8_t* lags_friction,
                     std::uint8_t* lowers_scheme, double* tie_growth) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    const Requests requests = islands.awake[p] != 0 ? islands.state_of(p).requests : Requests{};
    lags_friction[p] = requests.lags_friction && islands.part[p].mass > 0 ? 1 : 0;
    lowers_scheme[p] = requests.lowers_scheme ? lags_friction[p] : 0;
    tie_growth[p] = requests.tie_growth;
  });
}

}  // namespace

Convergence::Convergence(const StepProblem& problem, IslandSet& islands, SchemeControl* schemes)
    : problem_(problem),
      islands_(&islands),
      schemes_(schemes),
      scales_(islands.device(),
              scale_nodes(problem, read_diagonal(islands.device(), problem.guess->nodes()))),
      residuals_(islands.device()),
      force_weights_(islands.device(), scales_.size()),
      tie_readings_(islands.device(), std::vector<TieReading>(islands.partition().parts())),
      lags_friction_(islands.device(), islands.partition().parts()),
      lowers_scheme_(islands.device(), islands.partition().parts()),
      tie_growth_(islands.device(), islands.partition().parts()) {}

void Convergence::begin_step() {
  if (problem_.contact != nullptr)
    take_contact_loads(islands_->device(), islands_->view(), loads_of(problem_, tie_readings_));
  if (problem_.constraints->has_ties()) follow_ties(nullptr);
}

void Convergence::follow_ties(const double* step_lengths) {
  problem_.constraints->follow(
      {islands_->view().awake, step_lengths, tie_readings_.zero(tie_readings_.size())});
}

void Convergence::measure_balance(bool starts_damping) {
  const IslandView islands = islands_->view();
  const NodeVectors nodes = problem_.minimizer->nodes();
  store_balance(islands_->device(), islands, nodes.runs,
                sum_residuals(nodes, islands.awake, scales_.data(), residuals_),
                loads_of(problem_, tie_readings_), starts_damping);
}

bool Convergence::refuses_single_precision() {
  const int single = islands_->census().single;
  if (single == 0) return false;
  find_too_stiff(islands_->device(), islands_->view());
  if (islands_->count().single == single) return false;
  islands_->publish();
  return true;
}

void Convergence::judge_balance() {
  if (islands_->census().lacking_only_balance == 0) return islands_->device().synchronize();
  accept_balanced(islands_->device(), islands_->view());
  islands_->publish();
}

const double* Convergence::force_weights() {
  weigh_forces(islands_->device(), islands_->view(), problem_.minimizer->nodes(), scales_.data(),
               force_weights_.data());
  return force_weights_.data();
}

void Convergence::judge() {
  const IslandView islands = islands_->view();
  if (problem_.constraints->has_ties()) follow_ties(islands.step_lengths);
  const bool needs_forces = islands_->census().needing_forces > 0;
  if (problem_.contact != nullptr && needs_forces) {
    const TimedStage stage(problem_.statistics->collide);
    problem_.contact->measure_loads();
  }
  if (schemes_ != nullptr && needs_forces) schemes_->review(tie_readings_.data());
  reach_verdicts(islands_->device(), islands, loads_of(problem_, tie_readings_),
                 problem_.bodies->history().view(), schemes_ != nullptr ? schemes_->reviews() : nullptr);
}

void Convergence::grant_requests() {
  const Census& census = islands_->census();
  if (census.lagging_friction + census.tightening == 0) return;
  spread_requests(islands_->device(), islands_->view(), lags_friction_.data(), lowers_scheme_.data(),
                  tie_growth_.data());
  if (census.lowering_scheme > 0) {
    schemes_->grant_requests();
    problem_.constraints->refresh(lowers_scheme_.data());
  }
  if (census.tightening > 0) problem_.constraints->tighten(tie_growth_.data());
  if (census.lagging_friction > 0 && problem_.contact != nullptr)
    problem_.contact->lag_friction(lags_friction_.data());
}

}  // namespace yasps
