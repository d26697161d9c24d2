#pragma once

#include <cstddef>

namespace yasps {

// What this process could still take of the host's memory without swapping: the least of what the system has
// available, what its control group leaves, and its limit on address space.
std::size_t available_host_bytes();
// What it has allocated, and not freed.
std::size_t allocated_host_bytes();

}  // namespace yasps
