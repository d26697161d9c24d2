#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/device/buffer.h"
#include "engine/symbolic/matrix.h"

namespace yasps {

class Connectivity;
class Domain;

// When something last changed, by its scene's clock.
using Stamp = std::int64_t;

// A matrix for each instance of a domain. Values are stored by rows, instance after instance.
class Attribute {
 public:
  enum class Kind {
    data,      // stored; may be a target
    constant,  // stored and mutable, with zero derivative
    computed,  // a formula
    stacked,   // a UNION: one formula for each member
    sum,       // of `source` over a connectivity of variable arity
    mean,
  };

  // A run of instances that one formula gives.
  struct Piece {
    const Domain* domain;
    Matrix formula;
  };

  // Made by Domain.
  Attribute(Domain& domain, std::string name, Kind kind, Shape shape, std::vector<Piece> pieces = {},
            const Connectivity* over = nullptr, const Attribute* source = nullptr);

  Domain& domain() const { return *domain_; }
  const std::string& name() const { return name_; }
  std::string path() const;
  Kind kind() const { return kind_; }
  Shape shape() const { return shape_; }
  // The number of values in all instances together.
  std::size_t size() const;
  bool holds_values() const { return kind_ == Kind::data || kind_ == Kind::constant; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  const Connectivity* over() const { return over_; }
  const Attribute* source() const { return source_; }

  // For use in formulas. A computed attribute's formula is written in place.
  Matrix value() const;
  operator Matrix() const { return value(); }  // NOLINT(google-explicit-constructor)
  // As `value`, but kernels read the attribute from memory, where it is computed only when it changes.
  Matrix stored() const;

  // For data and constants only; Evaluator reads any attribute.
  void set(std::span<const double> values);
  void set(double value) { set({&value, 1}); }
  const double* values() const { return values_.data(); }
  // Device memory, to be written before the next evaluation.
  double* overwrite();
  Stamp stamp() const { return stamp_; }

 private:
  Domain* domain_;
  std::string name_;
  Kind kind_;
  Shape shape_;
  std::vector<Piece> pieces_;
  const Connectivity* over_;
  const Attribute* source_;
  Buffer<double> values_;
  Stamp stamp_ = 0;
};

}  // namespace yasps
