#include "formats/mesh/mesh_input.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

using ReadValue = double (*)(MeshInput&);

template <class Stored>
double read_value(MeshInput& input) {
  if (input.is_binary) return static_cast<double>(input.value<Stored>());
  return input.any_number();
}

struct Property {
  std::string name;
  ReadValue length;  // null unless it is a list
  ReadValue value;
};

struct PlyElement {
  std::string name;
  long count;
  std::vector<Property> properties;
};

ReadValue reader_of(std::string_view type, const MeshInput& input) {
  const std::array<std::tuple<const char*, const char*, ReadValue>, 8> types{
      {{"char", "int8", read_value<std::int8_t>},
       {"uchar", "uint8", read_value<std::uint8_t>},
       {"short", "int16", read_value<std::int16_t>},
       {"ushort", "uint16", read_value<std::uint16_t>},
       {"int", "int32", read_value<std::int32_t>},
       {"uint", "uint32", read_value<std::uint32_t>},
       {"float", "float32", read_value<float>},
       {"double", "float64", read_value<double>}}};
  for (const auto& [name, sized_name, reader] : types) {
    if (type == name || type == sized_name) return reader;
  }
  input.fail(quoted_word(type), " is no type of a PLY file");
}

std::vector<PlyElement> read_header(MeshInput& input) {
  const auto word = [&] { return lower_case(std::string(input.word())); };
  if (!input.next_line() || word() != "ply") input.fail("a PLY file starts with `ply`");
  std::vector<PlyElement> elements;
  std::string format;
  while (input.next_line()) {
    const std::string keyword = word();
    if (keyword == "end_header") {
      if (format != "ascii" && format != "binary_little_endian" && format != "binary_big_endian")
        input.fail("the format must be ascii, binary_little_endian or binary_big_endian, not ",
                   quoted_word(format));
      input.is_binary = format != "ascii";
      input.byte_order = format == "binary_big_endian" ? std::endian::big : std::endian::little;
      return elements;
    }
    if (keyword == "format") format = word();
    if (keyword == "element") elements.push_back({word(), input.integer(), {}});
    if (keyword != "property") continue;
    if (elements.empty()) input.fail("a property needs an element before it");
    const std::string type = word();
    const ReadValue first = reader_of(type == "list" ? word() : type, input);
    const ReadValue second = type == "list" ? reader_of(word(), input) : nullptr;
    elements.back().properties.push_back(
        {word(), second == nullptr ? nullptr : first, second == nullptr ? first : second});
  }
  input.fail("the file ends before `end_header`");
}

// The values of each property in one row.
class Rows {
 public:
  Rows(MeshInput& input, const PlyElement& element)
      : input_(&input), element_(&element), values_(element.properties.size()) {}

  // The values of the first property with one of these names, which change with each row; null if there is
  // none.
  const std::vector<double>* find(std::initializer_list<const char*> names, bool is_list) const {
    for (std::size_t p = 0; p < values_.size(); ++p) {
      const Property& property = element_->properties[p];
      if ((property.length != nullptr) == is_list && std::ranges::count(names, property.name) > 0)
        return &values_[p];
    }
    return nullptr;
  }
  const std::vector<double>& require(std::initializer_list<const char*> names, bool is_list) const {
    const std::vector<double>* values = find(names, is_list);
    if (values == nullptr)
      input_->fail("the element '", element_->name, "' has no property '", *names.begin(), "'");
    return *values;
  }

  void for_each(const std::function<void()>& visit) {
    input_->promise(element_->count, "of '" + element_->name + "'");
    for (long row = 0; row < element_->count && !values_.empty(); ++row) {
      if (!input_->is_binary) input_->next_line();
      for (std::size_t p = 0; p < values_.size(); ++p) {
        const Property& property = element_->properties[p];
        values_[p].clear();
        const double length = property.length == nullptr ? 1 : property.length(*input_);
        while (static_cast<double>(values_[p].size()) < length) values_[p].push_back(property.value(*input_));
      }
      if (!input_->is_binary && !input_->line_is_done())
        input_->fail("this row has more values than its element has properties");
      visit();
    }
  }

 private:
  MeshInput* input_;
  const PlyElement* element_;
  std::vector<std::vector<double>> values_;
};

class PlyReader {
 public:
  PlyReader(std::string_view content, const std::string& name) : content_(content), input_(content, name) {}

  FileMesh read() {
    const std::vector<PlyElement> elements = read_header(input_);
    // Where lines end in a lone CR, as the specification has them, an LF after the last one is data.
    const std::string_view header = content_.substr(0, content_.size() - input_.unread().size());
    if (input_.is_binary && header.ends_with("\r\n") && std::ranges::count(header, '\n') == 1)
      input_.put_back();

    // Elements may come in any order, but cells need their vertices.
    const auto vertices = std::ranges::find(elements, "vertex", &PlyElement::name);
    if (vertices == elements.end()) input_.fail("the header has no element 'vertex'");
    const std::span earlier(elements.begin(), vertices);
    const MeshInput start = input_;
    for (const PlyElement& element : earlier) skip(element);
    read_element(*vertices);
    const MeshInput after_vertices = std::exchange(input_, start);
    for (const PlyElement& element : earlier) read_element(element);
    input_ = after_vertices;
    for (const PlyElement& element : std::span(vertices + 1, elements.end())) read_element(element);
    if (input_.unread().find_first_not_of(" \t\r\n") != std::string_view::npos) {
      if (input_.is_binary || input_.next_line()) input_.fail("the file goes on after its last element");
    }
    if (skipped_edges_ && file_.cells.empty())
      throw InputError({input_.where().file}, "the element 'edge' has no property 'vertex1'");
    file_.needs_welding = !file_.cells.empty();
    return std::move(file_);
  }

 private:
  void skip(const PlyElement& element) {
    Rows(input_, element).for_each([] {});
  }

  void read_element(const PlyElement& element) {
    Rows rows(input_, element);
    input_.forget_promise();
    if (element.name == "vertex") {
      read_vertices(rows);
    } else if (element.name == "face" && element.count > 0) {
      read_faces(rows);
    } else if (element.name == "edge" && element.count > 0 && rows.find({"vertex1"}, false) != nullptr) {
      const auto& from = rows.require({"vertex1"}, false);
      const auto& to = rows.require({"vertex2"}, false);
      rows.for_each([&] { file_.add_cell(std::array{vertex(from[0]), vertex(to[0])}, 0); });
    } else if (element.name == "tristrips") {
      input_.fail("triangle strips are not read; save the mesh with faces");
    } else {
      skipped_edges_ = skipped_edges_ || (element.name == "edge" && element.count > 0);
      skip(element);
    }
  }

  int vertex(double index) const {
    if (!(index >= 0 && index < count_of(file_.vertices)) || index != std::floor(index))
      input_.fail("there is no vertex ", index, "; they count from 0, and the file has ",
                  file_.vertices.size());
    return static_cast<int>(index);
  }
  Vec3 finite(Vec3 point) const {
    if (!is_finite(point)) input_.fail("a coordinate is not finite");
    return point;
  }

  void read_vertices(Rows& rows) {
    const auto& x = rows.require({"x"}, false);
    const auto& y = rows.require({"y"}, false);
    const auto* z = rows.find({"z"}, false);
    const auto* u = rows.find({"s", "u", "texture_u"}, false);
    const auto* v = rows.find({"t", "v", "texture_v"}, false);
    if (!file_.vertices.empty()) input_.fail("the file has two elements named 'vertex'");
    has_vertex_uvs_ = u != nullptr && v != nullptr;
    rows.for_each([&] {
      file_.vertices.push_back(finite({x[0], y[0], z == nullptr ? 0 : z->front()}));
      if (has_vertex_uvs_) file_.uvs.push_back(finite({u->front(), v->front(), 0}));
    });
  }

  void read_faces(Rows& rows) {
    const auto& indices = rows.require({"vertex_indices", "vertex_index"}, true);
    const auto* texture = rows.find({"texcoord"}, true);
    rows.for_each([&] {
      std::vector<int> corners(indices.size());
      std::ranges::transform(indices, corners.begin(), [&](double index) { return vertex(index); });
      std::vector<int> uvs = has_vertex_uvs_ ? corners : std::vector<int>();
      if (texture != nullptr && texture->size() == 2 * corners.size()) {
        uvs.clear();
        for (std::size_t k = 0; k < texture->size(); k += 2) {
          uvs.push_back(count_of(file_.uvs));
          file_.uvs.push_back(finite({(*texture)[k], (*texture)[k + 1], 0}));
        }
      }
      file_.add_polygon(corners, uvs, 0, [&] { return input_.where(); });
    });
  }

  std::string_view content_;
  MeshInput input_;
  FileMesh file_;
  bool has_vertex_uvs_ = false;
  bool skipped_edges_ = false;
};

}  // namespace

FileMesh parse_ply(std::string_view content, const std::string& name) {
  return PlyReader(content, name).read();
}

}  // namespace yasps
