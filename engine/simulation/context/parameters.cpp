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
                          {clocks.device(), table.values}});
  }
  clocks.follow_with([this] {
    for (const auto& entry : tables_) look_up(entry.second);
  });
  clocks.show(false);
}

void Parameters::look_up(const Table& table) const {
  fill_table(clocks_->device(), clocks_->instances().count(),
             {table.times.data(), table.rows.data(), table.times.count(), table.values->shape().cols},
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

Attribute& Parameters::given(const std::string& name) {
  Attribute*& attribute = given_[name];
  if (attribute != nullptr) return *attribute;
  // One that is written as numbers reads these from the start. Any other follows its formula until it is
  // given.
  const Matrix first = host_->scope().value_of(name);
  std::vector<double> values;
  for (std::size_t world = 0; world < worlds_.size(); ++world) {
    for (const Expr entry : first.entries()) values.push_back(entry.value());
    values.push_back(0);
  }
  return *(attribute = &clocks_->worlds().add_constant("parameter " + name, {first.size() + 1, 1}, values));
}

void Parameters::assign(const std::string& name, const double* values) {
  last_assigned_ = &given(name);
  assigned_.insert(name);
  const int width = last_assigned_->shape().size() - 1;
  before_.assign(last_assigned_->values(), last_assigned_->size());
  incoming_.assign(values, worlds_.size() * width);
  write_given(clocks_->device(), count_of(worlds_), width, incoming_.data(), last_assigned_->overwrite());
}

void Parameters::take_back() {
  clocks_->device().copy(last_assigned_->overwrite(), before_.data(), before_.size() * sizeof(double));
}

void Parameters::take_over(Parameters& earlier) {
  assigned_ = earlier.assigned_;
  for (const std::string& name : assigned_)
    clocks_->device().copy(given(name).overwrite(), earlier.given(name).values(),
                           given(name).size() * sizeof(double));
}

std::vector<WorldValues> Parameters::read_given(const std::function<bool(const std::string&)>& wanted) {
  std::vector<WorldValues> result;
  for (const World& world : worlds_) result.push_back({world.placed.number});
  for (const std::string& name : assigned_) {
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
  for (const std::string& name : assigned_) {
    const std::vector<double> row = row_of(given(name));
    if (row.back() != 0) result.values[name].assign(row.begin(), row.end() - 1);
  }
  return result;
}

}  // namespace yasps
