#pragma once

// What passes between Python and the engine around a call: the GIL, signals, exceptions and text.

#include <nanobind/nanobind.h>

#include <chrono>
#include <string_view>

namespace yasps::python {

// Releases the GIL while it lives, and reserves one simulation for the calling thread.
class EngineCall {
 public:
  // `current` belongs to the simulation, and points to this call until it ends. Throws if it has one already.
  explicit EngineCall(EngineCall*& current);
  ~EngineCall();
  EngineCall(const EngineCall&) = delete;
  EngineCall& operator=(const EngineCall&) = delete;

  // Runs Python's signal handlers if they are due, and throws what they raise. It may be called as often as
  // is convenient, since it mostly just reads the clock.
  void allow_interruption();

 private:
  EngineCall** current_;
  PyThreadState* thread_ = nullptr;
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
};

// A message may quote a file that is not UTF-8, or end a long value in the middle of a character. Such bytes
// are shown as escapes.
nanobind::str decoded(std::string_view message);

// Has the engine's exceptions raised as the package's, and has Python's exit wait for calls in other threads.
void prepare_engine_calls();

}  // namespace yasps::python
