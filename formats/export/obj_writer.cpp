#include "formats/export/obj_writer.h"

#include <numeric>

#include "engine/base/text.h"

namespace yasps {

std::string obj_text(std::span<const Surface> surfaces, std::span<const Vec3> positions) {
  std::string result(kObjSignature);
  int first = 1;
  int first_uv = 1;
  const auto write_cells = [&](char tag, std::span<const int> corners, std::size_t arity,
                               std::span<const int> uvs = {}) {
    for (std::size_t k = 0; k < corners.size(); ++k) {
      if (k % arity == 0) result += tag;
      result.append(" ").append(std::to_string(first + corners[k]));
      if (!uvs.empty() && uvs[k] >= 0) result.append("/").append(std::to_string(first_uv + uvs[k]));
      if (k % arity == arity - 1) result += '\n';
    }
  };
  for (const Surface& surface : surfaces) {
    result += "o " + surface.name + "\n";
    for (const int slot : surface.slots) {
      result += 'v';
      for (int axis = 0; axis < 3; ++axis) result.append(" ").append(exact_decimal(positions[slot][axis]));
      result += '\n';
    }
    for (const Vec3& uv : surface.uvs)
      result += "vt " + exact_decimal(uv.x) + " " + exact_decimal(uv.y) + "\n";
    write_cells('f', flat(surface.triangles), 3, flat(surface.texture));
    write_cells('l', flat(surface.edges), 2);
    write_cells('p', surface.points, 1);
    first += count_of(surface.slots);
    first_uv += count_of(surface.uvs);
  }
  return result;
}

std::string obj_text(const std::string& name, const SimplexMesh& mesh) {
  Surface surface{name, std::vector<int>(mesh.vertices.size()), mesh.triangles, mesh.edges, {}};
  std::iota(surface.slots.begin(), surface.slots.end(), 0);
  return obj_text({&surface, 1}, mesh.vertices);
}

}  // namespace yasps
