#include "engine/model/connectivity.h"

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/model/scene.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

Matrix reduction(const Connectivity& connectivity, const Attribute& attribute, Attribute::Kind kind) {
  if (connectivity.is_variable()) return connectivity.from().reduction(connectivity, attribute, kind);
  Matrix total(attribute.shape());
  for (int slot = 0; slot < connectivity.arity(); ++slot)
    total = total + gather(connectivity, attribute, slot);
  return kind == Attribute::Kind::mean ? total / connectivity.arity() : total;
}

}  // namespace

Connectivity::Connectivity(Domain& from, std::string name, Domain& to, int arity)
    : from_(&from),
      name_(std::move(name)),
      to_(&to),
      arity_(arity),
      indices_(from.scene().device()),
      offsets_(from.scene().device()) {
  if (&from.scene() != &to.scene()) throw ModelError("'", path(), "' points into another scene");
  if (arity < 0) throw ModelError("the arity of '", path(), "' is negative");
}

std::string Connectivity::path() const { return from_->path_of(name_); }

void Connectivity::store(std::span<const int> indices) {
  const int limit = to_->count();
  int needed = 0;
  for (const int index : indices) {
    if (index < 0 || index >= limit) {
      throw ModelError("'", path(), "' has the index ", index, ", but '", to_->path(), "' has ", limit,
                       " instances");
    }
    needed = std::max(needed, index + 1);
  }
  indices_.upload(indices);
  least_target_count_ = needed;
  instances_ = from_->count();
  stamp_ = from_->scene().tick();
}

void Connectivity::set(std::span<const int> indices) {
  if (is_variable()) throw ModelError("'", path(), "' has variable arity; give it lists");
  if (indices.size() != static_cast<std::size_t>(from_->count()) * arity_) {
    throw ModelError("'", path(), "' takes ", arity_, " indices for each of ", from_->count(),
                     " instances, not ", indices.size(), " in all");
  }
  store(indices);
}

void Connectivity::set_lists(const std::vector<std::vector<int>>& lists) {
  if (!is_variable()) throw ModelError("'", path(), "' has a fixed arity; give it a flat array");
  if (count_of(lists) != from_->count()) {
    throw ModelError("'", path(), "' takes ", from_->count(), " lists, not ", lists.size());
  }
  std::vector<int> indices;
  std::vector<int> offsets{0};
  for (const auto& list : lists) {
    indices.insert(indices.end(), list.begin(), list.end());
    offsets.push_back(count_of(indices));
  }
  store(indices);
  offsets_.upload(offsets);
}

int* Connectivity::overwrite() {
  if (is_variable()) throw ModelError("'", path(), "' has variable arity; give it lists");
  instances_ = from_->count();
  least_target_count_ = instances_ == 0 ? 0 : to_->count();
  stamp_ = from_->scene().tick();
  return indices_.resize(static_cast<std::size_t>(instances_) * arity_);
}

const int* Connectivity::indices() const {
  if (instances_ != from_->count() || least_target_count_ > to_->count()) {
    throw ModelError("'", path(), "' must be set again after '", from_->path(), "' or '", to_->path(),
                     "' is resized");
  }
  return indices_.data();
}

Matrix gather(const Connectivity& connectivity, const Matrix& formula, int slot) {
  if (connectivity.is_variable()) {
    throw ModelError("'", connectivity.path(),
                     "' has variable arity, so it cannot be joined; use sum or mean");
  }
  if (slot < 0 || slot >= connectivity.arity())
    throw ModelError("'", connectivity.path(), "' has no slot ", slot);
  connectivity.to().check_lineage(formula, "a JOIN through '" + connectivity.path() + "'");
  Scene& scene = connectivity.from().scene();
  return {formula.shape(), rewrite(formula.entries(), [&](Expr node) -> std::optional<Expr> {
            if (node.op() != Op::input) return std::nullopt;
            Reference reference = scene.reference(node);
            reference.route.insert(reference.route.begin(), {&connectivity, slot});
            return scene.symbol(reference);
          })};
}

Matrix gather(const Connectivity& connectivity, const Attribute& attribute, int slot) {
  const Matrix formula = attribute.value();
  const bool widens = count_of(inputs_of(formula.entries())) > formula.size();
  return gather(connectivity, widens ? attribute.stored() : formula, slot);
}

Matrix join(const Connectivity& connectivity, const Attribute& attribute) {
  std::vector<Matrix> slots{gather(connectivity, attribute, 0)};
  for (int slot = 1; slot < connectivity.arity(); ++slot)
    slots.push_back(gather(connectivity, attribute, slot));
  return stack_rows(slots);
}

Matrix sum(const Connectivity& connectivity, const Attribute& attribute) {
  return reduction(connectivity, attribute, Attribute::Kind::sum);
}

Matrix mean(const Connectivity& connectivity, const Attribute& attribute) {
  return reduction(connectivity, attribute, Attribute::Kind::mean);
}

}  // namespace yasps
