#include "engine/minimizer/minimizer.h"

#include <algorithm>

#include "engine/minimizer/matrix_kernels.h"
#include "engine/minimizer/node_kernels.h"
#include "engine/minimizer/target_vectors.h"

namespace yasps {
namespace {

constexpr Role kOnePart[] = {Role::free};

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
      whole_(evaluator.device(), kOnePart),
      owners_(evaluator.device()),
      awake_tiles_(evaluator.device()),
      exact_tiles_(evaluator.device()),
      single_tiles_(evaluator.device()),
      stale_tiles_(evaluator.device()),
      task_(evaluator.device()),
      report_(evaluator.device(), 1),
      held_(evaluator.device()),
      resting_(evaluator.device()),
      node_weights_(evaluator.device()),
      gradient_(evaluator.device()),
      step_(evaluator.device()),
      bend_(evaluator.device()),
      origin_(evaluator.device()),
      prescribed_(evaluator.device()),
      pull_(evaluator.device()),
      right_side_(evaluator.device()),
      diagonal_(evaluator.device()),
      goals_(evaluator.device()),
      reactions_(evaluator.device()),
      free_lasting_(evaluator.device()),
      free_changing_(evaluator.device()) {}

void Minimizer::add_energy(const Attribute& energy, EnergyOptions options) {
  if (!energy.shape().is_scalar()) {
    throw ModelError("an energy must be a scalar, but '", energy.path(), "' is ", energy.shape().name());
  }
  DerivativeKernel derivatives = energy_kernel(
      evaluator_->jit(), energy, [this](const Attribute& attribute) { return space_.varies(attribute); },
      {options.projection != Projection::none, options.assembly == Assembly::fused,
       fewest_single_ && energy.domain().count() >= *fewest_single_});
  space_.include(derivatives.ports);
  evaluator_->prepare(energy);
  evaluator_->prepare(derivatives.kernel);
  evaluator_->prepare(derivatives.steady_hessian);
  evaluator_->prepare(derivatives.gradient_alone);
  evaluator_->prepare(derivatives.single);
  energies_.push_back({&energy, options, std::move(derivatives)});
  terms_sorted_ = false;
  totalled_ = -1;
}

bool Minimizer::has_constant_energies() const {
  return std::ranges::any_of(energies_,
                             [](const Energy& energy) { return energy.derivatives.ports.empty(); });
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
  if (renumbered) {
    for (Buffer<Vec3>* vector : {&step_, &origin_, &reactions_}) vector->zero(space_.target_nodes());
    bend_.zero(turning_.empty() ? 0 : space_.target_nodes());
    holds_changed_ = weights_changed_ = true;
  }
  if (repatterned) {
    lasting_.plan_sums(space_);
    assign_owners();
    is_assembled_ = false;
    marked_version_ = -1;
  }
  update_marks();
  return repatterned;
}

void Minimizer::assign_owners() {
  Buffer<int> by_node(evaluator_->device());
  by_node.zero(space_.target_nodes());
  for (const auto& [target, parts] : parts_) {
    require_target(*target, parts.size());
    mark_nodes({space_, *target}, Buffer<int>(by_node.device(), parts).data(), by_node.data());
  }
  const std::vector<int> part_of = by_node.download();
  std::vector<Ownership::Energy> energies;
  for (const Energy& energy : energies_) {
    if (!energy.derivatives.ports.empty()) energies.push_back({energy.attribute, &energy.derivatives.ports});
  }
  owners_.assign(space_, *partition_, part_of, std::move(energies));
  if (defers_pattern_) {
    deferred_parts_ = part_of;
  } else {
    set_pattern(part_of);
  }
}

void Minimizer::set_pattern(std::span<const int> part_of) {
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
  solver_.set_pattern(lasting_.hessian(),
                      {space_.row_groups(), points.download(), part_of, partition_->worlds(),
                       download(evaluator_->device(), partition_->roles(), partition_->parts())});
}

void Minimizer::require_target(const Attribute& target, std::size_t instances) const {
  if (std::ranges::count(targets(), &target) == 0) throw ModelError("'", target.path(), "' is not a target");
  if (static_cast<int>(instances) != target.domain().count()) {
    throw ModelError("'", target.path(), "' has ", target.domain().count(),
                     " instances, but its holds or weights are for ", instances);
  }
}

void Minimizer::update_marks() {
  if (std::exchange(weights_changed_, false)) {
    node_weights_.upload(std::vector<float>(space_.target_nodes(), 1));
    for (const auto& [target, weights] : weights_) {
      require_target(*target, weights.size());
      mark_nodes({space_, *target}, weights.data(), node_weights_.data());
    }
  }
  if (holds_changed_) {
    held_.zero(space_.target_nodes());
    for (const auto& [target, hold] : holds_) {
      require_target(*target, hold.held.size());
      mark_nodes({space_, *target}, hold.held.data(), held_.data());
    }
  }
  if (!std::exchange(holds_changed_, false) && marked_version_ == partition_->version()) return;
  marked_version_ = partition_->version();
  mark_resting(held_.device(), held_.count(), held_.data(), awake_nodes(), resting_.resize(held_.size()));
  partition_->some_asleep() ? owners_.mask(partition_->islands().awake, awake_tiles_)
                            : awake_tiles_.allow_all();
}

// With curvature, the blocks of all parts are gathered at once, so they must all have one precision. A
// world's must not depend on another's.
bool Minimizer::has_single_precision() const {
  return lasting_.has_single() && (!lasting_.has_curvature() || partition_->worlds() == 0);
}

void Minimizer::assemble(bool project) { assemble(project, {partition_->islands().awake}); }

void Minimizer::assemble(bool project, HessianChoice choice) {
  update_structure();
  // The first assembly leaves nothing out, so that every block has a value.
  const bool is_first = !std::exchange(is_assembled_, true);
  // Parts that do not move are left out along with those that sleep. That changes the order of sums, so with
  // worlds it must not depend on whether any sleeps.
  const bool leaves_out = partition_->worlds() > 0 || (partition_->some_asleep() && !is_first);
  if (is_first) {
    awake_tiles_.allow_all();
    marked_version_ = -1;
    choice = {partition_->islands().awake};
  }
  if (choice.single == nullptr || !has_single_precision() ||
      (lasting_.has_curvature() && choice.exact != nullptr))
    choice = {choice.fresh, choice.stale, nullptr, choice.fresh};
  const bool renews = choice.fresh != nullptr;
  const bool is_mixed =
      (renews && choice.stale != nullptr) || (choice.single != nullptr && choice.exact != nullptr);
  const NodeChoice awake = leaves_out ? awake_nodes() : NodeChoice{};
  // The parts that one set of kernels is for. Each set rounds its gradients differently and writes whole
  // tiles, which others may share, so its results are gathered before the next runs.
  struct Share {
    bool has_any;
    const TileMasks& tiles;
    NodeChoice nodes;
  };
  const auto share_of = [&](const std::uint8_t* parts, TileMasks& tiles) -> Share {
    if (parts == nullptr || !is_mixed) return {parts != nullptr, awake_tiles_, awake};
    owners_.mask(parts, tiles);
    return {true, tiles, {owners_.node_parts(), parts}};
  };
  const Share stale = share_of(choice.stale, stale_tiles_);
  const Share single = share_of(choice.single, single_tiles_);
  const Share exact = share_of(choice.exact, exact_tiles_);
  const Share& last = exact.has_any ? exact : single;
  const bool new_jacobian = space_.update_jacobian(awake_tiles_);
  Vec3* gradient = gradient_.zero(space_.size());
  const auto gather_lasting = [&](const Share& share) {
    if (renews) lasting_.gather_hessian(space_, new_jacobian, is_first ? NodeChoice{} : share.nodes);
  };
  // Planning is many small steps, each of which the host waits for, so a GPU runs the kernels beside it.
  Device& device = evaluator_->device();
  device.aside([&] {
    if (stale.has_any) {
      lasting_.launch_gradients(*evaluator_, stale.tiles);
      lasting_.add_gradient(gradient, stale.nodes);
    }
    for (const Share* share : {&single, &exact}) {
      if (!share->has_any) continue;
      lasting_.launch(*evaluator_, space_, 0, gradient, project, share->tiles, share == &single);
      lasting_.add_gradient(gradient, share->nodes);
      if (!lasting_.has_curvature()) gather_lasting(*share);
    }
  });
  const int version = leaves_out ? partition_->version() : -1;
  const bool replanned =
      changing_.plan_blocks(space_, std::exchange(planned_version_, version) != version || is_first, awake);
  device.aside([&] { changing_.launch(*evaluator_, space_, 0, gradient, project, awake_tiles_); });
  if (replanned) changing_.plan_sums(space_);
  device.rejoin();
  changing_.add_gradient(gradient);
  for (int level = space_.levels() - 1; level > 0; --level) {
    if (renews) lasting_.launch(*evaluator_, space_, level, gradient, project, last.tiles);
    changing_.launch(*evaluator_, space_, level, gradient, project, awake_tiles_);
    space_.pull_back(level, gradient);
  }
  if (lasting_.has_curvature()) gather_lasting(last);
  changing_.gather_hessian(space_, new_jacobian);
  write_diagonal(device, matrix(), is_first ? NodeChoice{} : awake, diagonal_.resize(space_.target_nodes()));
}

void Minimizer::hold(const Attribute& target, std::span<const std::uint8_t> held, const double* goals) {
  require_target(target, held.size());
  Hold& hold =
      holds_.try_emplace(&target, Hold{Buffer<std::uint8_t>(evaluator_->device()), goals}).first->second;
  hold.held.upload(held);
  hold.goals = goals;
  holds_changed_ = true;
  has_goals_ = std::ranges::any_of(holds_, [](const auto& each) { return each.second.goals != nullptr; });
}

void Minimizer::weigh_residual(const Attribute& target, std::span<const float> weights) {
  require_target(target, weights.size());
  weights_.insert_or_assign(&target, Buffer<float>(evaluator_->device(), weights));
  weights_changed_ = true;
}

void Minimizer::locate(const Attribute& target, const Attribute& places) {
  require_target(target, target.domain().count());
  if (&places.domain() != &target.domain() || places.shape().size() != 3)
    throw ModelError("'", places.path(), "' must be a 3-vector for each instance of '", target.path(), "'");
  places_[&target] = &places;
}

LinearReport Minimizer::solve(const LinearOptions& options, bool reuse_step) {
  if (partition_ != &whole_) throw ModelError("a minimizer that is divided solves island by island");
  if (!is_assembled_ || !terms_sorted_) assemble();
  aim();
  pull(true);
  Device& device = evaluator_->device();
  const int nodes = space_.target_nodes();
  const bool travels = has_goals_ && dot_nodes(device, nodes, prescribed_.data(), prescribed_.data()) > 0;
  LinearOptions tightened = options;
  if (travels) tightened.tolerance = std::min(options.tolerance, kPrescribedTolerance);
  task_.upload(std::vector<LinearTask>{{tightened.tolerance, reuse_step}});
  report_.upload(std::vector<LinearReport>{{0, 0, true}});
  solve_islands({tightened, task_.data(), report_.data()});
  LinearReport report = report_.read(0);
  if (!report.finite) explain_overflow();
  report.slope = dot_nodes(device, nodes, gradient_.data(), step_.data());
  return report;
}

void Minimizer::divide(Partition& partition, std::map<const Attribute*, std::vector<int>> parts) {
  partition_ = &partition;
  parts_ = std::move(parts);
  lasting_.set_worlds(partition.worlds());
  terms_sorted_ = false;
}

void Minimizer::join_neighbours() {
  update_structure();
  owners_.join_neighbours(space_, *partition_);
}

PartEnergies Minimizer::measure_energies(const std::set<const Attribute*>* only) {
  update_structure();
  return owners_.measure(*evaluator_, space_, *partition_, awake_tiles_, only);
}

void Minimizer::aim() {
  update_structure();
  targets_to_nodes(space_, origin_.data());
  travels_ = false;
  if (!has_goals_) return;
  goals_.assign(origin_.data(), origin_.size());
  for (const auto& [target, hold] : holds_) {
    if (hold.goals != nullptr) copy_to_nodes({space_, *target}, hold.goals, goals_.data());
  }
  prescribe_step(evaluator_->device(), origin_.count(), origin_.data(), goals_.data(), held_.data(),
                 awake_nodes(), prescribed_.resize(origin_.size()));
}

void Minimizer::pull(bool travels) {
  // Whether a world's held values travel must not depend on another's.
  travels_ = has_goals_ && (travels || partition_->worlds() > 0);
  if (travels_) multiply(evaluator_->device(), matrix(), prescribed_.data(), pull_.resize(origin_.size()));
}

void Minimizer::solve_islands(const IslandSolves& solves) {
  Device& device = evaluator_->device();
  const int nodes = space_.target_nodes();
  is_bent_ = false;
  if (travels_) add_nodes(device, nodes, gradient_.data(), -1, pull_.data(), right_side_.resize(nodes));
  solve_for(travels_ ? right_side_.data() : gradient_.data(), step_.data(), solves);
  if (travels_) add_nodes(device, nodes, step_.data(), 1, prescribed_.data(), step_.data());
}

void Minimizer::solve_for(const Vec3* right_side, Vec3* solution, const IslandSolves& solves) {
  Device& device = evaluator_->device();
  const int nodes = space_.target_nodes();
  if (!deferred_parts_.empty()) set_pattern(std::exchange(deferred_parts_, {}));
  SystemMatrix system = matrix();
  if (has_held_axes_) {
    system.lasting = set_held_axes_apart(system.lasting, nodes, held_.data(), awake_nodes(), free_lasting_);
    system.changing =
        set_held_axes_apart(system.changing, nodes, held_.data(), awake_nodes(), free_changing_);
    clear_held_axes(device, nodes, held_.data(), right_side, right_side_.resize(nodes));
    right_side = right_side_.data();
  }
  solver_.solve(
      {system, right_side, partition_->islands(), partition_->awake_islands(), owners_.node_parts(),
       solves.tasks, solves.options, resting_.data(), node_weights_.data(), solves.force_weights, solution},
      solution, solves.reports, solves.pause);
  // The preconditioner's coarse level mixes the axes, so the solution is not exactly zero there.
  if (has_held_axes_) clear_held_axes(device, nodes, held_.data(), solution, solution);
}

void Minimizer::multiply_free(const Vec3* vector, Vec3* result) const {
  multiply(evaluator_->device(), matrix(), vector, result);
  clear_held_axes(evaluator_->device(), space_.target_nodes(), held_.data(), result, result);
}

void Minimizer::set_step(const Vec3* step) {
  is_bent_ = false;
  step_.assign(step, step_.size());
}

void Minimizer::step_to_present() {
  is_bent_ = false;
  targets_to_nodes(space_, step_.data());
  add_nodes(evaluator_->device(), step_.count(), origin_.data(), -1, step_.data(), step_.data());
}

void Minimizer::explain_overflow() {
  require_finite_energy();
  if (const auto fault = find_fault(nullptr)) throw NotFiniteError(*fault);
  throw SolverError("the linear solve overflowed; look for a stiffness or a mass that is extreme");
}

std::optional<NotFiniteError> Minimizer::find_fault(const std::uint8_t* parts) {
  update_structure();
  Device& device = evaluator_->device();
  const ChosenInstances choice{{owners_.node_parts(), partition_->roles()}, parts};
  Buffer<int> nodes(device);
  for (const Energy& energy : energies_) {
    const Domain& domain = energy.attribute->domain();
    ChosenInstances instances = choice;
    instances.count = domain.count();
    instances.ports = count_of(energy.derivatives.ports);
    instances.nodes = nodes.resize(static_cast<std::size_t>(instances.count) * instances.ports);
    space_.write_nodes({{&energy.derivatives.ports, &domain, nodes.data()}});
    const int instance = first_fault(device, instances, evaluator_->values(*energy.attribute), 1);
    if (instance < instances.count) return NotFiniteError(*energy.attribute, instance, false);
  }
  if (!is_assembled_) return std::nullopt;
  for (TermSet* terms : {&lasting_, &changing_}) {
    if (const auto fault = terms->find_fault(space_, choice))
      return NotFiniteError(*fault->attribute, fault->instance, true);
  }
  return std::nullopt;
}

void Minimizer::move(StepLengths lengths) {
  move_targets(space_, {origin_.data(), step_.data(), is_bent_ ? bend_.data() : nullptr, lengths,
                        owners_.node_parts(), held_.data(), has_goals_ ? goals_.data() : nullptr});
}

void Minimizer::follow_turns(const Attribute& matrix, std::vector<const Attribute*> vectors) {
  vectors.push_back(&matrix);
  for (const Attribute* target : vectors) {
    require_target(*target, matrix.domain().count());
    if (matrix.shape().cols != target->shape().rows || matrix.shape().cols > 3)
      throw ModelError("'", matrix.path(), "' cannot turn '", target->path(), "'");
  }
  turning_[&matrix] = std::move(vectors);
  bend_.zero(step_.size());
}

void Minimizer::bend_step(Bend bend, const std::uint8_t* straight) {
  is_bent_ = !turning_.empty();
  if (bend == Bend::matrices) bend_.zero(bend_.size());
  for (const auto& [matrix, targets] : turning_) {
    std::vector<TargetLayout> layouts;
    for (const Attribute* target : targets) {
      if (bend == Bend::screws || target == matrix) layouts.emplace_back(space_, *target);
    }
    bend_steps({space_, *matrix}, layouts, matrix->shape().rows, origin_.data(), step_.data(), bend_.data());
  }
  if (is_bent_ && straight != nullptr) clear_parts(owners_.node_parts(), straight, bend_);
}

void Minimizer::copy_step(const Attribute& target, StepLengths lengths, double* result) const {
  copy_scaled({space_, target}, step_.data(), lengths, owners_.node_parts(), 1, result);
}

void Minimizer::copy_bend(const Attribute& target, StepLengths lengths, double* result) const {
  copy_scaled({space_, target}, bend_.data(), is_bent_ ? lengths : StepLengths{}, owners_.node_parts(), 2,
              result);
}

void Minimizer::record_reactions(StepLengths lengths) {
  write_reactions(evaluator_->device(), nodes(), lengths, awake_nodes(), reactions_.data());
}

NodeVectors Minimizer::nodes() const {
  return {owners_.node_runs(),
          owners_.node_parts(),
          held_.data(),
          matrix(),
          gradient_.data(),
          origin_.data(),
          has_goals_ ? prescribed_.data() : nullptr,
          step_.data(),
          travels_ ? pull_.data() : nullptr,
          diagonal_.data(),
          node_weights_.data()};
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
