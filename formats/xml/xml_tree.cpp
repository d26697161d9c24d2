#include "formats/xml/xml_tree.h"

#include <algorithm>
#include <charconv>
#include <pugixml.hpp>
#include <set>

#include "engine/base/files.h"

namespace yasps {
namespace {

class XmlCopier {
 public:
  XmlCopier(std::string_view content, SourceLocation where) : where_(std::move(where)) {
    // The parser counts in UTF-8, in which the letters of UTF-16 are mostly half as long.
    const bool is_wide = content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF");
    for (std::size_t at = 0; (at = content.find('\n', at)) != std::string_view::npos; ++at)
      line_starts_.push_back(static_cast<std::ptrdiff_t>(is_wide ? at / 2 + 3 : at + 1));
  }

  SourceLocation at(std::ptrdiff_t offset) const {
    const auto next = std::upper_bound(line_starts_.begin() + 1, line_starts_.end(), offset);
    return {where_.file, static_cast<int>(next - line_starts_.begin()), 0, where_.key};
  }

  XmlElement copy(pugi::xml_node node, int depth) {
    XmlElement element{node.name(), at(node.offset_debug())};
    if (depth > XmlElement::kMaxDepth)
      throw InputError(element.where, "elements are nested more than ", XmlElement::kMaxDepth, " deep");
    if (++count_ > XmlElement::kMaxElements)
      throw InputError(element.where, "the file has more than ", XmlElement::kMaxElements, " elements");
    std::set<std::string_view> seen;
    for (const pugi::xml_attribute attribute : node.attributes()) {
      if (!seen.insert(attribute.name()).second)
        throw InputError(element.where, "<", element.name, "> has `", attribute.name(), "` twice");
      element.attributes.emplace_back(attribute.name(), attribute.value());
    }
    for (const pugi::xml_node child : node.children()) {
      if (child.type() == pugi::node_element) element.children.push_back(copy(child, depth + 1));
    }
    return element;
  }

 private:
  SourceLocation where_;
  std::vector<std::ptrdiff_t> line_starts_{0};
  int count_ = 0;
};

void add_to_document(const XmlElement& element, pugi::xml_node parent) {
  pugi::xml_node node = parent.append_child(element.name.c_str());
  for (const auto& [name, value] : element.attributes) node.append_attribute(name.c_str()) = value.c_str();
  for (const XmlElement& child : element.children) add_to_document(child, node);
}

}  // namespace

const std::string* XmlElement::find(std::string_view attribute) const {
  const auto found =
      std::ranges::find_if(attributes, [&](const auto& own) { return own.first == attribute; });
  return found == attributes.end() ? nullptr : &found->second;
}

const XmlElement* XmlElement::child(std::string_view tag) const {
  const auto found = std::ranges::find(children, tag, &XmlElement::name);
  return found == children.end() ? nullptr : &*found;
}

std::vector<const XmlElement*> XmlElement::all(std::string_view tag) const {
  std::vector<const XmlElement*> found;
  for (const XmlElement& element : children) {
    if (element.name == tag) found.push_back(&element);
  }
  return found;
}

const std::string& XmlElement::required(std::string_view attribute) const {
  if (const std::string* value = find(attribute)) return *value;
  throw InputError(where, "<", name, "> needs `", attribute, "`");
}

std::vector<double> XmlElement::numbers(std::string_view attribute, std::size_t fewest,
                                        std::size_t most) const {
  const std::string* value = find(attribute);
  if (value == nullptr) return {};
  std::vector<double> result;
  const char* const end = value->data() + value->size();
  for (const char* next = value->data(); (next = std::find_if_not(next, end, is_ascii_blank)) != end;) {
    const char* const stop = std::find_if(next, end, is_ascii_blank);
    const auto parsed = std::from_chars(next + (*next == '+' ? 1 : 0), stop, result.emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != stop || !is_finite(result.back())) {
      const std::string word = std::string(next, stop).substr(0, 40);
      throw InputError(
          where, "`", attribute, "` of <", name, "> has '", word, "', which is no finite number",
          word.find(',') == std::string::npos ? "" : "; write decimal points, and blanks between numbers");
    }
    next = stop;
  }
  if (result.size() < fewest || result.size() > most)
    throw InputError(where, "`", attribute, "` of <", name, "> has ", result.size(), " numbers, and needs ",
                     fewest == most ? text(most) : text("from ", fewest, " to ", most));
  return result;
}

XmlElement parse_xml(std::string_view content, const SourceLocation& where) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(content.data(), content.size(), pugi::parse_default | pugi::parse_doctype);
  XmlCopier copier(content, where);
  if (!result)
    throw InputError(copier.at(result.offset),
                     "this is not well-formed XML: ", lower_case(result.description()));
  for (const pugi::xml_node node : document.children()) {
    if (node.type() == pugi::node_doctype &&
        std::string_view(node.value()).find("<!ENTITY") != std::string_view::npos)
      throw InputError(copier.at(node.offset_debug()),
                       "the file declares entities, which are never expanded; write their text in place");
  }
  return copier.copy(document.document_element(), 1);
}

XmlElement read_xml(const std::filesystem::path& path, const SourceLocation& wanted_at) {
  std::error_code error;
  if (exists(path, error) && !is_regular_file(path, error))
    throw InputError(wanted_at, path.string(), " is a folder or a device, not an XML file");
  return parse_xml(read_input_file(path, XmlElement::kMaxBytes, wanted_at),
                   {path.string(), 0, 0, wanted_at.key});
}

std::string xml_text(const XmlElement& element) {
  pugi::xml_document document;
  add_to_document(element, document.root());
  std::ostringstream stream;
  document.save(stream, "", pugi::format_raw);
  return stream.str();
}

}  // namespace yasps
