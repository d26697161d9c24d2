#include "formats/export/usd_writer.h"

#include <algorithm>

#include "formats/export/usd_prim.h"
#include "formats/export/usd_text.h"

namespace yasps {
namespace {

constexpr std::string_view kVelocityField = "velocity";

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
    offsets.push_back(offsets.back() + (has_them ? surface.slots.size() * sizeof(SinglePoint) : 0));
  }
  return offsets;
}

std::string layer_header(const SceneSpec& spec, std::span<const int> frames) {
  const std::string rate = exact_decimal(1 / spec.time.at_frame(1));
  return text(kUsdSignature, "(\ndefaultPrim = \"scene\"\nmetersPerUnit = 1\nupAxis = \"",
              spec.z_is_up() ? "Z" : "Y", "\"\nstartTimeCode = ", frames.front(),
              "\nendTimeCode = ", frames.back(), "\ntimeCodesPerSecond = ", rate,
              "\nframesPerSecond = ", rate, "\n)\n");
}

}  // namespace

UsdWriter::UsdWriter(MotionSpool& spool, const std::filesystem::path& velocities, int last_kept,
                     const CellMesh& cells)
    : spool_(&spool),
      field_rows_(field_rows(cells, spool.first_positions().size())),
      velocity_offsets_(velocity_offsets(spool.surfaces(), field_rows_)),
      // A scene's own field of that name hides the vertices' velocities.
      has_velocities_(velocity_offsets_.back() > 0 &&
                      std::ranges::count(spool.spec().fields, kVelocityField, &FieldSpec::name) == 0),
      velocities_(velocities, velocity_offsets_.back(), last_kept) {}

void UsdWriter::add_velocities(const Frame& frame) {
  const auto field = std::ranges::find(frame.fields, kVelocityField, &Field::name);
  if (!has_velocities_ || field == frame.fields.end()) return;
  std::vector<Vec3> record;
  for (std::size_t s = 0; s < spool_->surfaces().size(); ++s) {
    if (velocity_offsets_[s] == velocity_offsets_[s + 1]) continue;
    for (const int slot : spool_->surfaces()[s].slots) {
      const double* velocity = &field->values[3 * static_cast<std::size_t>(field_rows_[slot])];
      record.push_back({velocity[0], velocity[1], velocity[2]});
    }
  }
  velocities_.add(frame.number, single_bytes(record));
}

void UsdWriter::write(const std::filesystem::path& path) {
  if (spool_->frames().empty()) return;
  const std::span<const Surface> surfaces = spool_->surfaces();
  const std::vector<Color> colors = instance_colors(spool_->spec(), surfaces, spool_->first_positions());
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const Surface& surface : surfaces) names.push_back(usd::new_identifier(surface.name, taken));
  const std::string scope = usd::new_identifier("materials", taken);
  const std::string scope_path = "/scene/" + scope;

  write_file_atomically(path, [&](OutputFile& file) {
    file.append(layer_header(spool_->spec(), spool_->frames()) + "\ndef Xform \"scene\"\n{\n");
    // Bodies of one colour share a material, which is named after the first.
    std::map<Color, std::string> materials;
    for (std::size_t s = 0; s < surfaces.size(); ++s) {
      const Surface& surface = surfaces[s];
      const Color& color = colors[surface.instance];
      UsdBody body{&surface, names[s], color,
                   scope_path + "/" + materials.try_emplace(color, names[s]).first->second,
                   shared_normals(surface, spool_->first_positions())};
      SurfaceMotion motion = spool_->read(s);
      body.frames = motion.frames;
      body.fixed_points = std::move(motion.fixed_points);
      body.poses = poses_of(motion.maps);
      body.points = std::move(motion.points);
      // A frame without its own would take a neighbour's.
      if (body.points.at && velocity_offsets_[s] < velocity_offsets_[s + 1] &&
          velocities_.frames() == spool_->frames())
        body.velocities = samples_in(velocities_, velocity_offsets_[s], surface.slots.size());
      write_usd_body(file, body);
    }
    file.append("\ndef Scope \"" + scope + "\"\n{\n");
    for (const auto& [color, name] : materials) file.append(usd_material(scope_path, name, color));
    file.append("}\n}\n");
  });
}

}  // namespace yasps
