#define TINYOBJLOADER_USE_DOUBLE
#include <tiny_obj_loader.h>

#include <sstream>

#include "formats/mesh/mesh_input.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

// The last four are those of version 2.11.
constexpr std::array<std::string_view, 6> kFreeFormElements{"curv", "surf", "bsp", "bzp", "cdc", "cdp"};

// A line of corners: a face, a polyline or points.
struct CornerLine {
  char kind;
  int line;
  int label;
  int vertices_before;  // negative indices count back from here
  int uvs_before;
};

// A backslash after a blank or a digit joins the next line that has words to its own; after a letter it may
// end a Windows path. Line ends that are taken out follow the statement, so that later lines keep their
// numbers.
std::string join_continued_lines(std::string_view content) {
  std::string joined;
  std::string taken_out;
  while (!content.empty()) {
    const std::string_view line = content.substr(0, content.find_first_of("\r\n"));
    const std::string_view end =
        content.substr(line.size(), content.substr(line.size()).starts_with("\r\n") ? 2 : 1);
    content.remove_prefix(line.size() + end.size());
    std::string_view words = line.substr(0, line.find('#'));
    words = words.substr(0, words.find_last_not_of(" \t") + 1);
    if (!taken_out.empty() && words.empty()) {
      taken_out += end;
    } else if (words.ends_with('\\') &&
               (words.size() == 1 || words.find_last_of(" \t0123456789") == words.size() - 2)) {
      joined.append(words.substr(0, words.size() - 1)).append(" ");
      taken_out += end;
    } else {
      joined.append(line).append(end).append(std::exchange(taken_out, ""));
    }
  }
  return joined;
}

// A # within a word, as in Wheel#2, is part of a name.
std::string without_comment(const std::string& names) {
  if (names.starts_with("# ") || names == "#") return "";
  const std::string words = names.substr(0, std::min(names.find(" #"), names.find("\t#")));
  return words.substr(0, words.find_last_not_of(" \t") + 1);
}

// TinyOBJLoader takes the corners apart. Coordinates are read here, since it takes a word that is no number
// for 0 and rounds the others slightly wrong; so are names, since it loses polylines between groups.
class ObjReader {
 public:
  ObjReader(std::string_view content, const std::string& name) : input_(content, name), name_(name) {}

  FileMesh read() {
    while (input_.next_line()) read_line(lower_case(std::string(input_.word())));
    tinyobj::callback_t callbacks;
    callbacks.index_cb = [](void* reader, tinyobj::index_t* corners, int count) {
      static_cast<ObjReader*>(reader)->add({corners, static_cast<std::size_t>(count)});
    };
    tinyobj::LoadObjWithCallback(corner_lines_, callbacks, this);
    count_unlisted_points();
    return std::move(file_);
  }

 private:
  void read_line(const std::string& keyword) {
    if (keyword == "v") {
      file_.vertices.push_back(input_.point_on_line());
    } else if (keyword == "vt") {
      file_.uvs.push_back({input_.number(), input_.line_is_done() ? 0 : input_.number(), 0});
    } else if (keyword == "f" || keyword == "fo" || keyword == "l" || keyword == "p") {
      read_element(keyword[0]);
    } else if (keyword == "o" || keyword == "g") {
      read_names(keyword[0]);
    } else if (std::ranges::count(kFreeFormElements, keyword) > 0) {
      input_.fail("free-form curves and surfaces are not read; export them as polygons or polylines");
    } else if (keyword == "call") {
      input_.fail("`call` is not followed; put that file's contents here, or make it a mesh of its own");
    } else if (keyword.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") <
               std::min<std::size_t>(keyword.size(), 2)) {
      input_.fail(quoted_word(keyword), " starts no statement of an OBJ file");
    }
  }

  void read_element(char kind) {
    elements_.push_back({kind, input_.where().line, count_of(file_.labels) - 1, count_of(file_.vertices),
                         count_of(file_.uvs)});
    if (input_.line_is_done()) input_.fail("this line lists no vertices");
    corner_lines_ << 'f';
    while (!input_.line_is_done()) {
      const std::string_view corner = input_.word();
      int digits = 0;
      for (const char letter : corner) {
        digits = letter == '/' ? 0 : digits + 1;
        const bool fits = (letter >= '0' && letter <= '9') || letter == '/' ||
                          (digits == 1 && (letter == '-' || letter == '+'));
        if (!fits || digits > 9 || corner[0] == '/' || std::ranges::count(corner, '/') > 2)
          input_.fail("expected a vertex's number, as in 7 or 7/2/1, not ", quoted_word(corner));
      }
      // An empty last part would take the next corner's number for its own.
      corner_lines_ << ' ' << corner.substr(0, corner.find_last_not_of('/') + 1);
    }
    corner_lines_ << '\n';
  }

  // A `g` line lists groups, but many programs write one name with spaces. Some write names such as "Part
  // #2", so an object also goes by its whole line.
  void read_names(char kind) {
    const std::string whole(input_.rest_of_line());
    const std::string bare = without_comment(whole);
    if (kind == 'o') {
      object_ = {bare, whole};
      if (bare == whole) object_.pop_back();
    }
    const auto names_in = [&](std::vector<std::string> names, const std::string& line) {
      std::istringstream words(kind == 'g' ? line : "");
      names.push_back(words.str());
      for (std::string word; words >> word;) names.push_back(word);
      std::erase(names, "");
      return names;
    };
    FileMesh::Label label{names_in(object_, bare)};
    const auto former = names_in({object_.back()}, whole.substr(0, whole.find(" #")));
    if (former != label.parts) label.former_parts = former;
    file_.labels.push_back(std::move(label));
  }

  // In a file with no faces or lines every vertex is a point, so that `p` lines can mark groups of them.
  void count_unlisted_points() {
    if (file_.cells.empty() ||
        std::ranges::any_of(elements_, [](const CornerLine& line) { return line.kind != 'p'; }))
      return;
    std::vector<bool> listed(file_.vertices.size());
    for (const FileMesh::Cell& cell : file_.cells) listed[cell.corners[0]] = true;
    file_.unlisted_points = std::count(listed.begin(), listed.end(), false);
  }

  void add(std::span<const tinyobj::index_t> corners) {
    const CornerLine& element = elements_.at(added_++);
    const auto where = [&] { return SourceLocation{name_, element.line}; };
    const auto resolve = [&](int index, int before, int count, const char* what) {
      const int found = index < 0 ? before + index : index - 1;
      if (found < 0 || found >= count)
        throw InputError(where(), "there is no ", what, " ", index, "; they count from 1, and the file has ",
                         count);
      return found;
    };
    std::vector<int> vertices;
    std::vector<int> uvs;
    for (const tinyobj::index_t& corner : corners) {
      vertices.push_back(
          resolve(corner.vertex_index, element.vertices_before, count_of(file_.vertices), "vertex"));
      if (corner.texcoord_index != 0 && !file_.uvs.empty())
        uvs.push_back(
            resolve(corner.texcoord_index, element.uvs_before, count_of(file_.uvs), "texture coordinate"));
    }
    if (uvs.size() < vertices.size()) uvs.clear();
    if (element.kind == 'f') return file_.add_polygon(vertices, uvs, element.label, where);
    const std::size_t size = element.kind == 'l' ? 2 : 1;
    for (std::size_t k = 0; k + size <= vertices.size(); ++k)
      file_.add_cell(std::span(vertices).subspan(k, size), element.label);
  }

  MeshInput input_;
  std::string name_;
  FileMesh file_;
  std::vector<std::string> object_{""};  // its names
  std::stringstream corner_lines_;
  std::vector<CornerLine> elements_;
  std::size_t added_ = 0;
};

}  // namespace

FileMesh parse_obj(std::string_view content, const std::string& name) {
  if (content.find('\\') == std::string_view::npos) return ObjReader(content, name).read();
  return ObjReader(join_continued_lines(content), name).read();
}

}  // namespace yasps
