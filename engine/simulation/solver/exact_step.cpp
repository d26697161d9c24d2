// Conjugate gradients on the exact Hessian, with separate scalars for each island.

#include "engine/simulation/solver/exact_step.h"

#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

// Exact steps and leaps can undo each other for good. That is usual in cloth and threads, so those get none,
// and any other island goes back to plain steps after so many of Newton's iterations.
constexpr int kLastExactIteration = 300;
constexpr int kMostExactIterations = 12;
// Of the residual's square, and of each solve with the preconditioner.
constexpr double kExactTolerance = 1e-4;
constexpr double kInnerTolerance = 0.01;
// Along a direction with less curvature than this share of the projected one, the step goes no further.
constexpr double kLeastCurvature = 1e-4;

// What the loops work on.
struct ExactWork {
  IslandView islands;
  NodeVectors nodes;
  ExactStep::Iteration* iterations;
  Vec3* step;
  Vec3* residual;
  Vec3* solved;  // the preconditioner's answer to that
  Vec3* direction;
  Vec3* product;

  YASPS_HD ExactStep::Iteration of_part(int part) const {
    return islands.awake[part] != 0 ? iterations[islands.root_of[part]] : ExactStep::Iteration{};
  }
  YASPS_HD ExactStep::Iteration of_node(int node) const { return of_part(nodes.part_of[node]); }
};

int count_going_on(Device& device, const ExactWork& work) {
  return reduce(device, work.islands.parts, 0, Plus{},
                [=] YASPS_HD(int p) { return work.of_part(p).goes_on ? 1 : 0; });
}

void choose_creeping(Device& device, const ExactWork& work, bool near) {
  for_each(device, work.islands.parts, [=] YASPS_HD(int p) {
    const IslandState& island = work.islands.states[p];
    const bool is_chosen = !island.travels() && !island.plan.reuses_hessian && !island.plan.step_remains &&
                           (near || !island.traits.is_thin) &&
                           island.progress.iterations < kLastExactIteration;
    work.iterations[p] = {is_chosen, is_chosen, 0, 0, 0, 0};
  });
}

void start_exact_steps(Device& device, const ExactWork& work) {
  for_each(device, work.nodes.matrix.size, [=] YASPS_HD(int node) {
    const bool is_chosen = work.of_node(node).is_chosen;
    work.step[node] = is_chosen ? Vec3{} : work.nodes.step[node];
    work.residual[node] = is_chosen ? free_part(work.nodes.held[node], work.nodes.gradient[node]) : Vec3{};
    work.solved[node] = is_chosen ? work.nodes.step[node] : Vec3{};
  });
}

const double* sum_products(const ExactWork& work, const Vec3* a, const Vec3* b, Buffer<double>& sums) {
  return sum_runs(work.nodes.runs, work.islands.awake, sums,
                  [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) { return dot(a[node], b[node]); });
}

void next_directions(const ExactWork& work, Buffer<double>& sums) {
  const double* by_run = sum_products(work, work.residual, work.solved, sums);
  sum_islands<double>(
      sums.device(), work.islands, [=] YASPS_HD(int p) { return work.nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, double size) {
        ExactStep::Iteration& own = work.iterations[root];
        if (!own.goes_on) return;
        own.memory = own.size > 0 ? size / own.size : 0;
        if (own.size == 0) own.first_size = size;
        own.size = size;
        own.goes_on = size > kExactTolerance * own.first_size && size > 0;
      });
  for_each(sums.device(), work.nodes.matrix.size, [=] YASPS_HD(int node) {
    const ExactStep::Iteration own = work.of_node(node);
    work.direction[node] = own.goes_on ? work.solved[node] + own.memory * work.direction[node] : Vec3{};
    // If the first solve gave nothing to go by, its step stays.
    if (own.is_chosen && !(own.first_size > 0)) work.step[node] = work.nodes.step[node];
  });
}

void advance_exact_steps(const ExactWork& work, Buffer<double>& sums) {
  const double* by_run = sum_products(work, work.direction, work.product, sums);
  sum_islands<double>(
      sums.device(), work.islands, [=] YASPS_HD(int p) { return work.nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, double curvature) {
        ExactStep::Iteration& own = work.iterations[root];
        own.length = own.goes_on ? own.size / greater(std::fabs(curvature), kLeastCurvature * own.size) : 0;
        own.goes_on = own.goes_on && curvature > kLeastCurvature * own.size;
      });
  for_each(sums.device(), work.nodes.matrix.size, [=] YASPS_HD(int node) {
    const ExactStep::Iteration own = work.of_node(node);
    if (own.length > 0) work.step[node] += own.length * work.direction[node];
    work.residual[node] = own.goes_on ? work.residual[node] - own.length * work.product[node] : Vec3{};
  });
}

}  // namespace

ExactStep::ExactStep(const StepProblem& problem, IslandSet& islands, Direction& direction,
                     ExactHessian& exact)
    : problem_(problem),
      islands_(&islands),
      direction_(&direction),
      exact_(&exact),
      vectors_(islands.device()),
      iterations_(islands.device(), islands.partition().parts()),
      sums_(islands.device()) {}

void ExactStep::refine(bool near) {
  Device& device = islands_->device();
  Minimizer& minimizer = *problem_.minimizer;
  const std::size_t nodes = minimizer.nodes().matrix.size;
  Vec3* first = vectors_.zero(5 * nodes);
  const ExactWork work{islands_->view(), minimizer.nodes(), iterations_.data(), first,
                       first + nodes,    first + 2 * nodes, first + 3 * nodes,  first + 4 * nodes};
  choose_creeping(device, work, near);
  if (count_going_on(device, work) == 0) return;
  exact_->assemble();
  start_exact_steps(device, work);
  for (int iteration = 0; iteration < kMostExactIterations && count_going_on(device, work) > 0; ++iteration) {
    if (iteration > 0) direction_->solve_for(work.residual, work.solved, kInnerTolerance);
    next_directions(work, sums_);
    exact_->multiply(work.direction, work.product);
    advance_exact_steps(work, sums_);
  }
  minimizer.set_step(work.step);
  minimizer.bend_step(Minimizer::Bend::screws, islands_->straight());
}

}  // namespace yasps
