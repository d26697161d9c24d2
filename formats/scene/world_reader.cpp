#include "formats/scene/world_reader.h"

#include <numeric>

#include "engine/geometry/topology.h"

namespace yasps {

WorldsSpec read_worlds(const YamlNode& node, const Numbers& numbers) {
  const Fields fields(node.is_map() ? &node : nullptr, "worlds");
  WorldsSpec worlds{.where = node.where()};
  if (const auto* count = node.is_map() ? fields["count"] : &node)
    worlds.count = numbers.integer(*count, 1, WorldsSpec::kMost);
  if (const auto* first = fields["first"]) worlds.first = numbers.integer(*first, 0);
  if (const auto* seed = fields["seed"]) worlds.seed = numbers.integer(*seed, 0, INT32_MAX);
  return worlds;
}

YamlNode::Pointer with_worlds_as_map(const YamlNode::Pointer& root) {
  auto copy = std::make_shared<YamlNode>(*root);
  for (YamlNode::Entry& entry : copy->entries) {
    if (entry.key != "worlds" || !entry.value->is_scalar()) continue;
    auto map = std::make_shared<YamlNode>(*entry.value);
    map->kind = YamlNode::Kind::map;
    map->entries = {{"count", entry.where, entry.value}};
    entry.value = std::move(map);
  }
  return copy;
}

void choose_output_worlds(const YamlNode* output, const YamlNode* worlds, const Numbers& numbers,
                          SceneSpec& spec) {
  const YamlNode* node = output == nullptr ? nullptr : output->find("worlds");
  if (node == nullptr) return;
  const WorldsSpec all = spec.all_worlds();
  std::vector<int>& chosen = spec.output.worlds.emplace();
  if (lower_case(node->scalar) == "all") {
    chosen.resize(all.count);
    return std::iota(chosen.begin(), chosen.end(), all.first);
  }
  // A shard writes those of the list that it has.
  const bool is_shard = all.count == 1 || (worlds != nullptr && worlds->find("first") != nullptr);
  for (const YamlNode* item : one_or_many(*node)) {
    const int number = numbers.integer(*item, 0, INT32_MAX);
    if (number >= all.first && number - all.first < all.count) {
      chosen.push_back(number);
    } else if (!is_shard) {
      throw InputError(item->where(), "there is no world ", number, "; they go from 0 to ", all.count - 1);
    }
  }
  sort_unique(chosen);
}

}  // namespace yasps
