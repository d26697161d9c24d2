#pragma once

// The loops behind NodeSpace.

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

// Follows the port's route from each of `count` instances, and looks the end up in `table`.
struct PortLookup {
  const Port* port;
  const int* table;
  int count;
  int* nodes;
  int stride;
};
void look_up_ports(Device& device, const std::vector<PortLookup>& lookups);

void write_identity_rows(Device& device, int count, JacobianRows rows);

// The Jacobian of a sum or mean over lists, of an attribute with `blocks` blocks and the nodes in `table`.
void write_list_rows(const Connectivity& lists, const int* table, int blocks, bool average, int first_node,
                     int first_entry, JacobianRows rows);

// Also writes the row of each entry. No run crosses one of the `bounds`, which ascend from 0 to `nodes`.
void find_leaders(BlockRows jacobian, int nodes, const std::vector<int>& bounds, Buffer<int>& leaders,
                  int* entry_rows);

// Groups a range of indices into `nodes` by the node there, which is below `limit` or is none.
void group_by_node(Device& device, const int* nodes, Segment range, int limit, KeyGroups& groups);

// gradient[column] += blocks[entry]' gradient[row of entry], for entries grouped by column.
void add_transposed_product(Device& device, const KeyGroups& entries, const Mat3* blocks,
                            const int* entry_rows, Vec3* gradient);

// The first chosen instance with a value that is not finite, or their count. The values are numbers, Vec3s or
// Mat3s. Instance i has those from i * each up to (i + 1) * each, or between these two entries of `starts`.
template <class T>
int first_fault(Device& device, const ChosenInstances& instances, const T* values, int each,
                const int* starts = nullptr);

}  // namespace yasps
