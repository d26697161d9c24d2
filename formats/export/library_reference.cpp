#include "formats/export/library_reference.h"

#include <algorithm>
#include <array>

namespace yasps {
namespace {

using Row = std::array<std::string, 4>;

std::string code(const std::string& words) { return words.empty() ? "" : "`" + words + "`"; }

std::string table_of(const std::vector<ParameterDefinition>& parameters) {
  if (parameters.empty()) return "";
  std::vector<Row> rows{{"Parameter", "Unit", "Default", "Meaning"}, {"-", "-", "-", "-"}};
  for (const ParameterDefinition& p : parameters)
    rows.push_back({code(p.name), p.unit, p.fallback ? code(p.fallback_text) : "none", p.doc});
  std::array<std::size_t, 4> widths{};
  for (const Row& row : rows) {
    for (std::size_t k = 0; k + 1 < row.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
  }
  std::string table = "\n";
  for (Row& row : rows) {
    for (std::size_t k = 0; k + 1 < row.size(); ++k) row[k].resize(widths[k], &row == &rows[1] ? '-' : ' ');
    table += "| " + joined({row.begin(), row.end()}, " | ") + " |\n";
  }
  return table;
}

std::string entry_of(const Definition& definition, const std::string& facts) {
  return text("\n### ", definition.name, "\n\n", definition.doc,
              definition.doc.empty() || facts.empty() ? "" : "\n", facts, "\n",
              table_of(definition.parameters));
}

std::string formula_of(const Definition& definition, const std::string& formula) {
  std::string lines = ":\n\n    " + formula;
  for (std::size_t k = 0; k < definition.let.size(); ++k)
    lines += text(k == 0 ? "\n    where " : "\n          ", definition.let[k].first, " = ",
                  definition.let_texts[k]);
  return lines;
}

std::string facts_of(const EnergyDefinition& energy) {
  std::string lines = "Over " + code(energy.over) + formula_of(energy, energy.energy_text);
  auto formula = energy.memory_texts.begin();
  for (const auto& state : energy.memory.state)
    lines += text("\n    at first ", state.first, " = ", *formula++);
  for (const auto& update : energy.memory.update)
    lines += text("\n    after a step ", update.first, " = ", *formula++);
  return lines;
}

std::string facts_of(const LinkDefinition& link) {
  if (link.hold.kind == Formula::Kind::list && link.hold.arguments.empty()) return "";
  return (link.stiffness ? text("Holds, by default at ", *link.stiffness, " N/m") : "Holds") +
         formula_of(link, link.hold_text);
}

std::string dofs_of(const ParameterizationDefinition& definition) {
  std::vector<std::string> parts;
  for (const auto& [list, owner] : {std::pair(&definition.dofs, "body"),
                                    {&definition.vertex_dofs, "vertex"},
                                    {&definition.node_dofs, "node"}}) {
    std::vector<std::string> names;
    for (const ParameterDefinition& dof : *list) names.push_back(code(dof.name));
    if (!names.empty()) parts.push_back(text("DOFs of each ", owner, ": ", joined(names), "."));
  }
  return joined(parts, " ");
}

}  // namespace

std::string library_reference(const Definitions& definitions) {
  std::string page =
      "# Library\n\nWhat `yasps-sim --list` prints. The formulas are in `assets/library`.\n\n## Energies\n";
  for (const auto& [name, energy] : definitions.energies) page += entry_of(energy, facts_of(energy));
  page += "\n## Parameterizations\n";
  for (const auto& [name, parameterization] : definitions.parameterizations)
    page += entry_of(parameterization, dofs_of(parameterization));
  page += "\n## Joints\n";
  for (const auto& [name, joint] : definitions.joints) page += entry_of(joint, facts_of(joint));
  page += "\n## Attachments\n";
  for (const auto& [name, attachment] : definitions.attachments)
    page += entry_of(attachment, facts_of(attachment));
  page += "\n## Barriers\n";
  for (const auto& [name, barrier] : definitions.barriers) page += entry_of(barrier, "");
  return page;
}

}  // namespace yasps
