#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/error.h"
#include "engine/linear/linear_solver.h"
#include "engine/minimizer/held_axes.h"
#include "engine/minimizer/ownership.h"
#include "engine/minimizer/term_set.h"
#include "engine/model/energy.h"

namespace yasps {

// An energy or its derivatives are NaN or infinite at one instance.
class NotFiniteError : public SolverError {
 public:
  NotFiniteError(const Attribute& attribute, int instance, bool in_derivatives)
      : SolverError(text(in_derivatives ? "the derivatives of '" : "the value of '", attribute.path(),
                         in_derivatives ? "' are" : "' is", " not finite at instance ", instance)),
        attribute(&attribute),
        instance(instance),
        in_derivatives(in_derivatives) {}

  const Attribute* attribute;
  int instance;
  bool in_derivatives;
};

// A prescribed move puts most of the right side on the rows next to the held ones, above all across a stiff
// contact. The usual linear tolerance could be met by moving those alone, which would crush the body. This
// one is safe even where there is no gradient to compare the residual with.
constexpr double kPrescribedTolerance = 1e-6;

// How much of the step each part takes: by_part[part], or else `all` if it is awake. The arrays are in device
// memory.
struct StepLengths {
  double all = 0;
  const double* by_part = nullptr;
  const std::uint8_t* awake = nullptr;  // null means all

  YASPS_HD double of(int part) const {
    return by_part != nullptr ? by_part[part] : (awake == nullptr || awake[part] != 0 ? all : 0);
  }
};

// What a minimizer keeps for each of its targets' nodes, in device memory.
struct NodeVectors {
  PartRuns::View runs;
  const int* part_of;
  const HeldAxes* held;
  SystemMatrix matrix;
  const Vec3* gradient;
  const Vec3* origin;      // the values that the step starts from
  const Vec3* prescribed;  // the step of held nodes; null if none has a goal
  const Vec3* step;
  const Vec3* pull;        // the matrix times `prescribed`; see Minimizer::pull
  const double* diagonal;  // the largest diagonal entry of the matrix
  const float* weights;    // see Minimizer::weigh_residual
};

// The Hessian that fixed primitives give each part that is awake. Each array is in device memory and has a
// flag for each part, or is null if none is set. All parts of an island must have the same.
struct HessianChoice {
  const std::uint8_t* fresh = nullptr;
  const std::uint8_t* stale = nullptr;  // these keep their last
  // If some that are fresh may have theirs in single precision: those, and the others.
  const std::uint8_t* single = nullptr;
  const std::uint8_t* exact = nullptr;
};

// The linear solves of all islands that are awake. Its arrays are in device memory, and by root.
struct IslandSolves {
  LinearOptions options;  // its tolerance is the loosest of the tasks'
  const LinearTask* tasks;
  LinearReport* reports;

  const double* force_weights = nullptr;  // see LinearProblem
  std::function<void()> pause = {};       // see LinearSolver
};

// Newton's method in pieces, for a sum of energies over an ordered list of targets: the energy, its gradient
// g and projected Hessian H, the solution of H dx = g, and the move to x - alpha dx.
// Host vectors list the targets in order, each instance after instance.
class Minimizer {
 public:
  Minimizer(Evaluator& evaluator, std::vector<Attribute*> targets);

  // Kernels are requested now and compiled, all at once, when the first is needed.
  void add_energy(const Attribute& energy, EnergyOptions options = {});
  std::vector<const Attribute*> energies() const;
  // Whether any reads no target.
  bool has_constant_energies() const;
  const std::vector<Attribute*>& targets() const { return space_.targets(); }
  int dofs() const;

  using Total = EnergyTotal;
  // May be NaN or infinite; `require_finite_energy` then says where.
  Total total_energy();
  void require_finite_energy();

  void assemble(bool project = true);
  // Also remembers the present values for `move`. Throws NotFiniteError. With `reuse_step` the last step is
  // the first direction tried.
  LinearReport solve(const LinearOptions& options = {}, bool reuse_step = false);
  void move(double alpha) { move({alpha, nullptr, partition_->islands().awake}); }

  // Held instances of a target are not solved for. They stay, or with `goals` (device memory, laid out as
  // the target, read at each solve) a full step takes them there while the others respond. `held` may be host
  // or device memory.
  void hold(const Attribute& target, std::span<const std::uint8_t> held, const double* goals = nullptr);
  // From now on, an entry of `held` may name only some axes of an instance that is one vector; see HeldAxes.
  // Each solve then works on a copy of the matrix.
  void allow_held_axes() { has_held_axes_ = true; }
  bool has_goals() const { return has_goals_; }
  // The linear tolerance must also hold with each instance's residual weighted thus, by default with 1. With
  // the inverse of its body's mass, a heavy body cannot hide a light one's error.
  void weigh_residual(const Attribute& target, std::span<const float> weights);
  // Says, before the first assembly, where a target's instances are in space, for the multilevel
  // preconditioner. By default the target's own first values are taken for that.
  void locate(const Attribute& target, const Attribute& places);

  std::vector<double> gradient() const { return to_host(gradient_.data()); }
  std::vector<double> step() const { return to_host(step_.data()); }
  std::vector<double> hessian_times(std::span<const double> vector);

  // The rest is for a problem that falls into islands, each with its own solve and step length. Parts that
  // are not awake cost next to nothing. Without `divide`, all is one part.

  // Before the first assembly. `parts` has, for each target, the part of each instance. The partition must
  // outlive the minimizer.
  void divide(Partition& partition, std::map<const Attribute*, std::vector<int>> parts);
  // Joins the parts that share an instance of an energy; see Partition::relabel.
  void join_neighbours();
  // With `only`, of those energies, and each part has its own. They are valid until the next call.
  PartEnergies measure_energies(const std::set<const Attribute*>* only = nullptr);

  // Prepares a kernel in single precision for each energy that is added from now on with so many instances.
  void offer_single_precision(int fewest_instances) { fewest_single_ = fewest_instances; }
  bool has_single_precision() const;
  void assemble_as(const HessianChoice& choice) { assemble(true, choice); }
  // Remembers the present values for `move`, and finds the step of held values. It precedes each such solve.
  void aim();
  // After that, if some island `travels`: the solve will take held values to their goals.
  void pull(bool travels);
  void solve_islands(const IslandSolves& solves);
  // The same solve for any right side, with zero on held values. These vectors are by node, in device memory.
  // `solution` is also the guess of the tasks that try one.
  void solve_for(const Vec3* right_side, Vec3* solution, const IslandSolves& solves);
  // The matrix times a vector that is zero on held values, and zero there too.
  void multiply_free(const Vec3* vector, Vec3* result) const;
  // Instead of a solve, after `aim`.
  void set_step(const Vec3* step);
  // After a solve whose report is not finite: throws NotFiniteError or SolverError.
  [[noreturn]] void explain_overflow();
  // The first instance of an energy that is not finite, or else has derivatives that are not, among those
  // owned by a part whose flag is set in `parts` (device memory). It reads the last assembly. Null chooses
  // all.
  std::optional<NotFiniteError> find_fault(const std::uint8_t* parts);
  void move(StepLengths lengths);

  // A straight step that turns a stiff body also stretches it, by the square of the angle. This names a
  // target that is a square matrix A. After `bend_step`, its instances move on parabolas that follow the
  // rotation in dA A⁻¹, and so do the `vectors`, targets on the same primitive whose columns are vectors in
  // space.
  void follow_turns(const Attribute& matrix, std::vector<const Attribute*> vectors = {});
  // After a solve; the next solve's step is straight again. With `screws` a body turns about the axis that
  // the step leaves in place, as one on a hinge or an edge does. With `matrices` the vectors go straight, as
  // in free flight.
  enum class Bend { screws, matrices };
  // The parts that are marked as `straight` are left out.
  void bend_step(Bend bend, const std::uint8_t* straight = nullptr);
  // Instead of a solve: makes the step the straight one from the values of `aim` to the present ones.
  void step_to_present();
  // To device memory, laid out as the target: α dx, and α² times the bend.
  void copy_step(const Attribute& target, StepLengths lengths, double* result) const;
  void copy_bend(const Attribute& target, StepLengths lengths, double* result) const;

  // Keeps, for held values that are awake, the force that holds them after this move.
  void record_reactions(StepLengths lengths);
  const Vec3* reactions() const { return reactions_.data(); }  // by node

  // Valid after an assembly.
  NodeVectors nodes() const;
  NodeSpace::Placement placement(const Attribute& target) const { return space_.placement(target); }

 private:
  friend class ExactHessian;

  struct Energy {
    const Attribute* attribute;
    EnergyOptions options;
    DerivativeKernel derivatives;
  };

  struct Hold {
    Buffer<std::uint8_t> held;
    const double* goals;
  };

  void assemble(bool project, HessianChoice choice);
  // All but the changing terms. Says whether the nodes or the lasting terms are new.
  bool update_structure();
  void assign_owners();
  void set_pattern(std::span<const int> part_of);
  void sort_terms();
  void update_marks();
  void require_target(const Attribute& target, std::size_t instances) const;
  NodeChoice awake_nodes() const { return {owners_.node_parts(), partition_->islands().awake}; }
  SystemMatrix matrix() const { return {space_.target_nodes(), lasting_.hessian(), changing_.hessian()}; }
  std::vector<double> to_host(const Vec3* nodes) const;

  Evaluator* evaluator_;
  NodeSpace space_;
  std::deque<Energy> energies_;
  std::optional<int> fewest_single_;
  bool terms_sorted_ = false;
  TermSet lasting_;
  TermSet changing_;
  LinearSolver solver_;
  std::map<const Attribute*, Hold> holds_;
  std::map<const Attribute*, Buffer<float>> weights_;
  std::map<const Attribute*, const Attribute*> places_;
  std::map<const Attribute*, std::vector<const Attribute*>> turning_;
  bool holds_changed_ = true;
  bool weights_changed_ = true;
  bool defers_pattern_ = false;  // until the first solve, since there may be none
  std::vector<int> deferred_parts_;
  bool is_assembled_ = false;  // since the structure last changed

  Partition whole_;
  Partition* partition_ = &whole_;
  std::map<const Attribute*, std::vector<int>> parts_;
  Ownership owners_;
  TileMasks awake_tiles_;
  TileMasks exact_tiles_;
  TileMasks single_tiles_;
  TileMasks stale_tiles_;
  int marked_version_ = -1;   // of the partition
  int planned_version_ = -1;  // likewise; -1 while no part is left out of the changing terms
  Buffer<LinearTask> task_;
  Buffer<LinearReport> report_;

  bool has_goals_ = false;
  bool has_held_axes_ = false;
  bool travels_ = false;
  bool is_bent_ = false;
  Buffer<std::uint8_t> held_;
  Buffer<std::uint8_t> resting_;
  Buffer<float> node_weights_;
  Buffer<Vec3> gradient_;  // over all nodes
  Buffer<Vec3> step_;
  Buffer<Vec3> bend_;
  Buffer<Vec3> origin_;
  Buffer<Vec3> prescribed_;
  Buffer<Vec3> pull_;
  Buffer<Vec3> right_side_;
  Buffer<double> diagonal_;
  Buffer<Vec3> goals_;
  Buffer<Vec3> reactions_;
  Buffer<Mat3> free_lasting_;  // the blocks of the matrix, with the held axes set apart
  Buffer<Mat3> free_changing_;
  Total total_;
  Stamp totalled_ = -1;
};

}  // namespace yasps
