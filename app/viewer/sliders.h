#pragma once

#include "engine/spec/scene_spec.h"

namespace yasps {

// A number of the scene that the user can change.
struct Slider {
  std::string group;
  std::string label;
  std::string path;  // as for --set
  std::string doc;
  double original;
  double value;
  double low;
  double high;
  bool logarithmic;

  // Rounds to three digits, or to a whole number if the original is a small one.
  void set(double wanted);
};

// The scene's parameters, its friction, and each body's mass and materials, wherever they are plain numbers.
// A material's parameter that its formulas never read has none.
std::vector<Slider> find_sliders(const SceneSpec& spec);

// The values of the sliders that have been moved, by their paths.
using Tunings = std::map<std::string, double>;
// Each as PATH=VALUE.
std::vector<std::string> assignments_of(const Tunings& tunings);

// Makes a parameter of each number that the scene states for a material or for its friction, so that a slider
// can change it as the scene runs. Returns the names of those and of the scene's own parameters, by their
// paths.
std::map<std::string, std::string> make_parameters_of_sliders(SceneSpec& spec);

}  // namespace yasps
