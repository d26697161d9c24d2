#include "formats/robot/robot.h"

#include "engine/simulation/context/tuning.h"
#include "formats/robot/shapes.h"

namespace yasps::robot {
namespace {

std::vector<int> roots_of(const Model& model) {
  std::vector<int> roots;
  for (const Link& link : model.links)
    roots.push_back(link.parent == kWorld ? count_of(roots) : int{roots[link.parent]});
  return roots;
}

bool floats(const Model& model, const Link& link) {
  return link.joints.size() == 1 && model.joints[link.joints[0]].kind == Joint::Kind::free;
}

// The names of a tendon and of a closure must differ from the joints', though in the file they need not.
std::string name_beside_joints(const Robot& robot, const std::string& name, const char* kind) {
  return robot.named(Model::find(robot.model.joints, name) < 0 ? name : name + "." + kind);
}

class PartMaker {
 public:
  PartMaker(const Robot& robot, const Standing& standing, LayoutSpec& layout)
      : robot_(robot),
        model_(robot.model),
        standing_(standing),
        placed_(standing.arrangement(robot)),
        layout_(layout),
        carried_(model_.links.size()),
        size_(size_of(model_)) {
    for (int l = count_of(model_.links) - 1; l >= 0; --l) {
      carried_[l] = carried_[l] + robot.bodies[l].inertia.placed(placed_.links[l].pose);
      if (const int parent = model_.links[l].parent; parent != kWorld)
        carried_[parent] = carried_[parent] + carried_[l];
    }
  }

  void add_link(int l, const std::string& carrier) {
    const Link& link = model_.links[l];
    add_body(l);
    if (robot_.is_fixed[l]) return;
    const bool is_mounted = l == robot_.base && robot_.mount;
    std::string parent = is_mounted ? carrier : body_named(link.parent);
    const std::string own = robot_.named(link.name);
    if ((link.joints.empty() && !parent.empty()) || (is_mounted && floats(model_, link))) {
      add_joint("fixed", robot_.named(link.weld.empty() ? link.name + ".weld" : link.weld), {parent, own},
                placed_.links[l].pose.origin, l);
      return;
    }
    for (const int j : link.joints) {
      // Between two joints of one link lies a body that weighs next to nothing.
      const std::string moved = j == link.joints.back() ? own : own + "." + model_.joints[j].name;
      if (moved != own) {
        const Inertia& inertia = robot_.bodies[l].inertia;
        Inertia ghost = with_mass(inertia, kGhostShare * inertia.mass);
        ghost.center = model_.joints[j].point;
        layout_.bodies.push_back(rigid_body(moved, ghost, placed_.joints[j]));
      }
      model_.joints[j].has_coordinate() ? add_plain_joint(j, {parent, moved})
                                        : add_turning_joint(j, {parent, moved});
      parent = moved;
    }
  }

  void add_closure(const Closure& closure) {
    const auto stays = [&](int l) { return l == kWorld || robot_.is_fixed[l]; };
    if (closure.links[0] == closure.links[1] || std::ranges::all_of(closure.links, stays)) return;
    const int second = stays(closure.links[1]) ? 0 : 1;
    const int link = closure.links[second];
    add_joint(closure.is_weld ? "fixed" : "ball", name_beside_joints(robot_, closure.name, "equality"),
              {body_named(closure.links[1 - second]), body_named(link)},
              placed_.links[link].pose * closure.frames[second].origin, link);
  }

 private:
  using Sides = std::array<std::string, 2>;

  std::string body_named(int link) const {
    return link == kWorld ? "" : robot_.named(model_.links[link].name);
  }

  BodySpec rigid_body(const std::string& name, const Inertia& inertia, const Placed& placed) const {
    BodySpec body{name, robot_.where};
    body.parameterization = {"rigid", robot_.where};
    body.self_contact = false;
    InstanceSpec& instance = body.instances.emplace_back(InstanceSpec{name, robot_.where});
    instance.linear = instance.rotation = placed.pose.rotation;
    instance.translation = placed.pose.origin;
    instance.velocity = placed.twist.at(placed.pose * inertia.center);
    instance.angular_velocity = placed.twist.spin;
    instance.mass.mass = inertia.mass;
    instance.mass.center = inertia.center;
    instance.mass.inertia = inertia.moments;
    return body;
  }

  void add_body(int l) {
    const Link& link = model_.links[l];
    const LinkBody& made = robot_.bodies[l];
    BodySpec& body =
        layout_.bodies.emplace_back(rigid_body(robot_.named(link.name), made.inertia, placed_.links[l]));
    InstanceSpec& instance = body.instances[0];
    instance.fixed = robot_.is_fixed[l];
    instance.material = robot_.materials[l];
    instance.color = made.color;
    body.mesh = made.mesh;
    body.looks = made.looks;
    body.collides = !made.is_left_out;
    if (made.mesh && !made.mesh->is_union) body.elements = Elements::triangles;
    if (link.is_plane) {
      if (!instance.fixed)
        throw InputError(link.where, "a plane is unbounded, so it cannot be part of what moves");
      body.parameterization.type = "static";
      instance.mass = {};
    }
    if (link.buoyancy != 0 && !instance.fixed)
      body.energies.push_back(
          {"buoyancy", "buoyancy", robot_.where, {{"share", robot_.where, Formula::of(link.buoyancy)}}});
  }

  // `link` is what it moves.
  JointSpec& add_joint(const char* type, const std::string& name, const Sides& sides, Vec3 point, int link) {
    JointSpec& joint = layout_.joints.emplace_back();
    joint.name = name;
    joint.where = robot_.where;
    joint.type = type;
    joint.first = {sides[0], robot_.where};
    joint.second = {sides[1], robot_.where};
    joint.collide = true;  // the robot's own pairs decide that
    joint.point = point;
    // It must be as stiff against turning as all that it carries needs: that has this radius of gyration.
    joint.reach = std::clamp(std::sqrt(trace(carried_[link].about(point)) / (2 * carried_[link].mass)),
                             size_ / 100, size_);
    return joint;
  }

  void drive(JointSpec& spec, const DriveSpec& given, int joint, int freedom) const {
    static_cast<DriveSpec&>(spec) = given;
    if (robot_.motors.contains({joint, freedom})) spec.motor = robot_.motors.at({joint, freedom});
  }

  void add_plain_joint(int j, const Sides& sides) {
    const Joint& joint = model_.joints[j];
    const Pose& pose = placed_.joints[j].pose;
    JointSpec& spec = add_joint(joint.kind == Joint::Kind::hinge ? "hinge" : "slider",
                                robot_.named(joint.name), sides, pose * joint.point, joint.link);
    spec.axis = pose.rotation * joint.axis;
    spec.start = standing_.posture[j].coordinate;
    drive(spec, joint.drive, j, 0);
  }

  // A ball or a free joint has no coordinate, so what acts on it gets joints that hold nothing.
  void add_turning_joint(int j, const Sides& sides) {
    const Joint& joint = model_.joints[j];
    const Pose& pose = placed_.joints[j].pose;
    const Pose& move = standing_.posture[j].move;
    const auto add = [&](const char* type, const std::string& suffix) -> JointSpec& {
      JointSpec& spec =
          add_joint(type, robot_.named(joint.name) + suffix, sides, pose * joint.point, joint.link);
      spec.turn = pose.rotation * move.rotation * transpose(pose.rotation);
      return spec;
    };
    if (joint.kind == Joint::Kind::ball) add(joint.drive.highest > 0 ? "ball" : "fixed", "");
    if (joint.drive.highest > 0 && joint.drive.highest < kInfinity)
      add("cone", ".limit").highest = joint.drive.highest;
    if (joint.drive.spring > 0) add("torsion", ".spring").stiffness = joint.drive.spring;
    for (int k = 0; k < joint.freedoms(); ++k) {
      const bool turns = k >= joint.freedoms() - 3;
      const DriveSpec given{.friction = joint.drive.friction,
                            .damping = joint.drive.damping,
                            .armature = joint.drive.armature,
                            .spring = turns ? Setting() : joint.drive.spring};
      if (given.friction + given.damping + given.armature + given.spring == 0 &&
          !robot_.motors.contains({j, k}))
        continue;
      JointSpec& spec = add(turns ? "spin" : "travel", "." + freedom_name(joint, k));
      spec.turn = Mat3::identity();
      spec.axis = transpose(turns ? pose.rotation : standing_.frame.pose.rotation)[k % 3];
      if (!turns) spec.start = dot(spec.axis, pose.rotation * transposed_times(move.rotation, move.origin));
      drive(spec, given, j, k);
    }
  }

  const Robot& robot_;
  const Model& model_;
  const Standing& standing_;
  Arrangement placed_;
  LayoutSpec& layout_;
  std::vector<Inertia> carried_;  // by each link: its own, and that of all beyond it
  double size_;
};

// How far a tree must rise along a plane's normal, for its pieces that meet the plane to be clear of it.
double depth_in_plane(const Model& model, const Arrangement& placed, int root, int plane) {
  const std::vector<int> roots = roots_of(model);
  const Piece& ground = model.links[plane].collisions[0];
  double depth = 0;
  for (int l = root; l < count_of(model.links); ++l) {
    if (roots[l] != root) continue;
    for (const Piece& piece : model.links[l].collisions) {
      const bool meets = ((piece.type & ground.affinity) | (piece.affinity & ground.type)) != 0;
      if (piece.mesh.vertices.empty() || !(meets || model.paired.contains(std::minmax(l, plane)))) continue;
      const Bounds box = bounds_of(
          transformed(piece.mesh, placed.links[plane].pose.inverse() * placed.links[l].pose).vertices);
      if (const double gap = tuning::kRigidDistance * max_abs(box.size()); box.low.z < gap / 100)
        depth = std::max(depth, gap - box.low.z);
    }
  }
  return depth;
}

}  // namespace

std::string freedom_name(const Joint& joint, int freedom) {
  return text(freedom >= joint.freedoms() - 3 ? "turn_" : "travel_", "xyz"[freedom % 3]);
}

void fix_links(Robot& robot, std::optional<bool> holds_base) {
  const Model& model = robot.model;
  std::vector<int> counts(model.links.size());
  for (const int root : roots_of(model)) counts[root] += model.links[root].is_scenery ? 0 : 1;
  robot.base = static_cast<int>(std::ranges::max_element(counts) - counts.begin());
  for (const Link& link : model.links) {
    bool stays = link.joints.empty() && (link.parent == kWorld || robot.is_fixed[link.parent]);
    if (count_of(robot.is_fixed) == robot.base && (stays || floats(model, link)))
      stays = holds_base.value_or(stays);
    robot.is_fixed.push_back(stays);
  }
}

Arrangement Standing::arrangement(const Robot& robot) const {
  Posture moving = posture;
  for (int j = 0; j < count_of(moving); ++j) {
    const Joint& joint = robot.model.joints[j];
    if (robot.is_fixed[joint.link] ||
        (robot.mount && joint.link == robot.base && joint.kind == Joint::Kind::free))
      moving[j].rates = {};
  }
  Arrangement result = arrange(robot.model, moving);
  for (std::vector<Placed>* list : {&result.links, &result.joints}) {
    for (Placed& own : *list) {
      const Vec3 spin = frame.pose.rotation * own.twist.spin;
      const Vec3 velocity = frame.pose.rotation * own.twist.velocity + cross(frame.pose.origin, spin);
      own = {frame.pose * own.pose, {frame.twist.spin + spin, frame.twist.velocity + velocity}};
    }
  }
  return result;
}

double lift_from_planes(const Robot& robot, Posture& posture) {
  const Model& model = robot.model;
  double furthest = 0;
  for (int plane = 0; plane < count_of(model.links); ++plane) {
    for (int j = 0; model.links[plane].is_plane && j < count_of(model.joints); ++j) {
      const Joint& joint = model.joints[j];
      const Link& link = model.links[joint.link];
      if (link.parent != kWorld || robot.is_fixed[joint.link]) continue;
      const Arrangement placed = arrange(model, posture);
      const Vec3 normal = transpose(placed.links[plane].pose.rotation).z;
      const double slope =
          joint.kind == Joint::Kind::slider ? dot(normal, placed.freedoms[j][0].velocity) : 0;
      if (joint.kind != Joint::Kind::free && std::fabs(slope) < 0.5) continue;
      const double depth = depth_in_plane(model, placed, joint.link, plane);
      furthest = std::max(furthest, depth);
      if (joint.kind == Joint::Kind::free) {
        posture[j].move.origin += depth * transposed_times(link.pose.rotation, normal);
      } else {
        posture[j].coordinate = std::clamp<double>(posture[j].coordinate + depth / slope, joint.drive.lowest,
                                                   joint.drive.highest);
      }
    }
  }
  return furthest;
}

void add_parts(const Robot& robot, const Standing& standing, const std::string& carrier, LayoutSpec& layout) {
  PartMaker maker(robot, standing, layout);
  for (int l = 0; l < count_of(robot.model.links); ++l) maker.add_link(l, carrier);
  for (const Closure& closure : robot.model.closures) maker.add_closure(closure);
}

std::vector<CouplingSpec> couplings_of(const Robot& robot) {
  std::vector<CouplingSpec> couplings = robot.model.couplings;
  for (CouplingSpec& coupling : couplings) {
    coupling.name = name_beside_joints(robot, coupling.name, "tendon");
    for (CouplingSpec::Term& term : coupling.terms) term.joint.name = robot.named(term.joint.name);
  }
  return couplings;
}

}  // namespace yasps::robot
