// The module yasps_sim._core. It only binds: checks, defaults and docstrings are in the Python package, and
// yasps_sim/_core.pyi must list whatever is bound here.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "engine/base/disk_cache.h"
#include "python/bound_simulation.h"

namespace yasps::python {
namespace {

namespace nb = nanobind;

void bind(nb::module_& module) {
  using nb::arg;
  prepare_engine_calls();
  module.attr("VERSION") = YASPS_VERSION;
  module.attr("CUDA_MAJOR") = YASPS_CUDA_MAJOR;

  module.def(
      "checksum",
      [](const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array) {
        return content_hash({static_cast<const char*>(array.data()), array.nbytes()});
      },
      arg("array"));

  nb::enum_<Backend>(module, "Backend")
      .value("auto", Backend::automatic)
      .value("cpu", Backend::cpu)
      .value("cuda", Backend::cuda);

  nb::enum_<ArrayName::Of>(module, "Of")
      .value("parameter", ArrayName::Of::parameter)
      .value("state", ArrayName::Of::state)
      .value("body", ArrayName::Of::body)
      .value("joint", ArrayName::Of::joint)
      .value("field", ArrayName::Of::field)
      .value("loss", ArrayName::Of::loss);

  nb::class_<ArrayName>(module, "ArrayName")
      .def(
          "__init__",
          [](ArrayName* name, ArrayName::Of of, const nb::bytes& owner, const nb::bytes& quantity) {
            new (name) ArrayName{of, string_of(owner), string_of(quantity)};
          },
          arg("of"), arg("owner"), arg("quantity"));

  nb::class_<TimeSpec>(module, "Time")
      .def_ro("dt", &TimeSpec::dt)
      .def_ro("substeps", &TimeSpec::substeps)
      .def_ro("frames", &TimeSpec::frames);

  nb::class_<BoundSimulation>(module, "Simulation")
      .def(nb::init<>())
      .def("load", &BoundSimulation::load, arg("path"), arg("yaml").none(), arg("overrides"), arg("backend"),
           arg("threads"), arg("device"))
      .def("close", &BoundSimulation::close)
      .def("backend", &BoundSimulation::backend)
      .def("world_count", &BoundSimulation::world_count)
      .def("time", &BoundSimulation::time)
      .def("names", &BoundSimulation::names, arg("of"))
      .def("step", &BoundSimulation::step, arg("frames"))
      .def("frames", &BoundSimulation::frames)
      .def("failed", &BoundSimulation::failed)
      .def("errors", &BoundSimulation::errors)
      .def("shape", &BoundSimulation::shape, arg("name"))
      .def("read", &BoundSimulation::read, arg("name"), arg("address"), arg("size"))
      .def("write", &BoundSimulation::write, arg("name"), arg("address"), arg("size"))
      .def("reset", &BoundSimulation::reset, arg("worlds").none())
      .def("save", &BoundSimulation::save)
      .def("restore", &BoundSimulation::restore, arg("state"), arg("worlds").none())
      .def("render", &BoundSimulation::render, arg("world"))
      .def("table_names", &BoundSimulation::table_names)
      .def("read_table", &BoundSimulation::read_table, arg("name"))
      .def("write_table", &BoundSimulation::write_table, arg("name"), arg("values"))
      .def("gradient", &BoundSimulation::gradient)
      .def("acts_at_reset", &BoundSimulation::acts_at_reset, arg("parameter"))
      .def("sources", &BoundSimulation::sources, arg("parameter"))
      .def("start_recording", &BoundSimulation::start_recording)
      .def("drop_recording", &BoundSimulation::drop_recording, arg("recording"))
      .def("record", &BoundSimulation::record, arg("recording"), arg("frames"))
      .def("recorded_frames", &BoundSimulation::recorded_frames, arg("recording"))
      .def("start_backward", &BoundSimulation::start_backward, arg("recording"), arg("frame"),
           arg("parameters"), arg("from_reset"))
      .def("seed", &BoundSimulation::seed, arg("recording"), arg("name"), arg("address"), arg("size"))
      .def("step_back", &BoundSimulation::step_back, arg("recording"), arg("frames"))
      .def("take_gradient", &BoundSimulation::take_gradient, arg("recording"), arg("name"), arg("of_table"))
      .def("gradient_of_start", &BoundSimulation::gradient_of_start, arg("recording"), arg("name"),
           arg("of_table"))
      .def("take_warnings", &BoundSimulation::take_warnings);
}

}  // namespace
}  // namespace yasps::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro takes the module by value.
NB_MODULE(_core, module) { yasps::python::bind(module); }
