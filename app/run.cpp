#include "app/run.h"

#include <iomanip>
#include <iostream>

#include "app/batch_run.h"
#include "engine/base/files.h"
#include "engine/simulation/contact/start_checks.h"
#include "engine/simulation/simulation.h"
#include "formats/export/library_reference.h"
#include "formats/export/obj_writer.h"
#include "formats/scene/definitions_reader.h"
#include "formats/scene/scene_reader.h"
#include "formats/scene/scene_schema.h"

namespace yasps {
namespace {

// Returns a sentence that says where they are, or why they are not. Nothing else in the folder is touched.
std::string save_refused_faces(const SimplexMesh& faces, const std::filesystem::path& folder,
                               std::span<const std::filesystem::path> inputs) {
  const std::filesystem::path path = folder / OutputFolder::kRefused;
  const std::string not_saved = "The faces at fault were not saved: ";
  try {
    if (OutputFolder::is_foreign(path)) return not_saved + path.string() + " was not written by yasps-sim";
    for (const std::filesystem::path& input : inputs) {
      if (std::error_code absent; std::filesystem::equivalent(input, path, absent))
        return not_saved + "the scene reads " + path.string();
    }
    std::filesystem::create_directories(folder);
    write_file_atomically(path, obj_text("refused", faces));
  } catch (const std::system_error& failure) {
    return not_saved + failure.what();
  }
  return "The faces at fault are in " + path.string();
}

std::unique_ptr<Simulation> build(SceneSpec spec, Jit& jit, const Options& options, Console& console) {
  const std::vector<std::filesystem::path> inputs = spec.files;
  try {
    return std::make_unique<Simulation>(std::move(spec), jit,
                                        [&console](const std::string& message) { console.warn(message); });
  } catch (const StartError& error) {
    throw InputError(error.where(), error.cause(), ". ",
                     save_refused_faces(error.offending(), options.out, inputs));
  }
}

ExitStatus print_derivative_table(Simulation& simulation) {
  const auto print = [](const auto& energy, const auto& over, const auto& count, const auto& gradient,
                        const auto& hessian, const char* result) {
    std::cout << std::setprecision(2) << std::left << std::setw(24) << energy << ' ' << std::setw(16) << over
              << std::right << std::setw(10) << count << std::setw(12) << gradient << std::setw(12) << hessian
              << "  " << result << '\n';
  };
  print("energy", "over", "instances", "gradient", "Hessian", "result");
  bool passes = true;
  for (const DerivativeReport& report : simulation.check_derivatives()) {
    if (report.instances == 0) continue;
    print(report.energy, report.over, report.instances, report.gradient_error, report.hessian_error,
          report.passes() ? "ok" : "FAILED");
    passes = passes && report.passes();
  }
  return passes ? kDone : kOtherFailure;
}

}  // namespace

int run(const Options& options, Console& console, StopSignals& signals) {
  if (options.list || options.schema) {
    const Definitions definitions = options.scene.empty()
                                        ? built_in_definitions()
                                        : read_scene(options.scene, options.overrides).definitions;
    std::cout << (options.list ? library_reference(definitions) : scene_schema(definitions));
    return kDone;
  }
  if (options.view) {
    const bool loaded =
        view({options.scene, options.overrides, options.frames, options.backend, options.threads,
              options.device, options.out, [&](const std::string& message) { console.info(message); },
              [&](const std::string& message) { console.warn(message); }});
    return loaded ? kDone : kBadInput;
  }
  const Stopwatch setup;
  SceneSpec spec = read_scene(options.scene, options.overrides);
  spec.time.frames = options.frames.value_or(spec.time.frames);
  BatchRun::adopt_defaults_of_checkpoint(options, spec);
  const std::unique_ptr<Device> device = open_device(options.backend, options.threads, options.device);
  RunSummary summary{device->is_cuda() ? "cuda" : "cpu", device->name()};
  const bool fell_back = options.backend == Backend::automatic && !device->is_cuda();
  console.info(text("back end: ", summary.backend, " (", summary.device, ")",
                    fell_back ? ", because " + cuda_unavailable_reason() : ""));

  Jit jit(*device, DiskCache(DiskCache::default_folder()), options.dump_kernels);
  const std::unique_ptr<Simulation> simulation = build(std::move(spec), jit, options, console);
  summary.dofs = simulation->dofs();
  summary.kernels_compiled = jit.statistics().compiled;
  summary.kernels_cached = jit.statistics().cached;
  summary.compile_seconds = jit.statistics().seconds;
  summary.setup_seconds = setup.seconds() - summary.compile_seconds;
  console.info(text(summary.dofs, " DOFs; ", summary.kernels_compiled, " kernels compiled and ",
                    summary.kernels_cached, " found in the cache, in ", std::setprecision(3),
                    summary.compile_seconds, " s"));

  if (options.check_derivatives) {
    for (int frame = 0; frame < options.frames.value_or(0); ++frame) simulation->advance();
    return print_derivative_table(*simulation);
  }
  if (!options.check) return BatchRun(options, *simulation, console).run(*device, summary, signals);
  console.info(options.scene + " is valid");
  return kDone;
}

}  // namespace yasps
