#pragma once

// The loops with which NodeSpace numbers nodes and builds their Jacobian. All arrays are in device memory.

#include <vector>

#include "engine/compiler/derivative_kernel.h"
#include "engine/device/kernel_types.h"
#include "engine/device/key_groups.h"
#include "engine/linear/block_matrix.h"
#include "engine/minimizer/instance_owners.h"

namespace yasps {

struct JacobianRows {
  int* offsets;
  int* columns;
  Mat3* blocks;
};

// result[i * width + k] = first + i * stride + k
void write_sequence(Device& device, int count, int width, int first, int stride, int* result);

// A request for one port's nodes. The port's route is followed from each of `count` instances, and its end is
// looked up in `table`. Instance i's node is written to nodes[i * stride].
struct PortLookup {
  const Port* port;
  const int* table;
  int count;
  int* nodes;
  int stride;
};
void look_up_ports(Device& device, const std::vector<PortLookup>& lookups);

void write_identity_rows(Device& device, int count, JacobianRows rows);

// Writes the Jacobian of a sum or a mean over lists. The attribute that is summed has `blocks` blocks, and
// its nodes are in `table`.
void write_list_rows(const Connectivity& lists, const int* table, int blocks, bool average, int first_node,
                     int first_entry, JacobianRows rows);

// Finds each node's leader (see NodeSpace::leaders), and writes the row of each entry of the Jacobian. No run
// of nodes crosses one of the `bounds`, which ascend from 0 to `nodes`.
void find_leaders(BlockRows jacobian, int nodes, const std::vector<int>& bounds, Buffer<int>& leaders,
                  int* entry_rows);

// Groups the indices in `range` by their entries of `nodes`. Each of those is below `limit`, or is negative
// and is then left out.
void group_by_node(Device& device, const int* nodes, Segment range, int limit, KeyGroups& groups);

// The chain rule for a gradient. For each entry of a Jacobian, adds its block's transpose times the gradient
// of its row to the gradient of its column. The entries must be grouped by column.
void add_transposed_product(Device& device, const KeyGroups& entries, const Mat3* blocks,
                            const int* entry_rows, Vec3* gradient);

// Returns the first chosen instance that has a value which is not finite, or the number of instances if there
// is none. The values may be numbers, Vec3s or Mat3s. Instance i has those from i * each up to (i + 1) *
// each. With `starts`, those two numbers are indices into it, and it gives the range.
template <class T>
int first_fault(Device& device, const ChosenInstances& instances, const T* values, int each,
                const int* starts = nullptr);

}  // namespace yasps
