// urdfdom reads each inertial, shape and joint by itself, so that a fault has the line of its element.

#include <console_bridge/console.h>
#include <urdf_parser/urdf_parser.h>

#include <mutex>

#include "formats/robot/kinematics.h"
#include "formats/robot/robot_files.h"
#include "formats/robot/shapes.h"

namespace yasps::robot {
namespace {

// urdfdom tells of faults only through the process's one log, and goes on after some. This borrows that log.
class UrdfLog final : public console_bridge::OutputHandler {
 public:
  UrdfLog() {
    console_bridge::useOutputHandler(this);
    console_bridge::setLogLevel(console_bridge::CONSOLE_BRIDGE_LOG_ERROR);
  }
  ~UrdfLog() override {
    console_bridge::setLogLevel(level_);
    // The second call has it forget this one, which it would keep as its previous handler.
    console_bridge::useOutputHandler(handler_);
    console_bridge::useOutputHandler(handler_);
  }
  UrdfLog(const UrdfLog&) = delete;
  UrdfLog& operator=(const UrdfLog&) = delete;

  void log(const std::string& message, console_bridge::LogLevel /*level*/, const char* /*file*/,
           int /*line*/) override {
    if (first_.empty()) first_ = message;
  }
  const std::string& first() const { return first_; }

 private:
  static std::mutex& turns() {
    static std::mutex mutex;
    return mutex;
  }

  std::scoped_lock<std::mutex> lock_{turns()};
  console_bridge::OutputHandler* handler_ = console_bridge::getOutputHandler();
  console_bridge::LogLevel level_ = console_bridge::getLogLevel();
  std::string first_;
};

// urdfdom splits numbers at single blanks only, and names no attribute when one is wrong.
void tidy_numbers(XmlElement& element) {
  const std::map<std::string, std::size_t> counts{
      {"xyz", 3},    {"rpy", 3},     {"size", 3},     {"scale", 3},      {"value", 1},
      {"radius", 1}, {"length", 1},  {"ixx", 1},      {"ixy", 1},        {"ixz", 1},
      {"iyy", 1},    {"iyz", 1},     {"izz", 1},      {"lower", 1},      {"upper", 1},
      {"effort", 1}, {"damping", 1}, {"friction", 1}, {"multiplier", 1}, {"offset", 1}};
  for (auto& [name, value] : element.attributes) {
    if (!counts.contains(name)) continue;
    std::vector<double> numbers =
        element.numbers(name, name == "scale" ? 1 : counts.at(name), counts.at(name));
    if (numbers.size() == 1) numbers.resize(counts.at(name), double{numbers[0]});
    std::vector<std::string> words;
    for (const double number : numbers) words.push_back(exact_decimal(number));
    value = joined(words, " ");
  }
  for (XmlElement& child : element.children) tidy_numbers(child);
}

void set_attribute(XmlElement& element, const std::string& name, const std::string& value) {
  std::erase_if(element.attributes, [&](const auto& attribute) { return attribute.first == name; });
  element.attributes.emplace_back(name, value);
}

// With only those children.
XmlElement trimmed(const XmlElement& element, const std::set<std::string>& kept) {
  XmlElement copy = element;
  std::erase_if(copy.children, [&](const XmlElement& child) { return !kept.contains(child.name); });
  tidy_numbers(copy);
  return copy;
}

XmlElement link_element(const std::string& name, std::vector<XmlElement> children = {}) {
  return {"link", {}, {{"name", name}}, std::move(children)};
}

urdf::ModelInterfaceSharedPtr parse_alone(std::vector<XmlElement> parts, const XmlElement& blamed) {
  UrdfLog log;
  urdf::ModelInterfaceSharedPtr model =
      urdf::parseURDF(xml_text({"robot", {}, {{"name", "robot"}}, std::move(parts)}));
  if (!model || !log.first().empty())
    throw InputError(blamed.where, "this <", blamed.name, "> is wrong: ", log.first());
  return model;
}

Vec3 vector_of(const urdf::Vector3& v) { return {v.x, v.y, v.z}; }

Pose pose_of(const urdf::Pose& pose) {
  const urdf::Rotation& q = pose.rotation;
  return {rotation_from(std::array{q.w, q.x, q.y, q.z}, {}), vector_of(pose.position)};
}

class UrdfReader {
 public:
  UrdfReader(const XmlElement& root, Files& files) : root_(root), files_(files) {}

  Model read() {
    for (const XmlElement& element : root_.children) sort(element);
    if (links_.size() > kMostLinks || root_.all("joint").size() > kMostJoints)
      throw InputError(root_.where, "a robot may have at most ", kMostLinks, " links and ", kMostJoints,
                       " joints");
    for (const XmlElement* joint : root_.all("joint")) list_joint(*joint);
    for (const XmlElement* link : root_.all("link")) {
      if (!has_parent_.contains(link->required("name"))) add_tree(*link);
    }
    for (const XmlElement* link : root_.all("link")) {
      if (Model::find(model_.links, link->required("name")) < 0)
        throw InputError(
            link->where, "link '", link->required("name"),
            "' is its own ancestor; URDF has only trees, so close a loop with the scene's `joints`");
    }
    for (const CouplingSpec& mimic : model_.couplings) {
      const NameAt& leader = mimic.terms[1].joint;
      if (leader.name == mimic.name)
        throw InputError(leader.where, "joint '", leader.name, "' mimics itself");
      if (!model_
               .joints[Model::named(model_.joints, leader.name, "joint that moves and is named",
                                    leader.where)]
               .has_coordinate())
        throw InputError(leader.where, "joint '", leader.name, "' has no coordinate to mimic");
    }
    if (!unlimited_.empty())
      model_.mended.push_back("joints whose limits leave no room are taken to have none: " +
                              some_of(unlimited_));
    if (!weighed_.empty())
      model_.mended.push_back("links that move no mass at all get that of water in their collision shapes: " +
                              some_of(weighed_));
    return std::move(model_);
  }

 private:
  void sort(const XmlElement& element) {
    if (element.name.starts_with("xacro:"))
      throw InputError(element.where, "<", element.name,
                       "> is a macro; make plain URDF of this file with `xacro` first");
    if (element.name == "loop_joint" || element.name == "constraint" ||
        element.name == "drake:ball_constraint")
      throw InputError(element.where, "<", element.name,
                       "> is not supported; close the loop with the scene's `joints`");
    if (element.name == "link") {
      if (!links_.emplace(element.required("name"), &element).second)
        throw InputError(element.where, "another link is named '", element.required("name"), "' too");
    } else if (element.name == "material") {
      color_of(element);
    } else if (element.name != "joint") {
      ++model_.passed_over["<" + element.name + ">"];
    }
  }

  void list_joint(const XmlElement& joint) {
    std::array<std::string, 2> names{"parent", "child"};
    for (std::string& name : names) {
      const XmlElement* side = joint.child(name);
      if (side == nullptr)
        throw InputError(joint.where, "joint '", joint.required("name"), "' needs a <", name, ">");
      name = side->required("link");
      if (!links_.contains(name))
        throw InputError(side->where, "the robot has no link '", name, "'; ",
                         suggestion(name, names_of(links_)));
    }
    if (!joint_names_.insert(joint.required("name")).second)
      throw InputError(joint.where, "another joint is named '", joint.required("name"), "' too");
    if (!has_parent_.insert(names[1]).second)
      throw InputError(
          joint.where, "link '", names[1],
          "' has a parent already; URDF has only trees, so close a loop with the scene's `joints`");
    joints_below_[names[0]].push_back(&joint);
  }

  void add_tree(const XmlElement& root) {
    const int first = count_of(model_.links);
    std::vector<std::pair<int, const XmlElement*>> pending{{kWorld, nullptr}};
    while (!pending.empty()) {
      const auto [parent, joint] = pending.back();
      pending.pop_back();
      add_link(joint == nullptr ? root : *links_.at(joint->child("child")->required("link")), parent);
      if (joint != nullptr) add_joint(*joint);
      const std::vector<const XmlElement*>& below = joints_below_[model_.links.back().name];
      for (auto next = below.rbegin(); next != below.rend(); ++next)
        pending.emplace_back(count_of(model_.links) - 1, *next);
    }
    weigh_massless(first);
  }

  // A link with no <inertial> has no mass. That will not do where a joint then moves nothing.
  void weigh_massless(int first) {
    std::vector<double> carried(model_.links.size());
    for (int l = count_of(model_.links) - 1; l >= first; --l) {
      carried[l] += model_.links[l].inertia.mass;
      if (l > first) carried[model_.links[l].parent] += carried[l];
    }
    std::vector<bool> is_empty(model_.links.size());
    for (int l = first; l < count_of(model_.links); ++l) {
      Link& link = model_.links[l];
      is_empty[l] = carried[l] == 0 && (l == first || !link.joints.empty() || is_empty[link.parent]);
      if (!is_empty[l] || link.collisions.empty()) continue;
      link.inertia = {};
      for (const Piece& piece : link.collisions) {
        const Inertia unit = solid_inertia(filled_out(piece.mesh));
        link.inertia = link.inertia + with_mass(unit, 1000 * unit.mass);
      }
      weighed_.push_back(link.name);
    }
  }

  void add_link(const XmlElement& element, int parent) {
    Link link{element.required("name"), element.where, parent};
    for (const XmlElement& child : element.children) {
      if (child.name == "inertial") {
        link.inertia = read_inertial(child);
      } else if (child.name == "collision") {
        link.collisions.push_back({read_shape(child, files_.options().is_convex.value_or(false))});
      } else if (child.name == "visual") {
        const XmlElement* material = child.child("material");
        link.visuals.push_back({files_.for_show(model_, [&] { return read_shape(child, false); }),
                                material != nullptr ? color_of(*material) : std::nullopt});
      } else if (child.name != "contact") {
        ++model_.passed_over["<" + child.name + ">"];
      }
    }
    // As Bullet writes it.
    if (const XmlElement* contact = element.child("contact");
        contact != nullptr && contact->child("lateral_friction") != nullptr) {
      const XmlElement& friction = *contact->child("lateral_friction");
      friction.required("value");
      for (Piece& piece : link.collisions) piece.friction = std::max(friction.numbers("value", 1, 1)[0], 0.0);
    }
    model_.links.push_back(std::move(link));
  }

  static Inertia read_inertial(const XmlElement& element) {
    XmlElement copy = trimmed(element, {"origin", "mass", "inertia"});
    if (copy.child("inertia") == nullptr) copy.children.push_back({"inertia"});
    for (XmlElement& child : copy.children) {
      for (const char* name : {"ixx", "ixy", "ixz", "iyy", "iyz", "izz"}) {
        if (child.name == "inertia" && child.find(name) == nullptr) set_attribute(child, name, "0");
      }
    }
    const urdf::Inertial given = *parse_alone({link_element("link", {copy})}, element)->getRoot()->inertial;
    if (given.mass < 0) throw InputError(element.where, "a mass cannot be negative");
    return Inertia{given.mass,
                   {},
                   {{given.ixx, given.ixy, given.ixz},
                    {given.ixy, given.iyy, given.iyz},
                    {given.ixz, given.iyz, given.izz}}}
        .placed(pose_of(given.origin));
  }

  SimplexMesh read_shape(const XmlElement& element, bool is_convex) {
    XmlElement copy = trimmed(element, {"origin", "geometry"});
    copy.name = "collision";
    // Bullet and Drake have capsules, which are written as cylinders are.
    bool is_capsule = false;
    for (XmlElement& child : copy.children) {
      if (child.children.empty() || !child.children[0].name.ends_with("capsule")) continue;
      child.children[0].name = "cylinder";
      is_capsule = true;
    }
    const urdf::Collision given = *parse_alone({link_element("link", {copy})}, element)->getRoot()->collision;
    if (const auto* mesh = dynamic_cast<const urdf::Mesh*>(given.geometry.get())) {
      const SourceLocation& where = element.child("geometry")->children[0].where;
      const Vec3 scale = vector_of(mesh->scale);
      if (scale.x * scale.y * scale.z == 0) throw InputError(where, "a mesh's `scale` cannot be zero");
      const SimplexMesh& read = files_.mesh(
          files_.locate(mesh->filename, {std::filesystem::path(where.file).parent_path()}, where), where);
      return transformed(is_convex ? coarse_hull(read) : read, pose_of(given.origin), scale);
    }
    Solid solid{Solid::Kind::ellipsoid, {}};
    if (const auto* sphere = dynamic_cast<const urdf::Sphere*>(given.geometry.get()))
      solid.half = sphere->radius * Vec3{1, 1, 1};
    if (const auto* box = dynamic_cast<const urdf::Box*>(given.geometry.get()))
      solid = {Solid::Kind::box, vector_of(box->dim) / 2};
    if (const auto* rod = dynamic_cast<const urdf::Cylinder*>(given.geometry.get()))
      solid = {is_capsule ? Solid::Kind::capsule : Solid::Kind::cylinder,
               {rod->radius, rod->radius, rod->length / 2}};
    const double least = std::min({solid.half.x, solid.half.y, solid.half.z});
    if (least < 0) throw InputError(element.where, "a size cannot be negative");
    if (least > 0) return transformed(solid.surface(files_.options().segments), pose_of(given.origin));
    ++model_.passed_over["shapes with no size"];
    return {};
  }

  std::optional<Color> color_of(const XmlElement& material) {
    const std::string* name = material.find("name");
    std::optional<Color>& known = colors_[name != nullptr ? *name : ""];
    if (const XmlElement* color = material.child("color")) {
      try {
        known = color_from(color->numbers("rgba", 3, 4));
      } catch (const InputError&) {
        ++model_.passed_over["colours that cannot be read"];
      }
    }
    return known;
  }

  static urdf::Joint parse_joint(const XmlElement& element) {
    XmlElement copy = trimmed(element, {"origin", "axis", "limit", "dynamics", "mimic"});
    // What it insists on, but many files leave out.
    if (copy.child("limit") == nullptr) copy.children.push_back({"limit"});
    for (XmlElement& child : copy.children) {
      if (child.name == "limit") set_attribute(child, "velocity", "0");
      if (child.name == "limit" && child.find("effort") == nullptr) set_attribute(child, "effort", "0");
      if (child.name == "dynamics" && child.find("damping") == nullptr) set_attribute(child, "damping", "0");
    }
    // Bullet's ball joint.
    if (element.required("type") == "spherical") set_attribute(copy, "type", "floating");
    for (const char* side : {"parent", "child"}) copy.children.push_back({side, {}, {{"link", side}}});
    return *parse_alone({link_element("parent"), link_element("child"), copy}, element)
                ->joints_.begin()
                ->second;
  }

  void add_joint(const XmlElement& element) {
    const urdf::Joint given = parse_joint(element);
    Link& link = model_.links.back();
    link.pose = pose_of(given.parent_to_joint_origin_transform);
    if (given.type == urdf::Joint::FIXED) {
      link.weld = given.name;
      return;
    }
    Joint joint{given.name, element.where, Joint::Kind::hinge, count_of(model_.links) - 1};
    const auto add = [&](const Joint& one) {
      link.joints.push_back(count_of(model_.joints));
      model_.joints.push_back(one);
    };
    if (given.dynamics) {
      if (given.dynamics->damping < 0 || given.dynamics->friction < 0)
        throw InputError(element.child("dynamics")->where, "damping and friction cannot be negative");
      joint.drive.damping = given.dynamics->damping;
      joint.drive.friction = given.dynamics->friction;
    }
    if (given.type == urdf::Joint::FLOATING) {
      joint.kind = element.required("type") == "spherical" ? Joint::Kind::ball : Joint::Kind::free;
      return add(joint);
    }
    const XmlElement* axis = element.child("axis");
    joint.axis = axis != nullptr && axis->find("xyz") != nullptr ? vector_of(given.axis) : Vec3{1, 0, 0};
    if (!(norm(joint.axis) > 0))
      throw InputError(element.where, "the axis of joint '", joint.name, "' is zero");
    joint.axis = normalized(joint.axis);
    if (given.type == urdf::Joint::PLANAR) {
      for (int k = 0; k < 2; ++k) {
        Joint slider = joint;
        slider.name += k == 0 ? "_x" : "_y";
        slider.kind = Joint::Kind::slider;
        slider.axis = transpose(rotation_from_z(joint.axis))[k];
        add(slider);
      }
      return add(joint);
    }
    if (given.type == urdf::Joint::PRISMATIC) joint.kind = Joint::Kind::slider;
    read_limits(given, joint);
    add(joint);
    if (!given.mimic) return;
    const NameAt leader{given.mimic->joint_name, element.child("mimic")->where};
    model_.couplings.push_back(equality(
        joint.name, {{{joint.name, joint.where}}, {leader, -given.mimic->multiplier}}, given.mimic->offset));
  }

  void read_limits(const urdf::Joint& given, Joint& joint) {
    const urdf::JointLimits& limits = *given.limits;
    if (limits.effort > 0) joint.efforts = {-limits.effort, limits.effort};
    // A joint that mimics another goes where that takes it; its own limits often contradict that.
    if (given.type == urdf::Joint::CONTINUOUS || given.mimic) return;
    // CAD programs write zeros, and Bullet's files a lower limit above the upper one, where there is none.
    if (limits.lower > limits.upper || (limits.lower == 0 && limits.upper == 0))
      return unlimited_.push_back(joint.name);
    joint.drive.lowest = limits.lower;
    joint.drive.highest = limits.upper;
  }

  const XmlElement& root_;
  Files& files_;
  Model model_;
  std::map<std::string, const XmlElement*> links_;
  std::map<std::string, std::vector<const XmlElement*>> joints_below_;
  std::set<std::string> has_parent_;
  std::set<std::string> joint_names_;
  std::map<std::string, std::optional<Color>> colors_;
  std::vector<std::string> unlimited_;
  std::vector<std::string> weighed_;
};

}  // namespace

Model read_urdf(const XmlElement& root, Files& files) { return UrdfReader(root, files).read(); }

}  // namespace yasps::robot
