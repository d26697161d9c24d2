// The methods of BoundSimulation that serve gradients: tables, the scene's `fit`, and recordings.

#include <algorithm>

#include "engine/simulation/gradient.h"
#include "engine/spec/fixed_uses.h"
#include "python/bound_simulation.h"

namespace yasps::python {
namespace {

namespace nb = nanobind;

BoundSimulation::Numbers numbers_of(std::vector<double> values, const RowShape& shape) {
  auto kept = std::make_unique<std::vector<double>>(std::move(values));
  const nb::capsule owner(kept.get(),
                          [](void* memory) noexcept { delete static_cast<std::vector<double>*>(memory); });
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  return {kept.release()->data(), sizes.size(), sizes.data(), owner};
}

BoundSimulation::Numbers numbers_of(std::vector<double> values) {
  const RowShape shape{count_of(values)};
  return numbers_of(std::move(values), shape);
}

}  // namespace

std::vector<nb::bytes> BoundSimulation::table_names() {
  return bytes_of(in_engine([&] {
    std::vector<std::string> names;
    for (const TableSpec& table : loaded().spec().tables) names.push_back(table.name);
    return names;
  }));
}

BoundSimulation::Numbers BoundSimulation::read_table(const nb::bytes& name) {
  const std::string table = string_of(name);
  auto [values, shape] = in_engine([&] {
    return std::pair{loaded().read_table(table), fit_shape(loaded(), table)};
  });
  return numbers_of(std::move(values), shape);
}

void BoundSimulation::write_table(const nb::bytes& name, const GivenNumbers& values) {
  const std::string table = string_of(name);
  const std::vector<double> copy(values.data(), values.data() + values.size());
  in_engine([&] { loaded().write_table(table, copy); });
}

std::pair<double, std::vector<std::pair<nb::bytes, BoundSimulation::Numbers>>> BoundSimulation::gradient() {
  std::map<std::string, RowShape> shapes;
  Gradient found = in_engine([&] {
    Gradient gradient = find_gradient(loaded());
    for (const auto& entry : gradient.by_parameter) shapes[entry.first] = fit_shape(loaded(), entry.first);
    return gradient;
  });
  std::vector<std::pair<nb::bytes, Numbers>> arrays;
  arrays.reserve(shapes.size());
  for (auto& [name, values] : found.by_parameter)
    arrays.emplace_back(nb::bytes(name.data(), name.size()), numbers_of(std::move(values), shapes.at(name)));
  return {found.loss, std::move(arrays)};
}

bool BoundSimulation::acts_at_reset(const nb::bytes& parameter) {
  const std::string name = string_of(parameter);
  return in_engine([&] { return loaded().fixed_use(name) != nullptr; });
}

std::vector<nb::bytes> BoundSimulation::sources(const nb::bytes& parameter) {
  const std::string name = string_of(parameter);
  return bytes_of(in_engine([&] {
    const SceneSpec& spec = loaded().spec();
    std::vector<std::string> names;
    if (const auto own = std::ranges::find(spec.parameters, name, &Bindings::value_type::first);
        own != spec.parameters.end()) {
      for (const auto& reached : names_reached(spec, own->second)) names.push_back(reached.first);
    }
    return names;
  }));
}

Recording& BoundSimulation::recorded(int recording) {
  loaded();
  return recordings_.at(recording);
}

int BoundSimulation::start_recording() {
  const EngineCall call(call_);
  recordings_.try_emplace(recordings_started_, loaded());
  return recordings_started_++;
}

void BoundSimulation::drop_recording(int recording) {
  in_engine([&] { recordings_.erase(recording); });
}

void BoundSimulation::record(int recording, std::int64_t frames) {
  EngineCall call(call_);
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    call.allow_interruption();
    recorded(recording).advance();
  }
}

int BoundSimulation::recorded_frames(int recording) {
  return in_engine([&] { return recorded(recording).frames(); });
}

void BoundSimulation::start_backward(int recording, int frame, const std::vector<nb::bytes>& parameters,
                                     bool from_reset) {
  const std::vector<std::string> names = strings_of(parameters);
  in_engine([&] { recorded(recording).start_backward(frame, names, from_reset); });
}

void BoundSimulation::seed(int recording, const ArrayName& name, std::uintptr_t address, std::size_t size) {
  in_engine([&] { recorded(recording).seed(name, memory_for(name, address, size)); });
}

void BoundSimulation::step_back(int recording, int frames) {
  EngineCall call(call_);
  for (int frame = 0; frame < frames; ++frame) {
    call.allow_interruption();
    recorded(recording).step_back();
  }
}

BoundSimulation::Numbers BoundSimulation::take_gradient(int recording, const nb::bytes& name, bool of_table) {
  const std::string own = string_of(name);
  return numbers_of(in_engine([&] {
    return of_table ? recorded(recording).take_table_gradient(own) : recorded(recording).take_gradient(own);
  }));
}

BoundSimulation::Numbers BoundSimulation::gradient_of_start(int recording, const nb::bytes& name,
                                                            bool of_table) {
  const std::string own = string_of(name);
  return numbers_of(in_engine([&] { return recorded(recording).gradient_of_start(own, of_table); }));
}

}  // namespace yasps::python
