#include "formats/scene/view_reader.h"

#include <algorithm>

namespace yasps {
namespace {

CameraSpec read_camera(const YamlNode* map, const Numbers& numbers) {
  const Fields fields(map, "camera");
  const auto point = [&](const YamlNode& node) {
    if (node.items.size() != 3) return numbers.vector(node);
    const std::vector<double> v = numbers.array(node, kVector3);
    return Vec3{v[0], v[1], v[2]};
  };
  CameraSpec camera;
  if (const auto* node = fields["position"]) camera.position = point(*node);
  if (const auto* node = fields["target"]) camera.target = point(*node);
  if (camera.position && camera.target && norm(*camera.position - *camera.target) == 0)
    throw InputError(map->where(), "the camera's `position` and `target` must differ");
  if (const auto* node = fields["fov"])
    camera.field_of_view = numbers.positive(*node) * (numbers.angle_unit() / (kPi / 180));
  if (camera.field_of_view < 1 || camera.field_of_view > 150)
    throw InputError(fields["fov"]->where(), numbers.angle_unit() == 1
                                                 ? "`fov` is in radians here, from 0.02 to 2.6"
                                                 : "`fov` is in degrees, from 1 to 150");
  return camera;
}

}  // namespace

ViewSpec read_view(const YamlNode* camera, const YamlNode* view, const Numbers& numbers) {
  constexpr int kMostPixels = 8192;
  const Fields fields(view, "view");
  ViewSpec spec{read_camera(camera, numbers)};
  if (const auto* node = fields["size"]) {
    if (items_of(*node).size() != 2) throw InputError(node->where(), "`size` is [WIDTH, HEIGHT], in pixels");
    for (int k = 0; k < 2; ++k) spec.size[k] = numbers.integer(*node->items[k], 16, kMostPixels);
  }
  if (const auto* node = fields["field"]) {
    spec.field = read_word(*node);
    spec.field_where = node->where();
  }
  if (const auto* node = fields["range"]) {
    const std::vector<double> ends = numbers.array(*node, {2, 1});
    if (ends[0] >= ends[1]) throw InputError(node->where(), "`range` is [LOWEST, HIGHEST]");
    spec.range = {ends[0], ends[1]};
  }
  for (const auto& [key, flag] : {std::pair("wireframe", &spec.wireframe),
                                  {"contacts", &spec.contacts},
                                  {"pins", &spec.pins},
                                  {"ground", &spec.ground}}) {
    if (const auto* node = fields[key]) *flag = read_flag(*node);
  }
  if (fields["cut"] != nullptr) spec.cut_axis = fields.choice("cut");
  if (const auto* node = fields["cut_at"]) spec.cut_share = numbers.number(*node);
  if (const auto* node = fields["memory"]) spec.timeline_mib = numbers.positive(*node);
  return spec;
}

Color read_color(const YamlNode& node, const Numbers& numbers) {
  Color color{0, 0, 0, 1};
  const std::string hex = node.scalar.substr(node.scalar.starts_with('#') ? 1 : 0);
  bool valid = (hex.size() == 6 || hex.size() == 8) &&
               hex.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
  for (std::size_t k = 0; valid && 2 * k < hex.size(); ++k)
    color[k] = static_cast<float>(std::stoi(hex.substr(2 * k, 2), nullptr, 16)) / 255;
  if (node.items.size() == 3 || node.items.size() == 4) {
    for (std::size_t k = 0; k < node.items.size(); ++k)
      color[k] = static_cast<float>(numbers.non_negative(*node.items[k]));
    valid = std::ranges::max(color) <= 1;
  }
  if (!valid)
    throw InputError(
        node.where(),
        "a colour is [r, g, b] or [r, g, b, opacity], each from 0 to 1, or \"#rrggbb\" in quotes");
  return color;
}

}  // namespace yasps
