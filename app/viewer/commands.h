#pragma once

#include <span>

#include "app/viewer/session.h"

namespace yasps {

// The parts of the window that can be switched.
struct WindowState {
  bool shows_help = true;
  bool shows_plots = true;
  bool shows_panel = true;
  bool wants_screenshot = false;
  bool quits = false;
};

// A key and what it does. The window lists them from here.
struct Command {
  char key;
  const char* key_name;
  const char* description;
  void (*run)(Session&, WindowState&);
};

std::span<const Command> commands();

}  // namespace yasps
