#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/simulation/context/clocks.h"
#include "engine/simulation/context/world.h"
#include "engine/simulation/state/state.h"

namespace yasps {

// The numbers that each world has of its own, as attributes: what its parameters have been given, its tables,
// its state, its number and its random draws. Whatever derives from them is a formula, so to change one is to
// write to an array. Each is made when it is first asked for.
class Parameters {
 public:
  Parameters(const SceneSpec& spec, const HostScope& host, std::span<const World> worlds, Clocks& clocks,
             State& state);

  Expr variable(const HostScope::Entry& entry);

  // Each world's row has a parameter's values, and then 1 if they have been given.
  Attribute& given(const std::string& name);
  Attribute& state(const std::string& name) const { return *states_.at(name); }

  // Gives the parameter a row of values in each world; they may be host or device memory. `take_back` undoes
  // the last call.
  void assign(const std::string& name, const double* values);
  void take_back();
  // Whether any has been assigned.
  bool have_changed() const { return !assigned_.empty(); }
  // Takes over all that was assigned to another model of the same worlds.
  void take_over(Parameters& earlier);

  // For each world: the values that have been given to those of the parameters that are `wanted`.
  std::vector<WorldValues> read_given(const std::function<bool(const std::string&)>& wanted);
  // All that tells this world from another, for messages.
  WorldValues read_all(int world);

 private:
  struct Table {
    Attribute* values;  // at the end of each instance's step, and then in its middle
    Buffer<double> times;
    Buffer<double> rows;
  };

  const Attribute& drawn(const HostScope::Entry& entry);
  void look_up(const Table& table) const;

  const SceneSpec* spec_;
  const HostScope* host_;
  std::span<const World> worlds_;
  Clocks* clocks_;
  std::map<std::string, Attribute*> given_;
  std::map<std::string, Attribute*> states_;
  std::map<std::string, const Attribute*> drawn_;
  std::map<std::string, Table> tables_;
  std::set<std::string> assigned_;
  Attribute* last_assigned_ = nullptr;
  Buffer<double> before_;
  Buffer<double> incoming_;
};

}  // namespace yasps
