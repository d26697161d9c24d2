// The loop of LookAhead. The minimizer's targets hold the trial state, and the safe state is a copy.

#include "engine/simulation/solver/look_ahead.h"

#include "engine/device/parallel.h"
#include "engine/simulation/solver/diagnosis.h"
#include "engine/simulation/solver/timed_stage.h"

namespace yasps {
namespace {

// values += fraction (toward - values)
void blend(Buffer<double>& values, const double* toward, double fraction) {
  double* value = values.data();
  for_each(values.device(), values.count(),
           [=] YASPS_HD(int i) { value[i] += fraction * (toward[i] - value[i]); });
}

double sum_awake(Device& device, const Islands& islands, const PartEnergies& energies) {
  return reduce(device, islands.parts, 0.0, Plus{},
                [=] YASPS_HD(int p) { return islands.awake[p] != 0 ? energies.of(p).value : 0; });
}

// Whether the paths stray from their chords by much more than any of them moves. Sweeping such paths would
// make every pair a candidate.
bool is_wild(const Buffer<Vec3>& points, Motion motion) {
  const auto longest = [&](const auto& length) {
    return reduce(points.device(), points.count(), Farthest{}, Plus{}, length).value;
  };
  const double sway = longest([=] YASPS_HD(int i) { return Farthest{motion.sway_of(i)}; });
  return !(sway <=
           4 * longest([=] YASPS_HD(int i) { return Farthest{max_abs(motion.end[i] - motion.start[i])}; }));
}

}  // namespace

LookAhead::LookAhead(const StepProblem& problem, IslandSet& islands, Direction& direction)
    : problem_(problem),
      islands_(&islands),
      direction_(&direction),
      safe_positions_(islands.device()),
      start_(islands.device()),
      end_(islands.device()) {}

void LookAhead::save(Values& values) const {
  const std::vector<Attribute*>& targets = problem_.minimizer->targets();
  while (values.size() < targets.size()) values.emplace_back(islands_->device());
  for (std::size_t k = 0; k < targets.size(); ++k) values[k].assign(targets[k]->values(), targets[k]->size());
}

void LookAhead::restore(const Values& values) const {
  const std::vector<Attribute*>& targets = problem_.minimizer->targets();
  for (std::size_t k = 0; k < targets.size(); ++k)
    islands_->device().copy(targets[k]->overwrite(), values[k].data(), values[k].size() * sizeof(double));
}

// The fraction of the way to the trial state that the safe state may go, on the straight line between their
// DOFs. Returns nothing if the points' paths along that line have no useful bound.
std::optional<double> LookAhead::safe_time() {
  const TimedStage stage(problem_.statistics->collide);
  Minimizer& minimizer = *problem_.minimizer;
  BodyModel& bodies = *problem_.bodies;
  save(trial_);
  restore(safe_);
  minimizer.aim();
  restore(trial_);
  minimizer.step_to_present();
  minimizer.move(0);
  safe_positions_.assign(bodies.positions(), bodies.points().count());
  sway_ = bodies.sway(minimizer, {1, nullptr, islands_->view().awake});
  restore(trial_);
  if (sway_ != nullptr && is_wild(safe_positions_, to_trial())) return std::nullopt;
  problem_.contact->sweep(to_trial());
  return problem_.contact->narrow_phase().earliest_impact(to_trial()).time;
}

double LookAhead::energy() const {
  return sum_awake(islands_->device(), islands_->view(), problem_.minimizer->measure_energies());
}

// The trial state's line search, which needs no collision test. Returns the step length, or 0 if no trial
// lowers the energy.
double LookAhead::descend() {
  constexpr int kTrials = 10;
  const TimedStage stage(problem_.statistics->line_search);
  const BodyModel& bodies = *problem_.bodies;
  const double before = energy();
  const Evaluator::Freeze freeze(problem_.context->evaluator());
  start_.assign(bodies.positions(), bodies.points().count());
  for (int trial = 0; trial < kTrials; ++trial) {
    const double length = std::ldexp(1.0, -trial);
    problem_.minimizer->move(length);
    if (trial == 0) end_.assign(bodies.positions(), start_.size());
    if (!(energy() <= before)) continue;
    problem_.contact->brake_friction(start_.data(), end_.data());
    return length;
  }
  return 0;
}

void LookAhead::run() {
  constexpr int kMostIterations = 30;
  Minimizer& minimizer = *problem_.minimizer;
  ContactModel& contact = *problem_.contact;
  const bool traces = problem_.context->spec().solver.traces;
  trace_unmoved(problem_, *islands_);
  const int root = islands_->isolate_look_ahead();
  const double before = energy();
  save(origin_);
  save(safe_);
  minimizer.move(1);
  std::optional<double> time = safe_time();
  // Each iteration adds the obstacles in the way, advances the safe state, and takes a Newton step of the
  // trial state.
  for (int iteration = 0; iteration < kMostIterations && time && *time < 1; ++iteration) {
    {
      const TimedStage stage(problem_.statistics->collide);
      contact.face_obstacles(to_trial());
    }
    const double trial_energy = energy();
    if (!is_finite(trial_energy)) break;
    // Each advance leaves a tenth of the gap that stops it, so a few more would take that to round-off.
    if (!NarrowPhase::is_due_to_crush(*time)) {
      for (std::size_t k = 0; k < safe_.size(); ++k) blend(safe_[k], minimizer.targets()[k]->values(), *time);
    }
    const LinearReport linear = direction_->find_plain(root);
    const double gradient = traces ? gradient_norm(minimizer, islands_->device()) : 0;
    const double length = linear.finite ? descend() : 0;
    // The observer is not shown trial states, which may penetrate.
    if (traces)
      problem_.statistics->trace.push_back(
          {trial_energy, gradient, linear.finite ? step_size() : 0, length, linear.iterations});
    if (length == 0) break;
    time = safe_time();
  }
  // If the safe state has not caught up, the solve goes on from where it has got to.
  if (time != 1.0) restore(safe_);
  time != 1.0 ? contact.reset() : contact.update();
  if (!(energy() < before)) {
    restore(origin_);
    contact.reset();
  }
  islands_->resume();
}

double LookAhead::step_size() const {
  const std::vector<Vec3> start = start_.download();
  const std::vector<Vec3> end = end_.download();
  double size = 0;
  for (std::size_t i = 0; i < start.size(); ++i) size = std::max(size, max_abs(end[i] - start[i]));
  return size;
}

}  // namespace yasps
