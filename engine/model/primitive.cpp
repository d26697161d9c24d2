#include "engine/model/primitive.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/model/scene.h"

namespace yasps {

Primitive::Primitive(Domain& mesh, std::string name, int count, Kind kind)
    : Domain(mesh.scene(), &mesh, std::move(name)), count_(count), kind_(kind) {
  if (count < 0) throw ModelError("'", path(), "' cannot have ", count, " instances");
}

void Primitive::resize(int count) {
  resize_for_overwrite(count);
  zero_attributes();
}

void Primitive::resize_for_overwrite(int count) {
  if (!is_dynamic()) throw ModelError("'", path(), "' is fixed; make it a dynamic primitive to resize it");
  if (count < 0) throw ModelError("'", path(), "' cannot have ", count, " instances");
  count_ = count;
  stamp_ = scene().tick();
}

PrimitiveUnion::PrimitiveUnion(Domain& mesh, std::string name, std::vector<Domain*> members)
    : Domain(mesh.scene(), &mesh, std::move(name)), members_(std::move(members)) {
  if (members_.empty()) throw ModelError("the union '", path(), "' needs at least one member");
  for (const Domain* member : members_) {
    if (member->is_uniform() || &member->scene() != &scene()) {
      throw ModelError("the union '", path(), "' cannot hold '", member->path(),
                       "', which is no primitive of its scene");
    }
  }
}

bool PrimitiveUnion::is_dynamic() const { return std::ranges::any_of(members_, &Domain::is_dynamic); }

Stamp PrimitiveUnion::stamp() const {
  Stamp latest = 0;
  for (const Domain* member : members_) latest = std::max(latest, member->stamp());
  return latest;
}

int PrimitiveUnion::offset(int member) const {
  int total = 0;
  for (int i = 0; i < member; ++i) total += members_.at(i)->count();
  return total;
}

Attribute& PrimitiveUnion::stack(const std::string& name) {
  std::vector<Matrix> formulas;
  formulas.reserve(members_.size());
  for (Domain* member : members_) formulas.push_back(member->attribute(name));
  return stack(name, formulas);
}

Attribute& PrimitiveUnion::stack(const std::string& name, const std::vector<Matrix>& formulas) {
  if (formulas.size() != members_.size()) {
    throw ModelError("'", path_of(name), "' needs ", members_.size(), " formulas, one for each member");
  }
  std::vector<Attribute::Piece> pieces;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (formulas[i].shape() != formulas[0].shape()) {
      throw ModelError("the members of a union must agree in shape: '", name, "' is ",
                       formulas[0].shape().name(), " on '", members_[0]->path(), "' but ",
                       formulas[i].shape().name(), " on '", members_[i]->path(), "'");
    }
    members_[i]->check_lineage(formulas[i], "'" + path_of(name) + "'");
    pieces.push_back({members_[i], formulas[i]});
  }
  return add({*this, name, Attribute::Kind::stacked, formulas[0].shape(), std::move(pieces)});
}

}  // namespace yasps
