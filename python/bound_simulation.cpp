#include "python/bound_simulation.h"

#include <valarray>

#include "engine/simulation/context/reading_names.h"
#include "formats/export/checkpoint.h"
#include "formats/scene/fingerprint.h"
#include "formats/scene/scene_reader.h"

namespace yasps::python {
namespace {

namespace nb = nanobind;

// An array of NumPy's that takes over the container's memory.
template <class Array, class Container>
Array array_of(Container values, std::initializer_list<std::size_t> shape) {
  auto kept = std::make_unique<Container>(std::move(values));
  const nb::capsule owner(kept.get(), [](void* memory) noexcept { delete static_cast<Container*>(memory); });
  return Array(&(*kept.release())[0], shape, owner);
}

std::vector<nb::str> all_decoded(const std::vector<std::string>& messages) {
  std::vector<nb::str> result;
  result.reserve(messages.size());
  for (const std::string& message : messages) result.push_back(decoded(message));
  return result;
}

std::vector<std::string> names_in(const SceneSpec& spec, ArrayName::Of of) {
  if (of == ArrayName::Of::parameter) return spec.parameter_names();
  if (of == ArrayName::Of::state) return names_of(spec.state);
  return of == ArrayName::Of::joint ? readable_joints(spec) : readable_bodies(spec);
}

}  // namespace

std::vector<std::string> strings_of(const std::vector<nb::bytes>& list) {
  std::vector<std::string> strings;
  strings.reserve(list.size());
  for (const nb::bytes& bytes : list) strings.push_back(string_of(bytes));
  return strings;
}

std::vector<nb::bytes> bytes_of(const std::vector<std::string>& list) {
  std::vector<nb::bytes> bytes;
  bytes.reserve(list.size());
  for (const std::string& string : list) bytes.emplace_back(string.data(), string.size());
  return bytes;
}

void BoundSimulation::load(const std::filesystem::path& path, const std::optional<nb::bytes>& yaml,
                           const std::vector<nb::bytes>& overrides, Backend backend, int threads,
                           int device) {
  const std::string scene = yaml ? string_of(*yaml) : "";
  const std::vector<std::string> assignments = strings_of(overrides);

  const EngineCall call(call_);
  if (device_) throw std::runtime_error("a simulation can be loaded only once");
  SceneSpec spec = yaml ? parse_scene(scene, assignments, path) : read_scene(path, assignments);
  spec.keeps_vertex_forces = true;
  device_ = open_device(backend, threads, device);
  jit_ = std::make_unique<Jit>(*device_);
  simulation_ = std::make_unique<Simulation>(std::move(spec), *jit_, [this](const std::string& message) {
    const std::scoped_lock lock(warnings_mutex_);
    warnings_.push_back(message);
  });
  simulation_->monitor([this](const StepProgress& /*progress*/) { call_->allow_interruption(); });
}

void BoundSimulation::close() {
  const EngineCall call(call_);
  recordings_.clear();
  photographer_ = nullptr;
  simulation_.reset();
  jit_.reset();
  device_.reset();
}

Simulation& BoundSimulation::loaded() {
  if (!simulation_) throw InputError({}, "this simulation has been closed; load the scene again");
  return *simulation_;
}

Backend BoundSimulation::backend() {
  const EngineCall call(call_);
  loaded();
  return device_->backend();
}

int BoundSimulation::world_count() {
  const EngineCall call(call_);
  return loaded().world_count();
}

TimeSpec BoundSimulation::time() {
  const EngineCall call(call_);
  return loaded().spec().time;
}

std::vector<nb::bytes> BoundSimulation::names(ArrayName::Of of) {
  return bytes_of(in_engine([&] { return names_in(loaded().spec(), of); }));
}

void BoundSimulation::step(std::int64_t frames) {
  EngineCall call(call_);
  Simulation& simulation = loaded();
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    call.allow_interruption();
    simulation.advance();
  }
}

template <class T, class Value>
BoundSimulation::ByWorld<T> BoundSimulation::by_world(const Value& value) {
  std::valarray<T> values;  // a vector of bools would pack them
  {
    const EngineCall call(call_);
    const Simulation& simulation = loaded();
    values.resize(simulation.world_count());
    for (int world = 0; world < simulation.world_count(); ++world) values[world] = value(simulation, world);
  }
  const std::size_t count = values.size();
  return array_of<ByWorld<T>>(std::move(values), {count});
}

BoundSimulation::ByWorld<std::int64_t> BoundSimulation::frames() {
  return by_world<std::int64_t>([](const Simulation& of, int world) { return of.frame_number(world); });
}

BoundSimulation::ByWorld<bool> BoundSimulation::failed() {
  return by_world<bool>([](const Simulation& of, int world) { return !of.error(world).empty(); });
}

std::vector<nb::str> BoundSimulation::errors() {
  std::vector<std::string> messages;
  {
    const EngineCall call(call_);
    for (int world = 0; world < loaded().world_count(); ++world) messages.push_back(loaded().error(world));
  }
  return all_decoded(messages);
}

RowShape BoundSimulation::shape(const ArrayName& name) {
  const EngineCall call(call_);
  return loaded().shape(name);
}

double* BoundSimulation::memory_for(const ArrayName& name, std::uintptr_t address, std::size_t size) {
  if (size != size_of(loaded().shape(name)) * loaded().world_count())
    throw std::runtime_error("the array does not have a row for each world");
  return reinterpret_cast<double*>(address);  // NOLINT(performance-no-int-to-ptr): it comes from Python.
}

void BoundSimulation::read(const ArrayName& name, std::uintptr_t address, std::size_t size) {
  const EngineCall call(call_);
  loaded().read(name, memory_for(name, address, size));
}

void BoundSimulation::write(const ArrayName& name, std::uintptr_t address, std::size_t size) {
  const EngineCall call(call_);
  loaded().write(name, memory_for(name, address, size));
}

void BoundSimulation::reset(const Worlds& worlds) {
  const EngineCall call(call_);
  Simulation& simulation = loaded();
  if (!worlds) return simulation.reset();
  if (!worlds->empty()) simulation.reset(*worlds);
}

nb::bytes BoundSimulation::save() {
  const std::string bytes = in_engine([&] {
    return checkpoint_bytes({loaded().spec().fingerprint, loaded().save()});
  });
  return nb::bytes(bytes.data(), bytes.size());
}

void BoundSimulation::restore(const nb::bytes& state, const Worlds& worlds) {
  const std::string_view bytes(state.c_str(), state.size());
  const EngineCall call(call_);
  Simulation& simulation = loaded();
  try {
    const Checkpoint checkpoint = parse_checkpoint(bytes);
    const std::string changes = differences(checkpoint.fingerprint, simulation.spec().fingerprint);
    if (!changes.empty()) throw ModelError("it is of a different scene: ", changes);
    worlds ? simulation.restore(checkpoint.state, *worlds) : simulation.restore(checkpoint.state);
  } catch (const ModelError& error) {
    throw InputError({}, "cannot set this state: ", error.what(),
                     ". Nothing was changed; give one that get_state returned for the same scene");
  }
}

BoundSimulation::Picture BoundSimulation::render(int world) {
  Image image;
  {
    const EngineCall call(call_);
    Simulation& simulation = loaded();
    if (!photographer_) photographer_ = make_photographer(simulation, *jit_);
    image = photographer_(world);
  }
  return array_of<Picture>(std::move(image.pixels), {static_cast<std::size_t>(image.height),
                                                     static_cast<std::size_t>(image.width), 3});
}

std::vector<nb::str> BoundSimulation::take_warnings() {
  std::vector<std::string> taken;
  {
    const std::scoped_lock lock(warnings_mutex_);
    taken.swap(warnings_);
  }
  return all_decoded(taken);
}

}  // namespace yasps::python
