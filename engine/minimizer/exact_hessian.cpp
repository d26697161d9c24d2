#include "engine/minimizer/exact_hessian.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"

namespace yasps {

ExactHessian::ExactHessian(Minimizer& minimizer, std::span<const Attribute* const> energies)
    : minimizer_(&minimizer), exact_(*minimizer.evaluator_, minimizer.targets()) {
  for (const Attribute* energy : energies) {
    const auto known = std::ranges::find(minimizer.energies_, energy, &Minimizer::Energy::attribute);
    // A kernel that projects can be told not to.
    if (known == minimizer.energies_.end() ||
        (known->options.projection != Projection::none &&
         std::ranges::count(post_order(energy->value().entries()), Op::linearized, &Expr::op) > 0)) {
      exact_.add_energy(*energy, {Projection::none});
    } else {
      exact_.space_.include(exact_.energies_.emplace_back(*known).derivatives.ports);
    }
  }
  if (minimizer.partition_ != &minimizer.whole_) exact_.divide(*minimizer.partition_, minimizer.parts_);
  exact_.places_ = minimizer.places_;
  exact_.defers_pattern_ = true;
}

void ExactHessian::assemble() {
  minimizer_->update_structure();
  for (const auto& [target, hold] : minimizer_->holds_)
    exact_.hold(*target, {hold.held.data(), hold.held.size()});
  for (const auto& [target, weights] : minimizer_->weights_) {
    if (!exact_.weights_.contains(target)) exact_.weigh_residual(*target, {weights.data(), weights.size()});
  }
  exact_.has_held_axes_ = minimizer_->has_held_axes_;
  exact_.assemble(false);
}

}  // namespace yasps
