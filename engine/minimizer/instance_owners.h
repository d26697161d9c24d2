#pragma once

// Finds the part that owns an instance, from the nodes that the instance reads; see Ownership.

#include "engine/device/islands.h"

namespace yasps {

// The owner of some nodes is the first of their parts with the highest Role, so it is a free part if there is
// one. It is negative if none of the nodes has a part.
struct OwnerOf {
  const int* node_parts;
  const Role* roles;

  YASPS_HD int part(int node) const { return node < 0 ? -1 : node_parts[node]; }

  YASPS_HD int operator()(const int* nodes, int count) const {
    int owner = -1;
    for (int k = 0; k < count; ++k) {
      const int other = part(nodes[k]);
      if (other >= 0 && (owner < 0 || roles[other] > roles[owner])) owner = other;
    }
    return owner;
  }
};

// Tells which instances of a primitive are owned by some chosen parts.
struct ChosenInstances {
  OwnerOf owner_of;
  const std::uint8_t* parts;  // a flag for each part; null chooses all instances
  int count = 0;
  int ports = 0;
  const int* nodes = nullptr;  // of each instance's ports

  YASPS_HD bool has(int instance) const {
    if (parts == nullptr) return true;
    const int owner = owner_of(nodes + static_cast<std::size_t>(instance) * ports, ports);
    return owner >= 0 && parts[owner] != 0;
  }
};

}  // namespace yasps
