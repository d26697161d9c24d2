#pragma once

#include "app/viewer/render/probe.h"
#include "app/viewer/render/snapshot.h"

namespace yasps {

// What the user has chosen to see. It starts as the scene's `view`.
struct Look {
  Look() = default;
  explicit Look(const Stage& stage) : view(stage.view), shown(stage.bodies.size(), true) {
    for (const Stage::Body& body : stage.bodies) colors.push_back(body.color);
  }

  // What is on the positive side of dot(normal, x) + offset stays; with no cut, everything is.
  std::pair<Vec3, double> cut_plane(const Stage& stage) const {
    if (view.cut_axis < 0) return {{}, 1};
    const Vec3 axis = Mat3::identity()[view.cut_axis];
    // The camera starts at -y if z is up, and otherwise where all coordinates are positive.
    const double side = view.cut_axis == 1 && stage.up.z > 0 ? 1 : -1;
    return {side * axis,
            -side * dot(axis, stage.free_bounds.low + view.cut_share * stage.free_bounds.size())};
  }

  bool needs_fields() const { return !view.field.empty() || probe; }

  ViewSpec view;
  std::vector<bool> shown;
  std::vector<Color> colors;
  bool shadows = true;
  std::vector<Handle> handles;
  std::optional<Probe> probe;
  std::shared_ptr<const SimplexMesh> refused;  // by the start checks
};

}  // namespace yasps
