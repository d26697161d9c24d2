#pragma once

#include <map>
#include <memory>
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
  // Whether the attribute holds a parameter or a table.
  bool owns(const Attribute& attribute) const;
  // Whether any has been assigned.
  bool have_changed() const { return have_changed_; }

  // What formulas read of a table: its row at the end of each instance's step, and then in its middle.
  const Attribute& looked_up(const std::string& table) const { return *tables_.at(table).values; }
  bool is_table(const std::string& name) const { return tables_.contains(name); }
  TableView table(const std::string& name) const;
  // Gives a table other values, row after row, in all worlds.
  void assign_table(const std::string& name, std::span<const double> values);

  // A parameter may also list a value for each element. Formulas then read it from this attribute, which has
  // `rows` instances in each world.
  const Attribute& listed(const std::string& name, int rows);
  // Null if it is no such list.
  const Attribute* find_listed(const std::string& name) const;

  // All that has been assigned. Copies share their arrays, which never change.
  struct Values {
    using Arrays = std::map<std::string, std::shared_ptr<const Buffer<double>>>;

    Arrays given;
    Arrays tables;
  };
  Values values();
  // They may be those of another model of the same worlds. What they lack follows its formula again.
  void set_values(const Values& values);

  // For each world: the values that have been given to those of the parameters that are `wanted`.
  std::vector<WorldValues> read_given(const std::function<bool(const std::string&)>& wanted);
  // All that tells this world from another, for messages.
  WorldValues read_all(int world);

 private:
  struct Table {
    Attribute* values;  // at the end of each instance's step, and then in its middle
    Buffer<double> times;
    std::shared_ptr<const Buffer<double>> rows;
  };

  const Attribute& drawn(const HostScope::Entry& entry);
  std::vector<double> first_values(const std::string& name) const;
  void look_up(const Table& table) const;
  void copy_list(const std::string& name);

  const SceneSpec* spec_;
  const HostScope* host_;
  std::span<const World> worlds_;
  Clocks* clocks_;
  std::map<std::string, Attribute*> given_;
  std::map<std::string, Attribute*> states_;
  std::map<std::string, const Attribute*> drawn_;
  std::map<std::string, Table> tables_;
  std::map<std::string, Attribute*> listed_;
  Values::Arrays assigned_;  // each is null until `values` has copied it
  bool have_changed_ = false;
  std::string last_assigned_;
  Buffer<double> before_;
  Buffer<double> incoming_;
};

}  // namespace yasps
