#include "engine/minimizer/minimizer.h"

#include <algorithm>
#include <limits>

#include "engine/minimizer/target_vectors.h"

namespace yasps {
namespace {

constexpr double kPrescribedTolerance = 1e-6;

// As compiler/runtime/project.h takes it.
double mode_of(Projection projection) {
  if (projection == Projection::none) return 0;
  return projection == Projection::abs ? 2 : 1;
}

}  // namespace

Minimizer::Minimizer(Evaluator& evaluator, std::vector<Attribute*> targets)
    : evaluator_(&evaluator),
      space_(evaluator, std::move(targets)),
      lasting_(evaluator.device(), true),
      changing_(evaluator.device(), false),
      solver_(evaluator.device()),
      held_(evaluator.device()),
      node_weights_(evaluator.device()),
      gradient_(evaluator.device()),
      step_(evaluator.device()),
      origin_(evaluator.device()),
      prescribed_(evaluator.device()),
      goals_(evaluator.device()) {}

void Minimizer::add_energy(const Attribute& energy, EnergyOptions options) {
  if (!energy.shape().is_scalar()) {
    throw ModelError("an energy must be a scalar, but '", energy.path(), "' is ", energy.shape().name());
  }
  DerivativeKernel derivatives = energy_kernel(
      evaluator_->jit(), energy, [this](const Attribute& attribute) { return space_.varies(attribute); },
      {options.projection != Projection::none, options.assembly == Assembly::fused});
  space_.include(derivatives.ports);
  evaluator_->prepare(energy);
  evaluator_->prepare(derivatives.kernel);
  evaluator_->prepare(derivatives.steady_hessian);
  evaluator_->prepare(derivatives.gradient_alone);
  energies_.push_back({&energy, options, std::move(derivatives)});
  terms_sorted_ = false;
  totalled_ = -1;
}

std::vector<const Attribute*> Minimizer::energies() const {
  std::vector<const Attribute*> result;
  for (const Energy& energy : energies_) result.push_back(energy.attribute);
  return result;
}

int Minimizer::dofs() const {
  std::size_t total = 0;
  for (const Attribute* target : targets()) total += target->size();
  return static_cast<int>(total);
}

Minimizer::Total Minimizer::total_energy() {
  if (totalled_ == evaluator_->scene().now()) return total_;
  evaluator_->compute_together(energies());
  std::vector<std::span<const double>> arrays;
  for (const Energy& energy : energies_)
    arrays.emplace_back(evaluator_->values(*energy.attribute), energy.attribute->size());
  total_ = sum_arrays(evaluator_->device(), arrays);
  totalled_ = evaluator_->scene().now();
  return total_;
}

void Minimizer::require_finite_energy() {
  if (is_finite(total_energy().value)) return;
  for (const Energy& energy : energies_) {
    const std::vector<double> values = evaluator_->read(*energy.attribute);
    const auto fault = std::ranges::find_if(values, [](double value) { return !is_finite(value); });
    if (fault != values.end())
      throw NotFiniteError(*energy.attribute, static_cast<int>(fault - values.begin()), false);
  }
  throw SolverError("the total energy overflows");
}

void Minimizer::sort_terms() {
  lasting_.clear();
  changing_.clear();
  const auto add = [&](const TermSet::Term& term) {
    if (term.derivatives->kernel.code == nullptr) return;
    (term.derivatives->kernel.domain->is_dynamic() ? changing_ : lasting_).add(term);
  };
  for (const Energy& energy : energies_)
    add({&energy.derivatives, energy.attribute, nullptr, mode_of(energy.options.projection)});
  // Curvature belongs to no one energy. It is clamped unless every energy wants its exact Hessian.
  const bool exact = std::ranges::all_of(
      energies_, [](const Energy& e) { return e.options.projection == Projection::none; });
  for (const NodeSpace::Piece& piece : space_.pieces()) {
    add({&piece.curvature, piece.attribute, &piece, mode_of(exact ? Projection::none : Projection::clamp)});
  }
  terms_sorted_ = true;
}

bool Minimizer::update_structure() {
  if (!terms_sorted_) sort_terms();
  const bool renumbered = space_.update_structure();
  const bool repatterned = lasting_.plan_blocks(space_, renumbered);
  if (repatterned) lasting_.plan_sums(space_);

  if (renumbered) {
    for (Buffer<Vec3>* vector : {&step_, &origin_}) vector->zero(space_.target_nodes());
  }
  if (repatterned) set_pattern();
  if (renumbered || marks_changed_) mark_all_nodes();
  return renumbered;
}

void Minimizer::set_pattern() {
  Buffer<Vec3> points(evaluator_->device());
  points.zero(space_.target_nodes());
  for (const Attribute* target : targets()) {
    const auto place = places_.find(target);
    if (place == places_.end()) {
      copy_to_nodes({space_, *target}, target->values(), points.data());
    } else {
      mark_nodes({space_, *target}, evaluator_->values_as<Vec3>(*place->second), points.data());
    }
  }
  solver_.set_pattern(lasting_.hessian(), space_.row_groups(), points.download());
}

void Minimizer::require_target(const Attribute& target, std::size_t instances) const {
  if (std::ranges::count(targets(), &target) == 0) throw ModelError("'", target.path(), "' is not a target");
  if (static_cast<int>(instances) != target.domain().count()) {
    throw ModelError("'", target.path(), "' has ", target.domain().count(),
                     " instances, but its holds or weights are for ", instances);
  }
}

void Minimizer::mark_all_nodes() {
  held_.zero(space_.target_nodes());
  node_weights_.upload(std::vector<float>(space_.target_nodes(), 1));
  for (const auto& [target, hold] : holds_) {
    require_target(*target, hold.held.size());
    mark_nodes({space_, *target}, hold.held.data(), held_.data());
  }
  for (const auto& [target, weights] : weights_) {
    require_target(*target, weights.size());
    mark_nodes({space_, *target}, weights.data(), node_weights_.data());
  }
  marks_changed_ = false;
}

void Minimizer::assemble(bool project) { assemble(project, false); }

bool Minimizer::gains_by_reassembling() const {
  // An old Hessian may cost an iteration now and then, and a GPU computes a small one in no time.
  const std::size_t fewest = evaluator_->device().is_cuda() ? 1'000'000 : 20'000;
  return lasting_.block_count() > std::max(fewest, changing_.block_count());
}

void Minimizer::reassemble() { assemble(true, true); }

void Minimizer::assemble(bool project, bool keeps_hessian) {
  const bool renumbered = update_structure();
  const bool new_jacobian = space_.update_jacobian();
  moved_ = assembled_at_ = 0;
  Vec3* gradient = gradient_.zero(space_.size());
  const auto gather_lasting = [&] {
    if (!keeps_hessian) lasting_.gather_hessian(space_, new_jacobian);
  };
  // Planning is many small steps, each of which the host waits for, so a GPU runs the kernels beside it.
  Device& device = evaluator_->device();
  device.aside([&] {
    keeps_hessian ? lasting_.launch_gradients(*evaluator_)
                  : lasting_.launch(*evaluator_, space_, 0, gradient, project);
    lasting_.add_gradient(gradient);
    if (!lasting_.has_curvature()) gather_lasting();
  });
  const bool replanned = changing_.plan_blocks(space_, renumbered);
  device.aside([&] { changing_.launch(*evaluator_, space_, 0, gradient, project); });
  if (replanned) changing_.plan_sums(space_);
  device.rejoin();
  changing_.add_gradient(gradient);
  for (int level = space_.levels() - 1; level > 0; --level) {
    if (!keeps_hessian) lasting_.launch(*evaluator_, space_, level, gradient, project);
    changing_.launch(*evaluator_, space_, level, gradient, project);
    space_.pull_back(level, gradient);
  }
  if (lasting_.has_curvature()) gather_lasting();
  changing_.gather_hessian(space_, new_jacobian);
}

void Minimizer::hold(const Attribute& target, std::span<const std::uint8_t> held, const double* goals) {
  require_target(target, held.size());
  holds_.insert_or_assign(&target, Hold{Buffer<std::uint8_t>(evaluator_->device(), held), goals});
  marks_changed_ = true;
}

void Minimizer::weigh_residual(const Attribute& target, std::span<const float> weights) {
  require_target(target, weights.size());
  weights_.insert_or_assign(&target, Buffer<float>(evaluator_->device(), weights));
  marks_changed_ = true;
}

void Minimizer::locate(const Attribute& target, const Attribute& places) {
  require_target(target, target.domain().count());
  if (&places.domain() != &target.domain() || places.shape().size() != 3)
    throw ModelError("'", places.path(), "' must be a 3-vector for each instance of '", target.path(), "'");
  places_[&target] = &places;
}

LinearReport Minimizer::solve(const LinearOptions& options, bool reuse_step) {
  if (gradient_.count() != space_.size() || !terms_sorted_ || marks_changed_) assemble();
  targets_to_nodes(space_, origin_.data());
  distance_to_goals_ = 0;
  if (std::ranges::any_of(holds_, [](const auto& hold) { return hold.second.goals != nullptr; })) {
    goals_.assign(origin_.data(), origin_.size());
    for (const auto& [target, hold] : holds_) {
      if (hold.goals != nullptr) copy_to_nodes({space_, *target}, hold.goals, goals_.data());
    }
    distance_to_goals_ = prescribe_step(evaluator_->device(), origin_.count(), origin_.data(), goals_.data(),
                                        held_.data(), prescribed_.resize(origin_.size()));
  }
  // A prescribed move puts most of the right side on the rows next to the held ones, above all across a stiff
  // contact. The usual tolerance could be met by moving those alone, which would crush the body.
  LinearOptions tightened = options;
  if (distance_to_goals_ > 0) tightened.tolerance = std::min(options.tolerance, kPrescribedTolerance);
  const LinearReport report = solver_.solve(
      {matrix(), gradient_.data(), held_.data(), node_weights_.data(),
       distance_to_goals_ > 0 ? prescribed_.data() : nullptr, reuse_step ? step_.data() : nullptr},
      tightened, step_.data());
  slope_ = report.slope;
  if (report.finite) return report;
  require_finite_energy();
  for (TermSet* terms : {&lasting_, &changing_}) {
    if (const auto fault = terms->find_fault())
      throw NotFiniteError(*fault->attribute, fault->instance, true);
  }
  throw SolverError("the linear solve overflowed; look for a stiffness or a mass that is extreme");
}

void Minimizer::move(double alpha) {
  moved_ = alpha;
  move_targets(space_, {origin_.data(), step_.data(), alpha, held_.data(),
                        distance_to_goals_ > 0 ? goals_.data() : nullptr});
}

// Without a prescribed part, CG's solution has dx'H dx = g·dx.
Minimizer::Slope Minimizer::slope() {
  return {slope_,
          distance_to_goals_ > 0 ? quadratic_form(evaluator_->device(), matrix(), step_.data()) : slope_};
}

double Minimizer::present_slope() {
  const double alpha = moved_;
  assemble();
  moved_ = assembled_at_ = alpha;
  return free_dot(evaluator_->device(), space_.target_nodes(), gradient_.data(), step_.data(), held_.data());
}

// The energy's terms are as large as H_ii x_i², and the gradient's as H_ii x_i, however small their sums.
bool Minimizer::slope_outweighs(double rise) const {
  const auto round_off = [&](const Buffer<Vec3>& along) {
    return std::numeric_limits<double>::epsilon() * diagonal_form(evaluator_->device(), space_.target_nodes(),
                                                                  lasting_.hessian(), origin_.data(),
                                                                  along.data());
  };
  return rise <= round_off(origin_) && slope_ > round_off(step_);
}

double Minimizer::largest_step(const std::vector<Attribute*>& targets) const {
  double largest = 0;
  for (const Attribute* target : targets)
    largest = std::max(largest, largest_entry({space_, *target}, step_.data()));
  return largest;
}

void Minimizer::copy_step(const Attribute& target, double* result) const {
  copy_from_nodes({space_, target}, step_.data(), result);
}

void Minimizer::copy_gradient(const Attribute& target, double* result) const {
  copy_from_nodes({space_, target}, gradient_.data(), result);
}

std::vector<double> Minimizer::moved_gradient(const Attribute& target) const {
  Device& device = evaluator_->device();
  Buffer<Vec3> change(device, space_.target_nodes());
  multiply(device, matrix(), step_.data(), change.data());
  Buffer<double> values(device, target.size());
  copy_gradient(target, values.data());
  std::vector<double> result = values.download();
  copy_from_nodes({space_, target}, change.data(), values.data());
  std::ranges::transform(result, values.download(), result.begin(),
                         [&](double g, double h) { return g - (moved_ - assembled_at_) * h; });
  return result;
}

double Minimizer::gradient_norm() const {
  return std::sqrt(free_dot(evaluator_->device(), space_.target_nodes(), gradient_.data(), gradient_.data(),
                            held_.data()));
}

std::vector<double> Minimizer::to_host(const Vec3* nodes) const {
  Buffer<double> values(evaluator_->device(), dofs());
  double* next = values.data();
  for (const Attribute* target : targets()) {
    copy_from_nodes({space_, *target}, nodes, next);
    next += target->size();
  }
  return values.download();
}

std::vector<double> Minimizer::hessian_times(std::span<const double> vector) {
  if (count_of(vector) != dofs())
    throw ModelError("the vector has ", vector.size(), " entries, not ", dofs());
  Device& device = evaluator_->device();
  const Buffer<double> values(device, vector);
  Buffer<Vec3> nodes(device);
  nodes.zero(2 * static_cast<std::size_t>(space_.target_nodes()));
  const double* next = values.data();
  for (const Attribute* target : targets()) {
    copy_to_nodes({space_, *target}, next, nodes.data());
    next += target->size();
  }
  multiply(device, matrix(), nodes.data(), nodes.data() + space_.target_nodes());
  return to_host(nodes.data() + space_.target_nodes());
}

}  // namespace yasps
