#include "formats/robot/mjcf_element.h"

#include "formats/robot/kinematics.h"

namespace yasps::robot {

void refuse(const SourceLocation& where, const std::string& what, const std::string& advice) {
  throw InputError(where, what, " is not supported, and would change the motion; ", advice);
}

const XmlElement* MjcfElement::last_with(const char* attribute) const {
  const auto found = std::find_if(layers_.rbegin(), layers_.rend(),
                                  [&](const XmlElement* layer) { return layer->find(attribute) != nullptr; });
  return found == layers_.rend() ? nullptr : *found;
}

void MjcfElement::allow(const std::string& attributes) const {
  const std::vector<std::string> known = split(attributes + " name class user", " ");
  for (const XmlElement* layer : layers_) {
    for (const auto& [name, value] : layer->attributes) {
      if (std::ranges::count(known, name) == 0)
        refuse(layer->where, text("`", name, "` of <", layer->name, ">"), "remove it, or check its spelling");
    }
  }
}

std::string MjcfElement::word(const char* attribute, const std::string& fallback) const {
  return has(attribute) ? last_with(attribute)->required(attribute) : fallback;
}

std::string MjcfElement::choice(const char* attribute, const std::vector<std::string>& choices) const {
  std::string value = word(attribute, choices[0]);
  if (std::ranges::count(choices, value) > 0) return value;
  const XmlElement& layer = *last_with(attribute);
  refuse(layer.where, text("`", attribute, "=\"", value, "\"` of <", layer.name, ">"),
         "use one of: " + joined(choices));
}

std::vector<double> MjcfElement::numbers(const char* attribute, std::vector<double> fallback,
                                         std::size_t fewest) const {
  for (const XmlElement* layer : layers_)
    std::ranges::copy(layer->numbers(attribute, fewest, fallback.size()), fallback.begin());
  return fallback;
}

double MjcfElement::non_negative(const char* attribute, double fallback) const {
  const double value = number(attribute, fallback);
  if (value < 0) throw InputError(last_with(attribute)->where, "`", attribute, "` cannot be negative");
  return value;
}

Vec3 MjcfElement::vector(const char* attribute, Vec3 fallback) const {
  const std::vector<double> v = numbers(attribute, {fallback.x, fallback.y, fallback.z}, 3);
  return {v[0], v[1], v[2]};
}

Pose MjcfElement::pose() const {
  Pose pose{Mat3::identity(), vector("pos")};
  for (const XmlElement* layer : layers_) {
    int ways = 0;
    for (const char* attribute : {"quat", "axisangle", "euler", "xyaxes", "zaxis"}) {
      if (layer->find(attribute) == nullptr) continue;
      if (++ways > 1)
        throw InputError(layer->where, "<", layer->name, "> has its orientation in two ways; keep one");
      pose.rotation = rotation_in(*layer, attribute);
    }
  }
  return pose;
}

Mat3 MjcfElement::rotation_in(const XmlElement& layer, const std::string& attribute) const {
  const std::size_t count =
      attribute == "xyaxes" ? 6 : (attribute == "quat" || attribute == "axisangle" ? 4 : 3);
  const std::vector<double> v = layer.numbers(attribute, count, count);
  const auto direction = [&](Vec3 vector) {
    if (!(norm(vector) > 1e-14 && is_finite(norm(vector))))
      throw InputError(layer.where, "an axis in `", attribute, "` has no direction");
    return normalized(vector);
  };
  if (attribute == "quat") return rotation_from(v, layer.where);
  if (attribute == "axisangle")
    return rotation_about(direction({v[0], v[1], v[2]}), settings_->angle_unit * v[3]);
  if (attribute == "zaxis") return rotation_from_z(direction({v[0], v[1], v[2]}));
  if (attribute == "xyaxes") {
    const Vec3 x = direction({v[0], v[1], v[2]});
    const Vec3 y = direction(Vec3{v[3], v[4], v[5]} - dot(x, {v[3], v[4], v[5]}) * x);
    return transpose({x, y, cross(x, y)});
  }
  // A small letter's axis turns with the frame, and a capital's stays.
  Mat3 rotation = Mat3::identity();
  for (int k = 0; k < 3; ++k) {
    const char letter = settings_->euler_axes[k];
    const bool turns = letter >= 'x';
    const Mat3 turn =
        rotation_about(Mat3::identity()[letter - (turns ? 'x' : 'X')], settings_->angle_unit * v[k]);
    rotation = turns ? rotation * turn : turn * rotation;
  }
  return rotation;
}

std::array<double, 2> MjcfElement::range(const char* attribute, const char* flag, double unit) const {
  const std::vector<double> ends = numbers(attribute, {0, 0}, 2);
  const std::string limited = choice(flag, {"auto", "true", "false"});
  if (limited == "auto" && !settings_->has_automatic_limits && ends != std::vector{0.0, 0.0})
    throw InputError(where(), "with `autolimits=\"false\"`, a `", attribute, "` needs `", flag, "` too");
  if (limited == "false" || (limited == "auto" && ends[0] >= ends[1])) return {-kInfinity, kInfinity};
  if (ends[0] >= ends[1])
    throw InputError(where(), "`", attribute, "` must go from a lower number to a higher one");
  return {unit * ends[0], unit * ends[1]};
}

MjcfDocument::MjcfDocument(XmlElement root, Files& files) : root_(std::move(root)), absent_{"", root_.where} {
  std::error_code error;
  included_.insert(std::filesystem::weakly_canonical(root_.where.file, error));
  expand_includes(root_, files, 0);
  read_settings();
  for (const XmlElement* top : root_.all("default")) {
    read_class(*top, "main");
    if (const std::string* name = top->find("class")) classes_[*name] = Defaults(classes_.at("main"));
  }
}

// A file may be included only once, so the whole is no larger than its files together.
void MjcfDocument::expand_includes(XmlElement& element, Files& files, int depth) {
  constexpr std::size_t kMostFiles = 200;
  if (depth > XmlElement::kMaxDepth)
    throw InputError(element.where, "with what is included, elements are nested more than ",
                     XmlElement::kMaxDepth, " deep");
  std::vector<XmlElement> children;
  for (XmlElement& child : element.children) {
    if (child.name != "include") {
      expand_includes(children.emplace_back(std::move(child)), files, depth + 1);
      continue;
    }
    using Path = std::filesystem::path;
    const Path path = files.locate(
        child.required("file"), {Path(root_.where.file).parent_path(), Path(child.where.file).parent_path()},
        child.where);
    std::error_code error;
    if (!included_.insert(weakly_canonical(path, error)).second)
      throw InputError(child.where, path.string(), " is included already, and may be only once");
    if (included_.size() > kMostFiles)
      throw InputError(child.where, "at most ", kMostFiles, " files may be included");
    XmlElement other = files.xml(path, child.where);
    expand_includes(other, files, depth + 1);
    std::ranges::move(other.children, std::back_inserter(children));
  }
  element.children = std::move(children);
}

void MjcfDocument::read_settings() {
  const MjcfElement compiler = merged("compiler");
  settings_.angle_unit = compiler.choice("angle", {"degree", "radian"}) == "degree" ? kPi / 180 : 1;
  settings_.has_automatic_limits = compiler.choice("autolimits", {"true", "false"}) == "true";
  settings_.euler_axes = compiler.word("eulerseq", "xyz");
  if (settings_.euler_axes.size() != 3 ||
      settings_.euler_axes.find_first_not_of("xyzXYZ") != std::string::npos)
    throw InputError(compiler.where(), "`eulerseq` is three of the letters x, y, z, X, Y and Z");
  compiler.choice("coordinate", {"local"});

  const MjcfElement option = merged("option");
  for (const char* medium : {"density", "viscosity"}) {
    if (option.number(medium) != 0) refuse(option.where(), text("the `", medium, "` of a fluid in <option>"));
  }
  for (const double group : option.numbers("actuatorgroupdisable", std::vector<double>(31, -1), 0))
    settings_.disabled_groups.insert(static_cast<int>(std::clamp(group, -1.0, 31.0)));
  for (const XmlElement* flags : within("option")) {
    for (const auto& [name, value] : flags->attributes) {
      value == "disable" ? static_cast<void>(settings_.disabled.insert(name))
                         : static_cast<void>(settings_.disabled.erase(name));
    }
  }
  if (settings_.disabled.contains("constraint"))
    settings_.disabled.insert({"equality", "frictionloss", "limit", "contact"});
  if (settings_.disabled.contains("passive")) settings_.disabled.insert({"spring", "damper"});
}

void MjcfDocument::read_class(const XmlElement& element, const std::string& name) {
  const std::set<std::string> own_kinds{"mesh",   "texture", "material", "joint", "geom",     "site",
                                        "camera", "light",   "flex",     "pair",  "equality", "tendon"};
  for (const XmlElement& child : element.children) {
    if (child.name != "default")
      classes_[name][own_kinds.contains(child.name) ? child.name : "actuator"].push_back(&child);
  }
  for (const XmlElement* inner : element.all("default")) {
    if (!classes_.emplace(inner->required("class"), classes_.at(name)).second)
      throw InputError(inner->where, "another class is named '", inner->required("class"), "' too");
    read_class(*inner, inner->required("class"));
  }
}

std::vector<const XmlElement*> MjcfDocument::within(const char* section) const {
  std::vector<const XmlElement*> found;
  for (const XmlElement* one : root_.all(section)) {
    for (const XmlElement& child : one->children) found.push_back(&child);
  }
  return found;
}

MjcfElement MjcfDocument::merged(const char* section) const {
  std::vector<const XmlElement*> layers = root_.all(section);
  layers.insert(layers.begin(), &absent_);
  return {std::move(layers), settings_};
}

MjcfElement MjcfDocument::resolve(const XmlElement& element, const std::string& kind,
                                  const std::string& inherited) const {
  const std::string& name = element.find("class") != nullptr ? element.required("class") : inherited;
  if (!classes_.contains(name))
    throw InputError(element.where, "there is no default class '", name, "'; ",
                     suggestion(name, names_of(classes_)));
  const Defaults& defaults = classes_.at(name);
  std::vector<const XmlElement*> layers =
      defaults.contains(kind) ? defaults.at(kind) : std::vector<const XmlElement*>();
  layers.push_back(&element);
  return {std::move(layers), settings_};
}

}  // namespace yasps::robot
