#include "engine/simulation/report/field_report.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/mass_properties.h"
#include "engine/geometry/planar.h"
#include "engine/symbolic/derivatives.h"

namespace yasps {
namespace {

constexpr int kMaterialWidth = 1 + 9;

std::pair<std::span<const int>, int> cells_of(const Instance& instance) {
  return instance.is_plane() ? std::pair(std::span<const int>(), 1) : mass_elements(*instance.shape);
}

// Those cells, and then the lines that a body without DOFs may have beside its triangles.
template <class Visit>
void for_each_cell(const Instance& instance, const Visit& visit) {
  const auto [cells, arity] = cells_of(instance);
  for (std::size_t k = 0; k < cells.size(); k += arity) visit(cells.subspan(k, arity));
  if (arity != 3) return;
  for (const Edge& edge : instance.shape->mesh.edges) visit(edge);
}

int vertices_of(const Instance& instance) { return instance.is_plane() ? 0 : instance.vertex_count(); }

// With a sign for a cell that fills space.
double measure_of(std::span<const Vec3> x, std::span<const int> cell, int dimension) {
  if (count_of(cell) <= dimension) return simplex_measure(x, cell);
  return dimension == 2 ? signed_area(x[cell[0]], x[cell[1]], x[cell[2]])
                        : signed_volume(x[cell[0]], x[cell[1]], x[cell[2]], x[cell[3]]);
}

// The energy, and Σ ∂E/∂x (x - x₀)' over the corners, which is Cauchy's stress times the present volume
// whatever the formula. For a whole body, the columns of a square DOF such as A are the edges.
Matrix energy_and_virial(const ElementSet& elements, Expr energy, int dimension) {
  Matrix virial(kMatrix3);
  for (const auto& [corners, from_first] : elements.stress_carriers()) {
    const Matrix forces = reshape(jacobian({&energy, 1}, corners.entries()), corners.shape());
    for (int k = 0; k < corners.rows(); ++k) {
      const Matrix part =
          outer(row(forces, k), from_first ? row(corners, k) - row(corners, 0) : row(corners, k));
      for (int e = 0; e < part.size(); ++e) virial(e / dimension, e % dimension) += part[e];
    }
  }
  std::vector<Expr> entries = virial.entries();
  entries.insert(entries.begin(), energy);
  return Matrix::vector(entries);
}

double von_mises(const Mat3& stress) {
  const Mat3 deviator = 0.5 * (stress + transpose(stress)) - trace(stress) / 3 * Mat3::identity();
  return std::sqrt(1.5 * (squared_norm(deviator.x) + squared_norm(deviator.y) + squared_norm(deviator.z)));
}

// For each cell of a body that moves as a whole or in a cage, the proxy tet that carries it.
std::vector<int> carrying_tets(const Instance& instance) {
  const auto [cells, arity] = cells_of(instance);
  std::vector<int> carriers(cells.size() / arity);
  if (instance.uniform_strain) return carriers;
  const Part& part = instance.parts[0];
  std::map<Tet, int> by_nodes;
  for (int t = 0; t < count_of(instance.proxy_tets); ++t) by_nodes[instance.proxy_tets[t]] = t;
  for (std::size_t c = 0; c < carriers.size(); ++c) {
    Tet nodes{};
    for (int k = 0; k < 4; ++k) nodes[k] = part.first_node_point + part.bound_nodes[4 * cells[c * arity] + k];
    carriers[c] = by_nodes.at(nodes);
  }
  return carriers;
}

// For each element of one kind, in the user's order, the cells that it stands for or touches.
std::vector<std::vector<int>> cells_of_elements(const Instance& instance, const ElementKind& kind,
                                                int count) {
  const auto [cells, arity] = cells_of(instance);
  const int cell_count = count_of(cells) / arity;
  std::vector<std::vector<int>> result(count);
  if (kind.is_whole_body) {
    std::vector<int> all(cell_count);
    std::iota(all.begin(), all.end(), 0);
    result.assign(count, all);
  } else if (kind.uses_proxy_tets && !instance.proxy_tets.empty()) {
    const std::vector<int> carriers = carrying_tets(instance);
    for (int c = 0; c < cell_count; ++c) result[carriers[c]].push_back(c);
  } else if (const std::vector<int> corners = kind.list(instance);
             std::ranges::equal(corners, cells) || (kind.follows_triangles && arity == 3)) {
    for (int c = 0; c < cell_count; ++c) result[c] = {c};
  } else {
    // Those that have its first two corners, or its only one.
    std::vector<std::vector<int>> around(instance.vertex_count());
    for (int k = 0; k < count_of(cells); ++k) around[cells[k]].push_back(k / arity);
    const int each = kind.corner_count(instance.shape->dimension);
    for (int e = 0; e < count; ++e) {
      std::ranges::set_intersection(around[corners[e * each]],
                                    around[corners[e * each + std::min(1, each - 1)]],
                                    std::back_inserter(result[e]));
    }
  }
  return result;
}

}  // namespace

FieldReport::FieldReport(ModelContext& context, const BodyModel& bodies, const BodyEnergies& energies,
                         UserPrimitives& primitives)
    : context_(&context), bodies_(&bodies), energies_(&energies) {
  for (const Instance& instance : bodies.instances()) {
    first_vertex_.push_back(first_vertex_.back() + vertices_of(instance));
    first_cell_.push_back(first_cell_.back());
    for_each_cell(instance, [&](std::span<const int> /*cell*/) { ++first_cell_.back(); });
  }
  for (const FieldSpec& spec : context.spec().fields)
    located(spec.where, [&] { add_user_field(spec, primitives); });
}

void FieldReport::add_user_field(const FieldSpec& spec, UserPrimitives& primitives) {
  UserField& field = user_fields_.emplace_back(UserField{&spec});
  if (spec.primitive)
    return field.sources.push_back({nullptr, &primitives.attribute_of(*spec.primitive, spec.value)});
  if (spec.energy) {
    for (const BodyEnergies::Term& term : energies_->terms()) {
      if (term.fields.contains(&spec)) field.sources.push_back({term.elements, term.fields.at(&spec)});
    }
    if (field.sources.empty())
      throw InputError(spec.energy->where, "no body has an energy '", spec.energy->name, "'");
  }
  std::map<const ElementKind*, std::vector<const Instance*>> by_kind;
  for (const Instance& instance : bodies_->instances()) {
    const ElementKind& kind = element_kind(spec.over).on(instance);
    if (!spec.energy && instance.is_dynamic() && !kind.is_whole_body && !kind.list(instance).empty())
      by_kind[&kind].push_back(&instance);
  }
  for (const auto& [kind, instances] : by_kind) {
    ElementSet& elements = elements_.emplace_back(*context_, *bodies_, *kind, instances, spec.name, true);
    Scope scope(&context_->scope());
    elements.define_names(scope);
    field.sources.push_back(
        {&elements, &elements.primitive().add_computed("field", scope.evaluate(spec.value))});
  }
  for (const Source& source : field.sources) {
    const Shape shape = source.attribute->shape();
    const Shape first = field.sources[0].attribute->shape();
    if (shape.size() != first.size())
      throw ModelError("the field is ", first.name(), " on one body and ", shape.name(), " on another");
  }
}

CellMesh FieldReport::mesh() const {
  CellMesh mesh{.first_cells = first_cell_};
  for (const Instance& instance : bodies_->instances()) {
    for_each_cell(instance, [&](std::span<const int> cell) {
      for (const int corner : cell) mesh.corners.push_back(count_of(mesh.slots) + corner);
      mesh.ends.push_back(count_of(mesh.corners));
    });
    std::copy_n(instance.slots.begin(), vertices_of(instance), std::back_inserter(mesh.slots));
  }
  return mesh;
}

void FieldReport::spread(const Source& source, bool extensive, std::vector<double>& by_cell) const {
  const std::vector<double> values = context_->evaluator().read(*source.attribute);
  const std::size_t width = source.attribute->shape().size();
  const double* row = values.data();
  for (std::size_t i = 0; i < source.elements->instances().size(); ++i) {
    const Instance& instance = *source.elements->instances()[i];
    const Sites& sites = source.elements->sites()[i];
    const int first = first_cell_[bodies_->index_of(instance)];
    const auto cells = cells_of_elements(instance, source.elements->kind(), sites.row_count);
    for (const int element : sites.rows) {
      double volume = 0;
      for (const int c : cells[element]) volume += rest_volumes_[first + c];
      for (const int c : cells[element]) {
        for (std::size_t k = 0; k < width; ++k) {
          double& entry = by_cell[(first + c) * width + k];
          entry = extensive ? entry + (volume > 0 ? rest_volumes_[first + c] / volume * row[k] : 0) : row[k];
        }
      }
      row += width;
    }
  }
}

Field FieldReport::evaluate(const UserField& field) const {
  const int width = field.sources.empty() ? 1 : field.sources[0].attribute->shape().size();
  if (field.spec->primitive)
    return {field.spec->name, Field::On::primitive, width,
            context_->evaluator().read(*field.sources[0].attribute)};
  const bool on_vertices =
      (field.spec->energy ? field.sources[0].elements->kind() : element_kind(field.spec->over)).is_vertex;
  Field result{field.spec->name, on_vertices ? Field::On::vertices : Field::On::cells, width,
               std::vector<double>(static_cast<std::size_t>(width) *
                                   (on_vertices ? first_vertex_ : first_cell_).back())};
  for (const Source& source : field.sources) {
    if (!on_vertices) {
      spread(source, false, result.values);
    } else if (source.elements->kind().is_vertex) {
      const std::vector<double> values = context_->evaluator().read(*source.attribute);
      auto next = values.begin();
      for (std::size_t i = 0; i < source.elements->instances().size(); ++i) {
        for (const int vertex : source.elements->sites()[i].rows) {
          const std::ptrdiff_t place =
              first_vertex_[bodies_->index_of(*source.elements->instances()[i])] + vertex;
          std::copy_n(std::exchange(next, next + width), width, result.values.begin() + place * width);
        }
      }
    }
  }
  return result;
}

std::vector<Field> FieldReport::cell_fields(const std::vector<Vec3>& positions) {
  std::vector<double> material(static_cast<std::size_t>(kMaterialWidth) * first_cell_.back());
  for (const Source& source : materials_) spread(source, true, material);
  std::vector<Field> fields;
  for (const std::string& name : standard_field_names()) fields.push_back({name, Field::On::cells, 1, {}});
  const int dimension = context_->dimension();
  for (const Instance& instance : bodies_->instances()) {
    std::vector<Vec3> now;
    for (const int slot : instance.slots) now.push_back(positions[slot]);
    for_each_cell(instance, [&](std::span<const int> cell) {
      if (instance.uniform_strain && instance.shape->is_solid())
        cell = std::span(instance.proxy_tets[0]).first(dimension + 1);
      const double at_rest = measure_of(instance.points, cell, dimension);
      // Scenery may have triangles with no area.
      const double ratio = at_rest == 0 ? 1 : measure_of(now, cell, dimension) / at_rest;
      const std::size_t index = fields[0].values.size();
      const std::size_t c = index - first_cell_[bodies_->index_of(instance)];
      const double rest = rest_volumes_[index];
      const double* m = &material[kMaterialWidth * index];
      const Mat3 virial{{m[1], m[2], m[3]}, {m[4], m[5], m[6]}, {m[7], m[8], m[9]}};
      const std::vector<double>& regions = instance.shape->mesh.regions;
      const std::array<double, 6> values{
          1.0 * bodies_->index_of(instance),
          c < regions.size() ? regions[c] : 0,
          ratio * rest,
          ratio,
          rest > 0 ? m[0] / rest : 0,
          rest > 0 ? von_mises(virial) / (std::max(std::fabs(ratio), 1e-9) * rest) : 0};
      for (std::size_t k = 0; k < values.size(); ++k) fields[k].values.push_back(values[k]);
    });
  }
  return fields;
}

std::vector<Field> FieldReport::fields() {
  if (!std::exchange(prepared_, true)) {
    for (const Instance& instance : bodies_->instances()) {
      const auto first = static_cast<std::ptrdiff_t>(rest_volumes_.size());
      for_each_cell(instance, [&](std::span<const int> cell) {
        rest_volumes_.push_back(
            count_of(cell) == cells_of(instance).second ? simplex_measure(instance.points, cell) : 0);
      });
      const double total = std::accumulate(rest_volumes_.begin() + first, rest_volumes_.end(), 0.0);
      const double scale = total > 0 ? instance.volume / total : 0;
      std::for_each(rest_volumes_.begin() + first, rest_volumes_.end(),
                    [&](double& volume) { volume *= scale; });
    }
    for (const BodyEnergies::Term& term : energies_->terms()) {
      if (term.elements->kind().is_load) continue;
      const Matrix value = energy_and_virial(*term.elements, term.energy->value()[0], context_->dimension());
      materials_.push_back(
          {term.elements, &term.elements->primitive().add_computed("energy and virial", value)});
      context_->evaluator().prepare(*materials_.back().attribute);
    }
  }
  const std::vector<Vec3> positions = bodies_->read_positions();
  const std::vector<Vec3> velocities = bodies_->read_velocities();
  std::vector<Vec3> displacements;
  std::vector<Vec3> speeds;
  for (const Instance& instance : bodies_->instances()) {
    for (int v = 0; v < vertices_of(instance); ++v) {
      displacements.push_back(positions[instance.slots[v]] - instance.points[v]);
      speeds.push_back(velocities[instance.slots[v]]);
    }
  }
  std::vector<Field> fields = cell_fields(positions);
  for (const auto& [field, vectors] :
       {std::pair(fields.end() - 2, &displacements), {fields.end() - 1, &speeds}})
    *field = {field->name, Field::On::vertices, 3, {flat(*vectors).begin(), flat(*vectors).end()}};
  for (const UserField& field : user_fields_) {
    // A scene's own field replaces a standard one of that name.
    std::erase_if(fields, [&](const Field& other) { return other.name == field.spec->name; });
    fields.push_back(evaluate(field));
  }
  return fields;
}

}  // namespace yasps
