#include "engine/simulation/energies/element_set.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

using Rest = std::span<const Vec3>;

double triangle_area(Vec3 a, Vec3 b, Vec3 c) { return norm(cross(b - a, c - a)) / 2; }

double thickness_of(const Instance& instance) {
  if (instance.body->thickness == 0)
    throw ModelError("this needs a `thickness` on body '", instance.body->name, "'");
  return instance.body->thickness;
}

// Two axes in a triangle's plane, and its normal. The first is the x axis of `axes`, or failing that y, laid
// onto that plane, so that neighbours agree.
Mat3 triangle_frame(Rest x, const Mat3& axes = Mat3::identity()) {
  const Vec3 normal = normalized(cross(x[1] - x[0], x[2] - x[0]));
  const Vec3 v = normalized(cross(normal, std::fabs(dot(normal, axes.x)) < 0.9 ? axes.x : axes.y));
  return {cross(v, normal), v, normal};
}

// The inverse of the rest edges in that frame. A planar scene's triangles have the world's.
void triangle_inverse(Rest x, std::vector<double>& result) {
  const Vec3 a = triangle_frame(x) * (x[1] - x[0]);
  const Vec3 b = triangle_frame(x) * (x[2] - x[0]);
  const double size = cross(a, b).z;
  result.insert(result.end(), {b.y / size, -b.x / size, -a.y / size, a.x / size});
}

// The directions in which a triangle's u and v grow; with no UVs, the mesh's own x and the one across it.
std::array<Vec3, 2> thread_directions(const Instance& instance, int triangle) {
  const SimplexMesh& mesh = instance.shape->mesh;
  const Triangle& corners = mesh.triangles[triangle];
  const std::array x{instance.points[corners[0]], instance.points[corners[1]], instance.points[corners[2]]};
  if (!mesh.texture.empty() && std::ranges::min(mesh.texture[triangle].uvs) >= 0) {
    const auto uv = [&](int k) { return mesh.uvs[mesh.texture[triangle].uv_of(corners[k])]; };
    const Vec3 a = uv(1) - uv(0);
    const Vec3 b = uv(2) - uv(0);
    const double size = cross(a, b).z;
    if (std::fabs(size) > 1e-9 * norm(a) * norm(b))
      return {normalized((b.y * (x[1] - x[0]) - a.y * (x[2] - x[0])) / size),
              normalized((a.x * (x[2] - x[0]) - b.x * (x[1] - x[0])) / size)};
  }
  const Mat3 frame = triangle_frame(x, transpose(instance.spec->rotation));
  return {frame.x, frame.y};
}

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

const Part* ElementSet::carrier_part(const BodyModel& bodies, const Instance& instance) {
  const auto found = std::ranges::find_if(
      instance.parts, [&](const Part& part) { return bodies.groups()[part.group].carriers() != nullptr; });
  return found == instance.parts.end() ? nullptr : &*found;
}

ElementSet::ElementSet(ModelContext& context, const BodyModel& bodies, Over over,
                       std::vector<const Instance*> instances, const std::string& name, bool reorder,
                       std::vector<std::vector<int>> selected)
    : context_(&context),
      bodies_(&bodies),
      over_(instances.empty() ? over : resolve(over, *instances[0])),
      instances_(std::move(instances)),
      selected_(std::move(selected)) {
  Mesh& mesh = context.new_mesh(name);
  if (over == Over::body) {
    add_bodies(mesh);
  } else {
    add_elements(mesh, reorder);
  }
}

void ElementSet::add_bodies(Mesh& mesh) {
  std::vector<int> indices;
  const BodyGroup* group = nullptr;
  for (const Instance* instance : instances_) {
    const Part* part = carrier_part(*bodies_, *instance);
    if (part == nullptr)
      throw ModelError("'", instance->spec->name,
                       "' has no DOFs of the body as a whole; use its vertices or elements");
    group = &bodies_->groups()[part->group];
    const bool by_node = part->definition->dofs.empty();
    Sites& sites = sites_.emplace_back(Sites{
        by_node ? part->nodes : std::vector{instance->center}, {}, 0, instance->number, instance->center});
    for (; sites.row_count < count_of(sites.points); ++sites.row_count) {
      sites.rows.push_back(sites.row_count);
      indices.push_back((by_node ? part->first_node : part->place) + sites.row_count);
    }
  }
  primitive_ = &mesh.add_primitive("body", count_of(indices));
  corners_ = &primitive_->add_connectivity("carrier", *group->carriers(), 1, indices);
}

void ElementSet::add_elements(Mesh& mesh, bool reorder) {
  const int arity = this->arity();
  std::vector<int> slots;
  for (const Instance* instance : instances_) {
    const std::vector<int> corners = element_corners(*instance, over_);
    const auto corners_of = [&](int e) { return std::span(corners).subspan(e * arity, arity); };
    const Sites all = instance->element_sites(corners, arity);
    const auto is_selected = [&](int point) {
      return selected_.empty() || std::ranges::binary_search(selected_[sites_.size()], point);
    };
    std::vector<std::pair<int, int>> order;
    for (const int e : all.rows) {
      if (std::ranges::all_of(corners_of(e), is_selected))
        order.emplace_back(reorder ? instance->slots[corners[e * arity]] : 0, e);
    }
    std::sort(order.begin(), order.end());
    Sites& sites = sites_.emplace_back(Sites{{}, {}, all.row_count, instance->number, instance->center});
    for (const auto& [key, e] : order) {
      for (const int point : corners_of(e)) {
        points_.push_back(point);
        slots.push_back(instance->slots[point]);
      }
      sites.points.push_back(over_ == Over::tets && instance->uniform_strain ? instance->center
                                                                             : all.points[e]);
      sites.rows.push_back(e);
      if (!all.regions.empty()) sites.regions.push_back(all.regions[e]);
    }
  }
  primitive_ = &mesh.add_primitive(
      over_ == Over::tets && arity == 3 ? "triangles" : over_names()[static_cast<int>(over_)],
      count_of(slots) / arity);
  corners_ = &primitive_->add_connectivity("corners", bodies_->points(), arity, slots);
}

Matrix ElementSet::gathered(const Attribute& attribute) const {
  return context_->spatial(corners_->arity() == 1 ? gather(*corners_, attribute)
                                                  : join(*corners_, attribute));
}

void ElementSet::define_rest(Scope& scope, const std::string& name, Shape shape, const RestValue& value) {
  scope.define_lazily(name, [this, name, shape, value] {
    std::vector<double> values;
    std::vector<Vec3> rest(over_ == Over::body ? 0 : arity());
    std::size_t next = 0;
    for (std::size_t i = 0; i < instances_.size(); ++i) {
      for (std::size_t e = 0; e < sites_[i].points.size(); ++e) {
        for (Vec3& corner : rest) corner = instances_[i]->points[points_[next++]];
        value(rest, *instances_[i], rest.empty() ? sites_[i].row_count : points_[next - 1], values);
      }
    }
    return primitive_->add_constant("rest " + name, shape, values).value();
  });
}

void ElementSet::define_measure(Scope& scope, const std::string& name,
                                const std::function<double(Rest, const Instance&)>& measure) {
  define_rest(scope, name, kScalar, [measure](Rest x, const Instance& instance, int, auto& out) {
    out.push_back(measure(x, instance));
  });
}

// F is the edges from the first corner, as columns, times the inverse of the same at rest.
void ElementSet::define_strain(Scope& scope, bool built_in) {
  const int n = arity() - 1;
  define_rest(scope, "rest_inverse", {n, n}, [n](Rest x, const Instance&, int, auto& out) {
    if (n == 1) return out.push_back(1 / norm(x[1] - x[0]));
    if (n == 2) return triangle_inverse(x, out);
    const Mat3 inverted = inverse(transpose(Mat3{x[1] - x[0], x[2] - x[0], x[3] - x[0]}));
    for (int k = 0; k < 9; ++k) out.push_back(inverted[k / 3][k % 3]);
  });
  const auto define = [&](const std::string& name, const Attribute& points) {
    scope.define_lazily(name, [this, &scope, &points, n] {
      const Matrix x = gathered(points);
      std::vector<Matrix> edges;
      for (int k = 1; k <= n; ++k) edges.push_back(row(x, k) - row(x, 0));
      return transpose(stack_rows(edges)) * scope.value_of("rest_inverse");
    });
  };
  if (n > 1 || !is_hidden("F", built_in)) define("F", bodies_->position());
  if (!is_hidden("F_previous", built_in)) define("F_previous", bodies_->previous());
}

void ElementSet::define_patch_names(Scope& scope) {
  const auto is_inner = [](Rest x, int side) { return norm(x[3 + side] - x[(side + 2) % 3]) > 0; };
  define_measure(scope, "area", [](Rest x, const Instance&) { return triangle_area(x[0], x[1], x[2]); });
  define_rest(scope, "inner", kVector3, [is_inner](Rest x, const Instance&, int, auto& out) {
    for (int side = 0; side < 3; ++side) out.push_back(is_inner(x, side) ? 1 : 0);
  });
  define_rest(scope, "widths", kVector3, [](Rest x, const Instance&, int, auto& out) {
    for (int side = 0; side < 3; ++side) {
      const Vec3 end = x[(side + 1) % 3];
      out.push_back((triangle_area(x[0], x[1], x[2]) + triangle_area(x[side], end, x[3 + side])) /
                    norm(end - x[side]));
    }
  });
  const auto angles_of = [this, &scope](const Attribute& points) {
    const Matrix x = gathered(points);
    Matrix angles(kVector3);
    for (int side = 0; side < 3; ++side) {
      const std::array hinge{row(x, side), row(x, (side + 1) % 3), row(x, (side + 2) % 3), row(x, 3 + side)};
      angles[side] = scope.value_of("inner")[side] * context_->call("dihedral_angle", {stack_rows(hinge)})[0];
    }
    return angles;
  };
  scope.define_lazily("angles", [this, angles_of] { return angles_of(bodies_->position()); });
  scope.define_lazily("rest_angles", [this, angles_of] {
    return primitive_->add_computed("rest angles", angles_of(bodies_->rest())).stored();
  });
}

void ElementSet::define_directions(Scope& scope, bool built_in) {
  if (is_hidden("directions", built_in)) return;
  scope.define_lazily("directions", [this] {
    std::vector<double> values;
    const int* corner = points_.data();
    for (std::size_t i = 0; i < instances_.size(); ++i) {
      const std::vector<Vec3>& points = instances_[i]->points;
      for (const int triangle : sites_[i].rows) {
        const Mat3 frame =
            triangle_frame(std::array{points[corner[0]], points[corner[1]], points[corner[2]]});
        const auto [u, v] = thread_directions(*instances_[i], triangle);
        values.insert(values.end(), {dot(frame.x, u), dot(frame.x, v), dot(frame.y, u), dot(frame.y, v)});
        corner += 3;
      }
    }
    return primitive_->add_constant("directions", {2, 2}, values).value();
  });
}

// A few names are so plain that a scene may have parameters of its own by them.
bool ElementSet::is_hidden(const std::string& name, bool built_in) const {
  return !built_in && std::ranges::count(context_->spec().parameters, name, &Bindings::value_type::first) > 0;
}

std::vector<std::pair<Matrix, bool>> ElementSet::stress_carriers() const {
  if (over_ != Over::body) return {{gathered(bodies_->position()), true}};
  std::vector<std::pair<Matrix, bool>> carriers;
  for (const auto& [name, attribute] :
       bodies_->groups()[carrier_part(*bodies_, *instances_[0])->group].carried()) {
    if (attribute->kind() == Attribute::Kind::data &&
        attribute->shape() == Shape{context_->dimension(), context_->dimension()})
      carriers.emplace_back(transpose(gather(*corners_, *attribute)), false);
  }
  return carriers;
}

void ElementSet::define_names(Scope& scope, bool built_in) {
  define_measure(scope, "thickness", [](Rest, const Instance& instance) { return thickness_of(instance); });
  if (over_ == Over::body) {
    // Each of a body's nodes stands for an equal share of it.
    define_rest(scope, "volume", kScalar, [](Rest, const Instance& instance, int nodes, auto& out) {
      out.push_back(instance.volume / nodes);
    });
    define_rest(scope, "mass", kScalar, [](Rest, const Instance& instance, int nodes, auto& out) {
      out.push_back(instance.mass / nodes);
    });
    define_rest(scope, "center", {context_->dimension(), 1}, [](Rest, const Instance& i, int, auto& out) {
      for (int axis = 0; axis < i.shape->dimension; ++axis) out.push_back(i.center[axis]);
    });
    for (const auto& [name, attribute] :
         bodies_->groups()[carrier_part(*bodies_, *instances_[0])->group].carried()) {
      scope.define(name, gather(*corners_, *attribute));
    }
    return;
  }
  scope.define("x", gathered(bodies_->position()));
  scope.define("X", gathered(bodies_->rest()));
  scope.define("x_previous", gathered(bodies_->previous()));
  scope.define("v_previous", gathered(bodies_->velocity()));
  if (!is_hidden("count", built_in)) {
    scope.define_lazily("count", [this] {
      std::vector<double> counts;
      for (const Sites& sites : sites_) counts.insert(counts.end(), sites.rows.size(), count_of(sites.rows));
      return primitive_->add_constant("count", kScalar, counts).value();
    });
  }
  define_cell_names(scope, built_in);
}

void ElementSet::define_cell_names(Scope& scope, bool built_in) {
  const auto length = [](Rest x, const Instance&) { return norm(x[1] - x[0]); };
  switch (over_) {
    case Over::vertices:
      define_rest(scope, "mass", kScalar, [](Rest, const Instance& instance, int vertex, auto& out) {
        out.push_back(instance.shares[vertex]);
      });
      break;
    case Over::surface:
      define_measure(scope, "area", [](Rest x, const Instance&) {
        return x.size() == 2 ? norm(x[1] - x[0]) : triangle_area(x[0], x[1], x[2]);
      });
      break;
    case Over::edges:
      define_measure(scope, "length", length);
      define_strain(scope, built_in);
      define_rest(
          scope, "volume", kScalar,
          [counts = std::map<const Instance*, double>()](Rest x, const Instance& instance, int,
                                                         auto& out) mutable {
            if (instance.shape->elements == Elements::edges)
              return out.push_back(norm(x[1] - x[0]) * thickness_of(instance) *
                                   (instance.shape->dimension == 2 ? 1 : kPi / 4 * thickness_of(instance)));
            if (!counts.contains(&instance))
              counts[&instance] = count_of(element_corners(instance, Over::edges)) / 2.0;
            out.push_back(instance.volume / counts[&instance]);
          });
      break;
    case Over::patches: define_patch_names(scope); break;
    case Over::bends:
      define_measure(scope, "length",
                     [](Rest x, const Instance&) { return (norm(x[1] - x[0]) + norm(x[2] - x[1])) / 2; });
      break;
    case Over::triangles:
      define_strain(scope, built_in);
      define_directions(scope, built_in);
      define_measure(scope, "area", [](Rest x, const Instance&) { return triangle_area(x[0], x[1], x[2]); });
      define_measure(scope, "volume", [](Rest x, const Instance& instance) {
        return triangle_area(x[0], x[1], x[2]) * thickness_of(instance);
      });
      break;
    case Over::hinges:
      define_measure(scope, "length", length);
      define_measure(scope, "area", [](Rest x, const Instance&) {
        return triangle_area(x[0], x[1], x[2]) + triangle_area(x[0], x[1], x[3]);
      });
      scope.define_lazily(
          "angle", [this] { return context_->call("dihedral_angle", {gathered(bodies_->position())}); });
      scope.define_lazily("rest_angle", [this] {
        return primitive_
            ->add_computed("rest angle", context_->call("dihedral_angle", {gathered(bodies_->rest())}))
            .stored();
      });
      break;
    default:
      define_strain(scope, built_in);
      const auto volume = [](Rest x, const Instance& instance) {
        if (instance.uniform_strain) return instance.volume;
        return x.size() == 3 ? triangle_area(x[0], x[1], x[2]) : signed_volume(x[0], x[1], x[2], x[3]);
      };
      define_measure(scope, "volume", volume);
      if (arity() == 4) break;
      define_measure(scope, "area", volume);
      define_directions(scope, built_in);
  }
}

std::string ElementSet::describe(int element) const {
  const std::array singular{"vertex", "edge", "triangle", "hinge", arity() == 3 ? "triangle" : "tet",
                            "",       "",     "face",     "bend",  "triangle"};
  std::size_t i = 0;
  for (; element >= count_of(sites_[i].rows); ++i) element -= count_of(sites_[i].rows);
  const bool whole = over_ == Over::body || (over_ == Over::tets && instances_[i]->uniform_strain);
  return text(whole ? "body" : text(singular[static_cast<int>(over_)], " ", sites_[i].rows[element], " of"),
              " '", instances_[i]->spec->name, "'");
}

}  // namespace yasps
