#include "app/run.h"

#include <sys/resource.h>

#include <iomanip>
#include <iostream>

#include "engine/base/files.h"
#include "engine/simulation/contact/start_checks.h"
#include "engine/simulation/simulation.h"
#include "formats/export/library_reference.h"
#include "formats/export/obj_writer.h"
#include "formats/export/run_writer.h"
#include "formats/scene/definitions_reader.h"
#include "formats/scene/scene_reader.h"

namespace yasps {
namespace {

std::unique_ptr<Simulation> build(SceneSpec spec, Jit& jit, const Options& options, Console& console) {
  try {
    return std::make_unique<Simulation>(std::move(spec), jit,
                                        [&console](const std::string& message) { console.warn(message); });
  } catch (const StartError& error) {
    const std::filesystem::path path = std::filesystem::path(options.out) / "refused.obj";
    try {
      std::filesystem::create_directories(options.out);
      write_file_atomically(path, obj_text("refused", error.offending()));
    } catch (const std::system_error& failure) {
      throw InputError(error.where(), error.cause(), ". The faces at fault were not saved: ", failure.what());
    }
    throw InputError(error.where(), error.cause(), ". The faces at fault are in ", path.string());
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

void simulate(Simulation& simulation, const Jit& jit, const Options& options, RunSummary summary,
              Console& console) {
  RunWriter writer(options.out, simulation.surfaces(), options.writes_obj,
                   options.writes_vtu ? std::optional(simulation.cells()) : std::nullopt);
  const int frames = simulation.spec().time.frames;
  const auto exporting = [&](const auto& action) {
    const Stopwatch stopwatch;
    action();
    summary.export_seconds += stopwatch.seconds();
  };
  const auto write_frame = [&] {
    Frame frame = simulation.frame(options.writes_vtu);
    if (options.check_crossings)
      summary.crossings = summary.crossings.value_or(0) + simulation.count_crossings();
    console.show_progress(frame, frames);
    writer.write(std::move(frame));
  };
  const auto finish = [&] {
    exporting([&] { writer.flush(); });
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    summary.peak_memory_bytes = usage.ru_maxrss * std::size_t{1024};
    summary.peak_device_bytes = jit.device().is_cuda() ? jit.device().peak_bytes() : 0;
    summary.totals = simulation.totals();
    writer.write_summary(summary);
  };
  try {
    exporting(write_frame);
    while (summary.frames < frames) {
      simulation.advance();
      ++summary.frames;
      exporting(write_frame);
    }
  } catch (const std::exception& error) {
    summary.error = error.what();
    finish();
    console.info(text("frames 0 to ", summary.frames, " are in ", options.out));
    throw;
  }
  finish();
  console.info(text(frames, " frames in ", std::setprecision(3), summary.totals.simulate, " s, with ",
                    summary.totals.newton_iterations, " Newton iterations; the results are in ",
                    options.out));
  if (summary.totals.unconverged_steps > 0)
    console.warn(
        text(summary.totals.unconverged_steps, " steps did not converge; stats.jsonl marks their frames"));
}

}  // namespace

ExitStatus run(const Options& options, Console& console) {
  if (options.list) {
    std::cout << library_reference(options.scene.empty()
                                       ? built_in_definitions()
                                       : read_scene(options.scene, options.overrides).definitions);
    return kDone;
  }
  const Stopwatch setup;
  SceneSpec spec = read_scene(options.scene, options.overrides);
  spec.time.frames = options.frames.value_or(spec.time.frames);
  const std::unique_ptr<Device> device = open_device(options.backend, options.threads);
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
  if (options.check) {
    console.info(options.scene + " is valid");
  } else {
    simulate(*simulation, jit, options, summary, console);
  }
  return kDone;
}

}  // namespace yasps
