#include "formats/mesh/mesh_file.h"
#include "formats/mesh/text_lines.h"

namespace yasps {
namespace {

// Reads the header, and returns its count of rows.
long read_header(TextLines& lines, long width, const char* unit) {
  if (!lines.next()) throw InputError(lines.where(), "the file is empty");
  const long count = lines.integer();
  if (const long given = lines.integer(); given != width)
    throw InputError(lines.where(), "expected ", width, " ", unit, ", not ", given);
  return count;
}

void require_count(const std::string& name, long promised, std::size_t found, const char* rows) {
  if (found == 0 || promised != static_cast<long>(found))
    throw InputError({name}, "the header promises ", promised, " ", rows, " and the file has ", found);
}

}  // namespace

SimplexMesh parse_tetgen(const std::string& nodes, const std::string& nodes_name, const std::string& tets,
                         const std::string& tets_name) {
  SimplexMesh mesh;
  TextLines node_lines(nodes, nodes_name);
  const long node_count = read_header(node_lines, 3, "coordinates for each point");
  long first = 0;  // numbering starts where the first point's does, at 0 or 1
  while (node_lines.next()) {
    const long index = node_lines.integer();
    if (mesh.vertices.empty() && index == 1) first = 1;
    if (index != first + count_of(mesh.vertices))
      throw InputError(node_lines.where(), "expected point ", first + count_of(mesh.vertices), ", not ",
                       index);
    mesh.vertices.push_back({node_lines.number(), node_lines.number(), node_lines.number()});
  }
  require_count(nodes_name, node_count, mesh.vertices.size(), "points");

  TextLines tet_lines(tets, tets_name);
  const long tet_count = read_header(tet_lines, 4, "points for each tet");
  const std::string_view attributes = tet_lines.word();
  const bool has_regions = !attributes.empty() && attributes != "0";
  while (tet_lines.next()) {
    tet_lines.integer();
    for (int& corner : mesh.tets.emplace_back()) {
      const long index = tet_lines.integer();
      if (index < first || index >= first + node_count)
        throw InputError(tet_lines.where(), "there is no point ", index, " in ", nodes_name);
      corner = static_cast<int>(index - first);
    }
    // The region is the last of a tet's attributes.
    if (has_regions) mesh.regions.push_back(tet_lines.at_end() ? 0 : tet_lines.number());
    while (has_regions && !tet_lines.at_end()) mesh.regions.back() = tet_lines.number();
  }
  require_count(tets_name, tet_count, mesh.tets.size(), "tets");
  return mesh;
}

}  // namespace yasps
