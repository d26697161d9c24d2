// The stages of StepBound. It measures the paths and shortens those that are too wild to sweep, runs CCD, and
// tries a shorter path where a curved one could not be proved safe.

#include "engine/simulation/solver/step_bound.h"

#include "engine/minimizer/island_sums.h"
#include "engine/simulation/solver/timed_stage.h"

namespace yasps {

namespace {

// The measurements of one island's step, summed over its parts.
struct StepSums {
  double slope = 0;
  double work = 0;
  double slope_noise = 0;
  double energy_noise = 0;
  double size = 0;
  double motion = 0;
  double over_loosest = 0;    // the largest step over the loosest tolerance of its part
  double above_tightest = 0;  // the largest step that exceeds the tightest tolerance of its part
  double move = 0;            // the largest, along the present path
  double stride = 0;          // the same, over its body's size or the island's motion so far, if that is more
  bool is_wild = false;       // a path is not finite, is vast, or bends further than it goes

  YASPS_HD StepSums operator+(const StepSums& other) const {
    return {slope + other.slope,
            work + other.work,
            slope_noise + other.slope_noise,
            energy_noise + other.energy_noise,
            greater(size, other.size),
            greater(motion, other.motion),
            greater(over_loosest, other.over_loosest),
            greater(above_tightest, other.above_tightest),
            greater(move, other.move),
            greater(stride, other.stride),
            is_wild || other.is_wild};
  }

  // The size of the step, in tolerances. With no stated `tolerance`, this gives the same as dividing each
  // part's step by its automatic_tolerance, without having to know the island's motion beforehand.
  YASPS_HD double excess(double tolerance) const {
    if (tolerance > 0) return size / tolerance;
    return greater(over_loosest,
                   above_tightest > 0 ? above_tightest / (tuning::kMotionTolerance * motion) : 0);
  }
};

struct StepSources {
  PartRuns::View point_runs;
  const StepBound::PointSums* points;
  PartRuns::View node_runs;
  const StepBound::NodeSums* nodes;  // null for the guess, and after the first measurement
  const LinearReport* reports;
  bool is_first;
  const double* shares;  // of the bodies' contact distances; see time/narrowing.h. It may be null.

  // A step that is not short beside a narrowed barrier could change its force by any amount.
  YASPS_HD double loosest_tolerance(int body) const {
    constexpr double kMargin = 0.25;
    return tuning::kLoosestTolerance * (shares != nullptr && shares[body] < 1 ? kMargin * shares[body] : 1);
  }

  YASPS_HD StepSums measure(const IslandView& islands, int p) const {
    PartState& part = islands.part[p];
    const StepBound::PointSums own = point_runs.total(points, p);
    StepSums sums;
    // Sweeping a path that strays much further than it goes would make every pair a candidate.
    sums.is_wild =
        !is_finite(own.move.value) || own.sway.value > 4 * own.move.value + 1e-9 * part.traits.size;
    // In statics the trust radius limits the length.
    if (!islands.rules.is_static &&
        own.move.value > tuning::kLongestPath * (own.coordinate.value + part.traits.size))
      sums.is_wild = true;
    sums.move = own.move.value;
    if (!is_first) return sums;
    const StepBound::NodeSums dofs = nodes != nullptr ? node_runs.total(nodes, p) : StepBound::NodeSums{};
    const double size = part.is_body ? own.move.value / islands.path_lengths[p] : dofs.move.value;
    // The DOFs of a primitive have no known unit, so they are measured against their own values.
    const double extent = part.is_body ? part.traits.size : dofs.coordinate.value + size;
    part.reach = part.is_body ? own.coordinate.value + extent : extent;
    if (part.is_body) part.motion = own.motion.value;
    sums.slope = dofs.slope;
    sums.work = dofs.work;
    sums.size = sums.move = size;
    if (!part.traits.has_free) return sums;
    sums.slope_noise = part.force_noise() * size;
    sums.energy_noise = part.energy_noise();
    sums.motion = part.motion;
    if (part.is_body && is_finite(own.move.value))
      sums.stride = own.move.value / greater(extent, islands.state_of(p).progress.motion);
    if (size <= tuning::kTightestTolerance * extent) return sums;
    sums.over_loosest = size / ((part.is_body ? loosest_tolerance(p) : tuning::kTightestTolerance) * extent);
    sums.above_tightest = part.is_body ? size : 0;
    return sums;
  }
};

// Scales the island's path by `factor`, with all that is measured in units of that path.
YASPS_HD void shorten(IslandState& island, double factor) {
  Step& step = island.step;
  step.path_length *= factor;
  step.slope *= factor;
  step.slope_noise *= factor;
  step.allowance *= factor;
  step.bound = lesser(step.bound / factor, 1.0);
  island.requests.shortening = factor;
}

void start_paths(Device& device, const IslandView& islands, bool is_guess) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    islands.path_lengths[p] = islands.awake[p] == 0 ? 0 : (is_guess ? 1 : islands.state_of(p).plan.stretch);
  });
}

void shorten_paths(Device& device, const IslandView& islands) {
  for_each(device, islands.parts,
           [=] YASPS_HD(int p) { islands.path_lengths[p] *= islands.state_of(p).requests.shortening; });
}

const StepBound::PointSums* sum_points(PartRuns::View runs, const std::uint8_t* awake, Motion motion,
                                       const Vec3* previous, Buffer<StepBound::PointSums>& sums) {
  return sum_runs(runs, awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int i) {
    const Vec3 end = motion.end[i];
    return StepBound::PointSums{{is_finite(end) ? max_abs(end - motion.start[i]) : kInfinity},
                                {max_abs(end - previous[i])},
                                {max_abs(motion.start[i])},
                                {motion.sway_of(i)}};
  });
}

const StepBound::NodeSums* sum_nodes(const IslandView& islands, const NodeVectors& nodes,
                                     Buffer<StepBound::NodeSums>& sums) {
  return sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
    const Vec3 step = nodes.step[node];
    const Vec3 gradient = nodes.gradient[node];
    // The work that is needed to take held values to their goals, by which the energy may rise. With p as the
    // prescribed part of the step dx, it sums to p·(H dx - g).
    const double work =
        nodes.pull != nullptr ? dot(step, nodes.pull[node]) - dot(nodes.prescribed[node], gradient) : 0;
    return StepBound::NodeSums{dot(gradient, step), work, {max_abs(step)}, {max_abs(nodes.origin[node])}};
  });
}

YASPS_HD void start_step(const Rules& rules, double time_step, IslandState& island, const StepSums& sums,
                         const LinearReport& report, bool is_guess) {
  Step& step = island.step;
  const double length = step.path_length = is_guess ? 1 : island.plan.stretch;
  step.slope = length * sums.slope;
  step.slope_noise = length * sums.slope_noise;
  step.energy_noise = sums.energy_noise;

  if (island.travels()) step.allowance = is_guess ? kInfinity : length * greater(sums.work, 0.0);
  step.size = sums.size;
  step.excess = sums.excess(rules.tolerance * time_step);
  step.is_solved = report.converged && (!rules.bounds_force || report.force <= 1);
  step.linear_iterations = is_guess ? 0 : report.iterations;
  if (is_finite(sums.motion)) island.progress.motion = sums.motion;
  if (!report.finite) island.outcome = Outcome::not_finite;
}

void store_steps(Device& device, const IslandView& islands, const StepSources& sources, bool is_guess,
                 double* times) {
  sum_islands<StepSums>(
      device, islands,
      [=] YASPS_HD(int p) {
        times[p] = 1;
        return sources.measure(islands, p);
      },
      [=] YASPS_HD(int root, const StepSums& sums) {
        IslandState& island = islands.states[root];
        Step& step = island.step;
        island.requests = {};
        const PartState& part = islands.part[root];
        if (sources.is_first)
          start_step(islands.rules, part.time_step, island, sums, sources.reports[root], is_guess);
        if (sources.is_first && !is_guess)
          atomic_raise(&islands.clocks.work[islands.clocks.world_of(part.instance)].pending,
                       step.linear_iterations + 1.0);
        const double radius = island.damping.radius;
        const bool is_gamble = sources.is_first && !is_guess && island.plan.is_gamble();
        if (is_gamble && !islands.rules.is_static && sums.stride > 1) {
          // The candidates of a sweep through a pile grow with the square of its length.
          shorten(island, 1 / sums.stride);
        } else if (sums.is_wild) {
          // A matrix that is singular, if only to round-off, may give a step of any size. Halving is then far
          // too slow.
          shorten(island, step.shortenings >= 8 ? 0.01 : 0.5);
          if (++step.shortenings > tuning::kMostHalvings && island.outcome == Outcome::iterating)
            island.outcome = Outcome::unbounded_path;
        } else if (islands.rules.is_static && (sources.is_first || step.shortenings > 0) &&
                   sums.move > radius) {
          // A path that was wild has not met the radius yet. The margin keeps it from being measured often.
          shorten(island, (sources.is_first ? 1 : 0.9) * radius / sums.move);
        }
      });
}

struct Earliest {
  double time = 1;

  YASPS_HD Earliest operator+(const Earliest& other) const { return {lesser(time, other.time)}; }
};

void store_bounds(Device& device, const IslandView& islands, const double* times, bool is_first, bool is_last,
                  bool is_guess) {
  sum_islands<Earliest>(
      device, islands, [=] YASPS_HD(int p) { return Earliest{times[p]}; },
      [=] YASPS_HD(int root, const Earliest& earliest) {
        IslandState& island = islands.states[root];
        Step& step = island.step;
        // Other islands may need another try, which must change nothing for one that is already bounded.
        if (!is_first && step.is_bounded) return;
        const double time = earliest.time;
        step.bound = is_first ? time : greater(step.bound, time);
        step.is_cut = step.bound * step.path_length < 1 && (step.is_cut || time < 1);
        step.is_cut_by_bend = step.is_cut && (step.is_cut_by_bend || NarrowPhase::is_due_to_bend(time));
        step.is_cut_by_crush = step.is_cut && (step.is_cut_by_crush || NarrowPhase::is_due_to_crush(time));
        island.requests = {};
        island.requests.looks_ahead = islands.rules.looks_ahead && !is_guess &&
                                      step.bound * step.path_length < 0.5 && step.is_cut &&
                                      step.size > island.traits.contact_distance && !island.travels() &&
                                      !island.progress.has_looked_ahead;
        if (island.requests.looks_ahead) island.progress.has_looked_ahead = true;
        // Sway falls with the square of a path's length. So if sway is what limits the time, a path that is
        // shorter by the root of that time may prove a longer step safe.
        step.is_bounded = is_last || island.requests.looks_ahead || !(time > 0 && time < 0.5) ||
                          !NarrowPhase::is_due_to_sway(time);
        if (!step.is_bounded) shorten(island, std::sqrt(time));
      });
}

// The turn is the largest change of an edge's vector over its length, which is about the angle in radians.
void store_turns(const IslandView& islands, PartRuns::View runs, const Edge* edges, Motion motion,
                 Buffer<Farthest>& sums) {
  const auto* ends = reinterpret_cast<const int*>(edges);
  const Farthest* by_run =
      sum_runs(runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int i) {
        const Vec3 before = motion.start[ends[2 * i]] - motion.start[ends[2 * i + 1]];
        const Vec3 after = motion.end[ends[2 * i]] - motion.end[ends[2 * i + 1]];
        return Farthest{squared_norm(before) > 0 ? norm(after - before) / norm(before) : 0};
      });
  sum_islands<Farthest>(
      sums.device(), islands, [=] YASPS_HD(int p) { return runs.total(by_run, p); },
      [=] YASPS_HD(int root, const Farthest& turn) { islands.states[root].step.turn = turn.value; });
}

// Lists enough of a body's edges to tell how far any part of it turns: those of its frame or cage, or else
// those of its surface.
void list_edges(const Instance& instance, std::vector<Edge>& edges) {
  const auto add = [&](int a, int b) {
    if (a < b) edges.push_back({instance.slots[a], instance.slots[b]});
  };
  for (const Tet& tet : instance.proxy_tets) {
    for (int k = 0; k < 16; ++k) add(tet[k / 4], tet[k % 4]);
  }
  if (!instance.proxy_tets.empty()) return;
  for (const Triangle& triangle : instance.shape->mesh.triangles) {
    for (int k = 0; k < 3; ++k) add(triangle[k], triangle[(k + 1) % 3]);
  }
  for (const Edge& edge : instance.shape->mesh.edges)
    add(lesser(edge[0], edge[1]), greater(edge[0], edge[1]));
}

}  // namespace

StepBound::StepBound(const StepProblem& problem, IslandSet& islands, Direction& direction)
    : problem_(problem),
      islands_(&islands),
      direction_(&direction),
      point_runs_(islands.device()),
      edge_runs_(islands.device()),
      edges_(islands.device()),
      start_(islands.device()),
      end_(islands.device()),
      times_(islands.device(), islands.partition().parts()),
      point_sums_(islands.device()),
      node_sums_(islands.device()),
      turns_(islands.device()) {
  point_runs_.assign(problem.bodies->instance_of(), islands.partition().parts(),
                     sections_of(problem.bodies->points()));
  std::vector<Edge> edges;
  std::vector<int> owners;
  for (const Instance& instance : problem.bodies->instances()) {
    if (instance.is_free()) list_edges(instance, edges);
    owners.resize(edges.size(), problem.bodies->index_of(instance));
  }
  edges_.upload(edges);
  edge_runs_.assign(owners, islands.partition().parts());
}

// Measures the paths, and shortens them until none is wild. The bodies must be at the start of the step, and
// are left at the end of the paths.
void StepBound::measure(Minimizer& mover, bool is_first) {
  const IslandView islands = islands_->view();
  const bool is_guess = &mover == problem_.guess;
  const StepLengths lengths{0, islands.path_lengths};
  sway_ = problem_.bodies->sway(mover, lengths);
  mover.move(lengths);
  end_.assign(problem_.bodies->positions(), start_.size());
  const auto* previous = reinterpret_cast<const Vec3*>(problem_.bodies->previous().values());
  const NodeVectors nodes = mover.nodes();
  store_steps(islands_->device(), islands,
              {point_runs_.view(),
               sum_points(point_runs_.view(), islands.awake, motion(), previous, point_sums_), nodes.runs,
               is_first && !is_guess ? sum_nodes(islands, nodes, node_sums_) : nullptr, direction_->reports(),
               is_first, problem_.contact != nullptr ? problem_.contact->table().shares : nullptr},
              is_guess, times_.data());
  const Census census = islands_->count();
  if (is_first) problem_.statistics->linear_iterations += census.linear_iterations;
  if (census.failed > 0) {
    mover.move(0);
    islands_->abandon_failed();
  }
  if (census.shortening + census.failed > 0 && islands_->census().awake > 0) measure_shorter(mover);
}

void StepBound::measure_shorter(Minimizer& mover) {
  shorten_paths(islands_->device(), islands_->view());
  mover.move(0);
  measure(mover, false);
}

void StepBound::find(Minimizer& mover) {
  constexpr int kMostRetries = 3;
  const bool is_guess = &mover == problem_.guess;
  start_.assign(problem_.bodies->positions(), problem_.bodies->points().count());
  start_paths(islands_->device(), islands_->view(), is_guess);
  measure(mover, true);

  ContactModel* contact = problem_.contact;
  if (contact == nullptr || islands_->census().awake == 0) return;

  const TimedStage stage(problem_.statistics->collide);
  contact->sweep(motion());
  for (int retry = 0;; ++retry) {
    if (contact->narrow_phase().bound_bodies(motion(), islands_->partition().joiner(), times_.data())) {
      // An island that a merge has woken brings its energy with it, so the energy at the start is measured
      // again.
      mover.move(0);
      islands_->merge();
      direction_->measure_energy();
    }
    const IslandView islands = islands_->view();
    store_bounds(islands_->device(), islands, times_.data(), retry == 0, retry == kMostRetries, is_guess);
    if ((sway_ == nullptr && !islands.rules.looks_ahead) || islands_->count().shortening == 0 ||
        islands_->census().looking_ahead > 0)
      return;
    measure_shorter(mover);
    if (islands_->census().awake == 0) return;
  }
}

void StepBound::measure_turns() {
  store_turns(islands_->view(), edge_runs_.view(), edges_.data(), motion(), turns_);
}

}  // namespace yasps
