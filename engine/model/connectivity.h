#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/model/attribute.h"

namespace yasps {

// For each instance of one domain, a list of instances of another.
class Connectivity {
 public:
  static constexpr int kVariable = 0;

  // Made by Domain.
  Connectivity(Domain& from, std::string name, Domain& to, int arity);

  Domain& from() const { return *from_; }
  Domain& to() const { return *to_; }
  const std::string& name() const { return name_; }
  std::string path() const;
  int arity() const { return arity_; }
  bool is_variable() const { return arity_ == kVariable; }

  // `arity` indices for each instance.
  void set(std::span<const int> indices);
  void set_lists(const std::vector<std::vector<int>>& lists);
  // Device memory for a fixed arity, to be filled with valid indices before the next evaluation.
  int* overwrite();

  // Throws if the indices are older than a change in the size of either domain that makes them invalid.
  const int* indices() const;
  int index_count() const { return indices_.count(); }
  // For variable arity: where each instance's list starts, and the last one ends.
  const int* offsets() const { return offsets_.data(); }
  Stamp stamp() const { return stamp_; }

 private:
  void store(std::span<const int> indices);

  Domain* from_;
  std::string name_;
  Domain* to_;
  int arity_;
  Buffer<int> indices_;
  Buffer<int> offsets_;
  int instances_ = 0;
  int least_target_count_ = 0;
  Stamp stamp_ = 0;
};

// What `formula`, a value of the connectivity's target, is at one slot.
Matrix gather(const Connectivity& connectivity, const Matrix& formula, int slot = 0);

// The same for an attribute. A computed one that reads more numbers than it has entries is evaluated once
// for each of its own instances, and derivatives pass through its Jacobian.
Matrix gather(const Connectivity& connectivity, const Attribute& attribute, int slot = 0);

// JOIN: an r x c attribute through arity k becomes k x rc.
Matrix join(const Connectivity& connectivity, const Attribute& attribute);

// Over a connectivity of any arity; the result has the attribute's shape. The mean of nothing is zero.
Matrix sum(const Connectivity& connectivity, const Attribute& attribute);
Matrix mean(const Connectivity& connectivity, const Attribute& attribute);

}  // namespace yasps
