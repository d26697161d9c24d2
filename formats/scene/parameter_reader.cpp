#include "formats/scene/parameter_reader.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"
#include "formats/scene/values.h"
#include "formats/table/csv_table.h"

namespace yasps {
namespace {

void erase_named(const YamlNode& node, std::set<std::string>& names) {
  if (names.empty()) return;
  for (const std::string_view word : words_of(node.scalar)) names.erase(std::string(word));
  for (const YamlNode::Pointer& item : node.items) erase_named(*item, names);
  for (const YamlNode::Entry& entry : node.entries) erase_named(*entry.value, names);
}

const std::string& free_name(const YamlNode::Entry& entry) {
  if (entry.key == "t" || entry.key == "dt")
    throw InputError(entry.where, "'", entry.key, "' is the simulation's own; choose another name");
  return identifier_of(entry);
}

void read_table_file(const Fields& fields, TableSpec& table, SceneSpec& spec) {
  const YamlNode& file = fields.required("file");
  const auto column = [](const YamlNode& node) { return TableColumn{read_word(node), node.where()}; };
  std::vector<TableColumn> columns;
  if (const auto* node = fields["columns"]) {
    for (const YamlNode* name : one_or_many(*node)) columns.push_back(column(*name));
    if (columns.empty()) throw InputError(node->where(), "`columns` is empty; leave it out to read them all");
  }
  const std::filesystem::path& path = spec.files.emplace_back(file.source->folder / read_word(file));
  TableRows rows = read_csv_table(
      path, file.where(), fields["time"] != nullptr ? std::optional(column(*fields["time"])) : std::nullopt,
      columns);
  table.width = rows.width;
  table.times = std::move(rows.times);
  table.values = std::move(rows.values);
}

// Returns how many there are.
int append_numbers(const YamlNode& node, std::vector<double>& numbers) {
  const Matrix value = Scope().evaluate(read_formula(node));
  if (!value.shape().is_vector())
    throw InputError(node.where(), "a table's row is a number or a list of numbers");
  for (const Expr entry : value.entries()) {
    if (!is_finite(entry.value())) throw InputError(node.where(), "is not finite");
    numbers.push_back(entry.value());
  }
  return value.size();
}

void read_table_rows(const Fields& fields, TableSpec& table) {
  const YamlNode& times = fields.required("times");
  const YamlNode& values = fields.required("values");
  if (items_of(times).empty() || items_of(times).size() != items_of(values).size()) {
    throw InputError(values.where(), "a table needs a value for each time, and at least one; there are ",
                     times.items.size(), " times and ", values.items.size(), " values");
  }
  for (std::size_t row = 0; row < times.items.size(); ++row) {
    if (append_numbers(*times.items[row], table.times) != 1 ||
        (row > 0 && table.times[row] <= table.times[row - 1]))
      throw InputError(times.items[row]->where(), "the times of a table must be numbers that increase");
    const int width = append_numbers(*values.items[row], table.values);
    if (row > 0 && width != table.width)
      throw InputError(values.items[row]->where(), "this row has ", width, " numbers, but the first has ",
                       table.width);
    table.width = width;
  }
}

TableSpec read_table(const YamlNode::Entry& entry, SceneSpec& spec) {
  const Fields fields(entry.value.get(), "table");
  for (const char* listed : {"times", "values"}) {
    for (const char* key : {"file", "time", "columns"}) fields.forbid_both(key, listed);
  }
  TableSpec table{entry.key, entry.where};
  if (fields["times"] == nullptr && fields["values"] == nullptr) {
    read_table_file(fields, table, spec);
  } else {
    read_table_rows(fields, table);
  }
  if (table.width > Scope::kMaxEntries)
    throw InputError(entry.where, "a table may have at most ", Scope::kMaxEntries, " columns");
  return table;
}

}  // namespace

void read_parameters(const YamlNode* map, SceneSpec& spec) {
  for (const YamlNode::Entry& entry : entries_of(map)) {
    const std::string& name = free_name(entry);
    std::erase_if(spec.parameters, [&](const auto& earlier) { return earlier.first == name; });
    std::erase_if(spec.tables, [&](const TableSpec& earlier) { return earlier.name == name; });
    if (entry.value->is_map()) {
      spec.tables.push_back(read_table(entry, spec));
    } else {
      spec.parameters.emplace_back(name, read_formula(*entry.value));
    }
  }
}

void read_state(const YamlNode* state, const YamlNode* update, SceneSpec& spec) {
  for (const YamlNode::Entry& entry : entries_of(state)) {
    if (spec.defines(free_name(entry)))
      throw InputError(entry.where, "'", entry.key, "' is a parameter too; choose another name");
    spec.state.emplace_back(entry.key, read_formula(*entry.value));
  }
  for (const YamlNode::Entry& entry : entries_of(update)) {
    const std::vector<std::string> known = names_of(spec.state);
    if (std::ranges::count(known, entry.key) == 0) {
      throw InputError(
          entry.where, "`update` sets the scene's `state`, and that has no '", entry.key, "'; ",
          known.empty() ? text("add `state: {", entry.key, ": 0}`") : suggestion(entry.key, known));
    }
    spec.update.emplace_back(entry.key, read_formula(*entry.value));
  }
}

void check_state(const SceneSpec& spec, const HostScope& host) {
  for (const auto& [name, formula] : spec.state) {
    const Matrix value = host.scope().evaluate(formula);
    for (const Expr input : inputs_of(value.entries())) {
      const HostScope::Entry* entry = host.entry_of(input);
      if (entry != nullptr ? entry->kind == HostScope::Entry::Kind::state : !host.varies_in_time(input))
        throw InputError(formula.where, "the initial value of '", name,
                         "' cannot depend on X or on the state");
    }
  }
}

std::set<std::string> find_idle_parameters(const YamlNode& root, std::span<const YamlNode::Pointer> included,
                                           const SceneSpec& spec) {
  std::set<std::string> names;
  for (const auto& parameter : spec.parameters) names.insert(parameter.first);
  erase_named(root, names);
  for (const YamlNode::Pointer& file : included) erase_named(*file, names);
  return names;
}

}  // namespace yasps
