#pragma once

// On the CPU, one thread runs a tile of neighbouring instances in order, so it can sum their blocks between
// the same two nodes while these are in its cache. For tets that leaves a fifth as many to store and gather.
// A mask may leave out part of such a tile. That spoils only the sums of islands that are not gathered.

#include <span>

#include "engine/minimizer/block_gather.h"
#include "engine/minimizer/instance_owners.h"

namespace yasps {

// The first instance of each tile, and then the domain's count. Tiles are counted from the start of each
// world, so that all worlds sum their blocks alike.
std::vector<int> list_tiles(const Domain& domain, int worlds);

// `pairs` has `each` for every instance. Moves each tile's distinct pairs to the front and returns their
// number. A place is 4 times its pair's new index, plus 2 if it is the first to write there, plus 1 if it is
// transposed.
int merge_tiles(Device& device, std::span<const int> tiles, NodePair* pairs, int each, int* places);

// The chosen instance with the most blocks that are not finite, or the number of instances if none has any.
int find_merged_fault(const ChosenInstances& instances, const Mat3* blocks, const int* places, int each);

}  // namespace yasps
