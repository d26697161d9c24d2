#include "engine/simulation/bodies/saved_frames.h"

#include <algorithm>
#include <cstring>

namespace yasps {
namespace {

// A smaller change of the radius is round-off.
constexpr double kSameWithin = 1e-9;

template <class T>
T read_at(const std::string& bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void write_at(std::string& bytes, std::size_t index, const T& value) {
  std::memcpy(bytes.data() + index * sizeof(T), &value, sizeof(T));
}

Vec3 coordinates_in(const std::array<Vec3, 4>& frame, Vec3 point) {
  const std::array<double, 4> weights = barycentric(frame, point);
  return {weights[1], weights[2], weights[3]};
}

// The way between two vertices, in the coordinates of the saved points, is `scale` times what it is in those
// of the present ones.
void rescale_frame(const Instance& instance, SavedWorld& saved) {
  const int vertices = instance.vertex_count();
  if (!instance.uniform_strain || vertices == 0) return;
  const Tet& corners = instance.proxy_tets[0];
  const int dimension = instance.shape->dimension;
  const auto saved_at = [&](int point) {
    return read_at<Vec3>(saved.at("bodies/previous"), instance.slots[point]);
  };
  const std::array before{saved_at(corners[0]), saved_at(corners[1]), saved_at(corners[2]),
                          dimension == 2 ? saved_at(corners[0]) + Vec3{0, 0, 1} : saved_at(corners[3])};
  const std::array<Vec3, 4> now = instance.rest_tet(corners);
  const std::span<const Vec3> rest = std::span(instance.points).first(vertices);
  const int furthest = static_cast<int>(
      std::ranges::max_element(rest, {}, [&](Vec3 point) { return norm(point - rest[0]); }) - rest.begin());
  if (furthest == 0) return;
  const double scale =
      norm(coordinates_in(before, saved_at(furthest)) - coordinates_in(before, saved_at(0))) /
      norm(coordinates_in(now, rest[furthest]) - coordinates_in(now, rest[0]));
  if (!(std::fabs(scale - 1) > kSameWithin)) return;

  for (const char* name :
       {"bodies/previous", "bodies/velocity", "integrator/older positions", "integrator/older velocities"}) {
    std::string& bytes = saved.at(name);
    const Vec3 center = read_at<Vec3>(bytes, instance.slots[corners[0]]);
    for (int k = 1; k <= dimension; ++k) {
      const int slot = instance.slots[corners[k]];
      write_at(bytes, slot, center + scale * (read_at<Vec3>(bytes, slot) - center));
    }
  }
}

}  // namespace

void rescale_saved_frames(const BodyModel& bodies, SavedWorld& saved) {
  for (const Instance& instance : bodies.instances()) rescale_frame(instance, saved);
}

}  // namespace yasps
