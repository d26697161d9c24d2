#pragma once

// What a link's body is made of, wherever it is placed.

#include "engine/spec/body_spec.h"
#include "formats/robot/robot_model.h"

namespace yasps::robot {

struct LinkBody {
  std::shared_ptr<const MeshSpec> mesh;  // null if it meets nothing
  std::shared_ptr<const SimplexMesh> looks;
  Inertia inertia;  // one that a real body could have
  std::optional<Color> color;
  std::optional<double> friction = {};
  bool is_left_out = false;  // of contact, by the scene, though it has a shape
};

// A link with no mass gets this share of the mass of its lightest neighbour.
constexpr double kGhostShare = 1e-6;

// One for each link. What it mends is added to the model's list.
std::vector<LinkBody> make_link_bodies(Model& model, bool shows_visuals);

// The distance across all links and their shapes, in the zero posture.
double size_of(const Model& model);

}  // namespace yasps::robot
