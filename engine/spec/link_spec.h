#pragma once

// Joints and attachments: what ties two bodies together.

#include "engine/geometry/simplex_mesh.h"
#include "engine/spec/definitions.h"
#include "engine/spec/setting.h"

namespace yasps {

struct NameAt {
  std::string name;
  SourceLocation where;
};

struct LinkSpec {
  std::string name;
  SourceLocation where;
  std::string type;
  NameAt first;  // a body or an instance; empty for the world
  NameAt second;
  std::vector<Argument> arguments;
  std::optional<Setting> stiffness;  // N/m; with none it holds exactly
  std::optional<bool> collide;       // with none, a body collides only with scenery that it starts apart from
  double end = kInfinity;            // the time after which it lets go
};

// In metres, or in the scene's unit of angle.
struct MotorSpec {
  Formula target;  // in t
  bool is_velocity = false;
  Setting max_force = kInfinity;
  std::optional<Setting> stiffness;  // for each radian or metre; with none it follows exactly
};

struct JointSpec : LinkSpec {
  std::optional<Vec3> point;  // by default the second body's centre of mass
  Vec3 axis{1, 0, 0};
  Setting lowest = -kInfinity;  // radians or metres
  Setting highest = kInfinity;
  std::optional<MotorSpec> motor;
  Setting friction = 0;
  Setting damping = 0;
};

// Ties vertices of the first body to listed vertices of the second, or else to its nearest points.
struct AttachmentSpec : LinkSpec {
  AttachmentSpec() : LinkSpec{.type = "bond", .collide = true} {}

  std::vector<Edge> pairs;
  std::optional<Selection> selection;
  std::optional<Selection> onto;
  double within = kInfinity;
};

}  // namespace yasps
