#pragma once

// What a click on a body tells of the vertex and the element under it.

#include "app/viewer/picking.h"

namespace yasps {

// The element that was hit, and its vertex that is nearest to the hit. A body that is drawn by another mesh
// than its own, as a robot's link may be, gives the nearest vertex of its own.
Probe probe_at(const Stage& stage, const Snapshot& snapshot, const Pick& hit);

// The values of one vertex or element.
struct ValueList {
  struct Entry {
    std::string name;
    std::vector<double> values;
  };

  std::string title;
  std::vector<Entry> entries;
};

// The vertex's list, and then the element's. They are numbered from 0 within their instance, as pins and
// lists of values number them. Fields are listed if the snapshot has them.
std::vector<ValueList> values_at(const Stage& stage, const Snapshot& snapshot, const Probe& probe);

}  // namespace yasps
