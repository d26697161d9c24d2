#include "engine/simulation/elements/element_names.h"

#include <algorithm>

namespace yasps {
namespace {

// Two axes in a triangle's plane, and its normal. The first is the x axis of `axes`, or failing that y, laid
// onto that plane, so that neighbours agree.
Mat3 triangle_frame(RestCorners x, const Mat3& axes = Mat3::identity()) {
  const Vec3 normal = normalized(cross(x[1] - x[0], x[2] - x[0]));
  const Vec3 v = normalized(cross(normal, std::fabs(dot(normal, axes.x)) < 0.9 ? axes.x : axes.y));
  return {cross(v, normal), v, normal};
}

// The inverse of the rest edges in that frame. A planar scene's triangles have the world's.
void triangle_inverse(RestCorners x, std::vector<double>& result) {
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

}  // namespace

double triangle_area(Vec3 a, Vec3 b, Vec3 c) { return norm(cross(b - a, c - a)) / 2; }

double thickness_of(const Instance& instance) {
  if (instance.body->thickness == 0)
    throw ModelError("this needs a `thickness` on body '", instance.body->name, "'");
  return instance.body->thickness;
}

void ElementNames::define_all() const {
  define_measure("thickness", [](RestCorners, const Instance& instance) { return thickness_of(instance); });
  if (!elements_->kind().is_whole_body) define_corners();
  elements_->kind().define_names(*this);
}

void ElementNames::define_corners() const {
  const ElementSet* set = elements_;
  scope_->define("x", set->gathered(set->bodies_->position()));
  scope_->define("X", set->gathered(set->bodies_->rest()));
  scope_->define("x_previous", set->gathered(set->bodies_->previous()));
  scope_->define("v_previous", set->gathered(set->bodies_->velocity()));
  if (!is_hidden("x_base")) {
    scope_->define_lazily("x_base", [set] {
      return set->bodies_->history().base(*set->corners_,
                                          [set](const Attribute& x) { return set->gathered(x); });
    });
  }
  if (!is_hidden("dt_base"))
    scope_->define_lazily("dt_base", [set] { return Matrix(set->bodies_->history().step(*set->corners_)); });
  if (is_hidden("count")) return;
  scope_->define_lazily("count", [set] {
    std::vector<double> counts;
    for (const Sites& sites : set->sites())
      counts.insert(counts.end(), sites.rows.size(), count_of(sites.rows));
    return set->primitive().add_constant("count", kScalar, counts).value();
  });
}

void ElementNames::define_rest(const std::string& name, Shape shape, const RestValue& value) const {
  scope_->define_lazily(name, [set = elements_, name, shape, value] {
    const std::size_t in_world = set->instances().size() / set->context_->world_count();
    const auto append = [&](int world, std::vector<double>& values) {
      std::vector<Vec3> rest;
      std::size_t next = set->primitive().count() / set->context_->world_count() * world;
      for (std::size_t i = world * in_world; i < (world + 1) * in_world; ++i) {
        const Instance& instance = *set->instances()[i];
        const Sites& sites = set->sites()[i];
        for (std::size_t e = 0; e < sites.points.size(); ++e) {
          set->find_rest_corners(instance, next++, rest);
          value(rest, instance, rest.empty() ? sites.row_count : set->points_[next * set->arity() - 1],
                values);
        }
      }
    };
    const std::vector<double> values = by_world<double>(*set->context_, append);
    return set->primitive().add_constant("rest " + name, shape, values).value();
  });
}

void ElementNames::define_measure(const std::string& name,
                                  const std::function<double(RestCorners, const Instance&)>& measure) const {
  define_rest(name, kScalar, [measure](RestCorners x, const Instance& instance, int, auto& out) {
    out.push_back(measure(x, instance));
  });
}

void ElementNames::define_total(const std::string& name,
                                const std::function<double(RestCorners, const Instance&)>& measure) const {
  if (is_hidden(name)) return;
  scope_->define_lazily(name, [set = elements_, name, measure] {
    std::vector<double> totals;
    std::vector<Vec3> rest;
    for (std::size_t i = 0; i < set->instances().size(); ++i) {
      const std::size_t count = set->sites()[i].rows.size();
      double total = 0;
      for (std::size_t e = 0; e < count; ++e) {
        set->find_rest_corners(*set->instances()[i], totals.size() + e, rest);
        total += measure(rest, *set->instances()[i]);
      }
      totals.insert(totals.end(), count, total);
    }
    return set->primitive().add_constant(name, kScalar, totals).value();
  });
}

void ElementNames::define_now_and_at_rest(const std::string& name,
                                          const std::function<Matrix(const Matrix&)>& of) const {
  scope_->define_lazily(name, [set = elements_, of] { return of(set->gathered(set->bodies_->position())); });
  scope_->define_lazily("rest_" + name, [set = elements_, of, name] {
    return set->primitive().add_computed("rest " + name, of(set->gathered(set->bodies_->rest()))).stored();
  });
}

// F is the edges from the first corner, as columns, times the inverse of the same at rest.
void ElementNames::define_strain() const {
  const int n = (elements_->kind().is_quadratic ? dimension() + 1 : elements_->arity()) - 1;
  define_rest("rest_inverse", {n, n}, [n](RestCorners x, const Instance&, int, auto& out) {
    if (n == 1) return out.push_back(1 / norm(x[1] - x[0]));
    if (n == 2) return triangle_inverse(x, out);
    const Mat3 inverted = inverse(transpose(Mat3{x[1] - x[0], x[2] - x[0], x[3] - x[0]}));
    for (int k = 0; k < 9; ++k) out.push_back(inverted[k / 3][k % 3]);
  });
  const auto strain = [*this](const Attribute& points) {
    return transpose(elements_->edges(points)) * value_of("rest_inverse");
  };
  const BodyModel* bodies = elements_->bodies_;
  if (n > 1 || !is_hidden("F")) scope_->define_lazily("F", [=] { return strain(bodies->position()); });
  if (!is_hidden("F_previous"))
    scope_->define_lazily("F_previous", [=] { return strain(bodies->previous()); });
  if (is_hidden("C_base")) return;
  // The base of F itself is no rotation even if the body only turns.
  scope_->define_lazily("C_base", [=, corners = elements_->corners_] {
    return bodies->history().base(*corners,
                                  [&](const Attribute& x) { return transpose(strain(x)) * strain(x); });
  });
}

void ElementNames::define_directions() const {
  if (is_hidden("directions")) return;
  scope_->define_lazily("directions", [set = elements_] {
    std::vector<double> values;
    const int* corner = set->points_.data();
    for (std::size_t i = 0; i < set->instances().size(); ++i) {
      const std::vector<Vec3>& points = set->instances()[i]->points;
      for (const int triangle : set->sites()[i].rows) {
        const Mat3 frame =
            triangle_frame(std::array{points[corner[0]], points[corner[1]], points[corner[2]]});
        const auto [u, v] =
            thread_directions(*set->instances()[i], (set->kind().is_quadratic ? 4 : 1) * triangle);
        values.insert(values.end(), {dot(frame.x, u), dot(frame.x, v), dot(frame.y, u), dot(frame.y, v)});
        corner += set->arity();
      }
    }
    return set->primitive().add_constant("directions", {2, 2}, values).value();
  });
}

void ElementNames::define_carried() const {
  for (const auto& [name, attribute] : elements_->carrier_group().carried())
    scope_->define(name, gather(*elements_->corners_, *attribute));
}

// A few names are so plain that a scene may have parameters of its own by them.
bool ElementNames::is_hidden(const std::string& name) const {
  return !built_in_ && elements_->context_->spec().defines(name);
}

}  // namespace yasps
