#include "formats/scene/output_reader.h"

#include <algorithm>

namespace yasps {
namespace {

FieldSpec read_field(const YamlNode::Entry& entry) {
  FieldSpec field{identifier_of(entry), entry.where};
  if (!entry.value->is_map()) {
    field.value = read_formula(*entry.value);
    return field;
  }
  const Fields fields(entry.value.get(), "field");
  fields.forbid_both("over", "energy");
  fields.forbid_both("over", "primitive");
  fields.forbid_both("energy", "primitive");
  field.value =
      fields["value"] != nullptr ? read_formula(*fields["value"]) : Formula::named(field.name, entry.where);
  if (fields["over"] != nullptr) field.over = fields.chosen_word("over");
  if (const auto* node = fields["energy"]) field.energy = NameAt{read_word(*node), node->where()};
  if (const auto* node = fields["primitive"]) field.primitive = NameAt{read_word(*node), node->where()};
  return field;
}

// A scene's own field replaces one of that name.
void add_fields_of_energies(SceneSpec& spec) {
  for (const BodySpec& body : spec.bodies) {
    for (const EnergyUse& use : body.energies) {
      const EnergyDefinition& definition = spec.definitions.energies.at(use.type);
      if (definition.dissipative && spec.time.is_static()) continue;
      for (const auto& [name, formula] : definition.fields) {
        if (std::ranges::count(spec.fields, name, &FieldSpec::name) > 0) continue;
        spec.fields.push_back({.name = name,
                               .where = use.where,
                               .value = formula,
                               .energy = NameAt{use.name, use.where},
                               .is_from_definitions = true});
      }
    }
  }
}

}  // namespace

void read_output(const YamlNode* map, const Numbers& numbers, SceneSpec& spec) {
  const Fields fields(map, "output");
  for (const YamlNode::Entry& entry : entries_of(fields["fields"])) spec.fields.push_back(read_field(entry));
  add_fields_of_energies(spec);
  if (const auto* node = fields["trace"]) spec.solver.traces = read_flag(*node);
  if (const auto* node = fields["every"]) spec.output.every = numbers.integer(*node, 1);
  const YamlNode* given = fields["checkpoint"];
  const bool is_word = given != nullptr && given->is_scalar();
  if (given != nullptr) spec.output.checkpoints = !is_word || read_flag(*given);
  const Fields checkpoint(is_word ? nullptr : given, "checkpoint");
  if (const auto* node = checkpoint["seconds"]) spec.output.checkpoint_seconds = numbers.non_negative(*node);
  if (const auto* node = checkpoint["frames"]) spec.output.checkpoint_frames = numbers.integer(*node, 1);
}

}  // namespace yasps
