#include "formats/mesh/mesh_input.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

bool at_keyword(const MeshInput& input) { return is_ascii_letter(input.peek_word()[0]); }

void skip_section(MeshInput& input) {
  while (input.seek_word() && !at_keyword(input)) input.word();
}

// Each row is its corners, and a reference number.
void read_cells(MeshInput& input, const std::string& keyword, int size, FileMesh& file) {
  std::vector<int> corners(size);
  for (long left = input.promise(input.value<int>(), keyword); left > 0; --left) {
    for (int& corner : corners) {
      const long index = input.value<int>();
      if (index < 1 || index > count_of(file.vertices))
        input.fail("there is no vertex ", index, "; they count from 1, and the file has ",
                   file.vertices.size());
      corner = static_cast<int>(index - 1);
    }
    const auto reference = static_cast<double>(input.value<int>());
    const int label = reference == 0 ? 0 : file.numbered_label(reference);
    if (keyword == "quadrilaterals") {
      file.add_polygon(corners, {}, label, [&] { return input.where(); });
    } else {
      file.add_cell(corners, label);
    }
  }
}

// Tets, triangles and edges number their references apart. A number that several use names the highest.
void separate_references(FileMesh& file) {
  std::vector<int> highest(file.labels.size());
  for (const FileMesh::Cell& cell : file.cells)
    highest[cell.label] = std::max(highest[cell.label], cell.size);
  std::map<std::pair<int, int>, int> labels;
  for (FileMesh::Cell& cell : file.cells) {
    if (cell.label == 0) continue;
    const auto [entry, is_new] = labels.try_emplace({cell.label, cell.size}, count_of(file.labels));
    if (is_new) {
      FileMesh::Label label = file.labels[cell.label];
      label.parts.insert(label.parts.begin(), part_name(cell.size - 1, label.parts[0]));
      if (cell.size < highest[cell.label]) label.parts.pop_back();
      file.labels.push_back(std::move(label));
    }
    cell.label = entry->second;
  }
}

}  // namespace

FileMesh parse_medit(std::string_view content, const std::string& name) {
  const std::map<std::string, int> sizes{
      {"edges", 2}, {"triangles", 3}, {"quadrilaterals", 4}, {"tetrahedra", 4}};
  MeshInput input(content, name);
  FileMesh file;
  file.marks_with_cells = file.has_regions = true;
  long dimension = 3;
  // Sections may come in any order, but cells need their vertices.
  std::vector<std::pair<std::string, MeshInput>> early_cells;
  while (input.seek_word()) {
    if (!at_keyword(input)) input.fail("expected a keyword, not ", quoted_word(input.word()));
    input.forget_promise();
    const std::string keyword = lower_case(std::string(input.word()));
    if (keyword == "end") break;
    if (keyword == "dimension") {
      dimension = input.value<int>();
      if (dimension != 2 && dimension != 3) input.fail("the dimension must be 2 or 3, not ", dimension);
    } else if (keyword == "vertices") {
      for (long left = input.promise(input.value<int>(), keyword); left > 0; --left) {
        file.vertices.push_back(
            {input.value<double>(), input.value<double>(), dimension == 3 ? input.value<double>() : 0});
        input.value<int>();
      }
    } else if (keyword == "referencestrings" || keyword == "comments") {
      for (long left = input.promise(input.value<int>(), keyword); left > 0; --left) {
        if (!input.next_line()) input.fail("the file ends too soon");
        input.rest_of_line();
      }
    } else if (sizes.contains(keyword) && file.vertices.empty()) {
      early_cells.emplace_back(keyword, input);
      skip_section(input);
    } else if (sizes.contains(keyword)) {
      read_cells(input, keyword, sizes.at(keyword), file);
    } else {
      const bool has_cells =
          std::ranges::any_of(std::array{"hexa", "prism", "penta", "pyramid", "tetrahedrap", "trianglesp",
                                         "quadrilateralsq", "edgesp", "polyhedra"},
                              [&](const char* start) { return keyword.starts_with(start); });
      if (has_cells && input.value<int>() != 0)
        input.fail("the mesh has ", keyword,
                   ", which are not read; mesh it with first-order tetrahedra or triangles");
      skip_section(input);
    }
  }
  for (auto& [keyword, section] : early_cells) {
    read_cells(section, keyword, sizes.at(keyword), file);
    if (section.seek_word() && !at_keyword(section))
      section.fail("expected a keyword, not ", quoted_word(section.word()));
  }
  separate_references(file);
  return file;
}

}  // namespace yasps
