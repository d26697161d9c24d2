#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "app/viewer/viewer.h"
#include "engine/simulation/recording.h"
#include "python/engine_call.h"

namespace yasps::python {

// Names and paths are bytes, since a file need not be UTF-8.
inline std::string string_of(const nanobind::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
std::vector<std::string> strings_of(const std::vector<nanobind::bytes>& list);
std::vector<nanobind::bytes> bytes_of(const std::vector<std::string>& list);

// A simulation with the device and the kernels that it runs on. It shares none of them with any other.
class BoundSimulation {
 public:
  // The places of some worlds, or none for all of them.
  using Worlds = std::optional<std::vector<int>>;
  template <class T>
  using ByWorld = nanobind::ndarray<nanobind::numpy, T, nanobind::ndim<1>>;
  using Numbers = nanobind::ndarray<nanobind::numpy, double>;
  using GivenNumbers = nanobind::ndarray<const double, nanobind::c_contig, nanobind::device::cpu>;
  using Picture = nanobind::ndarray<nanobind::numpy, std::uint8_t, nanobind::shape<-1, -1, 3>>;

  // Without `yaml`, `path` is the scene's file. With it, `path` is the folder that the scene's paths start
  // from. It is not the constructor, so that the warnings can be read even if it fails.
  void load(const std::filesystem::path& path, const std::optional<nanobind::bytes>& yaml,
            const std::vector<nanobind::bytes>& overrides, Backend backend, int threads, int device);
  // Frees everything. Any later call but this one throws InputError.
  void close();

  Backend backend();
  int world_count();
  TimeSpec time();
  // Of the parameters, the entries of `state`, the bodies or the joints.
  std::vector<nanobind::bytes> names(ArrayName::Of of);

  void step(std::int64_t frames);
  ByWorld<std::int64_t> frames();
  ByWorld<bool> failed();
  std::vector<nanobind::str> errors();

  RowShape shape(const ArrayName& name);
  // `address` is that of `size` doubles in a row, in the host's or the device's memory.
  void read(const ArrayName& name, std::uintptr_t address, std::size_t size);
  void write(const ArrayName& name, std::uintptr_t address, std::size_t size);

  void reset(const Worlds& worlds);
  // In the format of a checkpoint.
  nanobind::bytes save();
  void restore(const nanobind::bytes& state, const Worlds& worlds);
  Picture render(int world);

  std::vector<nanobind::bytes> table_names();
  Numbers read_table(const nanobind::bytes& name);
  void write_table(const nanobind::bytes& name, const GivenNumbers& values);

  // The loss of the scene's `fit`, and its gradient by each parameter.
  std::pair<double, std::vector<std::pair<nanobind::bytes, Numbers>>> gradient();
  // Whether a parameter has its effect only at a reset.
  bool acts_at_reset(const nanobind::bytes& parameter);
  // The parameters and the state that its formula reads.
  std::vector<nanobind::bytes> sources(const nanobind::bytes& parameter);

  // A Recording is known by its number. The other methods are its own.
  int start_recording();
  void drop_recording(int recording);
  void record(int recording, std::int64_t frames);
  int recorded_frames(int recording);
  void start_backward(int recording, int frame, const std::vector<nanobind::bytes>& parameters,
                      bool from_reset);
  void seed(int recording, const ArrayName& name, std::uintptr_t address, std::size_t size);
  void step_back(int recording, int frames);
  Numbers take_gradient(int recording, const nanobind::bytes& name, bool of_table);
  Numbers gradient_of_start(int recording, const nanobind::bytes& name, bool of_table);

  std::vector<nanobind::str> take_warnings();

 private:
  Simulation& loaded();
  Recording& recorded(int recording);
  // Calls it as an EngineCall.
  template <class Action>
  auto in_engine(const Action& action) {
    const EngineCall call(call_);
    return action();
  }
  double* memory_for(const ArrayName& name, std::uintptr_t address, std::size_t size);
  template <class T, class Value>
  ByWorld<T> by_world(const Value& value);

  EngineCall* call_ = nullptr;
  // The engine warns without the GIL, so its messages wait here until the call has returned.
  std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Jit> jit_;
  std::unique_ptr<Simulation> simulation_;
  Photographer photographer_;
  std::map<int, Recording> recordings_;
  int recordings_started_ = 0;
};

}  // namespace yasps::python
