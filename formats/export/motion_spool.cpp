#include "formats/export/motion_spool.h"

#include <algorithm>
#include <limits>

#include "engine/base/bytes.h"

namespace yasps {
namespace {

// As it is spooled: the images of the axes, and then of the origin.
using Transform = std::array<Vec3, 4>;

// A body that moves as a whole is written about its centre, which keeps its points precise and its pivot
// useful.
Transform transform_of(const Surface::Carrier& carrier, std::span<const Vec3> positions, int dimension) {
  const auto edges = [](const std::array<Vec3, 4>& x) { return Mat3{x[1] - x[0], x[2] - x[0], x[3] - x[0]}; };
  std::array<Vec3, 4> now;
  for (int k = 0; k < 4; ++k) now[k] = k > dimension ? now[0] + Vec3{0, 0, 1} : positions[carrier.slots[k]];
  const Mat3 axes = inverse(edges(carrier.corners)) * edges(now);
  return {axes.x, axes.y, axes.z, now[0]};
}

std::vector<std::size_t> place_offsets(std::span<const Surface> surfaces) {
  std::vector<std::size_t> offsets{0};
  for (const Surface& surface : surfaces)
    offsets.push_back(offsets.back() +
                      (surface.carrier ? sizeof(Transform) : surface.slots.size() * sizeof(SinglePoint)));
  return offsets;
}

// Gives the surface fixed points and maps if it only turns and slides, as far as single precision can tell.
bool fit_rigid_motion(const VertexSamples& points, SurfaceMotion& motion) {
  const auto round_off = [](std::span<const Vec3> x) {
    const Bounds box = bounds_of(x);
    return 4 * std::numeric_limits<float>::epsilon() * std::max(max_abs(box.low), max_abs(box.high));
  };
  std::vector<Vec3> centered = points.at(0);
  const double first_round_off = round_off(centered);
  const Vec3 center = centroid_of(centered);
  for (Vec3& point : centered) point -= center;
  std::vector<AffineMap> maps;
  for (std::size_t sample = 0; sample < points.frames.size(); ++sample) {
    const std::vector<Vec3> now = points.at(sample);
    const std::optional<AffineMap> map = rigid_map(centered, now, std::max(first_round_off, round_off(now)));
    if (!map) return false;
    maps.push_back(*map);
  }
  motion.fixed_points = std::move(centered);
  motion.maps = std::move(maps);
  return true;
}

}  // namespace

std::string single_bytes(std::span<const Vec3> vectors) {
  std::vector<SinglePoint> points(vectors.size());
  std::ranges::transform(vectors, points.begin(), single_point);
  return bytes_of<SinglePoint>(points);
}

VertexSamples samples_in(FrameSpool& spool, std::size_t offset, std::size_t vertices) {
  return {spool.frames(), [&spool, offset, vertices](std::size_t sample) {
            std::vector<Vec3> vectors;
            for (const auto& [x, y, z] : spool.read<SinglePoint>(sample, offset, vertices))
              vectors.push_back({x, y, z});
            return vectors;
          }};
}

std::vector<Vec3> SurfaceMotion::at(std::size_t sample) const {
  if (points.at) return points.at(sample);
  std::vector<Vec3> placed = fixed_points;
  if (maps.empty()) return placed;
  for (Vec3& point : placed) point = maps[sample].linear * point + maps[sample].translation;
  return placed;
}

MotionSpool::MotionSpool(const std::filesystem::path& path, int last_kept, const SceneSpec& spec,
                         std::span<const Surface> surfaces, std::vector<Vec3> first_positions)
    : spec_(&spec),
      surfaces_(surfaces),
      first_positions_(std::move(first_positions)),
      offsets_(place_offsets(surfaces)),
      places_(path, offsets_.back(), last_kept) {
  for (const BodySpec& body : spec.bodies)
    is_scripted_.resize(is_scripted_.size() + body.instances.size(), body.motion.has_value());
}

void MotionSpool::add(const Frame& frame) {
  std::string record;
  for (const Surface& surface : surfaces_) {
    if (surface.carrier) {
      record += bytes_of<Vec3>(transform_of(*surface.carrier, frame.positions, spec_->dimension));
      continue;
    }
    std::vector<Vec3> points;
    for (const int slot : surface.slots) points.push_back(frame.positions[slot]);
    record += single_bytes(points);
  }
  places_.add(frame.number, record);
}

SurfaceMotion MotionSpool::read(std::size_t index) {
  const Surface& surface = surfaces_[index];
  SurfaceMotion motion{places_.frames()};
  if (surface.carrier) {
    for (const Vec3& vertex : surface.carrier->vertices)
      motion.fixed_points.push_back(vertex - surface.carrier->corners[0]);
    for (std::size_t sample = 0; sample < motion.frames.size(); ++sample) {
      const auto [x, y, z, origin] = places_.read<Transform>(sample, offsets_[index], 1)[0];
      motion.maps.push_back({transpose({x, y, z}), origin});
    }
    return motion;
  }
  VertexSamples points = samples_in(places_, offsets_[index], surface.slots.size());
  // Points alone, or on a line, may not tell how a body has turned.
  const bool may_be_rigid = is_scripted_[surface.instance] && !surface.triangles.empty();
  if (!surface.moves) {
    motion.fixed_points = points.at(0);
  } else if (!may_be_rigid || !fit_rigid_motion(points, motion)) {
    motion.points = std::move(points);
  }
  return motion;
}

}  // namespace yasps
