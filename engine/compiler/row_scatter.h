#pragma once

// The loops behind ReverseSweep. Reading through a JOIN is a gather, so adjoints go back by a scatter. Its
// sums have a fixed order, and need no atomics.

#include "engine/compiler/reverse_kernel.h"
#include "engine/device/key_groups.h"

namespace yasps {

class RowScatter {
 public:
  // From the instances of `from`.
  RowScatter(const Domain& from, Outflow outflow);

  // Adds its part of a reverse kernel's rows to the adjoints of its quantity.
  void add(const double* rows, int width, double* adjoints);

 private:
  void plan();

  const Domain* from_;
  Outflow outflow_;
  Buffer<int> components_;
  KeyGroups by_row_;
  Stamp planned_ = -1;
};

// For a sum or a mean over lists: adds the adjoint of each list to those of its members. `groups` is for its
// own use, and is kept as long as the lists are the same.
void add_to_members(const Attribute& total, const double* total_adjoints, double* member_adjoints,
                    KeyGroups& groups, Stamp& planned);

// Adds to each row of `adjoints` the row of `totals` that one slot of a connectivity points at.
void add_gathered(Hop into, const double* totals, int width, double* adjoints);

// to += scale * from
void add_scaled(Device& device, std::size_t size, double scale, const double* from, double* to);
void fill_with(Device& device, std::size_t size, double value, double* to);

}  // namespace yasps
