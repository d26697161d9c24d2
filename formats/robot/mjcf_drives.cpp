#include "formats/robot/mjcf_drives.h"

#include "formats/robot/kinematics.h"

namespace yasps::robot {
namespace {

// The keys of the solver's soft constraints count for nothing, since these hold exactly.
constexpr const char* kDriveAttributes =
    "limited range stiffness damping frictionloss armature actuatorfrclimited actuatorfrcrange group margin "
    "solreflimit solimplimit solreffriction solimpfriction ";

void read_drive(const MjcfElement& element, const MjcfSettings& settings, DriveSpec& drive) {
  const auto unless_disabled = [&](const char* flag, const char* attribute) {
    const std::vector<double> terms = element.numbers(attribute, {0, 0, 0});
    if (terms[1] != 0 || terms[2] != 0)
      refuse(element.where(), text("a `", attribute, "` that is not linear"), "give one number");
    if (terms[0] < 0) throw InputError(element.where(), "`", attribute, "` cannot be negative");
    return settings.disabled.contains(flag) ? 0 : terms[0];
  };
  drive.spring = unless_disabled("spring", "stiffness");
  drive.damping = unless_disabled("damper", "damping");
  drive.friction = unless_disabled("frictionloss", "frictionloss");
  drive.armature = element.non_negative("armature");
}

void read_limits(const MjcfElement& element, double unit, const MjcfSettings& settings, DriveSpec& drive) {
  if (settings.disabled.contains("limit")) return;
  const auto [lowest, highest] = element.range("range", "limited", unit);
  drive.lowest = lowest;
  drive.highest = highest;
}

int joint_with_coordinate(const Model& model, const std::string& name, const SourceLocation& where) {
  const int joint = Model::named(model.joints, name, "joint", where);
  if (!model.joints[joint].has_coordinate())
    throw InputError(where, "joint '", name, "' must be a hinge or a slider");
  return joint;
}

int tendon_named(const Model& model, const std::string& name, const SourceLocation& where) {
  if (Model::find(model.couplings, name) < 0)
    refuse(where, "tendon '" + name + "', which is no <fixed> one,",
           "only sums of joints' coordinates can act");
  return Model::find(model.couplings, name);
}

// The state that a shortcut, or <general>, leaves for the next layer.
class ActuatorLayers {
 public:
  ActuatorLayers(const MjcfElement& element, const MjcfSettings& settings) {
    for (const XmlElement* layer : element.layers()) apply(MjcfElement({layer}, settings));
    if (dynamics_ != "none")
      refuse(element.where(), "an actuator with a state of its own (" + dynamics_ + ")", kAdvice);
    if (gain_type_ != "fixed" && gain_type_ != "affine")
      refuse(element.where(), "`gaintype=\"" + gain_type_ + "\"`", kAdvice);
    if (bias_type_ != "none" && bias_type_ != "affine")
      refuse(element.where(), "`biastype=\"" + bias_type_ + "\"`", kAdvice);
  }

  std::array<double, 3> gain() const {
    return gain_type_ == "affine" ? std::array{gain_[0], gain_[1], gain_[2]} : std::array{gain_[0], 0.0, 0.0};
  }
  std::array<double, 3> bias() const {
    return bias_type_ == "affine" ? std::array{bias_[0], bias_[1], bias_[2]} : std::array{0.0, 0.0, 0.0};
  }

  static constexpr const char* kAdvice = "remove it, or give the robot `motors: false`";

 private:
  void apply(const MjcfElement& layer) {
    const std::string& tag = layer.own().name;
    if (tag == "general") {
      dynamics_ = layer.word("dyntype", dynamics_);
      gain_type_ = layer.word("gaintype", gain_type_);
      bias_type_ = layer.word("biastype", bias_type_);
      gain_ = layer.numbers("gainprm", gain_);
      bias_ = layer.numbers("biasprm", bias_);
      return;
    }
    dynamics_ = "none";
    gain_type_ = "fixed";
    bias_type_ = tag == "position" || tag == "velocity" ? "affine" : "none";
    if (tag == "motor") {
      gain_[0] = 1;
    } else if (tag == "position") {
      gain_[0] = layer.number("kp", gain_[0]);
      bias_[1] = -gain_[0];
      // A positive number here stands for a ratio of damping.
      bias_[2] = layer.has("kv") ? -layer.non_negative("kv")
                                 : (layer.has("dampratio") ? layer.non_negative("dampratio") : bias_[2]);
      if (layer.number("timeconst") > 0) dynamics_ = "`timeconst`";
    } else if (tag == "velocity") {
      gain_[0] = layer.number("kv", gain_[0]);
      std::ranges::fill(bias_, 0);
      bias_[2] = -gain_[0];
    } else if (tag == "damper") {
      gain_type_ = "affine";
      gain_ = {0, 0, layer.has("kv") ? -layer.non_negative("kv") : std::min(gain_[2], 0.0), 0, 0, 0, 0, 0,
               0, 0};
    } else {
      dynamics_ = "<" + tag + ">";
    }
  }

  std::string dynamics_ = "none";
  std::string gain_type_ = "fixed";
  std::string bias_type_ = "none";
  std::vector<double> gain_{1, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  std::vector<double> bias_ = std::vector<double>(10);
};

void read_transmission(const MjcfElement& element, const Model& model, Actuator& actuator) {
  for (const char* other : {"site", "body", "cranksite"}) {
    if (element.has(other))
      refuse(element.where(), text("an actuator on a `", other, "`"), ActuatorLayers::kAdvice);
  }
  std::ranges::copy(element.numbers("gear", {1, 0, 0, 0, 0, 0}), actuator.gear.begin());
  if (element.has("tendon")) {
    actuator.tendon = tendon_named(model, element.word("tendon"), element.where());
    return;
  }
  const bool is_in_parent = element.has("jointinparent");
  actuator.joint =
      Model::named(model.joints, element.own().required(is_in_parent ? "jointinparent" : "joint"), "joint",
                   element.where());
  const bool reads_motion =
      actuator.gain[1] != 0 || actuator.gain[2] != 0 || actuator.bias[1] != 0 || actuator.bias[2] != 0;
  if (!model.joints[actuator.joint].has_coordinate() && (is_in_parent || reads_motion))
    refuse(element.where(), "on a ball or a free joint, any actuator but a <motor> in the child's frame",
           ActuatorLayers::kAdvice);
}

void complete_actuator(const MjcfElement& element, const MjcfSettings& settings, const Model& model,
                       Actuator& actuator) {
  if (element.own().name == "plugin") refuse(element.where(), "a <plugin>", ActuatorLayers::kAdvice);
  const ActuatorLayers layers(element, settings);
  element.allow(
      "joint jointinparent tendon site body cranksite slidersite refsite cranklength gear group ctrllimited "
      "ctrlrange "
      "forcelimited forcerange inheritrange lengthrange kp kv dampratio timeconst dyntype gaintype biastype "
      "dynprm gainprm "
      "biasprm actlimited actrange actdim actearly");
  actuator.gain = layers.gain();
  actuator.bias = layers.bias();
  read_transmission(element, model, actuator);
  const DriveSpec& drive =
      actuator.joint >= 0 ? model.joints[actuator.joint].drive : model.couplings[actuator.tendon];
  actuator.forces = element.range("forcerange", "forcelimited");
  if (const double share = element.non_negative("inheritrange"); share > 0) {
    const double half = share * (drive.highest - drive.lowest) / 2;
    if (!is_finite(half))
      throw InputError(element.where(), "`inheritrange` needs a joint or a tendon with a range");
    actuator.controls = {(drive.lowest + drive.highest) / 2 - half,
                         (drive.lowest + drive.highest) / 2 + half};
  } else {
    actuator.controls = element.range("ctrlrange", "ctrllimited");
  }
  if (settings.disabled.contains("clampctrl")) actuator.controls = {-kInfinity, kInfinity};
  actuator.is_enabled =
      !settings.disabled.contains("actuation") &&
      !settings.disabled_groups.contains(static_cast<int>(std::clamp(element.number("group"), 0.0, 32.0)));
  if (actuator.bias[2] > 0 && actuator.gain[0] == -actuator.bias[1]) {
    std::vector<std::pair<int, double>> weights;
    if (actuator.joint >= 0) weights.emplace_back(actuator.joint, actuator.gear[0]);
    for (const auto& term :
         actuator.joint >= 0 ? std::vector<CouplingSpec::Term>() : model.couplings[actuator.tendon].terms)
      weights.emplace_back(Model::find(model.joints, term.joint.name), actuator.gear[0] * term.weight);
    actuator.bias[2] *= -2 * std::sqrt(std::max(actuator.gain[0], 0.0) * felt_inertia(model, weights));
  }
  if (actuator.bias[1] > 0 || actuator.bias[2] > 0)
    refuse(element.where(), "an actuator with negative stiffness or damping", ActuatorLayers::kAdvice);
}

}  // namespace

Joint read_mjcf_joint(const MjcfElement& element, const Pose& frame, const MjcfSettings& settings) {
  element.allow(std::string(kDriveAttributes) +
                "type pos axis ref springref springdamper actuatorgravcomp align");
  const std::vector<std::string> kinds{"hinge", "slide", "ball", "free"};
  const std::string type = element.own().name == "freejoint" ? "free" : element.choice("type", kinds);
  Joint joint{element.word("name"), element.where(),
              static_cast<Joint::Kind>(std::ranges::find(kinds, type) - kinds.begin())};
  const double unit = joint.kind == Joint::Kind::slider ? 1 : settings.angle_unit;
  read_drive(element, settings, joint.drive);
  if (joint.kind == Joint::Kind::free) return joint;
  joint.point = frame * element.vector("pos");
  if (joint.kind == Joint::Kind::ball) {
    // Its limit is the angle that it may turn by, which may be none.
    const double angle = unit * element.numbers("range", {0, 0}, 2)[1];
    const std::string limited = element.choice("limited", {"auto", "true", "false"});
    if ((limited == "true" || (limited == "auto" && angle > 0)) && !settings.disabled.contains("limit"))
      joint.drive.highest = std::max(angle, 0.0);
    return joint;
  }
  read_limits(element, unit, settings, joint.drive);
  const Vec3 axis = element.vector("axis", {0, 0, 1});
  if (!(norm(axis) > 0)) throw InputError(element.where(), "a joint's `axis` cannot be zero");
  joint.axis = frame.rotation * normalized(axis);
  joint.zero = unit * element.number("ref");
  joint.drive.rest = unit * element.number("springref");
  joint.efforts = element.range("actuatorfrcrange", "actuatorfrclimited");
  return joint;
}

// It gives a time constant and a ratio of damping.
void read_spring_damper(const MjcfElement& element, int joint, Model& model) {
  const std::vector<double> given = element.numbers("springdamper", {0, 0}, 2);
  if (given[0] <= 0 || given[1] <= 0) return;
  if (!model.joints[joint].has_coordinate())
    refuse(element.where(), "`springdamper` on a ball or a free joint");
  const double inertia = felt_inertia(model, {{joint, 1}});
  model.joints[joint].drive.spring = inertia / std::pow(given[0] * given[1], 2);
  model.joints[joint].drive.damping = 2 * inertia / given[0];
}

void read_tendons(const MjcfDocument& document, Model& model) {
  for (const XmlElement* given : document.within("tendon")) {
    const MjcfElement element = document.resolve(*given, "tendon");
    element.allow(std::string(kDriveAttributes) + "springlength material rgba width");
    CouplingSpec tendon;
    read_drive(element, document.settings(), tendon);
    read_limits(element, 1, document.settings(), tendon);
    if (given->name != "fixed") {
      if (tendon.spring + tendon.damping + tendon.friction + tendon.armature > 0 ||
          tendon.highest < kInfinity)
        refuse(given->where, "a <" + given->name + "> tendon that exerts a force");
      ++model.passed_over["<" + given->name + "> tendons that exert no force"];
      continue;
    }
    tendon.name = element.word("name", text("tendon_", model.couplings.size()));
    if (Model::find(model.couplings, tendon.name) >= 0)
      throw InputError(given->where, "another tendon is named '", tendon.name, "' too");
    double slack_length = 0;
    for (const XmlElement* term : given->all("joint")) {
      const Joint& joint = model.joints[joint_with_coordinate(model, term->required("joint"), term->where)];
      term->required("coef");
      tendon.terms.push_back({{joint.name, term->where}, term->numbers("coef", 1, 1)[0]});
      slack_length += tendon.terms.back().weight * joint.drive.rest;
    }
    constexpr std::size_t kMostTerms = 32;
    if (tendon.terms.empty() || tendon.terms.size() > kMostTerms)
      throw InputError(given->where, "a <fixed> tendon needs from 1 to ", kMostTerms, " joints");
    const std::vector<double> lengths = element.numbers("springlength", {-1, -1});
    if (tendon.spring > 0 && lengths[1] > lengths[0] && lengths[1] != -1)
      refuse(given->where, "a `springlength` with a dead band", "give one number");
    tendon.rest = lengths[0] == -1 ? slack_length : lengths[0];
    model.tendon_efforts[count_of(model.couplings)] = element.range("actuatorfrcrange", "actuatorfrclimited");
    model.couplings.push_back(std::move(tendon));
  }
}

// y - y₀ = a₀ + a₁ (x - x₀) + ... + a₄ (x - x₀)⁴, from the values in the zero posture.
void read_relation(const MjcfElement& element, const std::string& name, Model& model) {
  const std::string& kind = element.own().name;
  const std::vector<double> a = element.numbers("polycoef", {0, 1, 0, 0, 0});
  std::vector<CouplingSpec::Term> terms;
  for (const std::string& side : {kind + "1", kind + "2"}) {
    if (!terms.empty() && !element.has(side.c_str())) break;
    const std::string& other = element.own().required(side);
    const bool is_first = terms.empty();
    const std::array<double, 3> higher =
        is_first ? std::array{0.0, 0.0, 0.0} : std::array{-a[2], -a[3], -a[4]};
    if (kind == "joint") {
      const Joint& joint = model.joints[joint_with_coordinate(model, other, element.where())];
      terms.push_back({{other, element.where()}, is_first ? 1 : -a[1], joint.zero, higher});
      continue;
    }
    if (higher != std::array{0.0, 0.0, 0.0})
      refuse(element.where(), "a `polycoef` between tendons that is not linear");
    for (const CouplingSpec::Term& term : model.couplings[tendon_named(model, other, element.where())].terms)
      terms.push_back({term.joint, (is_first ? 1 : -a[1]) * term.weight,
                       model.joints[Model::find(model.joints, term.joint.name)].zero});
  }
  model.couplings.push_back(equality(name, std::move(terms), a[0]));
}

void read_actuators(const MjcfDocument& document, Model& model) {
  for (const XmlElement* given : document.within("actuator")) {
    const MjcfElement element = document.resolve(*given, "actuator");
    // One with no name goes by that of what it drives, if that is free.
    std::string name = element.word("name", element.word("joint", element.word("tendon")));
    if (name.empty() || (!element.has("name") && Model::find(model.actuators, name) >= 0))
      name = text("actuator_", model.actuators.size());
    if (model.actuators.size() >= 4 * std::size_t{kMostJoints})
      throw InputError(given->where, "a robot may have at most ", 4 * kMostJoints, " actuators");
    Actuator& actuator = model.actuators.emplace_back(Actuator{name, given->where});
    try {
      complete_actuator(element, document.settings(), model, actuator);
    } catch (const InputError& error) {
      actuator.is_enabled = false;
      if (!model.unsupported_actuator) model.unsupported_actuator = error;
    }
  }
}

}  // namespace yasps::robot
