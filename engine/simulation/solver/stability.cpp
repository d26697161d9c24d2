// The search for the lowest mode. Every island has its own scalars, and all search at the same time.

#include "engine/simulation/solver/stability.h"

#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

using ModeSearch = Stability::Search;

// A quotient must be below this to count as unstable. One that is nearer to zero may belong to a motion that
// costs nothing, such as a loose body's turn. A column reaches this at about 1.005 times its buckling load.
constexpr double kUnstableQuotient = -0.002;
constexpr int kMostModeIterations = 24;
constexpr double kModeTolerance = 0.02;  // of the linear solves with A
// The step off a saddle, as a fraction of the island's size. The line search backtracks from there.
constexpr double kStepOff = 0.1;

// A starting vector with some part in every mode: a sum of waves of four lengths. It depends only on each
// node's own values and not on its number, so a world gets the same vector in a batch as alone.
void write_waves(Device& device, const IslandView& islands, const NodeVectors& nodes, Vec3* waves) {
  for_each(device, nodes.matrix.size, [=] YASPS_HD(int node) {
    const int part = nodes.part_of[node];
    const double size = islands.part[part].traits.size;
    const Vec3 place = nodes.origin[node] / (size > 0 ? size : 1);
    const Vec3 phase = Mat3{{0.8, 0.5, -0.3}, {0.6, -0.7, 0.4}, {-0.5, 0.6, 0.7}} * place;
    Vec3 sum;
    double rate = 2.1;
    for (int octave = 0; octave < 4; ++octave, rate *= 3.7)
      sum += Vec3{std::sin(rate * (phase.x + 1)), std::sin(rate * (phase.y + 2)),
                  std::sin(rate * (phase.z + 3))} /
             rate;
    waves[node] = islands.awake[part] != 0 ? free_part(nodes.held[node], sum) : Vec3{};
  });
}

// There can be a mode only where projection has removed more than round-off, which shows as a difference
// between A x and H x. The first two members of Products serve here for the sizes of A x and of that
// difference.
void begin_searches(const IslandView& islands, const NodeVectors& nodes, const Vec3* projected,
                    const Vec3* exact, Buffer<Stability::Products>& sums, ModeSearch* searches) {
  const Stability::Products* by_run =
      sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
        if (!(nodes.diagonal[node] > 0)) return Stability::Products{};
        return Stability::Products{squared_norm(projected[node]) / nodes.diagonal[node],
                                   squared_norm(projected[node] - exact[node]) / nodes.diagonal[node]};
      });
  sum_islands<Stability::Products>(
      sums.device(), islands, [=] YASPS_HD(int p) { return nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, const Stability::Products& total) {
        searches[root] = {total.xhx > 1e-24 * total.xax, false, 1, 0, 0, 0};
      });
}

YASPS_HD const ModeSearch* search_at(const IslandView& islands, const ModeSearch* searches, int part) {
  const ModeSearch* search = searches + islands.root_of[part];
  return islands.awake[part] != 0 && search->goes_on ? search : nullptr;
}

// The residual H x - quotient A x, which is along the gradient of the quotient.
void write_residuals(Device& device, const IslandView& islands, const NodeVectors& nodes,
                     const ModeSearch* searches, const Vec3* projected, const Vec3* exact, Vec3* residual) {
  for_each(device, nodes.matrix.size, [=] YASPS_HD(int node) {
    const ModeSearch* search = search_at(islands, searches, nodes.part_of[node]);
    residual[node] = search != nullptr ? exact[node] - search->quotient * projected[node] : Vec3{};
  });
}

// The next direction is p = A⁻¹r + β p, with β by the rule of Fletcher and Reeves, but at most 1.
void turn_directions(const IslandView& islands, const NodeVectors& nodes, const Vec3* residual,
                     const Vec3* solved, Buffer<Stability::Extent>& sums, ModeSearch* searches,
                     Vec3* direction) {
  const Stability::Extent* by_run =
      sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
        return Stability::Extent{{}, dot(residual[node], solved[node])};
      });
  sum_islands<Stability::Extent>(
      sums.device(), islands, [=] YASPS_HD(int p) { return nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, const Stability::Extent& total) {
        ModeSearch& search = searches[root];
        search.memory = search.last_size > 0 ? lesser(total.sum / search.last_size, 1.0) : 0;
        search.last_size = total.sum;
      });
  for_each(sums.device(), nodes.matrix.size, [=] YASPS_HD(int node) {
    const ModeSearch* search = search_at(islands, searches, nodes.part_of[node]);
    direction[node] = search != nullptr ? solved[node] + search->memory * direction[node] : Vec3{};
  });
}

// Finds the length that minimises the quotient of x + length p, and decides whether to go on from there.
YASPS_HD void step_search(const Stability::Products& s, ModeSearch& search) {
  const double before = s.xhx / s.xax;
  // The quotient's derivative is zero where a length² + b length + c is.
  const double a = s.php * s.xap - s.pap * s.xhp;
  const double b = s.php * s.xax - s.pap * s.xhx;
  const double c = s.xhp * s.xax - s.xap * s.xhx;
  const double root = std::sqrt(greater(b * b - 4 * a * c, 0.0));
  const double length = b > 0 ? -2 * c / (b + root) : (root - b) / (2 * a);
  const double after =
      (s.xhx + length * (2 * s.xhp + length * s.php)) / (s.xax + length * (2 * s.xap + length * s.pap));
  const bool is_better = is_finite(length) && after < before;
  search.length = is_better ? length : 0;
  search.quotient = is_better ? after : before;
  // The search ends once the quotient falls by little beside its distance from kUnstableQuotient. It may
  // pause on its way down, so that must happen twice in a row, unless the island is already unstable or
  // stress has next to no effect.
  const double margin = search.quotient - kUnstableQuotient;
  const bool is_slow = before - after < (margin < 0 ? 0.2 : 0.03) * std::fabs(margin);
  search.goes_on = is_better && !(is_slow && (search.was_slow || margin < 0 || margin > 0.98));
  search.was_slow = is_slow;
}

struct ModeVectors {
  Vec3* mode;
  Vec3* projected;
  Vec3* exact;
  const Vec3* direction;
  const Vec3* projected_direction;
  const Vec3* exact_direction;
};

void improve_modes(const IslandView& islands, const NodeVectors& nodes, ModeVectors v, int iteration,
                   Buffer<Stability::Products>& sums, ModeSearch* searches) {
  const Stability::Products* by_run =
      sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
        const Vec3 x = v.mode[node];
        const Vec3 p = v.direction[node];
        return Stability::Products{dot(x, v.projected[node]),           dot(x, v.exact[node]),
                                   dot(p, v.projected[node]),           dot(p, v.exact[node]),
                                   dot(p, v.projected_direction[node]), dot(p, v.exact_direction[node])};
      });
  sum_islands<Stability::Products>(
      sums.device(), islands, [=] YASPS_HD(int p) { return nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, const Stability::Products& total) {
        ModeSearch& search = searches[root];
        search.length = 0;
        if (!search.goes_on) return;
        if (iteration >= 0) return step_search(total, search);
        search.quotient = total.xhx / total.xax;
        search.goes_on = is_finite(search.quotient);
      });
  for_each(sums.device(), nodes.matrix.size, [=] YASPS_HD(int node) {
    const int part = nodes.part_of[node];
    const double length = islands.awake[part] != 0 ? searches[islands.root_of[part]].length : 0;
    if (length == 0) return;
    v.mode[node] += length * v.direction[node];
    v.projected[node] += length * v.projected_direction[node];
    v.exact[node] += length * v.exact_direction[node];
  });
}

bool any_search_goes_on(Device& device, const IslandView& islands, const ModeSearch* searches) {
  return reduce(device, islands.parts, 0, Plus{},
                [=] YASPS_HD(int p) { return search_at(islands, searches, p) != nullptr ? 1 : 0; }) > 0;
}

// Scales each unstable mode to a step of kStepOff, with the sign that goes downhill. An island that has none
// has converged.
void conclude_searches(const IslandView& islands, const NodeVectors& nodes, Buffer<Stability::Extent>& sums,
                       ModeSearch* searches, Vec3* mode) {
  const Stability::Extent* by_run =
      sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
        return Stability::Extent{{max_abs(mode[node])}, dot(mode[node], nodes.gradient[node])};
      });
  sum_islands<Stability::Extent>(
      sums.device(), islands, [=] YASPS_HD(int p) { return nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, const Stability::Extent& total) {
        IslandState& island = islands.states[root];
        const double scale =
            kStepOff * (island.traits.size > 0 ? island.traits.size : 1) / total.largest.value;
        const bool is_unstable = searches[root].quotient < kUnstableQuotient && is_finite(scale) && scale > 0;
        searches[root].length = is_unstable ? (total.sum < 0 ? -scale : scale) : 0;
        if (!is_unstable) island.outcome = Outcome::converged;
      });
  for_each(sums.device(), nodes.matrix.size, [=] YASPS_HD(int node) {
    const int part = nodes.part_of[node];
    const double scale = islands.awake[part] != 0 ? searches[islands.root_of[part]].length : 0;
    mode[node] = scale != 0 ? scale * mode[node] : Vec3{};
  });
}

// Projection may have removed all of a body's stiffness, as it does for a pendulum that stands upright. The
// least damping is then next to nothing too, and A is nearly singular. This raises the damping to a millionth
// of the exact stiffness there, and returns whether it has raised any.
bool damp_by_exact(const IslandView& islands, const NodeVectors& nodes, const SystemMatrix& exact,
                   Buffer<Stability::Extent>& sums) {
  const Stability::Extent* by_run =
      sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
        const Mat3 block = exact.at(node, node);
        const double size = max_abs({block.x.x, block.y.y, block.z.z});
        return Stability::Extent{{nodes.diagonal[node] < 1e-6 * size ? size : 0}};
      });
  sum_islands<Farthest>(
      sums.device(), islands,
      [=] YASPS_HD(int p) {
        const double mass = islands.part[p].mass;
        return Farthest{mass > 0 ? nodes.runs.total(by_run, p).largest.value / mass : 0};
      },
      [=] YASPS_HD(int root, const Farthest& rate) {
        Damping& damping = islands.states[root].damping;
        if (is_finite(rate.value)) damping.weight = greater(damping.weight, 1e-6 * rate.value);
      });
  return reduce(sums.device(), islands.parts, 0, Plus{}, [=] YASPS_HD(int p) {
           const Damping& damping = islands.state_of(p).damping;
           return islands.awake[p] != 0 && damping.weight > damping.least_weight ? 1 : 0;
         }) > 0;
}

void damp_least(Device& device, const IslandView& islands) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    Damping& damping = islands.states[p].damping;
    damping.weight = damping.least_weight;
  });
}

void flag_departures(Device& device, const IslandView& islands, std::uint8_t* moved, std::uint8_t* fallen) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    const IslandState& island = islands.state_of(p);
    if (islands.awake[p] == 0 || island.search.time == 0) return;
    const int clock = islands.clocks.groups.root_of[islands.part[p].instance];
    const Step& step = island.step;
    const double fall = step.energy.value - island.search.energy - 2 * island.search.time * step.slope;
    set_flag(moved + clock);
    if (island.search.has_leapt || fall > tuning::kEnergyRoundOff * step.energy.magnitude)
      set_flag(fallen + clock);
  });
}

// Gives each instance that is being solved the flag of its clock. Returns null if none is set.
const std::uint8_t* list_by_clock(const ClockView& clocks, const std::uint8_t* by_root,
                                  Buffer<std::uint8_t>& flags) {
  std::uint8_t* listed = flags.data();
  for_each(flags.device(), flags.count(), [=] YASPS_HD(int i) {
    listed[i] = clocks.solving[i] != 0 && by_root[clocks.groups.root_of[i]] != 0 ? 1 : 0;
  });
  const int count =
      reduce(flags.device(), flags.count(), 0, Plus{}, [=] YASPS_HD(int i) { return int{listed[i]}; });
  return count > 0 ? listed : nullptr;
}

}  // namespace

Stability::Stability(const StepProblem& problem, IslandSet& islands, Direction& direction,
                     ExactHessian& exact)
    : problem_(problem),
      islands_(&islands),
      direction_(&direction),
      exact_(&exact),
      vectors_(islands.device()),
      searches_(islands.device(), std::vector<Search>(islands.partition().parts())),
      products_(islands.device()),
      extents_(islands.device()),
      departures_(islands.device()),
      listed_(islands.device(), problem.bodies->instances().size()) {}

Vec3* Stability::vector(Vector which) { return vectors_.data() + vectors_.size() / kVectors * which; }

// Multiplies a vector by A and by H. The two products go in the two vectors that follow it.
void Stability::multiply(Vector which) {
  problem_.minimizer->multiply_free(vector(which), vector(Vector(which + 1)));
  exact_->multiply(vector(which), vector(Vector(which + 2)));
}

// The first guess is A⁻¹ (H - A) times the waves, which has no part in the motions that nothing softens.
// Returns whether any island needs a search.
bool Stability::start() {
  Device& device = islands_->device();
  const IslandView islands = islands_->view();
  const NodeVectors nodes = problem_.minimizer->nodes();
  vectors_.zero(static_cast<std::size_t>(kVectors) * nodes.matrix.size);
  write_waves(device, islands, nodes, vector(kMode));
  multiply(kMode);
  begin_searches(islands, nodes, vector(kProjected), vector(kExact), products_, searches_.data());
  if (!any_search_goes_on(device, islands, searches_.data())) return false;
  write_residuals(device, islands, nodes, searches_.data(), vector(kProjected), vector(kExact),
                  vector(kResidual));
  direction_->solve_for(vector(kResidual), vector(kMode), kModeTolerance);
  multiply(kMode);
  return true;
}

// Iteration -1 only finds the first guess's quotient.
bool Stability::iterate(int iteration) {
  Device& device = islands_->device();
  const IslandView islands = islands_->view();
  const NodeVectors nodes = problem_.minimizer->nodes();
  if (iteration >= 0) {
    write_residuals(device, islands, nodes, searches_.data(), vector(kProjected), vector(kExact),
                    vector(kResidual));
    direction_->solve_for(vector(kResidual), vector(kSolved), kModeTolerance);
    turn_directions(islands, nodes, vector(kResidual), vector(kSolved), extents_, searches_.data(),
                    vector(kDirection));
    multiply(kDirection);
  }
  improve_modes(islands, nodes,
                {vector(kMode), vector(kProjected), vector(kExact), vector(kDirection),
                 vector(kProjectedDirection), vector(kExactDirection)},
                iteration, products_, searches_.data());
  return any_search_goes_on(device, islands, searches_.data());
}

void Stability::find_modes() {
  direction_->start_damping();
  damp_least(islands_->device(), islands_->view());
  direction_->assemble();
  exact_->assemble();
  if (damp_by_exact(islands_->view(), problem_.minimizer->nodes(), exact_->matrix(), extents_)) {
    direction_->assemble();
    exact_->assemble();
  }
  problem_.minimizer->aim();
  bool goes_on = start();
  for (int iteration = -1; goes_on && iteration < kMostModeIterations; ++iteration)
    goes_on = iterate(iteration);
  conclude_searches(islands_->view(), problem_.minimizer->nodes(), extents_, searches_.data(), vector(kMode));
  islands_->publish();
  if (islands_->census().awake > 0) direction_->take(vector(kMode));
}

const std::uint8_t* Stability::list_moved() {
  std::uint8_t* moved = departures_.zero(2 * listed_.size());
  flag_departures(islands_->device(), islands_->view(), moved, moved + listed_.size());
  return list_by_clock(islands_->view().clocks, moved, listed_);
}

const std::uint8_t* Stability::list_fallen() {
  return list_by_clock(islands_->view().clocks, departures_.data() + listed_.size(), listed_);
}

}  // namespace yasps
