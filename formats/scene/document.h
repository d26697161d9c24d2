#pragma once

// A YAML file as a tree that remembers where each part was written.

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/error.h"

namespace yasps {

struct SourceText {
  std::string name;
  std::string content;
  std::filesystem::path folder;  // that its paths are relative to
};

struct YamlNode {
  enum class Kind { null, scalar, list, map };
  using Pointer = std::shared_ptr<const YamlNode>;

  struct Entry {
    std::string key;
    SourceLocation where;
    Pointer value;
  };

  static constexpr int kMaxDepth = 100;
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  // With every alias written out. A long scalar counts once for each four characters.
  static constexpr long kMaxNodes = 20'000'000;

  Kind kind = Kind::null;
  std::string scalar;
  std::vector<Pointer> items;
  std::vector<Entry> entries;  // merge keys are resolved; duplicates are refused
  std::shared_ptr<const SourceText> source;
  std::size_t offset = 0;
  int line = 0;
  int column = 0;
  long expanded_size = 1;
  int depth = 1;

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  const YamlNode* find(const std::string& key) const;
  SourceLocation where() const { return {source->name, line, column}; }
};

// All throw InputError.
YamlNode::Pointer parse_yaml(SourceText source);
YamlNode::Pointer read_yaml(const std::filesystem::path& path, const SourceLocation& wanted_at = {});
// A copy with PATH=VALUE applied. The path's steps are keys, or indices of lists; missing keys are made.
YamlNode::Pointer with_override(const YamlNode::Pointer& root, const std::string& assignment);

}  // namespace yasps
