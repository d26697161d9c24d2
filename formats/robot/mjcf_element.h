#pragma once

// MJCF's elements, with their includes and default classes resolved.

#include "formats/robot/robot_files.h"

namespace yasps::robot {

// What a file's <compiler> and <option> say.
struct MjcfSettings {
  double angle_unit = kPi / 180;
  std::string euler_axes = "xyz";
  bool has_automatic_limits = true;
  std::set<std::string> disabled;  // flags
  std::set<int> disabled_groups;   // of actuators
};

// An element over the defaults of its class.
class MjcfElement {
 public:
  // The layers go from the outermost default to the element itself.
  MjcfElement(std::vector<const XmlElement*> layers, const MjcfSettings& settings)
      : layers_(std::move(layers)), settings_(&settings) {}

  const XmlElement& own() const { return *layers_.back(); }
  const SourceLocation& where() const { return own().where; }
  const std::vector<const XmlElement*>& layers() const { return layers_; }

  // All throw InputError.
  // Refuses any attribute that is not among these words, which are parted by blanks.
  void allow(const std::string& attributes) const;
  bool has(const char* attribute) const { return last_with(attribute) != nullptr; }
  std::string word(const char* attribute, const std::string& fallback = {}) const;
  // It must be among `choices`, of which the first is the default.
  std::string choice(const char* attribute, const std::vector<std::string>& choices) const;
  // A layer that gives fewer numbers keeps the later ones of those below it.
  std::vector<double> numbers(const char* attribute, std::vector<double> fallback,
                              std::size_t fewest = 1) const;
  double number(const char* attribute, double fallback = 0) const {
    return numbers(attribute, {fallback})[0];
  }
  double non_negative(const char* attribute, double fallback = 0) const;
  Vec3 vector(const char* attribute, Vec3 fallback = {}) const;
  // From `pos`, and any of the ways to write an orientation.
  Pose pose() const;
  // Infinite unless `flag` says that it is limited, or leaves that to the presence of a range.
  std::array<double, 2> range(const char* attribute, const char* flag, double unit = 1) const;

 private:
  const XmlElement* last_with(const char* attribute) const;
  Mat3 rotation_in(const XmlElement& layer, const std::string& attribute) const;

  std::vector<const XmlElement*> layers_;
  const MjcfSettings* settings_;
};

[[noreturn]] void refuse(const SourceLocation& where, const std::string& what,
                         const std::string& advice = "remove it");

class MjcfDocument {
 public:
  MjcfDocument(XmlElement root, Files& files);
  MjcfDocument(const MjcfDocument&) = delete;
  MjcfDocument& operator=(const MjcfDocument&) = delete;

  const XmlElement& root() const { return root_; }
  const MjcfSettings& settings() const { return settings_; }
  // The children of all sections with this tag.
  std::vector<const XmlElement*> within(const char* section) const;
  // All those sections as one.
  MjcfElement merged(const char* section) const;
  // `kind` is the tag of its defaults, or "actuator". `inherited` is the class if it names none.
  MjcfElement resolve(const XmlElement& element, const std::string& kind,
                      const std::string& inherited = "main") const;

 private:
  using Defaults = std::map<std::string, std::vector<const XmlElement*>>;

  void expand_includes(XmlElement& element, Files& files, int depth);
  void read_settings();
  void read_class(const XmlElement& element, const std::string& name);

  XmlElement root_;
  XmlElement absent_;
  std::set<std::filesystem::path> included_;
  MjcfSettings settings_;
  std::map<std::string, Defaults> classes_{{"main", {}}};
};

}  // namespace yasps::robot
