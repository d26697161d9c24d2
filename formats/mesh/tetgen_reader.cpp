#include <algorithm>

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

// `nodes` has those on each cell's edges. TetGen and Triangle each have their own order for them, and
// converters keep VTK's or Gmsh's. The one that puts them nearest to the middles of the edges is taken.
void place_edge_nodes(std::span<const int> nodes, FileMesh& file) {
  using Order = std::vector<Edge>;
  const std::vector<Order> orders =
      file.cells[0].size == 3 ? std::vector<Order>{{{1, 2}, {0, 2}, {0, 1}}, {{0, 1}, {1, 2}, {0, 2}}}
                              : std::vector<Order>{{{2, 3}, {0, 3}, {0, 1}, {1, 2}, {1, 3}, {0, 2}},
                                                   {{0, 1}, {1, 2}, {0, 2}, {0, 3}, {1, 3}, {2, 3}},
                                                   {{0, 1}, {1, 2}, {0, 2}, {0, 3}, {2, 3}, {1, 3}}};
  const auto misfit = [&](const Order& order) {
    file.bulges.clear();
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      const Tet& corners = file.cells[k / order.size()].corners;
      const auto [a, b] = order[k % order.size()];
      file.add_edge_node({corners[a], corners[b]}, nodes[k]);
    }
    double sum = 0;
    for (const Bulge& bulge : file.bulges) sum += norm(bulge.offset);
    return sum;
  };
  misfit(std::ranges::min(orders, {}, misfit));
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
  file.has_inner_nodes = width > size;
  std::vector<int> edge_nodes;
  file.has_regions = attributes > 0;
  while (input.next_line()) {
    input.integer();
    Tet corners{};
    for (int k = 0; k < width; ++k) {
      const long index = input.integer();
      if (index < first || index >= first + count_of(file.vertices))
        input.fail("there is no point ", index, " in ", nodes_name);
      (k < size ? corners[k] : edge_nodes.emplace_back()) = static_cast<int>(index - first);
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
  if (file.has_inner_nodes) place_edge_nodes(edge_nodes, file);
  return file;
}

}  // namespace yasps
