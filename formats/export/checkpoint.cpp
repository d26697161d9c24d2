#include "formats/export/checkpoint.h"

#include <bit>
#include <nlohmann/json.hpp>

#include "engine/base/disk_cache.h"

namespace yasps {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are stored as they lie in memory");

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  return line;
}

}  // namespace

std::string checkpoint_bytes(const Checkpoint& checkpoint) {
  nlohmann::json json{{"scene", checkpoint.fingerprint}, {"state", nlohmann::json::object()}};
  for (const auto& [name, bytes] : checkpoint.state)
    json["state"][name] = nlohmann::json::binary({bytes.begin(), bytes.end()});
  std::string body;
  nlohmann::json::to_cbor(json, body);
  return text(kCheckpointSignature, "version ", kCheckpointVersion, "\n", content_hash(body), "\n") + body;
}

Checkpoint parse_checkpoint(std::string_view bytes) {
  if (!bytes.starts_with(kCheckpointSignature)) throw ModelError("it is damaged, or is no checkpoint");
  take_line(bytes);
  const std::string_view version = take_line(bytes);
  const std::string_view hash = take_line(bytes);
  if (hash != content_hash(bytes))
    throw ModelError("it is damaged or cut short: its checksum does not match");
  if (version != text("version ", kCheckpointVersion))
    throw ModelError("it is of ", version.substr(0, 20), ", and this program reads version ",
                     kCheckpointVersion);
  try {
    const nlohmann::json json = nlohmann::json::from_cbor(bytes);
    Checkpoint checkpoint{json.at("scene"), {}};
    for (const auto& [name, array] : json.at("state").get_ref<const nlohmann::json::object_t&>())
      checkpoint.state[name].assign(array.get_binary().begin(), array.get_binary().end());
    return checkpoint;
  } catch (const nlohmann::json::exception& error) {
    throw ModelError("it is damaged: ", error.what());
  }
}

}  // namespace yasps
