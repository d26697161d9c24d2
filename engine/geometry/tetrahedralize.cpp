#include "engine/geometry/tetrahedralize.h"

#include <cstring>

#include "engine/base/bytes.h"
#include "engine/base/error.h"
#include "engine/geometry/tetgen_process.h"
#include "engine/geometry/topology.h"

namespace yasps {

SimplexMesh tetrahedralize(const SimplexMesh& source, const TetOptions& options, const DiskCache& cache,
                           const std::function<void()>& check_surface) {
  // TetGen would take a vertex that no triangle uses for a point to include.
  std::vector<int> numbers = used_vertices(flat(source.triangles));
  SimplexMesh surface{.triangles = source.triangles};
  for (const int v : numbers) surface.vertices.push_back(source.vertices[v]);
  for (Triangle& triangle : surface.triangles) {
    for (int& v : triangle) v = lower_bound_index(numbers.data(), 0, count_of(numbers), v);
  }

  // p: a surface; A: number the regions; M: merge nothing; J: keep every vertex; Y: do not split the surface.
  std::string switches = options.keep_surface ? "pAMJQY" : "pAMJQ";
  // TetGen reads an exponent after `a`, but not after `q`.
  if (options.quality > 0) switches += "q" + exact_decimal(std::min(options.quality, 9999.0));
  if (options.max_volume > 0) switches += "a" + exact_decimal(options.max_volume);
  // Entries whose recipe does not name the locale may have been made with 1.5 read as 1.
  const std::string recipe = text("C locale ", switches, " ", surface.vertices.size(), " ") +
                             bytes_of(flat(surface.vertices)) + bytes_of(flat(surface.triangles));
  const std::string bytes = cache.fetch("tets", recipe, [&] {
    check_surface();
    return run_tetgen(surface, switches);
  });

  int count = 0;
  std::memcpy(&count, bytes.data(), sizeof(count));
  std::vector<Vec3> points(count);
  const std::size_t tets_at = sizeof(count) + count * sizeof(Vec3);
  SimplexMesh solid{.vertices = source.vertices,
                    .tets = std::vector<Tet>((bytes.size() - tets_at) / sizeof(Tet)),
                    .groups = source.groups};
  if (solid.tets.empty()) throw ModelError("the surface encloses no volume");
  std::memcpy(static_cast<void*>(points.data()), bytes.data() + sizeof(count), count * sizeof(Vec3));
  std::memcpy(solid.tets.data(), bytes.data() + tets_at, solid.tets.size() * sizeof(Tet));
  // It also lists points that it added and then took out again.
  const int own = count_of(numbers);
  numbers.resize(count);
  for (const int v : used_vertices(flat(solid.tets))) {
    if (v < own) continue;
    numbers[v] = count_of(solid.vertices);
    solid.vertices.push_back(points[v]);
  }
  for (Tet& tet : solid.tets) {
    for (int& v : tet) v = numbers[v];
  }
  return solid;
}

}  // namespace yasps
