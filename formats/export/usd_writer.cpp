#include "formats/export/usd_writer.h"

#include <algorithm>

#include "formats/export/usd_prim.h"
#include "formats/export/usd_text.h"

namespace yasps {
namespace {

// What is spooled. USD's points are floats, and its transforms doubles: here the images of the axes, and then
// of the origin.
using Point = std::array<float, 3>;
using Transform = std::array<Vec3, 4>;

constexpr std::string_view kVelocityField = "velocity";

Point point_of(Vec3 v) { return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)}; }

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
                      (surface.carrier ? sizeof(Transform) : surface.slots.size() * sizeof(Point)));
  return offsets;
}

std::vector<int> field_rows(const CellMesh& cells, std::size_t slots) {
  std::vector<int> rows(slots, -1);
  for (int row = 0; row < count_of(cells.slots); ++row) rows[cells.slots[row]] = row;
  return rows;
}

// Points that move have velocities, unless they are of a collision mesh alone, which has no fields.
std::vector<std::size_t> velocity_offsets(std::span<const Surface> surfaces, std::span<const int> rows) {
  std::vector<std::size_t> offsets{0};
  for (const Surface& surface : surfaces) {
    const bool has_them = surface.moves && !surface.carrier &&
                          std::ranges::all_of(surface.slots, [&](int slot) { return rows[slot] >= 0; });
    offsets.push_back(offsets.back() + (has_them ? surface.slots.size() * sizeof(Point) : 0));
  }
  return offsets;
}

template <class T>
void append_bytes(std::string& record, const T& value) {
  record.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

VertexSamples samples_in(FrameSpool& spool, std::size_t offset, std::size_t vertices) {
  return {spool.frames(), [&spool, offset, vertices](std::size_t sample) {
            std::vector<Vec3> vectors;
            for (const auto& [x, y, z] : spool.read<Point>(sample, offset, vertices))
              vectors.push_back({x, y, z});
            return vectors;
          }};
}

// Gives the body fixed points and poses if it only turns and slides, as far as single precision can tell.
bool fit_rigid_motion(const VertexSamples& points, UsdBody& body) {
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
  body.fixed_points = std::move(centered);
  body.poses = poses_of(maps);
  return true;
}

std::string layer_header(const SceneSpec& spec, std::span<const int> frames) {
  const std::string rate = exact_decimal(1 / spec.time.at_frame(1));
  return text(kUsdSignature, "(\ndefaultPrim = \"scene\"\nmetersPerUnit = 1\nupAxis = \"",
              spec.z_is_up() ? "Z" : "Y", "\"\nstartTimeCode = ", frames.front(),
              "\nendTimeCode = ", frames.back(), "\ntimeCodesPerSecond = ", rate,
              "\nframesPerSecond = ", rate, "\n)\n");
}

}  // namespace

UsdWriter::UsdWriter(const Spools& spools, const SceneSpec& spec, std::span<const Surface> surfaces,
                     const CellMesh& cells, std::vector<Vec3> first_positions)
    : spec_(&spec),
      surfaces_(surfaces),
      first_positions_(std::move(first_positions)),
      field_rows_(field_rows(cells, first_positions_.size())),
      place_offsets_(place_offsets(surfaces)),
      velocity_offsets_(velocity_offsets(surfaces, field_rows_)),
      // A scene's own field of that name hides the vertices' velocities.
      has_velocities_(velocity_offsets_.back() > 0 &&
                      std::ranges::count(spec.fields, kVelocityField, &FieldSpec::name) == 0),
      places_(spools.places, place_offsets_.back(), spools.last_kept),
      velocities_(spools.velocities, velocity_offsets_.back(), spools.last_kept) {}

void UsdWriter::add(const Frame& frame) {
  std::string record;
  for (const Surface& surface : surfaces_) {
    if (surface.carrier) {
      append_bytes(record, transform_of(*surface.carrier, frame.positions, spec_->dimension));
    } else {
      for (const int slot : surface.slots) append_bytes(record, point_of(frame.positions[slot]));
    }
  }
  places_.add(frame.number, record);

  const auto field = std::ranges::find(frame.fields, kVelocityField, &Field::name);
  if (!has_velocities_ || field == frame.fields.end()) return;
  record.clear();
  for (std::size_t s = 0; s < surfaces_.size(); ++s) {
    if (velocity_offsets_[s] == velocity_offsets_[s + 1]) continue;
    for (const int slot : surfaces_[s].slots) {
      const double* velocity = &field->values[3 * static_cast<std::size_t>(field_rows_[slot])];
      append_bytes(record, point_of({velocity[0], velocity[1], velocity[2]}));
    }
  }
  velocities_.add(frame.number, record);
}

void UsdWriter::sync() {
  places_.sync();
  velocities_.sync();
}

void UsdWriter::read_motion(std::size_t index, bool is_scripted, UsdBody& body) {
  const Surface& surface = surfaces_[index];
  body.frames = places_.frames();
  if (surface.carrier) {
    for (const Vec3& vertex : surface.carrier->vertices)
      body.fixed_points.push_back(vertex - surface.carrier->corners[0]);
    std::vector<AffineMap> maps;
    for (std::size_t sample = 0; sample < body.frames.size(); ++sample) {
      const auto [x, y, z, origin] = places_.read<Transform>(sample, place_offsets_[index], 1)[0];
      maps.push_back({transpose({x, y, z}), origin});
    }
    body.poses = poses_of(maps);
    return;
  }
  VertexSamples points = samples_in(places_, place_offsets_[index], surface.slots.size());
  if (!surface.moves) {
    body.fixed_points = points.at(0);
    return;
  }
  // Points alone, or on a line, may not tell how a body has turned.
  if (is_scripted && !surface.triangles.empty() && fit_rigid_motion(points, body)) return;
  body.points = std::move(points);
  // A frame without its own would take a neighbour's.
  if (velocity_offsets_[index] < velocity_offsets_[index + 1] && velocities_.frames() == places_.frames())
    body.velocities = samples_in(velocities_, velocity_offsets_[index], surface.slots.size());
}

void UsdWriter::write(const std::filesystem::path& path) {
  if (places_.frames().empty()) return;
  std::vector<bool> is_scripted;
  for (const BodySpec& body : spec_->bodies)
    is_scripted.resize(is_scripted.size() + body.instances.size(), body.motion.has_value());
  const std::vector<Color> colors = instance_colors(*spec_, surfaces_, first_positions_);
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const Surface& surface : surfaces_) names.push_back(usd::new_identifier(surface.name, taken));
  const std::string scope = usd::new_identifier("materials", taken);
  const std::string scope_path = "/scene/" + scope;

  write_file_atomically(path, [&](OutputFile& file) {
    file.append(layer_header(*spec_, places_.frames()) + "\ndef Xform \"scene\"\n{\n");
    // Bodies of one colour share a material, which is named after the first.
    std::map<Color, std::string> materials;
    for (std::size_t s = 0; s < surfaces_.size(); ++s) {
      const Surface& surface = surfaces_[s];
      const Color& color = colors[surface.instance];
      UsdBody body{&surface, names[s], color,
                   scope_path + "/" + materials.try_emplace(color, names[s]).first->second,
                   shared_normals(surface, first_positions_)};
      read_motion(s, is_scripted[surface.instance], body);
      write_usd_body(file, body);
    }
    file.append("\ndef Scope \"" + scope + "\"\n{\n");
    for (const auto& [color, name] : materials) file.append(usd_material(scope_path, name, color));
    file.append("}\n}\n");
  });
}

}  // namespace yasps
