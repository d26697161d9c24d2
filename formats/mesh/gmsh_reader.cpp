#include <set>

#include "engine/geometry/quadratic_mesh.h"
#include "formats/mesh/gmsh_dialects.h"
#include "formats/mesh/mesh_parsers.h"

namespace yasps {
namespace {

struct ElementType {
  int nodes;
  int corners;  // they come first
  int dimension;
};

// A dimension and a tag.
using Tagged = std::pair<int, long>;

// With no nodes if it is not read.
ElementType find_type(long number) {
  static const std::map<long, ElementType> types{
      {15, {1, 1, 0}},  {1, {2, 2, 1}},  {8, {3, 2, 1}},   {26, {4, 2, 1}},  {27, {5, 2, 1}},
      {28, {6, 2, 1}},  {2, {3, 3, 2}},  {9, {6, 3, 2}},   {21, {10, 3, 2}}, {23, {15, 3, 2}},
      {25, {21, 3, 2}}, {20, {9, 3, 2}}, {22, {12, 3, 2}}, {24, {15, 3, 2}}, {3, {4, 4, 2}},
      {16, {8, 4, 2}},  {10, {9, 4, 2}}, {4, {4, 4, 3}},   {11, {10, 4, 3}}, {29, {20, 4, 3}},
      {30, {35, 4, 3}}, {31, {56, 4, 3}}};
  const auto found = types.find(number);
  return found == types.end() ? ElementType{} : found->second;
}

const char* version_name(GmshVersion version) {
  return std::array{"2.2", "4.0", "4.1"}.at(static_cast<int>(version));
}

// Versions 2.2, 4.0 and 4.1 of the format, as the Gmsh reference manual gives them, and as gmsh_dialects.h
// finds them.
class GmshReader {
 public:
  GmshReader(std::string_view content, const std::string& name) : content_(content), input_(content, name) {}

  FileMesh read() {
    for (bool more = input_.next_line(); more;) {
      const std::string section(input_.word());
      if (!section.starts_with('$'))
        input_.fail("expected a section such as $MeshFormat, not ", quoted_word(section));
      if (section == "$NOD")
        input_.fail("version 1 of Gmsh's format is not read; save the mesh as 4.1 or 2.2");
      if (!version_ && section != "$MeshFormat" && section != "$Comments") infer_format();
      const std::string end = "$End" + section.substr(1);
      more = read_section(section) ? leave_section(end) : skip_section(end);
    }
    if (!unended_.empty())
      file_.notes.push_back("it lacks " + joined({unended_.begin(), unended_.end()}, " and ") +
                            ", but its nodes and elements are whole");
    if (file_.cells.empty()) throw InputError({input_.where().file}, "the file has no elements");
    name_labels();
    file_.marks_with_cells = file_.has_regions = true;
    return std::move(file_);
  }

 private:
  struct Owner {
    Tagged entity;
    std::vector<long> physicals;
    auto operator<=>(const Owner&) const = default;
  };

  // These go on to the next section's name, and return whether there is one.
  bool leave_section(const std::string& end) {
    const bool more = input_.seek_word();
    const std::string_view found = input_.peek_word();
    if (found != end && more && (!found.starts_with('$') || found.starts_with("$End")))
      input_.fail("expected ", end, ", not ", quoted_word(found));
    if (!more && end == "$EndElements") require_whole_last_number();
    input_.forget_promise();
    if (found == end) return input_.next_line();
    unended_.insert(end);
    return more;
  }
  bool skip_section(const std::string& end) {
    if (input_.skip_to(end)) return input_.next_line();
    if (file_.cells.empty()) input_.fail("the file ends before ", quoted_word(end));
    unended_.insert(quoted_word(end));
    return false;
  }

  // A file that stops at a digit may have lost the next one, if a node's number goes on from there.
  void require_whole_last_number() const {
    if (input_.is_binary || content_.back() < '0' || content_.back() > '9') return;
    const std::string_view last = content_.substr(content_.find_last_not_of("0123456789") + 1);
    if (std::ranges::any_of(tags_, [&](long tag) {
          const std::string digits = std::to_string(tag);
          return digits.size() > last.size() && digits.starts_with(last);
        }))
      input_.fail("the file stops at the number ", last,
                  ", which may be cut short; if it is whole, add a line $EndElements");
  }

  void infer_format() {
    version_ = version_of_nodes(MeshInput(content_, input_.where().file));
    if (!version_)
      input_.fail(
          "the file does not start with $MeshFormat, and no $Nodes section shows its version; save it from "
          "Gmsh as version 4.1 or 2.2");
    file_.notes.push_back(text("it has no $MeshFormat, and was read as version ", version_name(*version_),
                               ", which its nodes fit"));
  }

  bool read_section(const std::string& section) {
    if (section == "$MeshFormat") {
      read_format();
    } else if (section == "$PhysicalNames") {
      read_names();
    } else if (section == "$Entities") {
      read_entities();
    } else if (section == "$PartitionedEntities") {
      input_.fail("a partitioned mesh is not read; save it whole");
    } else if (section == "$ParametricNodes") {
      input_.fail(
          "parametric nodes are not read in version 2; save the mesh as 4.1, or with Mesh.SaveParametric = "
          "0");
    } else if (section == "$Nodes") {
      read_nodes();
    } else if (section == "$Elements") {
      version_ == GmshVersion::v2 ? read_listed_elements() : read_element_blocks();
    } else {
      return false;
    }
    return true;
  }

  void read_format() {
    if (version_) input_.fail("$MeshFormat must come once, at the start of the file");
    input_.seek_word();
    const double version = input_.number();
    if (version != 4.1 && version != 4 && !(version >= 2 && version <= 2.2))
      input_.fail("version ", version, " of Gmsh's format is not read; save the mesh as 4.1 or 2.2");
    const GmshVersion stated =
        version < 4 ? GmshVersion::v2 : (version == 4 ? GmshVersion::v4_0 : GmshVersion::v4_1);
    version_ = stated;
    input_.is_binary = input_.integer() != 0;
    size_bytes_ = input_.integer();
    if (size_bytes_ != 8 && (size_bytes_ != 4 || (stated == GmshVersion::v2 && input_.is_binary)))
      input_.fail("a data size of ", size_bytes_, " bytes is not read");
    if (!input_.is_binary) {
      const GmshVersion found =
          stated == GmshVersion::v2 ? stated : version_of_nodes(input_).value_or(stated);
      if (found != stated)
        file_.notes.push_back(text("it says that it is of version ", version_name(stated),
                                   ", but was read as ", version_name(found), ", which its nodes fit"));
      version_ = found;
      return;
    }
    const long one = input_.value<std::int32_t>();
    if (one != 1 && one != 1 << 24) input_.fail("the header says that the file is binary, but it is not");
    input_.byte_order = one == 1 ? std::endian::little : std::endian::big;
  }

  long integer() { return input_.value<std::int32_t>(); }
  long size() { return size_bytes_ == 8 ? input_.value<std::int64_t>() : input_.value<std::uint32_t>(); }
  // Of a node or an element.
  long row_tag() { return version_ == GmshVersion::v4_1 ? size() : integer(); }
  Tagged entity() {
    const long first = integer();
    const long second = integer();
    return version_ == GmshVersion::v4_0 ? Tagged{dimension(second), first}
                                         : Tagged{dimension(first), second};
  }
  Vec3 point() {
    if (!input_.is_binary) input_.seek_word();
    return input_.point_on_line();
  }
  // Some counts are text in a binary file too.
  long written_count(const char* rows) {
    input_.seek_word();
    return input_.promise(input_.integer(), rows);
  }
  int dimension(long value) const {
    if (value < 0 || value > 3) input_.fail("a dimension must be from 0 to 3, not ", value);
    return static_cast<int>(value);
  }

  void read_names() {
    for (long left = written_count("names"); left > 0; --left) {
      input_.next_line();
      const Tagged group{dimension(input_.integer()), input_.integer()};
      const std::string_view name = input_.rest_of_line();
      names_[group] = name.size() > 1 && name[0] == '"' ? name.substr(1, name.size() - 2) : name;
    }
  }

  void read_entities() {
    const std::array counts{size(), size(), size(), size()};
    for (int d = 0; d < 4; ++d) {
      for (long left = input_.promise(counts[d], "entities"); left > 0; --left) {
        std::vector<long>& physicals = physicals_[{d, integer()}];
        for (int k = 0; k < (d == 0 && version_ == GmshVersion::v4_1 ? 3 : 6); ++k) input_.value<double>();
        // A minus sign only says that the group has the entity reversed.
        for (long k = size(); k > 0; --k) physicals.push_back(std::abs(integer()));
        for (long k = d == 0 ? 0 : size(); k > 0; --k) integer();  // its boundary
      }
    }
  }

  // A section of version 4: calls `read_block` with the header of each, which is its entity, a number whose
  // meaning depends on the section, and its count of rows. One block with no header is a volume, with
  // `usual`.
  void read_blocks(const char* rows, long usual, const std::function<void(Tagged, long, long)>& read_block) {
    long blocks = size();
    const long total = input_.promise(size(), rows);
    if (version_ == GmshVersion::v4_1) {
      size();  // the least and the greatest tag
      size();
    } else if (blocks == 1 && !input_.is_binary && lacks_block_header(input_, total)) {
      file_.notes.push_back(
          text("its ", rows, " have no header of a block, and were read as those of one volume of tets"));
      return read_block({3, 0}, usual, total);
    }
    long found = 0;
    for (; blocks > 0; --blocks) {
      const Tagged owner = entity();
      const long kind = integer();
      const long count = size();
      if (count < 0) input_.fail("a block cannot have ", count, " ", rows);
      read_block(owner, kind, count);
      found += count;
    }
    if (found != total) input_.fail("the section has ", found, " ", rows);
  }

  // Vertices are numbered by ascending tag, so that one mesh is the same in every version.
  void read_nodes() {
    if (!tags_.empty()) input_.fail("the file has a second $Nodes section");
    std::vector<std::pair<long, Vec3>> nodes;
    const auto read_rows = [&](long count, int parameters) {
      const bool tags_first = version_ == GmshVersion::v4_1;
      const std::size_t first = nodes.size();
      for (long k = 0; tags_first && k < count; ++k) nodes.emplace_back(row_tag(), Vec3{});
      for (long k = 0; k < count; ++k) {
        if (!tags_first) nodes.emplace_back(row_tag(), Vec3{});
        nodes[first + k].second = point();
        for (int p = 0; p < parameters; ++p) input_.value<double>();
      }
    };
    if (version_ == GmshVersion::v2) {
      read_rows(written_count("nodes"), 0);
    } else {
      read_blocks("nodes", 0, [&](Tagged owner, long parametric, long count) {
        read_rows(count, parametric != 0 ? owner.first : 0);
      });
    }
    std::ranges::sort(nodes, {}, [](const auto& node) { return node.first; });
    for (const auto& [number, place] : nodes) {
      if (!tags_.empty() && tags_.back() == number) input_.fail("two nodes have the number ", number);
      tags_.push_back(number);
      file_.vertices.push_back(place);
    }
  }

  ElementType type_of(long number) const {
    static const std::map<long, const char*> refused{{5, "hexahedra"}, {12, "hexahedra"}, {17, "hexahedra"},
                                                     {6, "prisms"},    {13, "prisms"},    {18, "prisms"},
                                                     {7, "pyramids"},  {14, "pyramids"},  {19, "pyramids"}};
    if (const ElementType type = find_type(number); type.nodes > 0) return type;
    if (!refused.contains(number)) input_.fail("elements of type ", number, " are not read");
    throw InputError(input_.where(), "the mesh has ", refused.at(number),
                     ", which are not read; mesh it with tetrahedra");
  }

  int label_of(const Owner& owner) { return labels_.try_emplace(owner, count_of(labels_) + 1).first->second; }

  void read_corners(const ElementType& type, int label, long numbers_after = 0) {
    // The ends of the edges that a quadratic triangle's or tet's other nodes are on.
    constexpr std::array<Edge, 6> kEdges{{{0, 1}, {1, 2}, {0, 2}, {0, 3}, {2, 3}, {1, 3}}};
    const bool is_quadratic = type.dimension > 1 && type.corners == type.dimension + 1 &&
                              type.nodes == quadratic_nodes(type.corners);
    Tet corners{};
    for (int k = 0; k < type.nodes; ++k) {
      const long tag = row_tag();
      const auto found = std::ranges::lower_bound(tags_, tag);
      if (found == tags_.end() || *found != tag) input_.fail("there is no node ", tag);
      const auto node = static_cast<int>(found - tags_.begin());
      if (k < type.corners) {
        corners[k] = node;
      } else if (is_quadratic) {
        const auto [a, b] = kEdges.at(k - type.corners);
        file_.add_edge_node({corners[a], corners[b]}, node);
      }
    }
    for (long k = 0; k < numbers_after; ++k) integer();
    if (!input_.line_is_done()) input_.fail("this element has more nodes than its type");
    file_.has_inner_nodes = file_.has_inner_nodes || type.nodes > type.corners;
    if (type.corners > type.dimension + 1)
      return file_.add_polygon(corners, {}, label, [&] { return input_.where(); });
    file_.add_cell(std::span(corners).first(type.corners), label);
  }

  std::map<long, ElementLine> misfit_lines(long count) {
    if (input_.is_binary) return {};
    std::map<long, ElementLine> layouts = fit_element_lines(
        input_, count, [](long type) { return find_type(type).nodes; },
        [&](long tag) { return std::ranges::binary_search(tags_, tag); });
    for (const auto& [type, layout] : layouts) {
      file_.notes.push_back(
          text("its elements of type ", type, " do not have the count of tags that they promise; ",
               layout.after == 0 ? "the last numbers of each line" : "the numbers after the promised tags",
               " were read as the nodes, since nothing else fits"));
    }
    return layouts;
  }

  // In text each element has its type and its count of tags; in binary a run of elements shares them.
  void read_listed_elements() {
    long left = written_count("elements");
    const std::map<long, ElementLine> misfits = misfit_lines(left);
    while (left > 0) {
      if (!input_.is_binary) integer();
      const long number = integer();
      const ElementType type = type_of(number);
      const long run = input_.is_binary ? integer() : 1;
      const auto misfit = misfits.find(number);
      const bool fits = misfit == misfits.end();
      const long promised = fits || misfit->second.before > 0 ? integer() : 0;
      const long tags = fits ? promised : misfit->second.before - 1;
      if (run < 1 || run > left) input_.fail("a run of ", run, " elements does not fit");
      for (const long after = left - run; left > after; --left) {
        if (input_.is_binary) integer();
        Owner owner{{type.dimension, 0}, {}};
        for (long k = 0; k < tags; ++k) {
          const long tag = integer();
          if (k == 0 && tag != 0) owner.physicals = {tag};
          if (k == 1) owner.entity.second = tag;
        }
        read_corners(type, label_of(owner), fits ? 0 : misfit->second.after);
      }
    }
  }

  void read_element_blocks() {
    constexpr long kTet = 4;
    read_blocks("elements", kTet, [&](Tagged owner, long number, long count) {
      const ElementType type = type_of(number);
      const int label = label_of({{type.dimension, owner.second}, physicals_[owner]});
      for (long k = 0; k < count; ++k) {
        row_tag();
        read_corners(type, label);
      }
    });
  }

  // Physical groups go by name and by number; a file with none has its entities instead. A bare number that
  // several dimensions use names the highest.
  void name_labels() {
    const bool physical =
        std::ranges::any_of(labels_, [](const auto& label) { return !label.first.physicals.empty(); });
    const auto tags_of = [&](const Owner& owner) {
      return physical ? owner.physicals : std::vector{owner.entity.second};
    };
    std::map<long, int> highest;
    int top = 0;
    for (const auto& [owner, label] : labels_) {
      top = std::max(top, owner.entity.first);
      for (const long tag : tags_of(owner)) highest[tag] = std::max(highest[tag], owner.entity.first);
    }
    file_.labels.resize(labels_.size() + 1);
    for (const auto& [owner, number] : labels_) {
      FileMesh::Label& label = file_.labels[number];
      const int of = owner.entity.first;
      for (const long tag : tags_of(owner)) {
        if (label.parts.empty()) label.region = static_cast<double>(tag);
        label.parts.push_back(part_name(of, std::to_string(tag)));
        if (highest[tag] == of) label.parts.push_back(std::to_string(tag));
        if (!physical || !names_.contains({of, tag})) continue;
        label.parts.push_back(names_[{of, tag}]);
        if (of == top && label.region == static_cast<double>(tag))
          file_.region_names[label.parts.back()] = label.region;
      }
    }
  }

  std::string_view content_;
  MeshInput input_;
  FileMesh file_;
  std::optional<GmshVersion> version_;
  std::set<std::string> unended_;  // the lines that sections lack
  long size_bytes_ = 8;
  std::vector<long> tags_;  // of the vertices
  std::map<Tagged, std::string> names_;
  std::map<Tagged, std::vector<long>> physicals_;  // of each entity
  std::map<Owner, int> labels_;
};

}  // namespace

FileMesh parse_gmsh(std::string_view content, const std::string& name) {
  return GmshReader(content, name).read();
}

}  // namespace yasps
