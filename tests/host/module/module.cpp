// A shared module that holds the engine, as one for Python would.

#include <cmath>
#include <iostream>

#include "engine/simulation/simulation.h"
#include "formats/scene/scene_reader.h"

// How far the scene's first vertex falls in the first frame.
extern "C" double first_fall(const char* yaml) try {
  using namespace yasps;
  const std::unique_ptr<Device> device = open_device();
  Jit jit(*device);
  Simulation simulation(parse_scene(yaml), jit);
  const double before = simulation.frame().positions[0].y;
  simulation.advance();
  return before - simulation.frame().positions[0].y;
} catch (const std::exception& error) {
  // An exception would outlive the module, which has its destructor.
  std::cerr << error.what() << "\n";
  return NAN;
}
