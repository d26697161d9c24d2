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
  std::string path;  // of keys and indices from the top of the file, as --set takes it
  long expanded_size = 1;
  int depth = 1;

  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  const YamlNode* find(const std::string& key) const;
  SourceLocation where() const { return {source->name, line, column, path}; }
};

// The path of a key or an index below `parent`. One that is too long to read loses its start.
std::string path_below(const std::string& parent, const std::string& step);

// All throw InputError.
YamlNode::Pointer parse_yaml(SourceText source, const std::string& root_path = {});
YamlNode::Pointer read_yaml(const std::filesystem::path& path, const SourceLocation& wanted_at = {});
// A copy with PATH=VALUE applied. The path's steps are keys, or indices of lists; missing keys are made.
YamlNode::Pointer with_override(const YamlNode::Pointer& root, const std::string& assignment);

}  // namespace yasps
