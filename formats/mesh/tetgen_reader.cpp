#include "formats/mesh/mesh_input.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

long read_count(MeshInput& input) {
  if (!input.next_line()) input.fail("the file is empty");
  return input.integer();
}

void require_count(const std::string& name, long promised, std::size_t found, const char* rows) {
  if (found == 0 || promised != static_cast<long>(found))
    throw InputError({name}, "the header promises ", promised, " ", rows, " and the file has ", found);
}

// Returns the number of the first point, which is 0 or 1.
long read_nodes(std::string_view content, const std::string& name, FileMesh& file) {
  MeshInput input(content, name);
  const long count = read_count(input);
  const long width = input.line_is_done() ? 3 : input.integer();
  if (width != 2 && width != 3) input.fail("expected 2 or 3 coordinates for each point, not ", width);
  long first = 0;
  while (input.next_line()) {
    const long index = input.integer();
    if (file.vertices.empty() && index == 1) first = 1;
    if (index != first + count_of(file.vertices))
      input.fail("expected point ", first + count_of(file.vertices), ", not ", index);
    file.vertices.push_back({input.number(), input.number(), width == 3 ? input.number() : 0});
  }
  require_count(name, count, file.vertices.size(), "points");
  return first;
}

}  // namespace

FileMesh parse_tetgen(std::string_view nodes, const std::string& nodes_name, std::string_view tets,
                      const std::string& tets_name) {
  FileMesh file;
  const long first = read_nodes(nodes, nodes_name, file);
  MeshInput input(tets, tets_name);
  const long count = read_count(input);
  const long width = input.line_is_done() ? 4 : input.integer();
  // Triangle writes the same files as TetGen, for planar meshes.
  const int size = width == 3 || width == 6 ? 3 : 4;
  const char* cells = size == 3 ? "triangles" : "tets";
  if (size == 4 && width != 4 && width != 10)
    input.fail("expected 4 or 10 points for each tet, or 3 or 6 for each triangle, not ", width);
  const long attributes = input.line_is_done() ? 0 : input.integer();
  file.is_second_order = width > size;
  file.has_regions = attributes > 0;
  while (input.next_line()) {
    input.integer();
    Tet corners{};
    for (int k = 0; k < width; ++k) {
      const long index = input.integer();
      if (index < first || index >= first + count_of(file.vertices))
        input.fail("there is no point ", index, " in ", nodes_name);
      if (k < size) corners[k] = static_cast<int>(index - first);
    }
    // The region is the last of a cell's attributes.
    double region = 0;
    long found = 0;
    for (; !input.line_is_done(); ++found) region = input.number();
    if (found != attributes)
      input.fail("the header promises ", attributes, " attributes for each cell, and this one has ", found);
    file.add_cell(std::span(corners).first(size), file.has_regions ? file.numbered_label(region) : 0);
  }
  require_count(tets_name, count, file.cells.size(), cells);
  return file;
}

}  // namespace yasps
