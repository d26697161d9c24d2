#include "engine/simulation/context/parameters.h"

#include <algorithm>

#include "engine/device/parallel.h"

namespace yasps {
namespace {

void fill_table(Device& device, int count, TableView table, const double* times, const double* steps,
                double* values) {
  for_each(device, count * 2 * table.width, [=] YASPS_HD(int k) {
    const int instance = k / (2 * table.width);
    const int column = k % (2 * table.width);
    values[k] =
        table.at(times[instance] - (column < table.width ? 0 : steps[instance] / 2), column % table.width);
  });
}

void write_given(Device& device, int worlds, int width, const double* values, double* rows) {
  for_each(device, worlds * (width + 1),
           [=] YASPS_HD(int k) { rows[k] = k % (width + 1) == width ? 1 : values[k - k / (width + 1)]; });
}

void strip_flags(Device& device, int worlds, int width, const double* rows, double* values) {
  for_each(device, worlds * width, [=] YASPS_HD(int k) { values[k] = rows[k + k / width]; });
}

}  // namespace

Parameters::Parameters(const SceneSpec& spec, const HostScope& host, std::span<const World> worlds,
                       Clocks& clocks, State& state)
    : spec_(&spec),
      host_(&host),
      worlds_(worlds),
      clocks_(&clocks),
      before_(clocks.device()),
      incoming_(clocks.device()) {
  for (const auto& entry : spec.state) {
    const std::string& name = entry.first;
    states_[name] = &clocks.worlds().add_constant("state " + name, host.scope().value_of(name).shape());
    state.add("state/" + name, *states_[name]);
  }
  for (const TableSpec& table : spec.tables) {
    tables_.emplace(table.name,
                    Table{&clocks.instances().add_constant("table " + table.name, {2, table.width}),
                          {clocks.device(), table.times},
                          std::make_shared<Buffer<double>>(clocks.device(), table.values)});
  }
  clocks.follow_with([this] {
    for (const auto& entry : tables_) look_up(entry.second);
  });
  clocks.show(false);
}

void Parameters::look_up(const Table& table) const {
  fill_table(clocks_->device(), clocks_->instances().count(),
             {table.times.data(), table.rows->data(), table.times.count(), table.values->shape().cols},
             clocks_->time().values(), clocks_->step().values(), table.values->overwrite());
}

Expr Parameters::variable(const HostScope::Entry& entry) {
  using Kind = HostScope::Entry::Kind;
  const Attribute& attribute = entry.kind == Kind::given   ? given(entry.name)
                               : entry.kind == Kind::table ? *tables_.at(entry.name).values
                               : entry.kind == Kind::state ? state(entry.name)
                                                           : drawn(entry);
  return attribute.domain().scene().symbol({&attribute, {}, entry.index});
}

const Attribute& Parameters::drawn(const HostScope::Entry& entry) {
  const Attribute*& attribute = drawn_[entry.name];
  if (attribute != nullptr) return *attribute;
  std::vector<double> values;
  for (const World& world : worlds_) {
    const int number = world.placed.number;
    values.push_back(entry.kind == HostScope::Entry::Kind::world
                         ? number
                         : random_in_world(spec_->all_worlds().seed, number, entry.argument));
  }
  return *(attribute = &clocks_->worlds().add_constant(entry.name, kScalar, values));
}

// One that is written as numbers reads these from the start. Any other follows its formula until it is given.
std::vector<double> Parameters::first_values(const std::string& name) const {
  const Matrix first = host_->scope().value_of(name);
  std::vector<double> values;
  for (std::size_t world = 0; world < worlds_.size(); ++world) {
    for (const Expr entry : first.entries()) values.push_back(entry.value());
    values.push_back(0);
  }
  return values;
}

Attribute& Parameters::given(const std::string& name) {
  Attribute*& attribute = given_[name];
  if (attribute != nullptr) return *attribute;
  const std::vector<double> values = first_values(name);
  return *(attribute = &clocks_->worlds().add_constant("parameter " + name,
                                                       {count_of(values) / count_of(worlds_), 1}, values));
}

const Attribute& Parameters::listed(const std::string& name, int rows) {
  if (!listed_.contains(name)) {
    Primitive& entries =
        clocks_->worlds().scene().add_mesh("list " + name).add_primitive("rows", rows * count_of(worlds_));
    listed_[name] = &entries.add_constant("values", {(given(name).shape().size() - 1) / rows, 1});
    copy_list(name);
  }
  return *listed_.at(name);
}

const Attribute* Parameters::find_listed(const std::string& name) const {
  return listed_.contains(name) ? listed_.at(name) : nullptr;
}

void Parameters::copy_list(const std::string& name) {
  if (listed_.contains(name))
    strip_flags(clocks_->device(), count_of(worlds_), given(name).shape().size() - 1, given(name).values(),
                listed_.at(name)->overwrite());
}

void Parameters::assign(const std::string& name, const double* values) {
  Attribute& attribute = given(last_assigned_ = name);
  assigned_[name] = nullptr;
  have_changed_ = true;
  const int width = attribute.shape().size() - 1;
  before_.assign(attribute.values(), attribute.size());
  incoming_.assign(values, worlds_.size() * width);
  write_given(clocks_->device(), count_of(worlds_), width, incoming_.data(), attribute.overwrite());
  copy_list(name);
}

void Parameters::take_back() {
  clocks_->device().copy(given(last_assigned_).overwrite(), before_.data(), before_.size() * sizeof(double));
  copy_list(last_assigned_);
}

bool Parameters::owns(const Attribute& attribute) const {
  const auto is_it = [&](const auto& entry) { return entry.second == &attribute; };
  return std::any_of(given_.begin(), given_.end(), is_it) ||
         std::any_of(listed_.begin(), listed_.end(), is_it) ||
         std::any_of(tables_.begin(), tables_.end(),
                     [&](const auto& entry) { return entry.second.values == &attribute; });
}

TableView Parameters::table(const std::string& name) const {
  const Table& own = tables_.at(name);
  return {own.times.data(), own.rows->data(), own.times.count(), own.values->shape().cols};
}

void Parameters::assign_table(const std::string& name, std::span<const double> values) {
  tables_.at(name).rows = std::make_shared<Buffer<double>>(clocks_->device(), values);
  look_up(tables_.at(name));
  have_changed_ = true;
}

Parameters::Values Parameters::values() {
  for (auto& [name, copy] : assigned_) {
    if (!copy)
      copy = std::make_shared<Buffer<double>>(clocks_->device(),
                                              std::span(given(name).values(), given(name).size()));
  }
  Values all{assigned_, {}};
  for (const auto& [name, table] : tables_) all.tables[name] = table.rows;
  return all;
}

void Parameters::set_values(const Values& values) {
  for (const auto& entry : assigned_) {
    if (values.given.contains(entry.first)) continue;
    given(entry.first).set(first_values(entry.first));
    copy_list(entry.first);
  }
  for (const auto& [name, copy] : values.given) {
    if (assigned_.contains(name) && assigned_.at(name) == copy) continue;
    given(name).set({copy->data(), copy->size()});
    copy_list(name);
  }
  assigned_ = values.given;
  for (const auto& [name, rows] : values.tables) {
    if (std::exchange(tables_.at(name).rows, rows) != rows) look_up(tables_.at(name));
  }
  have_changed_ = true;
}

std::vector<WorldValues> Parameters::read_given(const std::function<bool(const std::string&)>& wanted) {
  std::vector<WorldValues> result;
  for (const World& world : worlds_) result.push_back({world.placed.number});
  for (const std::string& name : names_of(assigned_)) {
    if (!wanted(name)) continue;
    const std::vector<double> rows = download(clocks_->device(), given(name).values(), given(name).size());
    const int width = given(name).shape().size() - 1;
    auto row = rows.begin();
    for (WorldValues& world : result) {
      if (row[width] != 0) world.values[name].assign(row, row + width);
      row += width + 1;
    }
  }
  return result;
}

WorldValues Parameters::read_all(int world) {
  WorldValues result{worlds_[world].placed.number};
  const auto row_of = [&](const Attribute& attribute) {
    const std::size_t width = attribute.shape().size();
    return download(clocks_->device(), attribute.values() + world * width, width);
  };
  for (const auto& [name, attribute] : states_) result.values[name] = row_of(*attribute);
  for (const std::string& name : names_of(assigned_)) {
    const std::vector<double> row = row_of(given(name));
    if (row.back() != 0) result.values[name].assign(row.begin(), row.end() - 1);
  }
  return result;
}

}  // namespace yasps
