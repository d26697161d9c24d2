#pragma once

#include "engine/device/islands.h"

namespace yasps {

// Finds which part some nodes belong to together; see Ownership.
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

// The instances of a primitive that some parts own.
struct ChosenInstances {
  OwnerOf owner_of;
  const std::uint8_t* parts;  // a flag for each; null chooses all instances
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
