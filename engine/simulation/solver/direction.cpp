// Assembles the system, sets each island's linear tolerance, and solves for its step.

#include "engine/simulation/solver/direction.h"

#include "engine/minimizer/island_sums.h"
#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/solver/timed_stage.h"

namespace yasps {
namespace {

// The guess's matrix is nearly block diagonal, so this takes an iteration or two.
constexpr LinearOptions kGuessOptions{1e-10, 100};

// With a `tolerance`, all get that; otherwise each gets what its plan asks for.
void store_energies(Device& device, const IslandView& islands, const PartEnergies& energies,
                    LinearTask* tasks, double tolerance) {
  sum_islands<EnergyTotal>(
      device, islands, [=] YASPS_HD(int p) { return energies.of(p); },
      [=] YASPS_HD(int root, const EnergyTotal& energy) {
        IslandState& island = islands.states[root];
        if (!is_finite(energy.value)) island.outcome = Outcome::not_finite;
        if (tasks != nullptr) {
          island.step = {};
          tasks[root] = tolerance > 0 ? LinearTask{tolerance}
                                      : LinearTask{islands.rules.linear_tolerance(island),
                                                   island.plan.step_remains, island.plan.bounds_force};
        }
        island.step.energy = energy;
      });
}

// Where held values travel, the residual must be small beside the gradient, and not just beside their pull.
void tighten_tasks(const IslandView& islands, const NodeVectors& nodes, Buffer<Direction::Imbalances>& sums,
                   LinearTask* tasks) {
  using Imbalances = Direction::Imbalances;
  const Imbalances* by_run =
      sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
        const HeldAxes held = nodes.held[node];
        if (is_wholly_held(held) || !(nodes.diagonal[node] > 0)) return Imbalances{};
        const double gradient = squared_norm(free_part(held, nodes.gradient[node])) / nodes.diagonal[node];
        const double right_side =
            squared_norm(free_part(held, nodes.gradient[node] - nodes.pull[node])) / nodes.diagonal[node];
        const double weight = nodes.weights[node];
        return Imbalances{{gradient, weight * gradient}, {right_side, weight * right_side}};
      });
  sum_islands<Imbalances>(
      sums.device(), islands, [=] YASPS_HD(int p) { return nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, const Imbalances& total) {
        if (!islands.states[root].travels()) return;
        double ratio = 1;
        for (int k = 0; k < 2; ++k) {
          if (total.gradient[k] < ratio * total.right_side[k])
            ratio = total.gradient[k] / total.right_side[k];
        }
        double& tolerance = tasks[root].tolerance;
        tolerance = greater(std::sqrt(ratio) * tolerance, lesser(tolerance, kPrescribedTolerance));
      });
}

void spread_damping(const IslandView& islands, const Buffer<int>& part_of_point, double* weights) {
  const int* part_of = part_of_point.data();
  for_each(part_of_point.device(), part_of_point.count(),
           [=] YASPS_HD(int i) { weights[i] = islands.state_of(part_of[i]).damping.weight; });
}

}  // namespace

Direction::Direction(const StepProblem& problem, IslandSet& islands, Convergence& convergence)
    : problem_(problem),
      islands_(&islands),
      convergence_(&convergence),
      tasks_(islands.device(), islands.partition().parts()),
      reports_(islands.device(), std::vector<LinearReport>(islands.partition().parts(), {0, 0, true})),
      other_reports_(islands.device(), reports_.size()),
      part_of_point_(islands.device(), problem.bodies->instance_of()),
      imbalances_(islands.device()) {}

void Direction::assemble(const HessianChoice& choice) {
  pause_();
  if (problem_.damping != nullptr) {
    spread_damping(islands_->view(), part_of_point_, problem_.damping->overwrite());
    islands_->device().copy(problem_.anchor->overwrite(), problem_.bodies->positions(),
                            problem_.anchor->size() * sizeof(double));
    if (RodFrames* rods = problem_.bodies->rods()) rods->catch_up(islands_->view().awake);
  }
  problem_.minimizer->assemble_as(choice);
}

void Direction::start_damping() {
  assemble({islands_->view().awake});
  convergence_->measure_balance(true);
}

void Direction::measure_energy() {
  store_energies(islands_->device(), islands_->view(), problem_.minimizer->measure_energies(), nullptr, 0);
}

void Direction::assemble() { assemble(islands_->hessians()); }

void Direction::find(double tolerance) {
  Minimizer& minimizer = *problem_.minimizer;
  const Census& census = islands_->census();
  ++problem_.statistics->newton_iterations;
  store_energies(islands_->device(), islands_->view(), minimizer.measure_energies(), tasks_.data(),
                 tolerance);
  const TimedStage stage(problem_.statistics->solve);
  minimizer.aim();
  minimizer.pull(census.travelling > 0);
  if (census.travelling > 0) tighten_tasks(islands_->view(), minimizer.nodes(), imbalances_, tasks_.data());
  const Rules& rules = islands_->view().rules;
  LinearOptions options = rules.linear;
  options.tolerance = census.loosely_solved > 0 ? tuning::kRoughest : 0;
  const double* force_weights =
      rules.bounds_force || census.bounding_force > 0 ? convergence_->force_weights() : nullptr;
  minimizer.solve_islands({options, tasks_.data(), reports_.data(), force_weights, pause_});
  minimizer.bend_step(Minimizer::Bend::screws, islands_->straight());
}

void Direction::find_guess() {
  store_energies(islands_->device(), islands_->view(), problem_.minimizer->measure_energies(), tasks_.data(),
                 kGuessOptions.tolerance);
  const TimedStage stage(problem_.statistics->solve);
  Minimizer& guess = *problem_.guess;
  guess.assemble();
  guess.aim();
  guess.pull(islands_->census().travelling > 0);
  guess.solve_islands({kGuessOptions, tasks_.data(), reports_.data()});
  guess.bend_step(Minimizer::Bend::matrices);
}

void Direction::find_fit() {
  tasks_.upload(std::vector<LinearTask>(tasks_.size(), {kGuessOptions.tolerance}));
  Minimizer& guess = *problem_.guess;
  guess.assemble();
  guess.aim();
  guess.solve_islands({kGuessOptions, tasks_.data(), reports_.data()});
}

void Direction::solve_for(const Vec3* right_side, Vec3* solution, double tolerance) {
  const TimedStage stage(problem_.statistics->solve);
  tasks_.upload(std::vector<LinearTask>(tasks_.size(), {tolerance}));
  LinearOptions options = islands_->view().rules.linear;
  options.tolerance = 0;  // the lowest modes are beyond a matrix in single precision
  problem_.minimizer->solve_for(right_side, solution,
                                {options, tasks_.data(), other_reports_.data(), nullptr, pause_});
}

void Direction::take(const Vec3* step) {
  Minimizer& minimizer = *problem_.minimizer;
  reports_.upload(std::vector<LinearReport>(reports_.size(), {0, 0, true}));
  measure_energy();
  minimizer.aim();
  minimizer.set_step(step);
  minimizer.bend_step(Minimizer::Bend::screws);
}

LinearReport Direction::find_plain(int root) {
  ++problem_.statistics->newton_iterations;
  {
    const TimedStage stage(problem_.statistics->assemble);
    assemble({islands_->view().awake});
    islands_->device().synchronize();
  }
  const TimedStage stage(problem_.statistics->solve);
  const LinearOptions options = islands_->view().rules.linear;
  const LinearTask task{options.tolerance};
  problem_.minimizer->aim();
  islands_->device().copy(tasks_.data() + root, &task, sizeof(task));
  problem_.minimizer->solve_islands({options, tasks_.data(), reports_.data(), nullptr, pause_});
  problem_.minimizer->bend_step(Minimizer::Bend::screws);
  const LinearReport report = reports_.read(root);
  problem_.statistics->linear_iterations += report.iterations;

  return report;
}

}  // namespace yasps
