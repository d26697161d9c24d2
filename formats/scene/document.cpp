#include "formats/scene/document.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <sstream>

#include "engine/base/files.h"

namespace yasps {
namespace {

constexpr const char* kQuoteAdvice =
    "inside {...} or [...], a formula with commas or brackets needs quotes, as in \"max(a, X[0])\"";

// A copy of an anchor's node, as it stands at another path.
YamlNode::Pointer moved_to(const YamlNode& node, const std::string& path) {
  const auto copy = std::make_shared<YamlNode>(node);
  copy->path = path;
  for (std::size_t k = 0; k < copy->items.size(); ++k)
    copy->items[k] = moved_to(*copy->items[k], path_below(path, std::to_string(k)));
  for (YamlNode::Entry& entry : copy->entries) {
    entry.where.key = path_below(path, entry.key);
    entry.value = moved_to(*entry.value, entry.where.key);
  }
  return copy;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const SourceText> source, std::string root_path)
      : source_(std::move(source)), root_path_(std::move(root_path)) {}

  YamlNode::Pointer root() { return root_ ? root_ : start(YamlNode::Kind::null, {}); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (root_)
      throw InputError(start({}, mark)->where(), "a second YAML document starts here; a file holds one");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(start(YamlNode::Kind::null, mark), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor))
      throw InputError(start({}, mark)->where(), "an alias may not stand inside its own anchor");
    // Past this many values, aliases share their anchor's nodes, and messages name the anchor's keys.
    constexpr long kMostCopied = 200'000;
    const YamlNode::Pointer& node = anchors_.at(anchor);
    const bool copies = copied_ + node->expanded_size <= kMostCopied;
    copied_ += copies ? node->expanded_size : 0;
    finish(copies ? moved_to(*node, next_path(node->scalar)) : node, YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const auto node = start(YamlNode::Kind::scalar, mark);
    const bool plain_in_flow = tag == "?" && !open_.empty() && open_.back().flow;
    if (plain_in_flow && std::ranges::count(value, '(') > std::ranges::count(value, ')')) {
      throw InputError(node->where(), "'", value, "' is cut short; ", kQuoteAdvice);
    }
    node->scalar = value;
    node->path = next_path(value);
    node->expanded_size += static_cast<long>(value.size() / 4);
    finish(node, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(YamlNode::Kind::list, mark, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(YamlNode::Kind::map, mark, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    std::shared_ptr<YamlNode> node;
    YAML::anchor_t anchor;
    bool flow;
    bool is_merged;  // it is the value of <<
  };

  bool follows_merge_key() const {
    if (open_.empty()) return false;
    const YamlNode& parent = *open_.back().node;
    return parent.is_map() && parent.items.size() % 2 == 1 && parent.items.back()->scalar == "<<";
  }

  // Of the node that comes next, whose text is `word`. A key has the path of its value, and what is merged
  // has that of the map which takes it.
  std::string next_path(const std::string& word = {}) const {
    if (open_.empty()) return root_path_;
    const YamlNode& parent = *open_.back().node;
    if (parent.is_list())
      return open_.back().is_merged ? parent.path
                                    : path_below(parent.path, std::to_string(parent.items.size()));
    const std::string& key = parent.items.size() % 2 == 0 ? word : parent.items.back()->scalar;
    return key.empty() || key == "<<" ? parent.path : path_below(parent.path, key);
  }

  std::shared_ptr<YamlNode> start(YamlNode::Kind kind, const YAML::Mark& mark) const {
    return std::make_shared<YamlNode>(YamlNode{kind,
                                               {},
                                               {},
                                               {},
                                               source_,
                                               static_cast<std::size_t>(mark.pos),
                                               mark.line + 1,
                                               mark.column + 1,
                                               next_path()});
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    open_.push_back({start(kind, mark), anchor, style == YAML::EmitterStyle::Flow, follows_merge_key()});
    require_depth(*open_.back().node, count_of(open_));
  }

  static void require_depth(const YamlNode& node, int depth) {
    if (depth > YamlNode::kMaxDepth)
      throw InputError(node.where(), "lists and maps are nested more than ", YamlNode::kMaxDepth, " deep");
  }

  void close() {
    const Open last = open_.back();
    open_.pop_back();
    if (last.node->is_map()) pair_up(*last.node);
    finish(last.node, last.anchor);
  }

  // A map's keys and values arrive in turn, as items.
  static void pair_up(YamlNode& map) {
    std::set<std::string> keys;
    std::vector<YamlNode::Pointer> merged;
    for (std::size_t k = 0; k + 1 < map.items.size(); k += 2) {
      const YamlNode& key = *map.items[k];
      YamlNode::Pointer value = map.items[k + 1];
      if (value->kind == YamlNode::Kind::null) {  // the parser places it at whatever comes next
        value = std::make_shared<YamlNode>(YamlNode{
            YamlNode::Kind::null, {}, {}, {}, key.source, key.offset, key.line, key.column, key.path});
      }
      if (!key.is_scalar()) throw InputError(key.where(), "expected a key here; ", kQuoteAdvice);
      if (key.scalar == "<<") {
        std::ranges::copy(value->is_list() ? value->items : std::vector{value}, std::back_inserter(merged));
      } else if (keys.insert(key.scalar).second) {
        map.entries.push_back({key.scalar, key.where(), value});
      } else {
        throw InputError(key.where(), "the key '", key.scalar, "' is given twice; remove one");
      }
    }
    for (const YamlNode::Pointer& other : merged) {
      if (!other->is_map()) throw InputError(other->where(), "<< merges maps, and this is not one");
      std::ranges::copy_if(other->entries, std::back_inserter(map.entries),
                           [&](const auto& entry) { return keys.insert(entry.key).second; });
    }
    map.items.clear();
  }

  void finish(const YamlNode::Pointer& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      root_ = node;
      return;
    }
    YamlNode& parent = *open_.back().node;
    parent.items.push_back(node);
    parent.depth = std::max(parent.depth, node->depth + 1);
    require_depth(parent, parent.depth - 1);
    if ((parent.expanded_size += node->expanded_size) > YamlNode::kMaxNodes) {
      throw InputError(parent.where(), "with its aliases written out, this has more than ",
                       YamlNode::kMaxNodes, " values");
    }
  }

  std::shared_ptr<const SourceText> source_;
  std::string root_path_;
  long copied_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode::Pointer> anchors_;
  YamlNode::Pointer root_;
};

// yaml-cpp scans a whole line of brackets before it reports the first. This count takes those in text too, so
// it allows far more than the real limit.
void refuse_deep_brackets(const SourceText& source) {
  int depth = 0;
  int line = 1;
  for (const char letter : source.content) {
    line += letter == '\n' ? 1 : 0;
    if (letter == ']' || letter == '}') depth = std::max(depth - 1, 0);
    if ((letter == '[' || letter == '{') && ++depth > 1000 * YamlNode::kMaxDepth)
      throw InputError({source.name, line}, "lists and maps are nested more than ", YamlNode::kMaxDepth,
                       " deep");
  }
}

// `node` stands at `above`, and may be absent.
YamlNode::Pointer replaced(const YamlNode::Pointer& node, const std::string& above,
                           std::span<const std::string> path, const YamlNode::Pointer& value) {
  if (path.empty()) return value;
  const SourceLocation where{value->source->name, 0, 0, path_below(above, path[0])};
  const auto copy = std::make_shared<YamlNode>(
      node && node->kind != YamlNode::Kind::null ? *node
                                                 : YamlNode{YamlNode::Kind::map, {}, {}, {}, value->source});
  copy->path = above;
  const std::string& step = path[0];
  if (copy->is_list()) {
    std::size_t index = copy->items.size();
    if (std::from_chars(step.data(), step.data() + step.size(), index).ptr != step.data() + step.size() ||
        index >= copy->items.size()) {
      throw InputError(where, "'", step, "' is no index of a list with ", copy->items.size(), " entries");
    }
    copy->items[index] = replaced(copy->items[index], where.key, path.subspan(1), value);
    return copy;
  }
  if (!copy->is_map())
    throw InputError(where, "'", copy->scalar, "' has no key '", step, "'; set the whole value instead");
  auto entry = std::ranges::find(copy->entries, step, &YamlNode::Entry::key);
  if (entry == copy->entries.end()) entry = copy->entries.insert(entry, {step, where, nullptr});
  entry->value = replaced(entry->value, where.key, path.subspan(1), value);
  return copy;
}

}  // namespace

std::string path_below(const std::string& parent, const std::string& step) {
  constexpr std::size_t kLongest = 200;
  const auto end_of = [](const std::string& words) {
    return words.size() <= kLongest ? words : "..." + words.substr(words.size() - kLongest);
  };
  return end_of(parent.empty() ? end_of(step) : parent + "." + end_of(step));
}

const YamlNode* YamlNode::find(const std::string& key) const {
  const auto entry = std::ranges::find(entries, key, &Entry::key);
  return entry == entries.end() ? nullptr : entry->value.get();
}

YamlNode::Pointer parse_yaml(SourceText source, const std::string& root_path) {
  for (std::size_t k = 0; k < source.content.size();
       ++k) {  // a lone CR ends a line in YAML, but not in yaml-cpp
    if (source.content[k] == '\r' && source.content[k + 1] != '\n') source.content[k] = '\n';
  }
  refuse_deep_brackets(source);
  const auto shared = std::make_shared<const SourceText>(std::move(source));
  std::istringstream stream(shared->content);
  TreeBuilder builder(shared, root_path);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const bool in_flow = error.msg.find("flow") != std::string::npos;
    throw InputError({shared->name, error.mark.line + 1, error.mark.column + 1, root_path},
                     "this is not valid YAML (", error.msg, "); ",
                     in_flow ? kQuoteAdvice
                             : "use plain spaces, not tabs or no-break spaces, and put quotes around a "
                               "formula that starts with a bracket");
  }
  return builder.root();
}

YamlNode::Pointer read_yaml(const std::filesystem::path& path, const SourceLocation& wanted_at) {
  return parse_yaml(
      {path.string(), read_input_file(path, YamlNode::kMaxBytes, wanted_at), path.parent_path()});
}

YamlNode::Pointer with_override(const YamlNode::Pointer& root, const std::string& assignment) {
  // Every place in the value holds a copy of this name, so a long value is left out of it.
  constexpr std::size_t kLongestShown = 200;
  const std::size_t equals = assignment.find('=');
  const std::string name =
      "--set " + (assignment.size() > kLongestShown ? assignment.substr(0, equals) : assignment);
  std::vector<std::string> path(1);
  for (const char letter : assignment.substr(0, equals)) {
    if (letter == '.' || letter == '[') {
      path.emplace_back();
    } else if (letter != ']') {
      path.back() += letter;
    }
  }
  if (equals == std::string::npos || std::ranges::count(path, "") > 0 ||
      count_of(path) > YamlNode::kMaxDepth) {
    throw InputError({name}, "expected PATH=VALUE, as in bodies.jelly.density=500");
  }
  return replaced(root, "", path,
                  parse_yaml({name, assignment.substr(equals + 1), root->source->folder}, joined(path, ".")));
}

}  // namespace yasps
