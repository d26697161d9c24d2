// The names that formulas over an ElementSet see.

#include <algorithm>

#include "engine/simulation/elements/element_set.h"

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

}  // namespace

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

}  // namespace yasps
