#include "formats/scene/primitive_reader.h"

#include "formats/scene/definitions_reader.h"

namespace yasps {
namespace {

ConnectionSpec read_connection(const YamlNode::Entry& entry, const Numbers& numbers) {
  const Fields fields(entry.value.get(), "connection");
  ConnectionSpec connection{identifier_of(entry), entry.where};
  for (const YamlNode* name : one_or_many(fields.required("to")))
    connection.to.push_back({read_word(*name), name->where()});
  if (connection.to.empty()) throw InputError(fields["to"]->where(), "`to` is empty");
  if (const auto* node = fields["local"]) connection.local = read_flag(*node);
  fields.forbid_both("indices", "within");
  if (const auto* node = fields["within"]) {
    connection.within = numbers.positive(*node);
    return connection;
  }
  const YamlNode& indices = fields.required("indices");
  if (indices.is_scalar()) {
    const std::vector<std::string> kinds = choices_of("connection", "indices");
    connection.topology = kinds[read_choice(indices, kinds) % (kinds.size() - 1)];
    return connection;
  }
  for (const YamlNode::Pointer& row : items_of(indices)) {
    std::vector<int>& list = connection.indices.emplace_back();
    for (const YamlNode* index : one_or_many(*row)) list.push_back(numbers.integer(*index, 0));
  }
  if (connection.indices.empty()) throw InputError(indices.where(), "`indices` is empty");
  return connection;
}

PrimitiveEnergySpec read_energy(const YamlNode::Entry& entry) {
  if (!entry.value->is_map()) return {entry.key, entry.where, {}, read_formula(*entry.value)};
  const Fields fields(entry.value.get(), "primitive_energy");
  return {entry.key,
          entry.where,
          read_bindings(fields["let"]),
          read_formula(fields.required("energy")),
          read_options(*entry.value),
          fields["positive"] == nullptr ? std::nullopt : std::optional(read_formula(*fields["positive"])),
          {read_bindings(fields["state"]), read_update(fields, {"let"})}};
}

}  // namespace

PrimitiveSpec read_primitive(const YamlNode::Entry& entry, const Numbers& numbers) {
  constexpr int kMostInstances = 50'000'000;
  const Fields fields(entry.value.get(), "primitive");
  PrimitiveSpec primitive{entry.key, entry.where};
  if (const auto* node = fields["count"]) primitive.count = numbers.integer(*node, 1, kMostInstances);
  for (const YamlNode::Entry& connection : entries_of(fields["connect"])) {
    primitive.connections.push_back(read_connection(connection, numbers));
    if (primitive.connections.back().within && (fields["connect"]->entries.size() > 1 || primitive.count)) {
      throw InputError(
          connection.where,
          "a primitive that is filled by `within` can have no `count` and no other connectivity");
    }
  }
  for (const YamlNode::Entry& attribute : entries_of(fields["attributes"])) {
    identifier_of(attribute);
    primitive.attributes.push_back(read_argument(attribute));
  }
  for (const YamlNode::Entry& dof : entries_of(fields["dofs"])) {
    if (fields["attributes"] != nullptr && fields["attributes"]->find(identifier_of(dof)) != nullptr)
      throw InputError(dof.where, "'", dof.key, "' is an attribute too");
    primitive.dofs.push_back(read_argument(dof));
  }
  for (const YamlNode::Entry& energy : entries_of(fields["energies"]))
    primitive.energies.push_back(read_energy(energy));
  primitive.update = read_update(fields, {"attributes", "dofs"});
  for (const YamlNode::Entry& state : entries_of(fields["state"]))
    primitive.state.push_back(read_argument(state));
  return primitive;
}

}  // namespace yasps
