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
  std::string assignment() const { return path + "=" + exact_decimal(value); }
};

// The scene's parameters, its friction, and each body's mass and materials, wherever they are plain numbers.
std::vector<Slider> find_sliders(const SceneSpec& spec);

}  // namespace yasps
