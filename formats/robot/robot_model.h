#pragma once

// A robot as its file describes it, whatever the format: in metres and radians, with the file's own names.

#include <algorithm>
#include <set>

#include "engine/spec/link_spec.h"
#include "engine/spec/view_spec.h"

namespace yasps::robot {

constexpr int kMostLinks = 2000;
constexpr int kMostJoints = 2000;
constexpr int kWorld = -1;  // in place of a link

// Takes a point from one frame into the frame around it.
struct Pose {
  Mat3 rotation = Mat3::identity();
  Vec3 origin = {};

  Vec3 operator*(Vec3 point) const { return rotation * point + origin; }
  Pose operator*(const Pose& inner) const { return {rotation * inner.rotation, *this * inner.origin}; }
  Pose inverse() const { return {transpose(rotation), -transposed_times(rotation, origin)}; }
};

struct Inertia {
  double mass = 0;
  Vec3 center = {};
  Mat3 moments = {};  // the inertia tensor about that centre

  Inertia placed(const Pose& pose) const {
    return {mass, pose * center, pose.rotation * moments * transpose(pose.rotation)};
  }
  // By the theorem of parallel axes.
  Mat3 about(Vec3 point) const {
    const Vec3 arm = center - point;
    return moments + mass * (squared_norm(arm) * Mat3::identity() - outer(arm, arm));
  }
  Inertia operator+(const Inertia& other) const {
    const double total = mass + other.mass;
    const Vec3 middle = total > 0 ? (mass * center + other.mass * other.center) / total : center;
    return {total, middle, about(middle) + other.about(middle)};
  }
};

// A surface in its link's frame.
struct Piece {
  SimplexMesh mesh;
  std::optional<Color> color = {};
  std::optional<double> friction = {};
  // Two pieces of one file meet if the type of either has a bit of the other's affinity.
  unsigned type = 1;
  unsigned affinity = 1;
};

struct Joint {
  enum class Kind { hinge, slider, ball, free };

  std::string name;
  SourceLocation where;
  Kind kind = Kind::hinge;
  int link = 0;  // that it moves
  // In that link's frame.
  Vec3 point = {};
  Vec3 axis{0, 0, 1};
  double zero = 0;  // its coordinate where the file puts the link
  // Of a ball or a free joint, all but the limit and the spring act along each of its axes.
  DriveSpec drive = {};
  std::array<double, 2> efforts{-kInfinity, kInfinity};  // the bounds of any motor's force

  bool has_coordinate() const { return kind == Kind::hinge || kind == Kind::slider; }
  int freedoms() const { return has_coordinate() ? 1 : (kind == Kind::ball ? 3 : 6); }
};

struct Link {
  std::string name;
  SourceLocation where;
  int parent = kWorld;           // it comes earlier
  Pose pose = {};                // in that
  std::vector<int> joints = {};  // which move it from there, one after another
  std::string weld = {};         // with none: the name of what holds it to its parent
  Inertia inertia = {};
  std::vector<Piece> collisions = {};
  std::vector<Piece> visuals = {};  // one that is missing has no triangles
  double buoyancy = 0;              // the share of its weight that is carried
  bool is_scenery = false;          // it belongs to the world, and not to a robot's base
  bool is_plane = false;            // z = 0, and then its one piece has no mesh
};

// Closes a loop: two links keep a point, or a whole frame, in common.
struct Closure {
  std::string name;
  SourceLocation where;
  std::array<int, 2> links;
  std::array<Pose, 2> frames;
  bool is_weld;
};

// Its force is gain · (1, l, l') times its control, plus bias · (1, l, l'). The length l is `gear` times the
// coordinate of a joint or a tendon, which gets `gear` times that force.
struct Actuator {
  std::string name;
  SourceLocation where;
  int joint = -1;
  int tendon = -1;  // among the couplings
  std::array<double, 6> gear{1};
  std::array<double, 3> gain{1};
  std::array<double, 3> bias{};
  std::array<double, 2> controls{-kInfinity, kInfinity};
  std::array<double, 2> forces{-kInfinity, kInfinity};
  bool is_enabled = true;
};

// How one joint has moved its link from where the file puts it.
struct JointMotion {
  double coordinate = 0;
  Pose move = {};  // of a ball or a free joint, about its point
  // For each freedom. A free joint's first three are along the world's axes, and turns are about the link's.
  std::array<double, 6> rates{};
};
using Posture = std::vector<JointMotion>;

struct Keyframe {
  std::string name;
  Posture posture;
  std::vector<double> controls;
};

struct Model {
  std::vector<Link> links;
  std::vector<Joint> joints;
  std::vector<Closure> closures;
  std::vector<CouplingSpec> couplings;
  std::map<int, std::array<double, 2>> tendon_efforts;  // as a joint's
  std::vector<Actuator> actuators;
  std::optional<InputError> unsupported_actuator;  // the first; it matters only if they are used
  std::vector<Keyframe> keyframes;

  // Pairs of links, the lower first: those that never meet, and those that do whatever else holds, with their
  // friction.
  std::set<std::pair<int, int>> excluded;
  std::map<std::pair<int, int>, double> paired;
  bool neighbours_meet = false;

  // For the user: what has no effect on the motion, with its count, and what was read otherwise than written.
  std::map<std::string, int> passed_over;
  std::vector<std::string> mended;

  // The place of the one with this name, or -1.
  template <class Named>
  static int find(const std::vector<Named>& all, const std::string& name) {
    const auto found = std::ranges::find(all, name, &Named::name);
    return found == all.end() ? -1 : static_cast<int>(found - all.begin());
  }
  // The same, but it throws InputError if there is none.
  template <class Named>
  static int named(const std::vector<Named>& all, const std::string& name, const char* kind,
                   const SourceLocation& where) {
    if (const int place = find(all, name); place >= 0) return place;
    std::vector<std::string> names;
    for (const Named& one : all) names.push_back(one.name);
    throw InputError(where, "the robot has no ", kind, " '", name, "'",
                     names.empty() ? "" : "; " + suggestion(name, names));
  }
};

// Keeps the sum of some terms at a value.
inline CouplingSpec equality(const std::string& name, std::vector<CouplingSpec::Term> terms, double value) {
  CouplingSpec coupling;
  coupling.name = name;
  coupling.terms = std::move(terms);
  coupling.is_equality = true;
  coupling.motor = {Formula::of(value)};
  return coupling;
}

// Red, green, blue and perhaps opacity.
inline std::optional<Color> color_from(const std::vector<double>& numbers) {
  Color color{0, 0, 0, 1};
  for (std::size_t k = 0; k < numbers.size(); ++k)
    color[k] = static_cast<float>(std::clamp(numbers[k], 0.0, 1.0));
  return numbers.empty() ? std::nullopt : std::optional(color);
}

// A list for a note, which is cut short if it is long.
inline std::string some_of(std::vector<std::string> names, const std::string& separator = ", ") {
  constexpr std::size_t kShown = 12;
  const std::size_t count = names.size();
  names.resize(std::min(count, kShown));
  return joined(names, separator) + (count > kShown ? text(separator, "and ", count - kShown, " more") : "");
}

}  // namespace yasps::robot
