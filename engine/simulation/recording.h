#pragma once

// Gradients of any loss of a run's readings. A Recording takes the frames. Its backward pass then goes
// through them in reverse, and is given the loss's derivatives by the readings of each. gradient.h does all
// that for the scene's own `fit`.
//
// It keeps a saved state about every √n frames, and takes the frames from one to the next again when the
// backward pass gets there. So its memory grows as the root of the run's length (Griewank 1992).

#include "engine/simulation/simulation.h"

namespace yasps {

class Recording {
 public:
  // A tape that is smaller than this is not worth taking its frames twice.
  static constexpr std::size_t kLeastTapeBytes = std::size_t{32} << 20;

  // It starts at the present state. From now on the simulation refines its steps, as one with a `fit` does.
  // The simulation must outlive it.
  explicit Recording(Simulation& simulation, std::size_t least_tape_bytes = kLeastTapeBytes);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // In place of the simulation's own. Parameters may change between frames, but nothing else may.
  void advance();
  // Whether the simulation is still where the last of those left it.
  bool is_current() const;
  int frames() const;
  // Of the saved states and the tape.
  std::size_t bytes() const;

  // Starts a backward pass at the end of a frame, which counts from the start of the recording. The
  // simulation may be used between any of the calls below, and never shows their effects. With `from_reset`,
  // the recording started at a reset of all worlds, and the parameters have a part in that start. Throws
  // InputError for a parameter that has no gradient.
  void start_backward(int frame, const std::vector<std::string>& parameters, bool from_reset);
  // The frame that it has come to, or -1 before it has started.
  int cursor() const;
  // Gives it the derivatives of the loss by an array at that frame. They may be in host or device memory.
  void seed(const ArrayName& name, const double* adjoints);
  // To the frame before. Throws SolverError if a step has no gradient.
  void step_back();
  // The gradient by a parameter in the frames since the last call, with a row for each world.
  std::vector<double> take_gradient(const std::string& parameter);
  // The same for a table's values, in all worlds together.
  std::vector<double> take_table_gradient(const std::string& table);
  // At frame 0, for a pass that is `from_reset`: what either adds through the start, and through masses and
  // shapes.
  std::vector<double> gradient_of_start(const std::string& name, bool of_table);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace yasps
