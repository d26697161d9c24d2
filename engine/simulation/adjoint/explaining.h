#pragma once

// Helpers for the formulas of Explanations, of which only the derivatives count.

#include <cstddef>

#include "engine/compiler/reverse_sweep.h"

namespace yasps {

// It has the value `own`, and changes as `source` does.
inline Expr following(Expr own, Expr source) { return own + (source - operation(Op::detached, {source})); }

// It has the value `own`, and changes by the same factor as `source`.
inline Expr in_proportion(Expr own, Expr source) {
  return select(source, own * source / operation(Op::detached, {source}), own);
}

// A row of numbers is a struct of doubles to the fixed kernels. These are its members, given their offsets.
inline Matrix members_at(const Matrix& row, std::size_t offset, Shape shape) {
  const auto first = row.entries().begin() + static_cast<std::ptrdiff_t>(offset / sizeof(double));
  return {shape, {first, first + shape.size()}};
}
inline Expr member_at(const Matrix& row, std::size_t offset) { return members_at(row, offset, kScalar)[0]; }

template <class Row>
constexpr Shape shape_of_row() {
  return {sizeof(Row) / sizeof(double), 1};
}

// The entries of all parts, as one vector.
inline Matrix concatenated(std::initializer_list<Matrix> parts) {
  std::vector<Expr> entries;
  for (const Matrix& part : parts)
    entries.insert(entries.end(), part.entries().begin(), part.entries().end());
  return Matrix::vector(entries);
}

inline Matrix only_if(Expr truth, const Matrix& value) {
  return value.map([truth](Expr entry) { return select(truth, entry, 0); });
}

}  // namespace yasps
