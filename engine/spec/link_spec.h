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

// It exerts force + stiffness (position - q) + damping (velocity - dq/dt) on a coordinate q, within its
// bounds. With none of those three, it follows its `position`, or else its `velocity`, exactly.
struct MotorSpec {
  // Formulas in t. The first two are in metres, or in the scene's unit of angle.
  std::optional<Formula> position = {};
  std::optional<Formula> velocity = {};
  std::optional<Formula> force = {};
  std::optional<Setting> stiffness = {};  // for each radian or metre
  std::optional<Setting> damping = {};
  std::optional<Setting> max_force = {};
  std::optional<Setting> min_force = {};  // by default minus `max_force`

  bool is_exact() const { return !force && !stiffness && !damping; }
};

// What acts on a coordinate, in radians or metres.
struct DriveSpec {
  Setting lowest = -kInfinity;
  Setting highest = kInfinity;
  std::optional<MotorSpec> motor;
  Setting friction = 0;
  Setting damping = 0;
  Setting armature = 0;  // inertia of its own, as a geared motor's rotor has
  Setting spring = 0;    // a stiffness, toward `rest`
  Setting rest = 0;
};

struct JointSpec : LinkSpec, DriveSpec {
  std::optional<Vec3> point;  // by default the second body's centre of mass
  Vec3 axis{1, 0, 0};
  double start = 0;  // the coordinate as the bodies are placed
  // How far the second body's copy of the joint's frame has already moved and turned from the first's.
  Vec3 offset;
  Mat3 turn = Mat3::identity();
  double reach = 0;  // if not 0, its `size`: for bodies that carry far more than themselves
};

// A coordinate that is a sum over those of some joints: a tendon, or a relation that an exact motor keeps.
struct CouplingSpec : DriveSpec {
  // weight d + higher[0] d² + higher[1] d³ + higher[2] d⁴, where d is the joint's coordinate less `zero`.
  struct Term {
    NameAt joint;
    Setting weight = 1;
    double zero = 0;
    std::array<double, 3> higher{};
  };

  std::string name;
  std::vector<Term> terms;
  bool is_equality = false;  // then it has no readings

  // Its first joint follows its second.
  bool is_mimic() const { return is_equality && terms.size() == 2 && terms[0].weight == 1; }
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
