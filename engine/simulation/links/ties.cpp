#include "engine/simulation/links/ties.h"

#include <algorithm>

namespace yasps {

Ties::Ties(ModelContext& context, Primitive& primitive, const Matrix& values)
    : context_(&context),
      values_(&primitive.add_computed("tied values", values)),
      constants_(&primitive.add_constant("ties", {values.size(), 4})),
      ties_(values_->size()),
      multipliers_(ties_.size()),
      settled_(ties_.size()) {
  context.evaluator().prepare(*values_);
  upload(1);
}

Expr Ties::energy(const Matrix& values) const {
  Expr sum;
  for (int k = 0; k < values.size(); ++k)
    sum += context_->call("bounded_spring", {values[k], yasps::row(*constants_, k)})[0];
  return sum;
}

void Ties::begin_step() {
  for (std::size_t k = 0; k < ties_.size(); ++k)
    multipliers_[k] = ties_[k].tolerance > 0 ? std::clamp(settled_[k], ties_[k].least, ties_[k].most) : 0;
}

void Ties::upload(double hardness) {
  uploaded_ = ties_;
  std::vector<double> numbers;
  for (std::size_t k = 0; k < ties_.size(); ++k) {
    Tie& tie = uploaded_[k];
    if (tie.tolerance > 0) tie.stiffness *= hardness;
    tie.goal -= multipliers_[k] / tie.stiffness;
    numbers.insert(numbers.end(), {tie.goal, tie.stiffness, tie.least, tie.most});
  }
  constants_->set(numbers);
}

double Ties::force(int instance, int k) const {
  const Tie& tie = uploaded_[index(instance) + k];
  return std::clamp(tie.stiffness * (value(instance, k) - tie.goal), tie.least, tie.most);
}

double Ties::elastic_energy(int instance, int k) const {
  const Tie& tie = uploaded_[index(instance) + k];
  return tie.tolerance > 0 ? 0 : std::pow(force(instance, k), 2) / (2 * tie.stiffness);
}

Ties::Worst Ties::update_multipliers() {
  measure();
  Worst worst;
  for (int i = 0; i < count_of(ties_); ++i) {
    if (ties_[i].tolerance == 0) continue;
    const double now = force(i / width(), i % width());
    const double excess =
        std::fabs(now - std::exchange(multipliers_[i], now)) / uploaded_[i].stiffness / ties_[i].tolerance;
    if (excess > worst.excess) worst = {excess, i / width(), i % width()};
  }
  return worst;
}

}  // namespace yasps
