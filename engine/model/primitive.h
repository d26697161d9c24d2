#pragma once

#include <vector>

#include "engine/model/domain.h"

namespace yasps {

// A population of instances: vertices, tets, bodies, contacts.
class Primitive final : public Domain {
 public:
  enum class Kind { fixed, dynamic, ambient };

  // Made by Mesh.
  Primitive(Domain& mesh, std::string name, int count, Kind kind);

  int count() const override { return count_; }
  bool is_uniform() const override { return false; }
  bool is_dynamic() const override { return kind_ == Kind::dynamic; }
  bool is_ambient() const override { return kind_ == Kind::ambient; }
  Stamp stamp() const override { return stamp_; }

  // For dynamic primitives; compiles nothing. Values become zero, and connectivities must be set again.
  void resize(int count);
  // The same, for a caller that will overwrite all values.
  void resize_for_overwrite(int count);

 private:
  int count_;
  Kind kind_;
  Stamp stamp_ = 0;
};

// UNION: the instances of its members, one member after another. Members may be unions.
class PrimitiveUnion final : public Domain {
 public:
  // Made by Mesh.
  PrimitiveUnion(Domain& mesh, std::string name, std::vector<Domain*> members);

  int count() const override { return offset(static_cast<int>(members_.size())); }
  bool is_uniform() const override { return false; }
  bool is_dynamic() const override;
  Stamp stamp() const override;

  const std::vector<Domain*>& members() const { return members_; }
  // The index in the union of a member's first instance.
  int offset(int member) const;

  // Shows the attribute that every member has under this name.
  Attribute& stack(const std::string& name);
  // Shows one formula for each member.
  Attribute& stack(const std::string& name, const std::vector<Matrix>& formulas);

 private:
  std::vector<Domain*> members_;
};

}  // namespace yasps
