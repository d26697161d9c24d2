#include "app/options.h"

#include "app/version.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

namespace yasps {

std::variant<Options, ExitStatus> parse_options(int count, const char* const* arguments) {
  Options options;
  std::string backend = "auto";
  std::vector<std::string> formats{"obj"};
  CLI::App app("Simulates contact between soft, stiff and static bodies, with no intersections.",
               "yasps-sim");
  app.set_version_flag("--version", describe_build, "Show the build and its back ends");
  app.add_option("scene", options.scene, "The scene, a YAML file");
  app.add_option("--out", options.out, "The output folder (default: output/<scene name>)")->type_name("DIR");
  app.add_option("--frames", options.frames, "Replaces time.frames")
      ->check(CLI::NonNegativeNumber.description(""));
  app.add_option("--backend", backend, "Where to compute")
      ->transform(CLI::IsMember({"auto", "cuda", "cpu"}, CLI::ignore_case));
  app.add_option("--threads", options.threads, "CPU threads (default: one for each core)")
      ->check(CLI::PositiveNumber.description(""));
  app.add_option("--device", options.device, "The GPU, by CUDA's number for it (default: 0)")
      ->type_name("N")
      ->check(CLI::NonNegativeNumber.description(""));
  app.add_option("--set", options.overrides, "Overrides any key of the scene")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);
  app.add_option("--format", formats, "The frame files to write")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(
          CLI::IsMember({"obj", "vtu", "usd", "pc2", "gltf", "glb", "png", "none"}, CLI::ignore_case));
  app.add_flag("--resume", options.resume, "Go on from the output folder's checkpoint, if it has one");
  app.add_flag("--overwrite", options.overwrite,
               "Delete an earlier run in the output folder, instead of moving it to earlier/N there");
  app.add_flag("--check", options.check, "Load and validate the scene, without simulating");
  app.add_flag("--check-derivatives", options.check_derivatives,
               "Compare every energy with finite differences, after --frames frames if given");
  app.add_flag("--check-crossings", options.check_crossings,
               "Count the edges that pass through triangles, in every frame");
  app.add_option("--modes", options.modes, "Find the N slowest vibrations about the last frame")
      ->type_name("N")
      ->check(CLI::Range(1, 1000).description(""));
  app.add_flag("--gradient", options.gradient,
               "Find the gradient of the loss by the parameters of the scene's `fit`");
  app.add_flag("--check-gradient", options.check_gradient,
               "The same, and compare it with finite differences");
  app.add_flag("--fit", options.fit, "Minimise that loss, and export the best run");
  app.add_flag("--list", options.list, "Show the library, with the scene's own definitions if one is given");
  app.add_flag("--schema", options.schema, "Print the JSON Schema of scene files, likewise");
  app.add_option("--dump-kernels", options.dump_kernels, "Write the generated source files here")
      ->type_name("DIR");
  CLI::Option* view =
      app.add_flag("--view", options.view, "Show the scene in a window, to watch, drag and tune");
  for (const char* other :
       {"--resume", "--overwrite", "--format", "--check", "--check-derivatives", "--modes"})
    view->excludes(other);
  for (const char* flag : {"--gradient", "--check-gradient", "--fit"}) {
    for (const char* other : {"--view", "--resume", "--check-derivatives"})
      app.get_option(flag)->excludes(other);
  }
  try {
    app.parse(count, arguments);
    if (options.scene.empty() && !options.list && !options.schema) throw CLI::RequiredError("A scene");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  options.gradient = options.gradient || options.check_gradient;
  options.backend =
      backend == "auto" ? Backend::automatic : (backend == "cpu" ? Backend::cpu : Backend::cuda);
  const auto wants = [&](const char* format) { return std::ranges::count(formats, format) > 0; };
  options.formats = {wants("obj"), wants("vtu"), wants("usd"),
                     wants("png"), wants("pc2"), wants("gltf") || wants("glb")};
  if (options.out.empty()) options.out = "output" / std::filesystem::path(options.scene).stem();
  return options;
}

}  // namespace yasps
