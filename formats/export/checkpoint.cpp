#include "formats/export/checkpoint.h"

#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>

#include "engine/base/disk_cache.h"
#include "formats/export/checkpoint_migration.h"

namespace yasps {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are stored as they lie in memory");

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  return line;
}

int version_in(std::string_view line) {
  constexpr std::string_view kWord = "version ";
  int version = 0;
  if (line.starts_with(kWord))
    std::from_chars(line.data() + kWord.size(), line.data() + line.size(), version);
  if (version < 1 || line != text(kWord, version)) throw ModelError("it is damaged: it states no version");
  return version;
}

SavedWorld world_in(const nlohmann::json& arrays) {
  SavedWorld world;
  for (const auto& [name, array] : arrays.get_ref<const nlohmann::json::object_t&>())
    world[name].assign(array.get_binary().begin(), array.get_binary().end());
  return world;
}

}  // namespace

std::string checkpoint_bytes(const Checkpoint& checkpoint) {
  nlohmann::json json{{"scene", checkpoint.fingerprint}, {"worlds", nlohmann::json::array()}};
  for (const SavedWorld& world : checkpoint.state) {
    nlohmann::json& arrays = json["worlds"].emplace_back(nlohmann::json::object());
    for (const auto& [name, bytes] : world)
      arrays[name] = nlohmann::json::binary({bytes.begin(), bytes.end()});
  }
  std::string body;
  nlohmann::json::to_cbor(json, body);
  return text(kCheckpointSignature, "version ", kCheckpointVersion, "\n", content_hash(body), "\n") + body;
}

Checkpoint parse_checkpoint(std::string_view bytes) {
  if (!bytes.starts_with(kCheckpointSignature)) throw ModelError("it is damaged, or is no checkpoint");
  take_line(bytes);
  const int version = version_in(take_line(bytes));
  // Before the checksum, which a later version may take otherwise.
  if (version > kCheckpointVersion)
    throw ModelError("it is of version ", version,
                     ", from a newer yasps-sim, and this one reads up to version ", kCheckpointVersion,
                     "; resume it with the newer program");
  const std::string_view hash = take_line(bytes);
  if (hash != content_hash(bytes))
    throw ModelError("it is damaged or cut short: its checksum does not match");
  try {
    const nlohmann::json json = nlohmann::json::from_cbor(bytes);
    Checkpoint checkpoint{json.at("scene"), {}};
    if (version == 1) {
      checkpoint.state.push_back(world_in(json.at("state")));
      migrate_from_version_1(checkpoint);
      return checkpoint;
    }
    for (const nlohmann::json& world : json.at("worlds")) checkpoint.state.push_back(world_in(world));
    return checkpoint;
  } catch (const nlohmann::json::exception& error) {
    throw ModelError("it is damaged: ", error.what());
  }
}

}  // namespace yasps
