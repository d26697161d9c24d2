#include "engine/model/domain.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/model/scene.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

void zero(Attribute& attribute) {
  const Domain& domain = attribute.domain();
  domain.scene().device().fill(attribute.overwrite(), 0,
                               sizeof(double) * domain.count() * attribute.shape().size());
}

template <class Item>
Item& add_unique(std::deque<Item>& items, Item item) {
  if (std::ranges::any_of(items, [&](const Item& other) { return other.name() == item.name(); })) {
    throw ModelError("'", item.path(), "' exists already");
  }
  return items.emplace_back(std::move(item));
}

}  // namespace

Attribute& Domain::add(Attribute attribute) { return add_unique(attributes_, std::move(attribute)); }
Connectivity& Domain::add(Connectivity connectivity) {
  return add_unique(connectivities_, std::move(connectivity));
}

Attribute& Domain::add_values(const std::string& name, Attribute::Kind kind, Shape shape,
                              std::span<const double> values) {
  Attribute attribute(*this, name, kind, shape);
  if (values.empty()) {
    zero(attribute);
  } else {
    attribute.set(values);
  }
  return add(std::move(attribute));
}

Attribute& Domain::add_data(const std::string& name, Shape shape, std::span<const double> values) {
  return add_values(name, Attribute::Kind::data, shape, values);
}

Attribute& Domain::add_constant(const std::string& name, Shape shape, std::span<const double> values) {
  return add_values(name, Attribute::Kind::constant, shape, values);
}

Attribute& Domain::add_computed(const std::string& name, const Matrix& formula) {
  check_lineage(formula, "'" + path_of(name) + "'");
  return add({*this, name, Attribute::Kind::computed, formula.shape(), {{this, formula}}});
}

Attribute& Domain::attribute(const std::string& name) {
  std::vector<std::string> known;
  for (Attribute& attribute : attributes_) {
    if (attribute.name() == name) return attribute;
    known.push_back(attribute.name());
  }
  throw ModelError("'", path(), "' has no attribute '", name, "'; ", suggestion(name, known));
}

Connectivity& Domain::add_connectivity(const std::string& name, Domain& to, int arity,
                                       std::span<const int> indices) {
  Connectivity connectivity(*this, name, to, arity);
  connectivity.set(indices);
  return add(std::move(connectivity));
}

Connectivity& Domain::add_lists(const std::string& name, Domain& to,
                                const std::vector<std::vector<int>>& lists) {
  Connectivity connectivity(*this, name, to, Connectivity::kVariable);
  connectivity.set_lists(lists);
  return add(std::move(connectivity));
}

void Domain::zero_attributes() {
  for (Attribute& attribute : attributes_) {
    if (attribute.holds_values()) zero(attribute);
  }
}

Route Domain::route_to(const Domain& ambient) const {
  Route route;
  for (const Domain* at = this; at != &ambient; at = &route.back().connectivity->to()) {
    if (at->owner_.connectivity == nullptr || count_of(route) == Scene::kMaxRoute)
      throw ModelError("'", path(), "' belongs to no instance of '", ambient.path(), "'");
    route.push_back(at->owner_);
  }
  return route;
}

void Domain::check_lineage(const Matrix& formula, const std::string& user) const {
  for (const Expr input : inputs_of(formula.entries())) {
    const Reference& reference = scene_->reference(input);
    if (reference.attribute->domain().is_ambient()) continue;
    const bool joined = !reference.route.empty();
    const Domain& origin = joined ? reference.route[0].connectivity->from() : reference.attribute->domain();
    const Domain* ancestor = this;
    while (ancestor != nullptr && ancestor != &origin) ancestor = ancestor->parent_;
    if (ancestor == nullptr) {
      throw ModelError(user, " uses '", reference.attribute->path(), "'",
                       joined ? " through '" + reference.route[0].connectivity->path() + "'" : "", ", but '",
                       origin.path(), "' is not in the lineage of '", path(),
                       "'; bring it in with a JOIN or a UNION");
    }
  }
}

const Attribute& Domain::reduction(const Connectivity& over, const Attribute& source, Attribute::Kind kind) {
  const std::string name =
      text(kind == Attribute::Kind::sum ? "sum(" : "mean(", over.name(), ", ", source.path(), ")");
  if (&source.domain() != &over.to()) {
    throw ModelError(name, " needs an attribute of '", over.to().path(), "', where the connectivity points");
  }
  const auto known = std::ranges::find(attributes_, name, &Attribute::name);
  return known != attributes_.end() ? *known : add({*this, name, kind, source.shape(), {}, &over, &source});
}

}  // namespace yasps
