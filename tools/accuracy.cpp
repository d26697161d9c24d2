// Compares solver settings at equal states: from frames of one run, each takes a single frame's steps, and is
// measured against a tightly converged solve.

#include <CLI/CLI.hpp>
#include <iomanip>
#include <iostream>

#include "engine/simulation/simulation.h"
#include "formats/scene/scene_reader.h"

namespace yasps {
namespace {

struct Trial {
  std::string name;
  std::unique_ptr<Simulation> simulation;
  StepStatistics work = {};
  std::vector<double> errors = {};  // the largest of any vertex, from each state
  double squares = 0;
  long vertices = 0;
};

Frame step_from(Simulation& state, Simulation& simulation) {
  if (!simulation.take_over(state))
    throw ModelError("a setting changes the bodies, so it cannot start from their state");
  simulation.advance();
  return simulation.frame();
}

void measure(Simulation& state, const Frame& reference, Trial& trial) {
  const Frame frame = step_from(state, *trial.simulation);
  trial.work += frame.statistics;
  double& largest = trial.errors.emplace_back(0);
  for (std::size_t v = 0; v < frame.positions.size(); ++v) {
    const double error = norm(frame.positions[v] - reference.positions[v]);
    largest = std::max(largest, error);
    trial.squares += error * error;
    ++trial.vertices;
  }
}

void print(std::vector<Trial>& trials) {
  const auto row = [](const std::string& name, const auto&... cells) {
    std::cout << std::left << std::setw(32) << name << std::right << std::fixed << std::setprecision(4);
    ((std::cout << std::setw(12) << cells), ...) << '\n';
  };
  row("setting", "seconds", "Newton", "CG", "rms, mm", "median, mm", "worst, mm");
  for (Trial& trial : trials) {
    std::sort(trial.errors.begin(), trial.errors.end());
    row(trial.name, trial.work.simulate, trial.work.newton_iterations, trial.work.linear_iterations,
        1000 * std::sqrt(trial.squares / static_cast<double>(trial.vertices)),
        1000 * trial.errors[trial.errors.size() / 2], 1000 * trial.errors.back());
  }
}

void compare_settings(const std::string& scene, const std::vector<std::string>& settings, int every,
                      std::optional<int> frames) {
  const std::unique_ptr<Device> device = open_device();
  Jit jit(*device);
  Simulation run(read_scene(scene), jit);
  SceneSpec tight = run.spec();
  // In place of an automatic tolerance, a thousandth of the contact distance in a step.
  const std::optional<double> stated = tight.solver.newton_tolerance;
  tight.solver.newton_tolerance =
      stated ? *stated / 100 : 1e-3 * tight.contact.distance.value_or(1e-4) / tight.time.dt;
  tight.solver.linear_tolerance = tight.linear_options().tolerance / 10;
  tight.solver.hessian_reuse = 0;
  tight.solver.accelerates = false;
  Simulation reference(tight, jit,
                       [](const std::string& warning) { std::cerr << "the reference: " << warning << '\n'; });
  std::vector<Trial> trials;
  trials.push_back({"as the scene has it", std::make_unique<Simulation>(run.spec(), jit)});
  for (const std::string& setting : settings)
    trials.push_back({setting, std::make_unique<Simulation>(read_scene(scene, {setting}), jit)});

  do {
    for (int k = 0; k < every; ++k) run.advance();
    const Frame exact = step_from(run, reference);
    for (Trial& trial : trials) measure(run, exact, trial);
  } while (run.frame_number() + every < frames.value_or(run.spec().time.frames));
  print(trials);
}

}  // namespace
}  // namespace yasps

int main(int argc, char** argv) try {
  CLI::App app("Reports the time and the error of single steps, for each solver setting.", "yasps-accuracy");
  std::string scene;
  std::vector<std::string> settings;
  int every = 10;
  std::optional<int> frames;
  app.add_option("scene", scene, "The scene, a YAML file")->required();
  app.add_option("settings", settings, "Each a PATH=VALUE to compare with the scene's own");
  app.add_option("--every", every, "Frames between the states")->check(CLI::PositiveNumber);
  app.add_option("--frames", frames, "Replaces time.frames");
  CLI11_PARSE(app, argc, argv);
  yasps::compare_settings(scene, settings, every, frames);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
