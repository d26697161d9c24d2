// Gives each attribute that varies with the targets a second one, which computes its tangent.

#include "engine/compiler/tangents.h"

#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {

Tangents::Tangents(std::span<Attribute* const> targets) {
  for (Attribute* target : targets) {
    tangents_[target] = directions_[target] =
        &target->domain().add_constant("direction of " + target->name(), target->shape());
    varies_[target] = true;
  }
}

std::vector<Expr> Tangents::moving_inputs(const Scene& scene, const Matrix& formula) {
  std::vector<Expr> inputs = post_order(formula.entries(), [](Expr node) { return node.op() == Op::frozen; });
  std::erase_if(
      inputs, [&](Expr node) { return node.op() != Op::input || !varies(*scene.reference(node).attribute); });
  return inputs;
}

bool Tangents::varies(const Attribute& attribute) {
  if (const auto known = varies_.find(&attribute); known != varies_.end()) return known->second;
  bool result = attribute.source() != nullptr && varies(*attribute.source());
  for (const Attribute::Piece& piece : attribute.pieces())
    result = result || !moving_inputs(piece.domain->scene(), piece.formula).empty();
  return varies_[&attribute] = result;
}

Matrix Tangents::tangent_of(Scene& scene, const Matrix& formula) {
  const std::vector<Expr> moving = moving_inputs(scene, formula);
  std::vector<Expr> direction;
  for (const Expr input : moving) {
    Reference reference = scene.reference(input);
    reference.attribute = &of(*reference.attribute);
    direction.push_back(scene.symbol(reference));
  }
  return {formula.shape(), directional_derivative(formula.entries(), moving, direction)};
}

const Attribute& Tangents::of(const Attribute& attribute) {
  if (const auto known = tangents_.find(&attribute); known != tangents_.end()) return *known->second;
  Domain& domain = attribute.domain();
  const std::string name = "tangent of " + attribute.name();
  std::vector<Matrix> formulas;
  for (const Attribute::Piece& piece : attribute.pieces())
    formulas.push_back(tangent_of(domain.scene(), piece.formula));
  const Attribute* tangent = nullptr;
  if (attribute.source() != nullptr) {
    tangent = &domain.reduction(*attribute.over(), of(*attribute.source()), attribute.kind());
  } else if (attribute.kind() == Attribute::Kind::stacked) {
    tangent = &dynamic_cast<PrimitiveUnion&>(domain).stack(name, formulas);
  } else {
    tangent = &domain.add_computed(name, formulas[0]);
  }
  return *(tangents_[&attribute] = tangent);
}

}  // namespace yasps
