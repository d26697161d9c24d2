// Small glTF files, written without the program's own code.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/base/bytes.h"
#include "engine/base/text.h"

namespace yasps {

struct GltfSample {
  nlohmann::json json = {{"asset", {{"version", "2.0"}}}};
  std::string data;

  // Returns the accessor.
  template <class T = float>
  int add(const std::vector<T>& numbers, int width) {
    const int component = std::is_same_v<T, float> ? 5126 : (sizeof(T) == 1 ? 5121 : 5123);
    json["bufferViews"].push_back(
        {{"buffer", 0}, {"byteOffset", data.size()}, {"byteLength", sizeof(T) * numbers.size()}});
    data += bytes_of<T>(numbers);
    data.resize((data.size() + 3) / 4 * 4);
    json["buffers"] = {{{"byteLength", data.size()}}};
    json["accessors"].push_back(
        {{"bufferView", json["bufferViews"].size() - 1},
         {"componentType", component},
         {"count", numbers.size() / width},
         {"type", width == 1 ? "SCALAR" : (width == 16 ? "MAT4" : text("VEC", width))}});
    return count_of(json["accessors"]) - 1;
  }

  // With keys at 0 and 1 s, unless others are given.
  void animate(const std::string& name, int node, const std::string& path, const std::string& interpolation,
               const std::vector<float>& values, const std::vector<float>& times = {0, 1}) {
    const int input = add(times, 1);
    const int output = add(values, path == "weights" ? 1 : (path == "rotation" ? 4 : 3));
    json["animations"].push_back(
        {{"name", name},
         {"samplers", {{{"input", input}, {"output", output}, {"interpolation", interpolation}}}},
         {"channels", {{{"sampler", 0}, {"target", {{"node", node}, {"path", path}}}}}}});
  }

  std::string glb() const {
    std::string header = json.dump();
    header.resize((header.size() + 3) / 4 * 4, ' ');
    const int size = count_of(header);
    return "glTF" + bytes_of<int>(std::array{2, 28 + size + count_of(data), size}) + "JSON" + header +
           bytes_of<int>(std::array{count_of(data), 0x004E4942}) + data;
  }
};

// A unit square in z = 0, as two triangles with a seam between them. Its corners, in the order of their first
// use, are (0, 0), (1, 0), (1, 1) and (0, 1). The first follows node 1, the next two node 2, which lies at
// (1, 0) under node 1, and the last both alike. A morph lifts (1, 1) along z.
inline GltfSample skinned_square() {
  GltfSample file;
  const nlohmann::json attributes{
      {"POSITION", file.add({0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0}, 3)},
      {"TEXCOORD_0", file.add({0, 1, 0.5, 1, 0.5, 0.5, 0.5, 0.25, 1, 0, 0.5, 0}, 2)},
      {"JOINTS_0",
       file.add<std::uint8_t>({0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0}, 4)},
      {"WEIGHTS_0",
       file.add({1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0.4, 0.4, 0, 0}, 4)}};
  const int places = file.add<std::uint16_t>({2, 4}, 1);
  const int lift = file.add({0, 0, 1, 0, 0, 1}, 3);
  file.json["accessors"][lift] = {{"componentType", 5126},
                                  {"count", 6},
                                  {"type", "VEC3"},
                                  {"sparse",
                                   {{"count", 2},
                                    {"indices", {{"bufferView", places}, {"componentType", 5123}}},
                                    {"values", {{"bufferView", lift}}}}}};
  file.json["meshes"] = {
      {{"primitives", {{{"attributes", attributes}, {"targets", {{{"POSITION", lift}}}}}}}}};
  const int binds = file.add(
      {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -1, 0, 0, 1}, 16);
  file.json["skins"] = {{{"joints", {1, 2}}, {"inverseBindMatrices", binds}}};
  // A skinned mesh ignores its own node's place.
  file.json["nodes"] = nlohmann::json::parse(
      R"([{"name": "square", "mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"children": [2]}, {"translation": [1, 0, 0]}])");
  file.json["scenes"] = {{{"nodes", {0, 1}}}};
  const float half = std::sqrt(0.5F);
  // The same quarter turn as (0, 0, half, half), which must not be reached the long way round.
  file.animate("bend", 2, "rotation", "LINEAR", {0, 0, 0, 1, 0, 0, -half, -half});
  file.animate("hop", 1, "translation", "STEP", {0, 0, 0, 0, 2, 0});
  // x = t³ for 2 s.
  file.animate("dash", 1, "translation", "CUBICSPLINE",
               {0, 0, 0, 0, 0, 0, 0, 0, 0, 12, 0, 0, 8, 0, 0, 0, 0, 0}, {0, 2});
  file.animate("lift", 0, "weights", "LINEAR", {0, 1});
  file.animate("grow", 1, "scale", "LINEAR", {1, 1, 1, 2, 1, 1}, {0.5, 1});
  return file;
}

inline std::string pc2_sample(int points, const std::vector<float>& numbers, float frames_per_sample = 1) {
  return std::string("POINTCACHE2\0", 12) + bytes_of<int>(std::array{1, points}) +
         bytes_of<float>(std::array{0.0F, frames_per_sample}) +
         bytes_of<int>(std::array{count_of(numbers) / 3 / points}) + bytes_of<float>(numbers);
}

}  // namespace yasps
