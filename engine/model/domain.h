#pragma once

#include <compare>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "engine/model/attribute.h"
#include "engine/model/connectivity.h"

namespace yasps {

class Scene;

// One step of a JOIN.
struct Hop {
  const Connectivity* connectivity;
  int slot;
  auto operator<=>(const Hop&) const = default;
};

// The JOINs that lead from an instance to another, first to last.
using Route = std::vector<Hop>;

// Whatever holds attributes: the scene, a mesh, a primitive or a union. A formula may combine values
// along one lineage (scene, mesh, primitive); all others must come through a JOIN or a UNION.
class Domain {
 public:
  virtual ~Domain() = default;
  Domain(const Domain&) = delete;
  Domain& operator=(const Domain&) = delete;

  Scene& scene() const { return *scene_; }
  const std::string& name() const { return name_; }
  std::string path() const { return parent_ == nullptr ? name_ : parent_->path_of(name_); }
  std::string path_of(const std::string& child) const {
    return parent_ == nullptr ? child : path() + "." + child;
  }

  virtual int count() const { return 1; }
  // Whether every instance below it sees the same values: true of the scene and meshes.
  virtual bool is_uniform() const { return true; }
  virtual bool is_dynamic() const { return false; }
  // Whether formulas of any domain may read its attributes; see `belong_to`.
  virtual bool is_ambient() const { return false; }
  // When the count last changed.
  virtual Stamp stamp() const { return 0; }

  // With no values they start at zero.
  Attribute& add_data(const std::string& name, Shape shape, std::span<const double> values = {});
  Attribute& add_constant(const std::string& name, Shape shape, std::span<const double> values = {});
  Attribute& add_computed(const std::string& name, const Matrix& formula);
  Attribute& attribute(const std::string& name);
  const std::deque<Attribute>& attributes() const { return attributes_; }

  // A dynamic primitive may leave `indices` empty while it has no instances.
  Connectivity& add_connectivity(const std::string& name, Domain& to, int arity,
                                 std::span<const int> indices = {});
  // Its indices must be overwritten before it is read.
  Connectivity& add_unset_connectivity(const std::string& name, Domain& to, int arity) {
    return add(Connectivity(*this, name, to, arity));
  }
  Connectivity& add_lists(const std::string& name, Domain& to, const std::vector<std::vector<int>>& lists);

  // Says which instance of an ambient primitive each of its own sees: the one at the end of this slot, or the
  // one that that in turn belongs to.
  void belong_to(const Connectivity& connectivity, int slot = 0) { owner_ = {&connectivity, slot}; }
  // The JOINs that lead there. Throws ModelError if there are none.
  Route route_to(const Domain& ambient) const;

  // Throws ModelError, naming `user`, unless this domain can see everything that `formula` reads.
  void check_lineage(const Matrix& formula, const std::string& user) const;
  // The attribute behind sum() and mean() of a variable arity.
  const Attribute& reduction(const Connectivity& over, const Attribute& source, Attribute::Kind kind);

 protected:
  Domain(Scene& scene, Domain* parent, std::string name)
      : scene_(&scene), parent_(parent), name_(std::move(name)) {}
  Attribute& add(Attribute attribute);
  void zero_attributes();

 private:
  Attribute& add_values(const std::string& name, Attribute::Kind kind, Shape shape,
                        std::span<const double> values);
  Connectivity& add(Connectivity connectivity);

  Scene* scene_;
  Domain* parent_;
  std::string name_;
  Hop owner_{};
  std::deque<Attribute> attributes_;
  std::deque<Connectivity> connectivities_;
};

}  // namespace yasps
