#pragma once

// Typed values from YAML nodes. Everything throws InputError at the node that is wrong.

#include <memory>
#include <string>
#include <vector>

#include "engine/spec/host_scope.h"
#include "formats/scene/document.h"
#include "formats/scene/scene_keys.h"

namespace yasps {

// A map whose keys must all be among those of a section of `scene_keys`, or `more`. A null node, or none, is
// an empty map.
class Fields {
 public:
  Fields(const YamlNode* node, const char* section, const std::vector<std::string>& more = {});

  // Null if the key is absent.
  const YamlNode* operator[](const std::string& key) const {
    return node_ == nullptr ? nullptr : node_->find(key);
  }
  const YamlNode& required(const std::string& key) const;
  // The place of a required key's value among its choices.
  int choice(const std::string& key) const;
  // That choice, as the table of keys spells it.
  std::string chosen_word(const std::string& key) const;
  // Throws if both keys are given.
  void forbid_both(const std::string& a, const std::string& b) const;

 private:
  const YamlNode* node_;
  const char* section_;
};

// The place of the map, with the path that the key would have.
SourceLocation where_missing(const YamlNode* map, const std::string& key);

const std::vector<YamlNode::Entry>& entries_of(const YamlNode* node);
const std::vector<YamlNode::Pointer>& items_of(const YamlNode& node);
// A list's items, or the one value that stands for a list.
std::vector<const YamlNode*> one_or_many(const YamlNode& node);

const std::string& read_word(const YamlNode& node);
// The place of the word among `choices`, in any letter case.
int read_choice(const YamlNode& node, const std::vector<std::string>& choices);
bool is_flag(const YamlNode& node);
bool read_flag(const YamlNode& node);
bool is_automatic(const YamlNode& node);
// A scalar's text, or a list as a vector, or a list of lists as a matrix.
Formula read_formula(const YamlNode& node);
// A name that formulas can use.
const std::string& identifier_of(const YamlNode::Entry& entry);
Bindings read_bindings(const YamlNode* node);
// A formula, {values: [...]}, or {regions: {NUMBER or NAME: formula, default: formula}}.
using RegionNames = std::map<std::string, double>;
Argument read_argument(const YamlNode::Entry& entry, const RegionNames& regions = {});
EnergyOptions read_options(const YamlNode& map);

// The entry of a table that a scene names.
template <class Definition>
const Definition& defined(const std::map<std::string, Definition>& known, const std::string& name,
                          const char* kind, const SourceLocation& where) {
  if (!known.contains(name))
    throw InputError(where, "unknown ", kind, " '", name, "'; ", suggestion(name, names_of(known)));
  return known.at(name);
}

// Reads numbers, each of which may be a formula over the scene's parameters.
class Numbers {
 public:
  // With the values of the scene's first world, unless others are given. `uses` learns which parameters the
  // numbers depend on, and may be null.
  explicit Numbers(const SceneSpec& spec, FixedUses* uses = nullptr,
                   std::shared_ptr<const HostScope> host = {})
      : spec_(&spec), host_(host ? std::move(host) : std::make_shared<HostScope>(spec)), uses_(uses) {}

  // The same, for numbers that each world has of its own, and that are read again at a reset.
  Numbers at_reset() const;
  // The same, for numbers that have no effect on the motion.
  Numbers for_show() const { return Numbers(*spec_, nullptr, host_); }
  // Has `uses` learn of a formula that is evaluated in another way.
  void note(const Formula& formula) const;

  // One that may change while the scene runs.
  Setting setting(const YamlNode& node, Setting::Range range, double unit = 1) const;
  // Its formula, if that reads anything that may change.
  std::optional<Formula> live_formula(const YamlNode& node) const;
  // Likewise, with the numbers as they are at the start.
  Numbers at_start() const;

  double number(const YamlNode& node) const { return array(node, kScalar)[0]; }
  double positive(const YamlNode& node) const;
  double non_negative(const YamlNode& node) const;
  int integer(const YamlNode& node, int least, int most = 1'000'000'000) const;
  // With as many entries as the scene has dimensions. A planar scene allows a third that is zero.
  Vec3 vector(const YamlNode& node) const;
  Vec3 direction(const YamlNode& node) const;
  std::vector<double> array(const YamlNode& node, Shape shape) const;

  int dimension() const { return spec_->dimension; }
  double angle_unit() const { return spec_->angle_unit(); }
  const HostScope& host() const { return *host_; }

 private:
  const SceneSpec* spec_;
  std::shared_ptr<const HostScope> host_;
  FixedUses* uses_;
  FixedUse::Until until_ = FixedUse::Until::ever;
  bool allows_time_ = false;
};

}  // namespace yasps
