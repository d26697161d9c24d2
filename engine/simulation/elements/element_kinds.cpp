#include "engine/simulation/elements/element_kinds.h"

#include <numeric>

#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// Outward, or nothing if it is open.
std::vector<Triangle> closed_surface(const SimplexMesh& mesh) {
  if (!mesh.tets.empty()) return mesh.triangles;
  std::vector<Triangle> surface =
      why_not_closed(mesh.triangles).empty() ? mesh.triangles : std::vector<Triangle>();
  orient_outward(mesh.vertices, surface);
  return surface;
}

}  // namespace

Over resolve(Over over, const Instance& instance) {
  if (over == Over::elements) {
    constexpr std::array kKinds{Over::vertices, Over::edges, Over::triangles, Over::tets};
    over = kKinds[static_cast<int>(instance.shape->elements)];
  }
  return over == Over::triangles && instance.shape->dimension == 2 ? Over::tets : over;
}

int corner_count(Over over, int dimension) {
  const std::array counts{1, 2, 3, 4, dimension + 1, 1, 0, dimension, 3, 6};
  return counts[static_cast<int>(over)];
}

std::vector<int> element_corners(const Instance& instance, Over over) {
  over = resolve(over, instance);
  const bool planar = instance.shape->dimension == 2;
  const SimplexMesh& mesh = instance.shape->mesh;
  const auto listed = [](const auto& cells) {
    return std::vector<int>(flat(cells).begin(), flat(cells).end());
  };
  switch (over) {
    case Over::edges:
      return listed(!mesh.edges.empty()
                        ? mesh.edges
                        : (mesh.tets.empty() ? edges_of(mesh.triangles) : edges_of(mesh.tets)));
    case Over::triangles: return listed(mesh.triangles);
    case Over::hinges: return planar ? std::vector<int>() : listed(hinges_of(mesh.triangles));
    case Over::patches: return planar ? std::vector<int>() : listed(patches_of(mesh.triangles));
    case Over::bends: return listed(bends_of(mesh.edges));
    case Over::surface: return planar ? listed(instance.shape->outline) : listed(closed_surface(mesh));
    case Over::tets:
      if (!planar) return listed(instance.proxy_tets.empty() ? mesh.tets : instance.proxy_tets);
      if (instance.proxy_tets.empty()) return listed(mesh.triangles);
      return {instance.proxy_tets[0].begin(), instance.proxy_tets[0].begin() + 3};
    default: {
      std::vector<int> all(mesh.vertices.size());
      std::iota(all.begin(), all.end(), 0);
      return all;
    }
  }
}

}  // namespace yasps
