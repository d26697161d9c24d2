// Visits the attributes from those that are computed to those that they read, and passes the adjoints on.

#include "engine/compiler/reverse_sweep.h"

#include <algorithm>

namespace yasps {

ReverseSweep::ReverseSweep(Evaluator& evaluator, Tangents& tangents, const Explanations& explanations,
                           std::set<const Attribute*> unknowns)
    : evaluator_(&evaluator),
      tangents_(&tangents),
      explanations_(&explanations),
      unknowns_(std::move(unknowns)),
      rows_(evaluator.device()) {}

void ReverseSweep::add_stage(Node& node, const Attribute::Piece& piece) {
  const Quantity own = node.quantity;
  Stage& stage = node.stages.emplace_back();
  stage.reverse =
      reverse_kernel(evaluator_->jit(), piece,
                     piece.domain->path_of(own.attribute->name()) + (own.is_tangent ? ".slope" : ".reverse"),
                     own.is_tangent ? tangents_ : nullptr,
                     [&](Quantity read) { return read != own && node_of(read).reach != Reach::nothing; });
  evaluator_->prepare(stage.reverse.kernel);
  for (const Outflow& outflow : stage.reverse.outflows) {
    Node& below = node_of(outflow.quantity);
    stage.scatters.emplace_back(&below, RowScatter(*piece.domain, outflow));
    node.reach = std::max(node.reach, below.reach);
  }
}

ReverseSweep::Node& ReverseSweep::node_of(Quantity quantity) {
  if (const auto known = by_quantity_.find(quantity); known != by_quantity_.end()) return *known->second;
  const Attribute* attribute = quantity.attribute;
  Device& device = evaluator_->device();
  Node node{quantity, Reach::nothing, {}, nullptr, {}, Buffer<double>(device), KeyGroups(device)};
  if (!quantity.is_tangent || tangents_->varies(*attribute)) {
    for (const Attribute::Piece& piece : attribute->pieces()) add_stage(node, piece);
    if (attribute->source() != nullptr) {
      node.members = &node_of({attribute->source(), quantity.is_tangent});
      node.reach = node.members->reach;
    }
  }
  if (!quantity.is_tangent) {
    if (inputs_.contains(attribute)) node.reach = std::max(node.reach, Reach::inputs);
    if (unknowns_.contains(attribute)) node.reach = Reach::unknowns;
    if (const auto found = explanations_->formulas.find(attribute); found != explanations_->formulas.end())
      add_stage(node, {&attribute->domain(), found->second});
    if (const auto found = explanations_->totals.find(attribute); found != explanations_->totals.end()) {
      for (const Explanations::Share& share : found->second) {
        node.shares.emplace_back(&node_of({share.terms, false}), share.into);
        node.reach = std::max(node.reach, node.shares.back().first->reach);
      }
    }
  }
  return *(by_quantity_[quantity] = &nodes_.emplace_back(std::move(node)));
}

double* ReverseSweep::touch(Node& node) {
  if (!std::exchange(node.is_touched, true)) node.adjoints.zero(node.quantity.attribute->size());
  return node.adjoints.data();
}

void ReverseSweep::seed_slope(const Attribute& energy) {
  Node& node = node_of({&energy, true});
  if (node.reach == Reach::nothing || energy.size() == 0) return;
  node.is_touched = true;
  fill_with(evaluator_->device(), energy.size(), 1, node.adjoints.resize(energy.size()));
}

void ReverseSweep::pass_down(Node& node, Reach reach) {
  const Attribute& attribute = *node.quantity.attribute;
  const auto counts = [reach](const Node* below) {
    return below->reach >= reach && below->quantity.attribute->size() > 0;
  };
  const double* next = node.adjoints.data();
  for (Stage& stage : node.stages) {
    const GeneratedKernel& kernel = stage.reverse.kernel;
    const std::size_t count = kernel.domain->count();
    const double* rows = std::exchange(next, next + count * attribute.shape().size());
    if (count == 0 ||
        std::ranges::none_of(stage.scatters, [&](const auto& each) { return counts(each.first); }))
      continue;
    if (kernel.code != nullptr) {
      evaluator_->launch(kernel, {as_word(rows), as_word(rows_.resize(count * stage.reverse.width))});
      rows = rows_.data();
    }
    for (auto& [below, scatter] : stage.scatters) {
      if (counts(below)) scatter.add(rows, stage.reverse.width, touch(*below));
    }
  }
  if (node.members != nullptr && counts(node.members))
    add_to_members(attribute, node.adjoints.data(), touch(*node.members), node.memberships, node.planned);
  for (const auto& [terms, into] : node.shares) {
    if (counts(terms)) add_gathered(into, node.adjoints.data(), attribute.shape().size(), touch(*terms));
  }
}

void ReverseSweep::run(Reach reach) {
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    if (node->is_touched && node->reach >= reach) pass_down(*node, reach);
  }
}

const double* ReverseSweep::adjoints(const Attribute& attribute) const {
  const auto found = by_quantity_.find({&attribute, false});
  return found != by_quantity_.end() && found->second->is_touched ? found->second->adjoints.data() : nullptr;
}

void ReverseSweep::clear() {
  for (Node& node : nodes_) node.is_touched = false;
}

}  // namespace yasps
