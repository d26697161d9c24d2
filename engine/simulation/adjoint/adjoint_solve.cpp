#include "engine/simulation/adjoint/adjoint_solve.h"

#include "engine/minimizer/island_sums.h"

namespace yasps {
namespace {

// Each takes two vectors of memory.
constexpr int kMostDirections = 40;

struct AdjointWork {
  IslandView islands;
  NodeVectors nodes;
  AdjointSolve::Iteration* iterations;

  YASPS_HD AdjointSolve::Iteration of_node(int node) const {
    const int part = nodes.part_of[node];
    return islands.awake[part] != 0 ? iterations[islands.root_of[part]] : AdjointSolve::Iteration{};
  }
};

const double* dot_by_run(const AdjointWork& work, const Vec3* a, const Vec3* b, Buffer<double>& sums) {
  return sum_runs(work.nodes.runs, work.islands.awake, sums,
                  [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) { return dot(a[node], b[node]); });
}

void keep_nodes(Device& device, const AdjointWork& work, bool unknowns, Vec3* vector) {
  for_each(device, work.nodes.matrix.size, [=] YASPS_HD(int node) {
    const HeldAxes held =
        work.islands.awake[work.nodes.part_of[node]] != 0 ? work.nodes.held[node] : kWhollyHeld;
    vector[node] = unknowns ? free_part(held, vector[node]) : held_part(held, vector[node]);
  });
}

void restart_iterations(Device& device, const AdjointWork& work, bool is_first) {
  for_each(device, work.islands.parts, [=] YASPS_HD(int p) {
    work.iterations[p] = {true, is_first ? -1 : work.iterations[p].first_size, 0, 0};
  });
}

// An island that is done takes this last direction as it is. Returns whether any goes on.
bool judge_residuals(const AdjointWork& work, Vec3* direction, Vec3* residual, Vec3* solution,
                     Buffer<double>& sums) {
  constexpr double kLeast = tuning::kAdjointTolerance * tuning::kAdjointTolerance;
  const double* by_run = dot_by_run(work, direction, residual, sums);
  sum_islands<double>(
      sums.device(), work.islands, [=] YASPS_HD(int p) { return work.nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, double size) {
        AdjointSolve::Iteration& own = work.iterations[root];
        if (!own.goes_on) return;
        own.size = std::fabs(size);
        if (own.first_size < 0) own.first_size = own.size;
        own.goes_on = own.size > kLeast * own.first_size;
      });
  return 1 == reduce(sums.device(), work.nodes.matrix.size, 0, Greatest{}, [=] YASPS_HD(int node) {
           if (work.of_node(node).goes_on) return 1;
           solution[node] += direction[node];
           direction[node] = residual[node] = {};
           return 0;
         });
}

// Sets each island's coefficient to a · b over its pivot. Without pivots, the sums go to `stored`.
void find_coefficients(const AdjointWork& work, const Vec3* a, const Vec3* b, const double* pivots,
                       double* stored, Buffer<double>& sums) {
  const double* by_run = dot_by_run(work, a, b, sums);
  sum_islands<double>(
      sums.device(), work.islands, [=] YASPS_HD(int p) { return work.nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, double sum) {
        if (pivots == nullptr) {
          stored[root] = sum;
        } else {
          work.iterations[root].coefficient = pivots[root] != 0 ? sum / pivots[root] : 0;
        }
      });
}

void add_multiple(Device& device, const AdjointWork& work, double sign, const Vec3* from, Vec3* to) {
  for_each(device, work.nodes.matrix.size,
           [=] YASPS_HD(int node) { to[node] += sign * work.of_node(node).coefficient * from[node]; });
}

double largest_error(Device& device, const AdjointWork& work) {
  return std::sqrt(reduce(device, work.islands.count, Farthest{}, Plus{}, [=] YASPS_HD(int k) {
                     const int root = work.islands.root(k);
                     const AdjointSolve::Iteration own = work.iterations[root];
                     return Farthest{
                         work.islands.awake[root] == 0 || own.size == 0 ? 0 : own.size / own.first_size};
                   }).value);
}

}  // namespace

AdjointSolve::AdjointSolve(const StepProblem& problem, IslandSet& islands, Direction& direction)
    : problem_(problem),
      islands_(&islands),
      direction_(&direction),
      iterations_(islands.device(), std::vector<Iteration>(islands.partition().parts())),
      sums_(islands.device()) {}

void AdjointSolve::keep(bool unknowns, Vec3* vector) {
  keep_nodes(islands_->device(), {islands_->view(), problem_.minimizer->nodes(), nullptr}, unknowns, vector);
}

AdjointSolve::Outcome AdjointSolve::run(const Multiply& multiply, bool is_first, Vec3* residual,
                                        Vec3* solution) {
  Device& device = islands_->device();
  const AdjointWork work{islands_->view(), problem_.minimizer->nodes(), iterations_.data()};
  restart_iterations(device, work, is_first);
  int count = 0;
  double error_before = 0;
  for (; count < kMostDirections; ++count) {
    if (count == count_of(basis_)) {
      basis_.push_back({Buffer<Vec3>(device, nodes()), Buffer<Vec3>(device, nodes()),
                        Buffer<double>(device, iterations_.size())});
    }
    Vec3* direction = basis_[count].direction.zero(nodes());
    Vec3* product = basis_[count].product.data();
    direction_->solve_for(residual, direction, tuning::kAdjointLinearTolerance);
    keep(true, direction);
    const bool goes_on = judge_residuals(work, direction, residual, solution, sums_);
    if (count == 0) error_before = is_first ? 1 : largest_error(device, work);
    if (!goes_on) break;
    multiply(direction, product);
    keep(true, product);
    for (int k = 0; k < count; ++k) {
      const Basis& earlier = basis_[k];
      find_coefficients(work, earlier.direction.data(), product, earlier.pivots.data(), nullptr, sums_);
      add_multiple(device, work, -1, earlier.direction.data(), direction);
      add_multiple(device, work, -1, earlier.product.data(), product);
    }
    double* pivots = basis_[count].pivots.data();
    find_coefficients(work, direction, product, nullptr, pivots, sums_);
    find_coefficients(work, direction, residual, pivots, nullptr, sums_);
    add_multiple(device, work, 1, direction, solution);
    add_multiple(device, work, -1, product, residual);
  }
  return {count, error_before, largest_error(device, work)};
}

}  // namespace yasps
