#pragma once

// Geometry that is made anew for each picture.

#include "app/viewer/render/look.h"

namespace yasps {

// Marks that are seen through the bodies. Slots index its own points.
struct Overlay {
  std::vector<glm::vec4> points;
  std::vector<Stage::Corner> corners;
  std::vector<Stage::Capsule> capsules;
};

// Contacts, pins, handles, the probe and refused faces, and the planes of a planar scene. `pixel` is the size
// of one.
Overlay make_overlay(const Stage& stage, const Snapshot& snapshot, const Look& look, double pixel);
// The faces of the tets that the cut passes through.
std::vector<Stage::Corner> cut_tets(const Stage& stage, const Snapshot& snapshot, const Look& look);

}  // namespace yasps
