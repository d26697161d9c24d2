#pragma once

// Merges Hessian blocks while they are being computed, on the CPU. One thread runs a *tile* of neighbouring
// instances in order, so it can sum their blocks between the same two nodes while those are in its cache. For
// tets, that leaves a fifth as many blocks to store and gather. compiler/runtime/merge.h does the summing.
//
// A mask may leave out part of a tile. That spoils only the sums of sleeping islands, which are not gathered.

#include <span>

#include "engine/minimizer/block_gather.h"
#include "engine/minimizer/instance_owners.h"

namespace yasps {

// Returns the first instance of each tile, followed by the domain's count. Tiles are counted from the start
// of each world, so that all worlds sum their blocks in the same way.
std::vector<int> list_tiles(const Domain& domain, int worlds);

// `pairs` has `each` entries for every instance. This replaces them by the distinct pairs of each tile, and
// returns how many those are. For each original pair, `places` gets 4 times its new index, plus 2 if it is
// the first to write there, plus 1 if it must be transposed.
int merge_tiles(Device& device, std::span<const int> tiles, NodePair* pairs, int each, int* places);

// Finds the instance to blame for blocks that are not finite. Neighbours share merged blocks, so it takes the
// chosen instance that has the most such blocks. Returns the number of instances if none has any.
int find_merged_fault(const ChosenInstances& instances, const Mat3* blocks, const int* places, int each);

}  // namespace yasps
