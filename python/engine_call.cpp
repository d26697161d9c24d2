#include "python/engine_call.h"

#include <pthread.h>

#include <optional>
#include <system_error>
#include <thread>

#include "engine/base/error.h"

namespace yasps::python {
namespace {

namespace nb = nanobind;

// Taking the GIL from a busy thread costs up to Python's switch interval of 5 ms. At this spacing that is at
// most a twentieth of a step's time, and Ctrl-C still seems to act at once.
constexpr std::chrono::milliseconds kBetweenSignalChecks{100};

// The GIL guards both.
int calls_in_progress = 0;
std::optional<std::thread::id> exiting_thread;

// SystemExit ends any thread but the main one in silence.
void end_thread_if_python_exits() {
  if (!exiting_thread || exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

// Python does not wait for daemon threads, and one that was still in the engine while the process destroyed
// its static objects would crash it.
void end_calls_of_other_threads() {
  exiting_thread = std::this_thread::get_id();
  while (calls_in_progress > 0) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::gil_scoped_release release;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void set_error(const char* class_name, const std::exception& error) {
  const nb::object type = nb::module_::import_("yasps_sim._errors").attr(class_name);
  PyErr_SetObject(type.ptr(), decoded(error.what()).ptr());
}

// What is not caught here goes on to nanobind's own translation.
void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const InputError& error) {
    set_error("InputError", error);
  } catch (const ModelError& error) {
    set_error("InputError", error);
  } catch (const SolverError& error) {
    set_error("SolverError", error);
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), decoded(error.what())).ptr());
  } catch (const std::runtime_error& error) {
    PyErr_SetObject(PyExc_RuntimeError, decoded(error.what()).ptr());
  }
}

}  // namespace

EngineCall::EngineCall(EngineCall*& current) : current_(&current) {
  end_thread_if_python_exits();
  if (current != nullptr)
    throw std::runtime_error("this simulation is in the middle of another call; wait until that returns");
  current = this;
  ++calls_in_progress;
  thread_ = PyEval_SaveThread();
}

EngineCall::~EngineCall() {
  PyEval_RestoreThread(thread_);
  --calls_in_progress;
  *current_ = nullptr;
}

void EngineCall::allow_interruption() {
  if (std::chrono::steady_clock::now() - last_check_ < kBetweenSignalChecks) return;
  const nb::gil_scoped_acquire gil;
  end_thread_if_python_exits();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  last_check_ = std::chrono::steady_clock::now();
}

nb::str decoded(std::string_view message) {
  PyObject* result =
      PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "backslashreplace");
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

void prepare_engine_calls() {
  nb::register_exception_translator(translate);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_calls_of_other_threads));
  // A forked child has none of the other threads, so its exit must not wait for them.
  pthread_atfork(nullptr, nullptr, [] { calls_in_progress = 0; });
  // What a daemon thread holds is never freed, which nanobind would report as a leak.
  nb::set_leak_warnings(false);
}

}  // namespace yasps::python
