#include "engine/simulation/constraints/ties.h"

#include "engine/simulation/context/tuning.h"

namespace yasps {

Tie Tie::hard(const ModelContext& context, Expr inertia, Expr tolerance) {
  const Expr step = context.scope(true).value_of("dt")[0];
  return {0, tuning::kTieStiffness * inertia / (step * step), -kInfinity, kInfinity, tolerance};
}

Tie select(Expr truth, const Tie& a, const Tie& b) {
  Tie result;
  for (Expr Tie::*member : {&Tie::goal, &Tie::stiffness, &Tie::least, &Tie::most, &Tie::tolerance,
                            &Tie::lever, &Tie::elasticity, &Tie::inertia})
    result.*member = select(truth, a.*member, b.*member);
  return result;
}

Expr is_within(const ModelContext& context, Expr begin, Expr end) {
  const Expr time = context.scope(true).value_of("t")[0];
  const Expr slack = kWindowSlack * context.scope(true).value_of("dt")[0];
  return both(compare(Op::less_equal, begin - slack, time), compare(Op::less_equal, time, end + slack));
}

Ties::Ties(ModelContext& context, Primitive& primitive, const Matrix& values, const std::vector<Tie>& ties,
           const std::string& name)
    : context_(&context),
      ties_(ties),
      values_(&primitive.add_computed("tied values", values)),
      springs_(&primitive.add_constant("springs", {values.size(), sizeof(TieSpring) / sizeof(double)})),
      parts_(context.device()),
      multipliers_(context.device()),
      hardness_(context.device(), std::vector<double>(values_->size(), 1)),
      work_(context.device()) {
  std::vector<Expr> settings;
  for (const Tie& tie : ties)
    settings.insert(settings.end(), {tie.goal, tie.stiffness, tie.least, tie.most, tie.tolerance, tie.lever});
  settings_ = &primitive.add_computed("ties", Matrix::vector(settings));
  context.evaluator().prepare(*values_);
  context.evaluator().prepare(*settings_);
  multipliers_.zero(values_->size());
  work_.zero(values_->size());
  // Until the first step, no tie pulls.
  const std::vector<TieSpring> idle(values_->size());
  context.device().copy(springs_->overwrite(), idle.data(), idle.size() * sizeof(TieSpring));
  if (name.empty()) return;
  context.state().add(name + "/multipliers", multipliers_, primitive);
  context.state().add(name + "/hardness", hardness_, primitive);
}

Expr Ties::energy(const Matrix& values) const {
  Expr sum;
  for (int k = 0; k < values.size(); ++k)
    sum += context_->call("bounded_spring", {values[k], yasps::row(*springs_, k)})[0];
  return sum;
}

Expr Ties::force(int tie) const {
  return -context_->call("spring_force", {values_->value()[tie], yasps::row(*springs_, tie)})[0];
}

std::pair<const Attribute*, const Attribute*> Ties::add_vibration(Expr hardening) const {
  Expr stored;
  Expr moving;
  for (int k = 0; k < width(); ++k) {
    const Tie& tie = ties_[k];
    const Expr change = values_->value()[k] - frozen(values_->value()[k]);
    const Expr tension = frozen(-force(k));
    const Expr stiffness = select(less(0, tie.tolerance), hardening * tie.stiffness, tie.elasticity);
    const Expr is_bounded =
        either(compare(Op::less_equal, tension, tie.least), compare(Op::less_equal, tie.most, tension));
    const Expr pulls = either(either(less(0, tie.tolerance), less(0, tie.elasticity)), is_bounded);
    stored += select(pulls, tension * change, 0) + select(is_bounded, 0, stiffness / 2 * change * change);
    moving += tie.inertia / 2 * change * change;
  }
  Domain& domain = values_->domain();
  return {&domain.add_computed("stored in vibration", stored),
          &domain.add_computed("moving in vibration", moving)};
}

TieArrays Ties::arrays() {
  Evaluator& evaluator = context_->evaluator();
  return {static_cast<int>(values_->size()),
          width(),
          parts_.data(),
          evaluator.values(*values_),
          evaluator.values_as<TieSettings>(*settings_),
          reinterpret_cast<TieSpring*>(springs_->overwrite()),
          multipliers_.data(),
          hardness_.data(),
          work_.data()};
}

void Ties::begin_step() {
  if (values_->size() != multipliers_.size()) {
    multipliers_.zero(values_->size());
    work_.zero(values_->size());
    hardness_.upload(std::vector<double>(values_->size(), 1));
  }
  if (values_->size() > 0) start_ties(context_->device(), arrays(), context_->clocks().view().groups.awake);
}

void Ties::refresh(const std::uint8_t* chosen) {
  if (values_->size() > 0) refresh_ties(context_->device(), arrays(), chosen);
}

void Ties::follow(const TieMove& move) {
  if (values_->size() > 0) follow_ties(context_->device(), arrays(), move);
}

void Ties::tighten(const double* growth) {
  if (values_->size() > 0) tighten_ties(context_->device(), arrays(), growth);
}

void Ties::renew_multipliers(const std::uint8_t* chosen) {
  if (values_->size() > 0) yasps::renew_multipliers(context_->device(), arrays(), chosen);
}

void Ties::end_step() {
  if (values_->size() > 0) settle_ties(context_->device(), arrays(), context_->clocks().view().kept);
}

int Ties::first_of(int world) const { return values_->domain().count() / context_->world_count() * world; }

std::vector<Ties::Reading> Ties::read(Segment worlds) const {
  Device& device = context_->device();
  const std::size_t first = std::size_t{1} * first_of(worlds.begin) * width();
  const std::size_t count = std::size_t{1} * first_of(worlds.end) * width() - first;
  const std::vector<double> values = download(device, this->values() + first, count);
  const auto springs =
      download(device, reinterpret_cast<const TieSpring*>(springs_->values()) + first, count);
  const std::vector<TieWork> work = download(device, work_.data() + first, count);
  std::vector<Reading> readings;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double force = springs[i].force(values[i]);
    readings.push_back(
        {values[i], work[i].is_hard ? 0 : force * force / (2 * springs[i].stiffness), work[i].excess});
  }
  return readings;
}

}  // namespace yasps
