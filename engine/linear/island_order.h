#pragma once

// Lines up things that belong to parts, such as pieces or strips, so that those of an island are consecutive.

#include "engine/device/buffer.h"
#include "engine/device/islands.h"

namespace yasps {

// `part_starts` says where each part's things begin in a list of all of them. For each entry of
// Islands::members, this finds where its first thing goes in the islands' order. One more entry has the
// total.
const int* find_member_starts(const Islands& islands, const int* part_starts, Buffer<int>& member_starts);

}  // namespace yasps
