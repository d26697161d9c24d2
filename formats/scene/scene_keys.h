#pragma once

// Every key of a scene file. The loader accepts these and no others, and the JSON Schema is made from them.
// Their defaults are the specs' own; see key_defaults.h.

#include <map>
#include <string>
#include <vector>

namespace yasps {

struct SceneKey {
  std::string name;  // "*" stands for the parameters of a definition
  // Alternatives joined by " or ". Each is number, formula, flag, word, choices joined by "|", argument,
  // energies, parameterization or a section's name; "list of " or "map of " may come before it.
  std::string type;
  std::string doc;
};

// By section. The file itself is "scene".
const std::map<std::string, std::vector<SceneKey>>& scene_keys();
std::vector<std::string> key_names(const std::string& section);
std::vector<std::string> choices_of(const std::string& section, const std::string& key);

}  // namespace yasps
