#pragma once

#include <deque>
#include <span>
#include <vector>

#include "engine/base/error.h"
#include "engine/linear/linear_solver.h"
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

// Newton's method in pieces, for a sum of energies over an ordered list of targets: the energy, its gradient
// g and projected Hessian H, the solution of H dx = g, and the move to x - alpha dx.
// Host vectors list the targets in order, each instance after instance.
class Minimizer {
 public:
  Minimizer(Evaluator& evaluator, std::vector<Attribute*> targets);

  // Kernels are requested now and compiled, all at once, when the first is needed.
  void add_energy(const Attribute& energy, EnergyOptions options = {});
  std::vector<const Attribute*> energies() const;
  const std::vector<Attribute*>& targets() const { return space_.targets(); }
  int dofs() const;

  struct Total {
    double value = 0;
    double magnitude = 0;  // the sum of absolute values, which sets the round-off

    YASPS_HD Total operator+(const Total& other) const {
      return {value + other.value, magnitude + other.magnitude};
    }
  };
  // May be NaN or infinite; `require_finite_energy` then says where.
  Total total_energy();
  void require_finite_energy();

  void assemble(bool project = true);
  // After the targets have moved a little, and nothing else has changed but dynamic primitives: the same,
  // except that fixed primitives keep the Hessian that they have.
  void reassemble();
  // Whether those made most of the last assembly's work, and it was more than a moment's.
  bool gains_by_reassembling() const;
  // Also remembers the present values for `move`. Throws NotFiniteError. With `reuse_step` the last step is
  // the first direction tried.
  LinearReport solve(const LinearOptions& options = {}, bool reuse_step = false);
  void move(double alpha);

  // Held instances of a target are not solved for. They stay, or with `goals` (device memory, laid out as
  // the target, read at each solve) a full step takes them there while the others respond.
  void hold(const Attribute& target, std::span<const std::uint8_t> held, const double* goals = nullptr);
  // The linear tolerance must also hold with each instance's residual weighted thus, by default with 1. With
  // the inverse of its body's mass, a heavy body cannot hide a light one's error.
  void weigh_residual(const Attribute& target, std::span<const float> weights);
  // Says, before the first assembly, where a target's instances are in space, for the multilevel
  // preconditioner. By default the target's own first values are taken for that.
  void locate(const Attribute& target, const Attribute& places);
  // The largest distance of a held value from its goal, as of the last solve.
  double distance_to_goals() const { return distance_to_goals_; }
  // g·dx of the last solve, and dx'H dx.
  struct Slope {
    double first = 0;
    double second = 0;
  };
  Slope slope();
  // Assembles where `move` has led, and gives g·dx with the gradient there.
  double present_slope();
  // Whether round-off could explain this rise of the energy, but not the slope.
  bool slope_outweighs(double rise) const;

  // The largest entry of the step among these targets.
  double largest_step(const std::vector<Attribute*>& targets) const;
  // To device memory, laid out as the target.
  void copy_step(const Attribute& target, double* result) const;
  void copy_gradient(const Attribute& target, double* result) const;
  // The gradient after the last `move`, to first order. On held instances it is the force that holds them.
  std::vector<double> moved_gradient(const Attribute& target) const;
  // Of the last assembly, without the held instances.
  double gradient_norm() const;

  std::vector<double> gradient() const { return to_host(gradient_.data()); }
  std::vector<double> step() const { return to_host(step_.data()); }
  std::vector<double> hessian_times(std::span<const double> vector);

 private:
  struct Energy {
    const Attribute* attribute;
    EnergyOptions options;
    DerivativeKernel derivatives;
  };

  struct Hold {
    Buffer<std::uint8_t> held;
    const double* goals;
  };

  void assemble(bool project, bool keeps_hessian);
  // All but the changing terms. Says whether the nodes were renumbered.
  bool update_structure();
  void set_pattern();
  void sort_terms();
  void mark_all_nodes();
  void require_target(const Attribute& target, std::size_t instances) const;
  SystemMatrix matrix() const { return {space_.target_nodes(), lasting_.hessian(), changing_.hessian()}; }
  std::vector<double> to_host(const Vec3* nodes) const;

  Evaluator* evaluator_;
  NodeSpace space_;
  std::deque<Energy> energies_;
  bool terms_sorted_ = false;
  TermSet lasting_;
  TermSet changing_;
  LinearSolver solver_;
  std::map<const Attribute*, Hold> holds_;
  std::map<const Attribute*, Buffer<float>> weights_;
  std::map<const Attribute*, const Attribute*> places_;
  bool marks_changed_ = true;
  double distance_to_goals_ = 0;
  double slope_ = 0;
  double moved_ = 0;
  double assembled_at_ = 0;  // the move at which the gradient was taken
  Buffer<std::uint8_t> held_;
  Buffer<float> node_weights_;
  Buffer<Vec3> gradient_;  // over all nodes
  Buffer<Vec3> step_;
  Buffer<Vec3> origin_;
  Buffer<Vec3> prescribed_;
  Buffer<Vec3> goals_;
  Total total_;
  Stamp totalled_ = -1;
};

}  // namespace yasps
