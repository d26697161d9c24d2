#include "formats/scene/output_reader.h"

namespace yasps {
namespace {

FieldSpec read_field(const YamlNode::Entry& entry) {
  FieldSpec field{identifier_of(entry), entry.where};
  if (!entry.value->is_map()) {
    field.value = read_formula(*entry.value);
    return field;
  }
  const Fields fields(entry.value.get(), {"value", "over", "energy", "primitive"});
  fields.forbid_both("over", "energy");
  fields.forbid_both("over", "primitive");
  fields.forbid_both("energy", "primitive");
  field.value =
      fields["value"] != nullptr ? read_formula(*fields["value"]) : Formula::named(field.name, entry.where);
  if (const auto* node = fields["over"])
    field.over = read_choice(*node, {"elements", "vertices"}) == 0 ? Over::elements : Over::vertices;
  if (const auto* node = fields["energy"]) field.energy = NameAt{read_word(*node), node->where()};
  if (const auto* node = fields["primitive"]) field.primitive = NameAt{read_word(*node), node->where()};
  return field;
}

}  // namespace

void read_output(const YamlNode* map, SceneSpec& spec) {
  const Fields fields(map, {"fields", "trace"});
  for (const YamlNode::Entry& entry : entries_of(fields["fields"])) spec.fields.push_back(read_field(entry));
  if (const auto* node = fields["trace"]) spec.solver.traces = read_flag(*node);
}

}  // namespace yasps
