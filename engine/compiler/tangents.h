#pragma once

// Forward-mode differentiation of a whole model. The *tangent* of an attribute is its rate of change as the
// targets move along one direction.

#include <map>

#include "engine/model/scene.h"

namespace yasps {

class Tangents {
 public:
  // Gives each target a constant for its part of the direction.
  explicit Tangents(std::span<Attribute* const> targets);

  Attribute& direction_of(const Attribute& target) const { return *directions_.at(&target); }
  // Whether an attribute moves with the targets. What it reads under constant() does not count.
  bool varies(const Attribute& attribute);
  // For an attribute that varies. It is added to the model when it is first asked for.
  const Attribute& of(const Attribute& attribute);

 private:
  // The inputs of a formula that vary.
  std::vector<Expr> moving_inputs(const Scene& scene, const Matrix& formula);
  Matrix tangent_of(Scene& scene, const Matrix& formula);

  std::map<const Attribute*, Attribute*> directions_;
  std::map<const Attribute*, const Attribute*> tangents_;
  std::map<const Attribute*, bool> varies_;
};

}  // namespace yasps
