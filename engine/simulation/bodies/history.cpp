#include "engine/simulation/bodies/history.h"

#include "engine/simulation/bodies/history_kernels.h"

namespace yasps {
namespace {

Matrix extrapolate(const Matrix& weights, const std::array<Matrix, 3>& y) {
  const Matrix base = y[0] + Matrix(weights[1]) * (y[0] - y[1]);
  return y[1].entries() == y[2].entries() ? base : base + Matrix(weights[2]) * (y[1] - y[2]);
}

std::array<Matrix, 3> values_of(const std::array<Attribute*, 3>& levels) {
  return {*levels[0], *levels[1], *levels[2]};
}

// Particles do not turn together, and a vertex that a pin holds does not turn with its body.
bool turns_as_one(const Instance& instance) {
  return instance.is_free() && (instance.uniform_strain || (instance.body->pins.empty() &&
                                                            instance.shape->elements != Elements::points));
}

}  // namespace

History::History(ModelContext& context, PrimitiveUnion& points, const Attribute& world,
                 const std::vector<Instance>& instances, const std::vector<int>& instance_of)
    : context_(&context),
      world_(&world),
      instance_of_(context.device(), instance_of),
      schemes_(context.device()),
      may_spin_(context.device()),
      meter_(context.device(), instances),
      start_motions_(context.device(), std::vector<BulkMotion>(instances.size())),
      motions_(context.device(), std::vector<BulkMotion>(instances.size())),
      past_steps_(context.device()),
      no_steps_(context.device()),
      instance_weights_(context.device(), instances.size()),
      view_{context.clocks().view().clocks} {
  const Integrator integrator = context.spec().time.integrator;
  const int levels = integrator == Integrator::automatic ? 3 : (integrator == Integrator::bdf2 ? 2 : 1);
  add_past(points, levels);
  if (levels > 1) {
    weights_ = &points.add_constant("step weights", kVector3);
    view_.schemes = schemes_.zero(instances.size());
    view_.past = past_steps_.zero(instances.size());
    no_steps_.zero(instances.size());
    context.state().add("integrator/past steps", past_steps_, context.clocks().instances());
  }
  if (integrator == Integrator::automatic) {
    turns_ = &points.add_constant("turn", kMatrix3);
    std::vector<std::uint8_t> flags;
    for (const Instance& instance : instances) flags.push_back(turns_as_one(instance) ? 1 : 0);
    may_spin_.upload(flags);
  }
  if (!context.spec().time.is_static()) add_prediction(points);
}

void History::add_past(PrimitiveUnion& points, int levels) {
  const std::array<std::array<const char*, 2>, 3> names{
      {{"bodies/previous", "bodies/velocity"},
       {"integrator/older positions", "integrator/older velocities"},
       {"integrator/oldest positions", "integrator/oldest velocities"}}};
  for (int k = 0; k < 3; ++k) {
    positions_[k] = k < levels ? &points.add_constant(text("position ", k), kVector3) : positions_[k - 1];
    velocities_[k] = k < levels ? &points.add_constant(text("velocity ", k), kVector3) : velocities_[k - 1];
    if (k >= levels) continue;
    context_->state().add(names[k][0], *positions_[k]);
    context_->state().add(names[k][1], *velocities_[k]);
    context_->add_update(*positions_[k], k == 0 ? world_->value() : positions_[k - 1]->value());
    if (k > 0) context_->add_update(*velocities_[k], *velocities_[k - 1]);
  }
}

void History::add_prediction(PrimitiveUnion& points) {
  const Scope& scope = context_->scope(true);
  const Matrix h = is_multistep() ? Matrix(weights_->value()[0]) : scope.value_of("dt");
  Matrix position = is_multistep() ? extrapolate(*weights_, values_of(positions_)) : previous();
  Matrix rate = is_multistep() ? extrapolate(*weights_, values_of(velocities_)) : velocity();
  if (turns_ != nullptr) {
    position = position + row(*turns_, 0);
    rate = rate + row(*turns_, 1);
  }
  std::vector<Expr> gravity = scope.value_of("gravity").entries();
  gravity.resize(3);
  predicted_ = &points.add_computed("predicted", position + h * rate + h * h * Matrix::vector(gravity));
  context_->evaluator().prepare(*predicted_);
  end_velocity_ = &context_->add_update(velocity(), (world_->value() - position) / h);
}

Expr History::step(const Connectivity& corners) const {
  return is_multistep() ? gather(corners, *weights_)[0] : context_->scope(true).value_of("dt")[0];
}

Matrix History::base(const Connectivity& corners, const Quantity& quantity) const {
  if (!is_multistep()) return quantity(previous());
  return extrapolate(gather(corners, *weights_),
                     {quantity(*positions_[0]), quantity(*positions_[1]), quantity(*positions_[2])});
}

Expr History::base(const Connectivity& corners, const std::array<Expr, 3>& values) const {
  if (!is_multistep()) return values[0];
  return extrapolate(gather(corners, *weights_), {values[0], values[1], values[2]})[0];
}

void History::start(const std::vector<Vec3>& positions, const std::vector<Vec3>& velocities) {
  for (Attribute* level : positions_) level->set(flat(positions));
  for (Attribute* level : velocities_) level->set(flat(velocities));
  forget_weights();
}

void History::restart(const std::uint8_t* chosen) {
  const Domain& instances = context_->clocks().instances();
  const auto copy = [&](Attribute& to, const double* from) {
    copy_rows(context_->device(), to.overwrite(), from, to.size() * sizeof(double), to.domain(), instances,
              chosen);
  };
  for (int k = 0; k < 3 && (k == 0 || positions_[k] != positions_[k - 1]); ++k) {
    copy(*positions_[k], context_->evaluator().values(*world_));
    if (k > 0) copy(*velocities_[k], velocity().values());
  }
  copy_rows(context_->device(), past_steps_.data(), no_steps_.data(), past_steps_.size() * sizeof(PastSteps),
            instances, instances, chosen);
}

void History::forget_weights() {
  if (is_multistep())
    spread_weights(instance_of_, view_, nullptr, instance_weights_,
                   reinterpret_cast<StepWeights*>(weights_->overwrite()));
}

void History::begin_step() {
  if (is_multistep()) measure_start_motions();
}

void History::measure_start_motions() {
  meter_.measure(past().starts[0], reinterpret_cast<const Vec3*>(velocity().values()), start_motions_,
                 context_->clocks().view().groups.awake);
}

void History::apply_schemes() {
  const std::uint8_t* stepping = context_->clocks().view().groups.awake;
  spread_weights(instance_of_, view_, stepping, instance_weights_,
                 reinterpret_cast<StepWeights*>(weights_->overwrite()));
  if (turns_ == nullptr) return;
  write_turns(instance_of_, view_,
              {start_motions_.data(), may_spin_.data(), past().starts[0], stepping, instance_weights_.data()},
              reinterpret_cast<Turn*>(turns_->overwrite()));
}

void History::end_step() {
  if (is_multistep()) shift_past_steps(context_->clocks().view(), past_steps_);
}

History::Past History::past() const {
  Past result{};
  for (int k = 0; k < 3; ++k) result.starts[k] = reinterpret_cast<const Vec3*>(positions_[k]->values());
  return result;
}

BulkMotion* History::measure_motions(const std::uint8_t* chosen) {
  Evaluator& evaluator = context_->evaluator();
  const Vec3* velocities = end_velocity_ != nullptr ? evaluator.values_as<Vec3>(*end_velocity_)
                                                    : reinterpret_cast<const Vec3*>(velocity().values());
  meter_.measure(evaluator.values_as<Vec3>(*world_), velocities, motions_, chosen);
  return motions_.data();
}

}  // namespace yasps
