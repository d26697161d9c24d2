#pragma once

// What the data of a Gmsh text file shows of its layout. Simulators that read only the columns that they need
// write headers and counts that Gmsh would refuse. These functions look ahead, in a copy of the input.

#include <functional>
#include <map>
#include <optional>

#include "formats/mesh/mesh_input.h"

namespace yasps {

enum class GmshVersion { v2, v4_0, v4_1 };

// By the first line of the next $Nodes section, which has one, two or four numbers.
std::optional<GmshVersion> version_of_nodes(MeshInput input);

// Whether the rest of a section of version 4.0 is just its `rows`, with no header of a block before them.
bool lacks_block_header(MeshInput input, long rows);

// The numbers that follow an element's type on its line, where its count of tags is wrong or missing.
struct ElementLine {
  long before = 0;  // the nodes: the count of tags, and the tags
  long after = 0;
};

// For each type of element in a section of version 2 whose lines disagree with their count of tags, the one
// layout that fits them all. Throws InputError if there is none, or more than one.
std::map<long, ElementLine> fit_element_lines(const MeshInput& input, long rows,
                                              const std::function<int(long type)>& nodes_of_type,
                                              const std::function<bool(long tag)>& is_node);

}  // namespace yasps
