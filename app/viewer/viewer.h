#pragma once

// What the program asks of the viewer. A build without one has these too, and they say so.

#include <functional>

#include "app/viewer/render/image.h"
#include "engine/simulation/simulation.h"

namespace yasps {

struct ViewRequest {
  std::filesystem::path scene;
  std::vector<std::string> overrides;
  std::optional<int> frames;
  Backend backend = Backend::automatic;
  int threads = 0;
  int device = 0;
  std::filesystem::path out;  // for screenshots and recordings
  Warn inform;
  Warn warn;
};

// Returns when the window is closed: whether the scene ever loaded. Throws if there can be no window.
bool view(const ViewRequest& request);

// Draws a world's frame, with no display. What it returns makes the PNG file's bytes, and may run on any
// thread.
using Painter = std::function<std::function<std::string()>(int world, const Frame&)>;
// The camera of each of these worlds is aimed at its present state. Frames need their fields if the scene's
// `view` has one.
Painter make_painter(Simulation& simulation, const std::vector<int>& worlds);

// Draws a world as it is now, seen by a camera that is aimed at the scene's start. Any thread may call it,
// one at a time, and keeps its own OpenGL context.
using Photographer = std::function<Image(int world)>;
// `simulation` and `jit` must outlive it. Throws, naming what to install, where nothing can be drawn.
Photographer make_photographer(Simulation& simulation, Jit& jit);

}  // namespace yasps
