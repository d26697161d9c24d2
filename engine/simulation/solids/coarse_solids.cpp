#include "engine/simulation/solids/coarse_solids.h"

#include <algorithm>
#include <iomanip>

#include "engine/geometry/mass_properties.h"

namespace yasps {
namespace {

// Its length, in thicknesses, from which bending matters.
constexpr double kSlender = 3.5;
// Its edges, in thicknesses, from which a beam has about half its right sag or less.
constexpr double kCoarse = 0.7;

}  // namespace

void note_if_coarse(const ModelContext& context, const Instance& instance) {
  const BodyShape& shape = *instance.shape;
  const auto has_vertex_dofs = [](const Part& part) { return !part.definition->vertex_dofs.empty(); };
  if (instance.body->order || shape.quadratic || !instance.is_free() ||
      std::ranges::none_of(instance.parts, has_vertex_dofs))
    return;
  // That of a strip, or between those of a plate and a beam.
  const double thickness = (shape.dimension == 2 ? 2 : 3.5) * instance.volume / instance.boundary();
  const auto [cells, corners] = mass_elements(shape);
  double edge = 0;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    const std::size_t first = k - k % corners;
    for (std::size_t other = first; other < k; ++other) {
      edge += norm(instance.points[cells[k]] - instance.points[cells[other]]) *
              simplex_measure(instance.points, cells.subspan(first, corners));
    }
  }
  edge /= instance.volume * corners * (corners - 1) / 2;
  if (!(instance.size() > kSlender * thickness && edge > kCoarse * thickness)) return;
  context.warn(
      text(instance.body->where.prefix(), "body '", instance.body->name, "' is about ", std::setprecision(2),
           thickness, " m thick and its edges are about ", edge,
           " m long, so it is much too stiff in bending; give it `order: 2` or a finer mesh, or state "
           "`order: 1` if that does not matter"));
}

}  // namespace yasps
