#include "engine/simulation/bodies/binding.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/generators.h"
#include "engine/geometry/point_locator.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

using Corners = std::array<Vec3, 4>;

SimplexMesh lattice_around(const SimplexMesh& mesh, int cells) {
  const Bounds bounds = bounds_of(mesh.vertices);
  const Vec3 size = 1.001 * bounds.size();
  std::array<int, 3> counts{};
  for (int axis = 0; axis < 3; ++axis)
    counts[axis] = std::max(1, static_cast<int>(std::lround(cells * size[axis] / max_abs(size))));
  SimplexMesh lattice = make_box(size, counts);
  for (Vec3& vertex : lattice.vertices) vertex += bounds.center();
  return lattice;
}

// Calls visit(point, volume) for a rule that is exact for quadratics, on pieces no longer than `spacing`.
template <class Visit>
void sample_tet(Corners corners, double spacing, const Visit& visit) {
  std::pair longest(0, 1);
  for (int k = 0; k < 16; ++k) {
    if (norm(corners[k / 4] - corners[k % 4]) > norm(corners[longest.first] - corners[longest.second]))
      longest = {k / 4, k % 4};
  }
  const auto [a, b] = longest;
  if (norm(corners[a] - corners[b]) > spacing) {
    Corners other = corners;
    corners[a] = other[b] = 0.5 * (other[a] + other[b]);
    sample_tet(corners, spacing, visit);
    sample_tet(other, spacing, visit);
    return;
  }
  const Vec3 middle = 0.25 * (corners[0] + corners[1] + corners[2] + corners[3]);
  for (const Vec3& corner : corners)
    visit(middle + (corner - middle) / std::sqrt(5.0),
          signed_volume(corners[0], corners[1], corners[2], corners[3]) / 4);
}

std::vector<double> handle_weights(const HostScope& host, const Instance& instance,
                                   const std::vector<Vec3>& handles) {
  const int count = count_of(handles);
  const std::optional<Argument>& given = instance.body->parameterization.weights;
  std::vector<double> weights;
  if (given) {
    Definition definition{instance.parts[0].definition->name};
    const ParameterSet set(host, definition, {{.name = given->name, .shape = Shape{count, 1}}}, {*given},
                           count_of(instance.body->instances), given->where);
    set.append(given->name, instance.sites(instance.parts[0].points), {}, weights);
    return weights;
  }
  // Franke and Nielson's weights fall to zero at the fifth-nearest handle, so they are continuous.
  constexpr int kInfluences = 4;
  for (const Vec3& point : instance.points) {
    std::vector<double> distances(count);
    for (int h = 0; h < count; ++h) distances[h] = std::max(norm(point - handles[h]), 1e-12);
    std::vector<double> sorted = distances;
    std::ranges::sort(sorted);
    const double reach = count > kInfluences
                             ? sorted[kInfluences] * (sorted[0] == sorted[kInfluences] ? 1.001 : 1)
                             : kInfinity;
    for (const double distance : distances)
      weights.push_back(std::pow(std::max(0.0, 1 / distance - 1 / reach), 2));
  }
  return weights;
}

}  // namespace

void bind_to_cage(ModelContext& context, Instance& instance, double density) {
  const BodySpec& body = *instance.body;
  const SimplexMesh& solid = instance.shape->mesh;
  if (solid.tets.empty())
    throw InputError(body.where, "body '", body.name, "' must be a solid to be put in a cage");
  const bool generated = !body.parameterization.cage;
  const SimplexMesh cage =
      generated ? lattice_around(solid, body.parameterization.lattice_cells)
                : prepare_shape(context, body, *body.parameterization.cage, ShapeNeed::elements)->mesh;
  const PointLocator locator(cage);

  std::vector<std::vector<double>> masses(cage.tets.size());
  const auto touch = [&](const PointLocator::Place& place) -> std::vector<double>& {
    masses[place.tet].resize(16);
    return masses[place.tet];
  };
  const Vec3 extent = bounds_of(cage.vertices).size();
  const double spacing = std::cbrt(extent.x * extent.y * extent.z * 6 / count_of(cage.tets));
  const double unit = density * determinant(instance.spec->linear);
  for (const auto& [a, b, c, d] : solid.tets) {
    sample_tet({solid.vertices[a], solid.vertices[b], solid.vertices[c], solid.vertices[d]}, spacing,
               [&](Vec3 point, double volume) {
                 const PointLocator::Place place = locator.locate(point);
                 for (int k = 0; k < 16; ++k)
                   touch(place)[k] += unit * volume * place.weights[k / 4] * place.weights[k % 4];
               });
  }
  std::vector<PointLocator::Place> places;
  for (const Vec3& vertex : solid.vertices) {
    touch(places.emplace_back(locator.locate(vertex)));
    if (std::ranges::min(places.back().weights) < -1) {
      throw InputError(
          body.parameterization.where, "vertex ", places.size() - 1, " of '", body.name, "', at ",
          text_of(vertex),
          " in its mesh, lies far outside the cage; the cage is placed as the mesh is, and must enclose it");
    }
  }

  // A lattice keeps only the cells, of six tets each, that the solid reaches.
  std::vector<int> kept;
  for (int t = 0; t < count_of(cage.tets); ++t) {
    const auto cell = std::span(masses).subspan(generated ? t / 6 * 6 : t, generated ? 6 : 1);
    if (!generated || std::ranges::any_of(cell, [](const auto& mass) { return !mass.empty(); }))
      kept.push_back(t);
  }
  Part& part = instance.parts[0];
  part.first_node_point = count_of(instance.points);
  std::vector<int> node_of(cage.vertices.size(), -1);
  for (const int t : kept) {
    Tet& tet = instance.proxy_tets.emplace_back();
    for (int k = 0; k < 4; ++k) {
      int& node = node_of[cage.tets[t][k]];
      if (node < 0) {
        node = count_of(part.nodes);
        part.nodes.push_back(instance.spec->place(cage.vertices[cage.tets[t][k]]));
        instance.points.push_back(part.nodes.back());
      }
      tet[k] = part.first_node_point + node;
    }
    if (!masses[t].empty()) instance.mass_elements.push_back({{tet.begin(), tet.end()}, masses[t]});
  }
  part.arity = 4;
  for (const auto& [tet, weights] : places) {
    for (const int corner : cage.tets[tet]) part.bound_nodes.push_back(node_of[corner]);
    part.weights.insert(part.weights.end(), weights.begin(), weights.end());
  }
}

void bind_to_handles(const HostScope& host, Instance& instance) {
  constexpr int kMostInfluences = 12;
  const ParameterizationUse& use = instance.body->parameterization;
  Part& part = instance.parts[0];
  for (const Vec3& handle : use.handles) part.nodes.push_back(instance.spec->place(handle));
  const std::vector<double> weights = handle_weights(host, instance, part.nodes);
  const std::size_t count = part.nodes.size();
  const auto row_of = [&](int point) { return std::span(weights).subspan(point * count, count); };
  for (const int point : part.points) {
    part.arity = std::max(part.arity, static_cast<int>(count - std::ranges::count(row_of(point), 0.0)));
  }
  if (part.arity > kMostInfluences)
    throw InputError(use.where, "a vertex may follow at most ", kMostInfluences, " handles, not ",
                     part.arity);
  for (const int point : part.points) {
    const std::span<const double> row = row_of(point);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    if (!(total > 0))
      throw InputError(use.where, "the weights of vertex ", point, " of '", instance.spec->name,
                       "' must have a positive sum");
    // Ascending, so that vertices with the same handles have the same Jacobian columns.
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(), [&](int h) { return row[h] != 0; });
    std::sort(order.begin(), order.begin() + part.arity);
    for (int k = 0; k < part.arity; ++k) {
      part.bound_nodes.push_back(order[k]);
      part.weights.push_back(row[order[k]] / total);
    }
  }
}

}  // namespace yasps
