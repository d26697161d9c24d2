#include "formats/mesh/gmsh_dialects.h"

#include <vector>

namespace yasps {
namespace {

bool next_row(MeshInput& input) { return input.next_line() && !input.peek_word().starts_with('$'); }

long count_rows(MeshInput input) {
  long rows = 0;
  while (next_row(input)) ++rows;
  return rows;
}

// The lines of one type of element.
struct Survey {
  int nodes = 0;
  long width = 0;  // the numbers after the type, on the first line that is wrong
  long tags = 0;   // that it promises
  std::optional<MeshInput> first_wrong = {};
  bool all_alike = true;  // every line is wrong, and as wide
  std::vector<ElementLine> layouts = {};
};

std::map<long, Survey> survey_lines(MeshInput input, const std::function<int(long)>& nodes_of_type) {
  std::map<long, Survey> surveys;
  while (next_row(input)) {
    input.integer();
    const long type = input.integer();
    Survey& survey = surveys[type];
    if (survey.nodes == 0) survey.nodes = nodes_of_type(type);
    if (survey.nodes == 0) return {};
    const long width = input.words_left();
    const long tags = input.integer();
    const bool right = tags >= 0 && tags == width - 1 - survey.nodes;
    if (!right && !survey.first_wrong) {
      survey.first_wrong = input;
      survey.width = width;
      survey.tags = tags;
    }
    survey.all_alike = survey.all_alike && !right && width == survey.width;
  }
  std::erase_if(surveys, [](const auto& entry) { return !entry.second.first_wrong; });
  return surveys;
}

bool names_distinct_nodes(std::vector<long> tags, const std::function<bool(long)>& is_node) {
  std::ranges::sort(tags);
  return std::ranges::all_of(tags, is_node) && std::ranges::adjacent_find(tags) == tags.end();
}

}  // namespace

std::optional<GmshVersion> version_of_nodes(MeshInput input) {
  if (!input.skip_to("$Nodes") || !input.next_line()) return std::nullopt;
  switch (input.words_left()) {
    case 1: return GmshVersion::v2;
    case 2: return GmshVersion::v4_0;
    case 4: return GmshVersion::v4_1;
    default: return std::nullopt;
  }
}

bool lacks_block_header(MeshInput input, long rows) {
  const MeshInput start = input;
  if (!next_row(input)) return false;
  // A header is four numbers, of which the last counts the rows.
  for (int k = 0; k < 3; ++k) input.word();
  const bool is_header = input.word() == std::to_string(rows) && input.line_is_done();
  return !is_header && count_rows(start) == rows;
}

std::map<long, ElementLine> fit_element_lines(const MeshInput& input, long rows,
                                              const std::function<int(long type)>& nodes_of_type,
                                              const std::function<bool(long tag)>& is_node) {
  // Otherwise lines are not elements, and say nothing of them.
  if (!input.line_is_done() || count_rows(input) != rows) return {};
  std::map<long, Survey> surveys = survey_lines(input, nodes_of_type);
  if (surveys.empty()) return {};
  for (auto& [type, survey] : surveys) {
    // One short line among whole ones is damage. If all are alike, the nodes end the line, or they follow the
    // promised tags and something else ends it.
    const long others = survey.width - survey.nodes;
    if (!survey.all_alike || others < 0) continue;
    survey.layouts.push_back({others, 0});
    if (survey.tags >= 0 && survey.tags < others)
      survey.layouts.push_back({1 + survey.tags, others - 1 - survey.tags});
  }
  for (MeshInput row = input; next_row(row);) {
    row.integer();
    const auto found = surveys.find(row.integer());
    if (found == surveys.end()) continue;
    std::vector<long> numbers;
    while (!row.line_is_done()) numbers.push_back(row.integer());
    std::erase_if(found->second.layouts, [&](const ElementLine& layout) {
      return !names_distinct_nodes({numbers.begin() + layout.before, numbers.end() - layout.after}, is_node);
    });
  }
  std::map<long, ElementLine> layouts;
  for (const auto& [type, survey] : surveys) {
    if (survey.layouts.size() != 1) {
      throw InputError(
          survey.first_wrong.value_or(input).where(), "this element promises ", survey.tags,
          " tags, and its type has ", survey.nodes, " nodes, but ", survey.width - 1, " numbers follow",
          survey.layouts.empty() ? "; the file is damaged, or its counts of tags are wrong"
                                 : ", of which the first or the last could be the nodes; correct its "
                                   "count of tags, or its type");
    }
    layouts[type] = survey.layouts[0];
  }
  return layouts;
}

}  // namespace yasps
