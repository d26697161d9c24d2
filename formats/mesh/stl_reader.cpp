#include "formats/mesh/mesh_input.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

constexpr std::size_t kHeaderBytes = 80;
constexpr std::size_t kTriangleBytes = 50;

void read_binary(MeshInput& input, FileMesh& file) {
  input.is_binary = true;
  input.take(kHeaderBytes);
  const long count = input.value<std::uint32_t>();
  if (input.unread().size() != count * kTriangleBytes) {
    input.fail("the header promises ", count, " triangles, but the file has room for ",
               static_cast<double>(input.unread().size()) / kTriangleBytes, "; it is damaged or cut short");
  }
  for (int t = 0; t < count; ++t) {
    input.take(3 * sizeof(float));  // the normal
    for (int k = 0; k < 3; ++k) file.vertices.push_back(input.point<float>());
    input.take(2);
    file.add_cell(std::array{3 * t, 3 * t + 1, 3 * t + 2}, 0);
  }
}

void read_text(MeshInput& input, FileMesh& file) {
  std::vector<int> corners;
  bool in_solid = false;
  while (input.seek_word()) {
    const std::string keyword = lower_case(std::string(input.word()));
    if (keyword == "solid" || keyword == "endsolid") {
      in_solid = keyword == "solid";
      const std::string name(input.rest_of_line());
      file.labels.push_back({name.empty() ? std::vector<std::string>() : std::vector{name}});
    } else if (keyword == "normal") {
      for (int k = 0; k < 3; ++k) input.word();  // which may be NaN
    } else if (keyword == "vertex") {
      corners.push_back(count_of(file.vertices));
      file.vertices.push_back(input.point_on_line());
    } else if (keyword == "endloop") {
      file.add_polygon(std::exchange(corners, {}), {}, count_of(file.labels) - 1,
                       [&] { return input.where(); });
    } else if (keyword != "facet" && keyword != "outer" && keyword != "loop" && keyword != "endfacet") {
      input.fail(quoted_word(keyword), " is no word of an STL file");
    }
  }
  if (in_solid || !corners.empty()) input.fail("the file ends before `endsolid`; it is cut short");
}

}  // namespace

FileMesh parse_stl(std::string_view content, const std::string& name) {
  MeshInput input(content, name);
  FileMesh file;
  file.needs_welding = true;
  // A binary file's header may start with "solid" too, but its count of triangles has a zero byte.
  if (content.substr(0, kHeaderBytes + kTriangleBytes + 4).find('\0') == std::string_view::npos) {
    read_text(input, file);
  } else {
    read_binary(input, file);
  }
  return file;
}

}  // namespace yasps
