#pragma once

// An XML file as a tree of elements that remember where they were written. Text between them is dropped.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/error.h"

namespace yasps {

struct XmlElement {
  static constexpr int kMaxDepth = 500;
  static constexpr int kMaxElements = 1'000'000;
  static constexpr std::size_t kMaxBytes = std::size_t{32} << 20;

  std::string name;
  SourceLocation where;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<XmlElement> children;

  // Null if there is none.
  const std::string* find(std::string_view attribute) const;
  const XmlElement* child(std::string_view tag) const;
  std::vector<const XmlElement*> all(std::string_view tag) const;

  // These throw InputError.
  const std::string& required(std::string_view attribute) const;
  // An attribute's finite numbers, or none if it is absent.
  std::vector<double> numbers(std::string_view attribute, std::size_t fewest, std::size_t most) const;
};

// Only XML's own five entities and numbered characters are expanded; a file that declares others is refused.
// Throws InputError. `where` has the file's name, and the key in the scene that led to it.
XmlElement parse_xml(std::string_view content, const SourceLocation& where);
XmlElement read_xml(const std::filesystem::path& path, const SourceLocation& wanted_at);

std::string xml_text(const XmlElement& element);

}  // namespace yasps
