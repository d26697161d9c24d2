// The module yasps_sim._core. It only binds: checks, defaults and docstrings are in the Python package, and
// yasps_sim/_core.pyi must list whatever is bound here.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <mutex>
#include <optional>

#include "engine/simulation/simulation.h"
#include "formats/scene/scene_reader.h"
#include "python/engine_call.h"

namespace yasps::python {
namespace {

namespace nb = nanobind;

std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// A simulation with the device and the kernels that it runs on. It shares none of them with any other.
class BoundSimulation {
 public:
  // Without `yaml`, `path` is the scene's file. With it, `path` is the folder that the scene's paths start
  // from. It is not the constructor, so that the warnings can be read even if it fails.
  void load(const std::filesystem::path& path, const std::optional<nb::bytes>& yaml,
            const std::vector<nb::bytes>& overrides, Backend backend, int threads, int device) {
    const std::string scene = yaml ? string_of(*yaml) : "";
    std::vector<std::string> assignments;
    for (const nb::bytes& assignment : overrides) assignments.push_back(string_of(assignment));

    const EngineCall call(call_);
    if (device_) throw std::runtime_error("a simulation can be loaded only once");
    SceneSpec spec = yaml ? parse_scene(scene, assignments, path) : read_scene(path, assignments);
    device_ = open_device(backend, threads, device);
    jit_ = std::make_unique<Jit>(*device_);
    simulation_ = std::make_unique<Simulation>(std::move(spec), *jit_, [this](const std::string& message) {
      const std::scoped_lock lock(warnings_mutex_);
      warnings_.push_back(message);
    });
    simulation_->monitor([this](const StepProgress& /*progress*/) { call_->allow_interruption(); });
  }

  void step(std::int64_t frames) {
    EngineCall call(call_);
    for (std::int64_t frame = 0; frame < frames; ++frame) {
      call.allow_interruption();
      loaded().advance();
    }
  }

  int frame() {
    const EngineCall call(call_);
    return loaded().frame_number();
  }

  Backend backend() {
    const EngineCall call(call_);
    loaded();
    return device_->backend();
  }

  auto positions() {
    static_assert(sizeof(Vec3) == 3 * sizeof(double));
    std::vector<Vec3> points;
    {
      const EngineCall call(call_);
      points = loaded().positions();
    }
    // NumPy copies an array that has no owner.
    return nb::ndarray<nb::numpy, double, nb::shape<-1, 3>>(points.data(), {points.size(), 3}).cast();
  }

  nb::list take_warnings() {
    std::vector<std::string> taken;
    {
      const std::scoped_lock lock(warnings_mutex_);
      taken.swap(warnings_);
    }
    nb::list messages;
    for (const std::string& message : taken) messages.append(decoded(message));
    return messages;
  }

 private:
  Simulation& loaded() {
    if (!simulation_) throw std::runtime_error("this simulation has no scene");
    return *simulation_;
  }

  EngineCall* call_ = nullptr;
  // The engine warns without the GIL, so its messages wait here until the call has returned.
  std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Jit> jit_;
  std::unique_ptr<Simulation> simulation_;
};

void bind(nb::module_& module) {
  using nb::arg;
  prepare_engine_calls();
  module.attr("VERSION") = YASPS_VERSION;
  module.attr("CUDA_MAJOR") = YASPS_CUDA_MAJOR;

  nb::enum_<Backend>(module, "Backend")
      .value("auto", Backend::automatic)
      .value("cpu", Backend::cpu)
      .value("cuda", Backend::cuda);

  nb::class_<BoundSimulation>(module, "Simulation")
      .def(nb::init<>())
      .def("load", &BoundSimulation::load, arg("path"), arg("yaml").none(), arg("overrides"), arg("backend"),
           arg("threads"), arg("device"))
      .def("step", &BoundSimulation::step, arg("frames"))
      .def("frame", &BoundSimulation::frame)
      .def("backend", &BoundSimulation::backend)
      .def("positions", &BoundSimulation::positions)
      .def("take_warnings", &BoundSimulation::take_warnings);
}

}  // namespace
}  // namespace yasps::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro takes the module by value.
NB_MODULE(_core, module) { yasps::python::bind(module); }
