#include "formats/robot/kinematics.h"
#include "formats/robot/mjcf_drives.h"
#include "formats/robot/mjcf_geoms.h"
#include "formats/robot/shapes.h"

namespace yasps::robot {
namespace {

class MjcfReader {
 public:
  MjcfReader(XmlElement root, Files& files)
      : document_(std::move(root), files),
        compiler_(document_.merged("compiler")),
        geoms_(document_, files, model_) {}

  Model read() {
    const std::set<std::string> sections{
        "compiler", "option",   "default", "asset",     "worldbody", "contact", "tendon",    "equality",
        "actuator", "keyframe", "size",    "statistic", "visual",    "custom",  "extension", "sensor"};
    for (const XmlElement& section : document_.root().children) {
      if (!sections.contains(section.name) &&
          (section.name != "deformable" || section.child("flex") != nullptr))
        refuse(section.where, "<" + section.name + ">");
    }
    if (const int sensors = count_of(document_.within("sensor")); sensors > 0)
      model_.passed_over["sensors"] = sensors;
    read_world();
    scale_masses();
    for (int j = 0; j < count_of(joint_elements_); ++j) read_spring_damper(joint_elements_[j], j, model_);
    read_tendons(document_, model_);
    read_actuators(document_, model_);
    for (const XmlElement* element : document_.within("equality"))
      read_equality(document_.resolve(*element, "equality"));
    for (const XmlElement* element : document_.within("contact")) read_contact(*element);
    for (const XmlElement* key : document_.within("keyframe")) read_key(*key);
    model_.neighbours_meet = document_.settings().disabled.contains("filterparent");
    return std::move(model_);
  }

 private:
  // What the children of a body, or of a <frame> in it, are read with.
  struct Scope {
    int link;
    Pose frame;
    std::string defaults;
  };
  struct Site {
    int link;
    Pose pose;
  };
  using Bodies = std::vector<std::pair<const XmlElement*, Scope>>;

  MjcfElement plain(const XmlElement& element) const { return {{&element}, document_.settings()}; }

  void read_world() {
    Bodies bodies;
    for (const XmlElement* world : document_.root().all("worldbody"))
      read_contents(*world, {kWorld, {}, "main"}, false, bodies);
    for (const auto& [body, scope] : bodies) read_body(*body, scope);
    // Scenery comes last, so that it leaves the numbers in the names of the others as the file has them.
    for (Link& link : scenery_) {
      if (link.name.empty() || Model::find(model_.links, link.name) >= 0)
        link.name = text("plane_", model_.links.size());
      model_.links.push_back(std::move(link));
    }
    if (!world_.collisions.empty() || !world_.visuals.empty()) model_.links.push_back(world_);
  }

  void read_body(const XmlElement& given, const Scope& outer) {
    const MjcfElement body = plain(given);
    body.allow("childclass pos quat axisangle euler xyaxes zaxis mocap gravcomp sleep simple fuse");
    const int index = count_of(model_.links);
    if (index >= kMostLinks) throw InputError(given.where, "a robot may have at most ", kMostLinks, " links");
    model_.links.push_back(
        {.name = body.word("name", text("body_", index + 1)),
         .where = given.where,
         .parent = outer.link,
         .pose = outer.frame * body.pose(),
         .buoyancy = document_.settings().disabled.contains("gravity") ? 1 : body.number("gravcomp"),
         .is_scenery = body.word("mocap") == "true"});
    const std::string from_geoms = compiler_.choice("inertiafromgeom", {"auto", "true", "false"});
    Bodies bodies;
    stated_ = std::nullopt;
    read_contents(given, {index, {}, body.word("childclass", outer.defaults)},
                  from_geoms == "true" || (from_geoms == "auto" && !has_inertial(given)), bodies);
    Inertia& inertia = model_.links[index].inertia;
    if (stated_ && (from_geoms != "true" || inertia.mass == 0)) inertia = *stated_;
    bound(inertia);
    for (const auto& [inner, scope] : bodies) read_body(*inner, scope);
  }

  static bool has_inertial(const XmlElement& element) {
    return element.child("inertial") != nullptr ||
           std::ranges::any_of(element.all("frame"),
                               [](const XmlElement* frame) { return has_inertial(*frame); });
  }

  void read_contents(const XmlElement& element, const Scope& scope, bool weighs, Bodies& bodies) {
    for (const XmlElement& child : element.children) {
      if (child.name == "body") {
        bodies.emplace_back(&child, scope);
      } else if (child.name == "frame") {
        const MjcfElement frame = plain(child);
        read_contents(child,
                      {scope.link, scope.frame * frame.pose(), frame.word("childclass", scope.defaults)},
                      weighs, bodies);
      } else if (child.name == "geom") {
        read_geom(document_.resolve(child, "geom", scope.defaults), scope, weighs);
      } else if (child.name == "site") {
        const MjcfElement site = document_.resolve(child, "site", scope.defaults);
        sites_[site.word("name")] = {scope.link, scope.frame * site.pose()};
      } else if (child.name == "light" || child.name == "camera") {
        ++model_.passed_over[child.name + "s"];
      } else if (child.name == "inertial" && scope.link != kWorld) {
        stated_ = read_inertial(plain(child)).placed(scope.frame);
      } else if ((child.name == "joint" || child.name == "freejoint") && scope.link != kWorld) {
        read_joint(child.name == "joint" ? document_.resolve(child, "joint", scope.defaults) : plain(child),
                   scope);
      } else {
        refuse(child.where, text("<", child.name, "> in <", element.name, ">"),
               child.name == "replicate" || child.name == "attach"
                   ? "have MuJoCo save the compiled model, which writes it out"
                   : "remove it; cloth, ropes and soft solids are the scene's own `bodies`");
      }
    }
  }

  void read_geom(const MjcfElement& geom, const Scope& scope, bool weighs) {
    if (geom.word("type") == "plane") {
      std::optional<Link> plane = geoms_.plane(geom, scope.frame);
      if (!plane) return;
      plane->parent = scope.link;
      scenery_.push_back(std::move(*plane));
      return;
    }
    geom_links_[geom.word("name")] = scope.link;
    Link& link = scope.link == kWorld ? world_ : model_.links[scope.link];
    const std::vector<double> groups = compiler_.numbers("inertiagrouprange", {0, 5}, 2);
    const double group = geom.number("group");
    const Inertia inertia =
        geoms_.add(geom, scope.frame, weighs && group >= groups[0] && group <= groups[1], link);
    link.inertia = link.inertia + inertia;
  }

  static Inertia read_inertial(const MjcfElement& element) {
    element.allow("pos quat axisangle euler xyaxes zaxis mass diaginertia fullinertia");
    element.own().required("mass");
    const Vec3 diagonal = element.vector("diaginertia");
    const std::vector<double> m =
        element.numbers("fullinertia", {diagonal.x, diagonal.y, diagonal.z, 0, 0, 0}, 6);
    return Inertia{
        element.non_negative("mass"), {}, {{m[0], m[3], m[4]}, {m[3], m[1], m[5]}, {m[4], m[5], m[2]}}}
        .placed(element.pose());
  }

  void bound(Inertia& inertia) const {
    inertia.mass = std::max(inertia.mass, compiler_.number("boundmass"));
    auto [axes, moments] = principal(inertia.moments);
    moments = upper(moments, compiler_.number("boundinertia") * Vec3{1, 1, 1});
    const double sum = moments.x + moments.y + moments.z;
    if (compiler_.word("balanceinertia") == "true" && 2 * max_abs(moments) > sum)
      moments = sum / 3 * Vec3{1, 1, 1};
    inertia.moments = from_principal(axes, moments);
  }

  void scale_masses() {
    double total = 0;
    for (const Link& link : model_.links) total += link.inertia.mass;
    const double wanted = compiler_.number("settotalmass");
    for (Link& link : model_.links) {
      if (wanted > 0 && total > 0) link.inertia = with_mass(link.inertia, wanted / total * link.inertia.mass);
    }
  }

  void read_joint(const MjcfElement& element, const Scope& scope) {
    if (model_.joints.size() >= kMostJoints)
      throw InputError(element.where(), "a robot may have at most ", kMostJoints, " joints");
    Joint joint = read_mjcf_joint(element, scope.frame, document_.settings());
    Link& link = model_.links[scope.link];
    if (joint.name.empty()) joint.name = text("joint_", model_.joints.size());
    joint.link = scope.link;
    link.joints.push_back(count_of(model_.joints));
    model_.joints.push_back(std::move(joint));
    joint_elements_.push_back(element);
    const bool floats =
        std::ranges::any_of(link.joints, [&](int j) { return model_.joints[j].kind == Joint::Kind::free; });
    if (floats && (link.parent != kWorld || link.joints.size() > 1))
      throw InputError(element.where(), "a free joint must be the only joint of a body in <worldbody>");
  }

  int link_named(const std::string& name, const SourceLocation& where) const {
    return name == "world" ? kWorld : Model::named(model_.links, name, "body", where);
  }

  void read_equality(const MjcfElement& element) {
    if (element.choice("active", {"true", "false"}) == "false" ||
        document_.settings().disabled.contains("equality"))
      return;
    const std::string& kind = element.own().name;
    if (kind != "joint" && kind != "tendon" && kind != "connect" && kind != "weld")
      refuse(element.where(), "<" + kind + "> in <equality>");
    element.allow(
        "active solref solimp body1 body2 site1 site2 anchor relpose torquescale joint1 joint2 tendon1 "
        "tendon2 polycoef");
    const std::string name = element.word("name", text(kind, "_equality_", equalities_));
    ++equalities_;
    if (kind == "joint" || kind == "tendon") return read_relation(element, name, model_);
    Closure closure{name, element.where(), {}, {}, kind == "weld" && element.number("torquescale", 1) != 0};
    if (element.has("site1")) {
      for (int side = 0; side < 2; ++side) {
        const std::string& site = element.own().required(text("site", side + 1));
        if (!sites_.contains(site)) throw InputError(element.where(), "the robot has no site '", site, "'");
        closure.links[side] = sites_.at(site).link;
        closure.frames[side] = sites_.at(site).pose;
      }
    } else {
      read_anchors(element, closure);
    }
    model_.closures.push_back(std::move(closure));
  }

  // A connection's anchor is in the first body, and a weld's in the second. The other is where it then lies.
  void read_anchors(const MjcfElement& element, Closure& closure) const {
    closure.links = {link_named(element.own().required("body1"), element.where()),
                     link_named(element.word("body2", "world"), element.where())};
    const Arrangement zero = arrange(model_, zero_posture(model_));
    const int given = element.own().name == "connect" ? 0 : 1;
    closure.frames[given].origin = element.vector("anchor");
    closure.frames[1 - given] = zero.link(closure.links[1 - given]).pose.inverse() *
                                zero.link(closure.links[given]).pose * closure.frames[given];
    const std::vector<double> relative = element.numbers("relpose", std::vector<double>(7), 7);
    const std::span<const double> turn = std::span(relative).last(4);
    if (given == 1 && std::ranges::count(turn, 0.0) < 4)
      closure.frames[0] = {rotation_from(turn, element.where()), {relative[0], relative[1], relative[2]}};
  }

  void read_contact(const XmlElement& element) {
    if (element.name != "exclude" && element.name != "pair")
      refuse(element.where, "<" + element.name + "> in <contact>");
    std::array<int, 2> links{};
    for (int side = 0; side < 2; ++side) {
      const std::string& name = element.required(text(element.name == "pair" ? "geom" : "body", side + 1));
      if (element.name == "exclude") {
        links[side] = link_named(name, element.where);
      } else {
        // A plane is a link of its own.
        links[side] = geom_links_.contains(name) ? geom_links_.at(name)
                                                 : Model::named(model_.links, name, "geom", element.where);
      }
      if (links[side] == kWorld) links[side] = Model::find(model_.links, "world");
    }
    const std::pair<int, int> pair = std::minmax(links[0], links[1]);
    if (element.name == "exclude") {
      model_.excluded.insert(pair);
      return;
    }
    const MjcfElement given = document_.resolve(element, "pair");
    given.allow("geom1 geom2 friction condim solref solimp solreffriction margin gap");
    model_.paired[pair] =
        given.number("condim") == 1 ? 0 : std::max(given.numbers("friction", {1, 1, 0, 0, 0})[0], 0.0);
  }

  void read_key(const XmlElement& element) {
    Keyframe key{plain(element).word("name", text(model_.keyframes.size())), zero_posture(model_),
                 element.numbers("ctrl", 0, SIZE_MAX)};
    key.controls.resize(model_.actuators.size());
    // What a key leaves out stays as the file has it.
    const std::vector<double> places = element.numbers("qpos", 0, SIZE_MAX);
    const std::vector<double> rates = element.numbers("qvel", 0, SIZE_MAX);
    std::size_t place = 0;
    std::size_t rate = 0;
    for (int j = 0; j < count_of(model_.joints); ++j) {
      const Joint& joint = model_.joints[j];
      JointMotion& motion = key.posture[j];
      for (int k = 0; k < joint.freedoms() && rate < rates.size(); ++k) motion.rates[k] = rates[rate++];
      const std::size_t count = joint.has_coordinate() ? 1 : joint.freedoms() + 1;
      if (place == places.size()) continue;
      if (place + count > places.size())
        throw InputError(element.where, "`qpos` ends within joint '", joint.name, "'");
      set_position(model_, joint, std::span(places).subspan(std::exchange(place, place + count), count),
                   element.where, motion);
    }
    if (place < places.size() || rate < rates.size())
      throw InputError(element.where, "`", place < places.size() ? "qpos" : "qvel",
                       "` has more numbers than the joints take");
    model_.keyframes.push_back(std::move(key));
  }

  MjcfDocument document_;
  MjcfElement compiler_;
  Model model_;
  MjcfGeoms geoms_;
  Link world_{.name = "world", .where = document_.root().where, .is_scenery = true};
  std::vector<Link> scenery_;
  std::optional<Inertia> stated_;  // of the body that is being read
  std::vector<MjcfElement> joint_elements_;
  std::map<std::string, Site> sites_;
  std::map<std::string, int> geom_links_;
  int equalities_ = 0;
};

}  // namespace

Model read_mjcf(XmlElement root, Files& files) { return MjcfReader(std::move(root), files).read(); }

}  // namespace yasps::robot
