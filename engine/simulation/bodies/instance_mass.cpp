#include "engine/simulation/bodies/instance_mass.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/mass_properties.h"
#include "engine/geometry/shells.h"
#include "engine/simulation/bodies/rod_sections.h"

namespace yasps {
namespace {

constexpr int kFrameSize = 12;

Moments placed(const Moments& own, const InstanceSpec& spec) {
  return {own.measure * determinant(spec.linear), spec.place(own.center),
          spec.linear * own.covariance * transpose(spec.linear)};
}

Moments moments_of(const Instance& instance) {
  const BodyShape& shape = *instance.shape;
  if (shape.union_moments && shape.mesh.tets.empty()) return placed(*shape.union_moments, *instance.spec);
  if (shape.elements == Elements::tets && instance.densities.empty()) {
    return shape.mesh.triangles.empty() ? Moments{0, instance.spec->translation, {}}
                                        : solid_moments(instance.points, shape.mesh.triangles);
  }
  const auto [cells, corners] = mass_elements(shape);
  Moments moments = simplex_moments(instance.points, cells, corners, instance.densities);
  if (!shape.is_solid()) moments.covariance += std::pow(instance.body->thickness, 2) / 12 * Mat3::identity();
  return moments;
}

// See MassSpec::centers_as_listed. `center` is the true one.
Vec3 center_as_listed(const Instance& instance, Vec3 center) {
  const BodyShape& shape = *instance.shape;
  const MeshSpec* source = instance.body->mesh.get();
  if (source == nullptr || shape.from_tets) return center;
  if (shape.union_moments) {
    std::vector<Triangle> triangles = source->mesh.triangles;
    if (!why_not_closed(triangles).empty()) return center;
    orient_outward(source->mesh.vertices, triangles);
    return solid_moments(instance.points, triangles).center;
  }
  const auto [kept, corners] = mass_elements(shape);
  if (shape.elements != Elements::triangles && shape.elements != Elements::edges) return center;
  std::vector<int> cells(kept.begin(), kept.end());
  std::ranges::copy(corners == 3 ? flat(source->repeats.triangles) : flat(source->repeats.edges),
                    std::back_inserter(cells));
  return cells.size() == kept.size() ? center : simplex_moments(instance.points, cells, corners).center;
}

// The volume of a unit of measure: a rod has its section, and a point is a ball.
double bulk_of(const Instance& instance) {
  const double thickness = instance.body->thickness;
  // Tets that stand in for a surface weigh what that encloses.
  if (const BodyShape& shape = *instance.shape; shape.union_moments && !shape.mesh.tets.empty())
    return shape.union_moments->measure / solid_moments(shape.mesh.vertices, shape.mesh.triangles).measure;
  if (instance.shape->is_solid()) return 1;
  if (instance.shape->dimension == 2)
    return instance.shape->elements == Elements::points ? kPi / 4 * thickness * thickness : thickness;
  switch (instance.shape->elements) {
    case Elements::points: return kPi / 6 * thickness * thickness * thickness;
    case Elements::edges: return section_area(*instance.body);
    case Elements::triangles: return thickness;
    default: return 1;
  }
}

bool is_positive_definite(std::vector<double> a, int n) {
  for (int p = 0; p < n; ++p) {
    if (!(a[p * n + p] > 0)) return false;
    for (int i = p + 1; i < n; ++i) {
      for (int j = n - 1; j >= p; --j) a[i * n + j] -= a[i * n + p] / a[p * n + p] * a[p * n + j];
    }
  }
  return true;
}

// The mass matrix for points p₀..p₃, from one for (t, rows of A) with t = p₀ and column j of A = (pⱼ₊₁ - p₀)
// / reach.
std::vector<double> between_points(const std::vector<double>& matrix, double reach) {
  std::vector<double> change(matrix.size());
  for (int axis = 0; axis < 3; ++axis) {
    change[axis * kFrameSize + axis] = 1;
    for (int j = 0; j < 3; ++j) {
      change[(3 + 3 * axis + j) * kFrameSize + 3 * (j + 1) + axis] = 1 / reach;
      change[(3 + 3 * axis + j) * kFrameSize + axis] = -1 / reach;
    }
  }
  const auto transposed_product = [](const std::vector<double>& a, const std::vector<double>& b) {
    std::vector<double> c(a.size());
    for (int k = 0; k < kFrameSize; ++k) {
      for (int e = 0; e < count_of(c); ++e)
        c[e] += a[k * kFrameSize + e / kFrameSize] * b[k * kFrameSize + e % kFrameSize];
    }
    return c;
  };
  return transposed_product(change, transposed_product(matrix, change));
}

// With inertia tensor I, the second moment about the centre is tr(I) / 2 - I.
Mat3 second_moment(const Instance& instance) {
  const InstanceSpec& spec = *instance.spec;
  if (!spec.mass.inertia) return instance.mass * moments_of(instance).covariance;
  const Mat3 inertia = spec.rotation * *spec.mass.inertia * transpose(spec.rotation);
  return trace(inertia) / 2 * Mat3::identity() - inertia;
}

double weighted_measure(const Instance& instance, std::span<const int> cells, int corners,
                        std::size_t first) {
  return (instance.densities.empty() ? 1 : instance.densities[first / corners]) *
         simplex_measure(instance.points, cells.subspan(first, corners));
}

// With x = p₀ + Σ ξⱼ (pⱼ - p₀) / reach, the masses between p₁ and p₂ are the second moments over reach².
void add_planar_frame(Instance& instance) {
  const std::optional<Mat3>& inertia = instance.spec->mass.inertia;
  const Mat3 moment =
      inertia ? inertia->z.z / 2 * Mat3::identity() : instance.mass * moments_of(instance).covariance;
  const double spread = moment.x.x + moment.y.y;
  if (!is_positive_definite(
          {moment.x.x - 1e-14 * spread, moment.x.y, moment.x.y, moment.y.y - 1e-14 * spread}, 2))
    throw InputError(instance.spec->where, "'", instance.spec->name,
                     "' is flat; give it a `thickness` or an `inertia`");
  const double reach = std::sqrt(spread / instance.mass);
  const int first = count_of(instance.points);
  for (const Vec3& along : {Vec3{}, Vec3{reach, 0, 0}, Vec3{0, reach, 0}})
    instance.points.push_back(instance.center + along);
  std::vector<double> matrix(16);
  matrix[0] = instance.mass;
  for (int k = 0; k < 4; ++k) {
    const int i = 1 + k / 2;
    const int j = 1 + k % 2;
    const double entry = moment[i - 1][j - 1] / (reach * reach);
    matrix[4 * i + j] = entry;
    matrix[4 * i] -= entry;
    matrix[j] -= entry;
    matrix[0] += entry;
  }
  instance.proxy_tets.push_back({first, first + 1, first + 2, first + 2});
  instance.mass_elements.push_back({{first, first + 1, first + 2, first + 2}, matrix});
  instance.uniform_strain = true;
}

}  // namespace

double weigh(Instance& instance) {
  const MassSpec& given = instance.spec->mass;
  const Moments moments = moments_of(instance);
  const auto [cells, corners] = mass_elements(*instance.shape);
  const bool varies = !instance.densities.empty();
  instance.volume =
      (varies ? simplex_moments(instance.points, cells, corners) : moments).measure * bulk_of(instance);
  instance.mass =
      varies ? moments.measure * bulk_of(instance) : given.mass.value_or(given.density * instance.volume);
  instance.center = given.center ? instance.spec->place(*given.center) : moments.center;
  if (given.centers_as_listed && !given.center) instance.center = center_as_listed(instance, moments.center);
  if (!given.matrix.empty()) {
    instance.mass = given.matrix[0];
    instance.center =
        instance.spec->place(Vec3{given.matrix[3], given.matrix[4], given.matrix[5]} / instance.mass);
  }
  if (instance.is_dynamic() && !(instance.mass > 0)) {
    throw InputError(instance.body->where, "body '", instance.body->name, "' has no mass; give it ",
                     instance.body->mesh ? "a `thickness` or " : "", "a `mass`");
  }
  if (instance.volume == 0 && instance.is_dynamic()) instance.volume = instance.mass / given.density;

  instance.shares.assign(instance.vertex_count(), 0);
  for (std::size_t first = 0; first < cells.size(); first += corners) {
    const double measure = weighted_measure(instance, cells, corners, first);
    for (const int vertex : cells.subspan(first, corners)) instance.shares[vertex] += measure;
  }
  const double total = std::accumulate(instance.shares.begin(), instance.shares.end(), 0.0);
  for (double& share : instance.shares) share *= total > 0 ? instance.mass / total : 0;
  return moments.measure > 0 ? instance.mass / moments.measure : 0;
}

void add_affine_frame(Instance& instance) {
  if (instance.shape->dimension == 2) return add_planar_frame(instance);
  const InstanceSpec& spec = *instance.spec;
  const int first = count_of(instance.points);
  std::vector<double> matrix = spec.mass.matrix;
  const bool whole = !matrix.empty();
  if (!whole) {
    const Mat3 moment = second_moment(instance);
    matrix.resize(static_cast<std::size_t>(kFrameSize) * kFrameSize);
    for (int axis = 0; axis < 3; ++axis) {
      matrix[axis * kFrameSize + axis] = instance.mass;
      for (int k = 0; k < 9; ++k)
        matrix[(3 + 3 * axis + k / 3) * kFrameSize + 3 + 3 * axis + k % 3] = moment[k / 3][k % 3];
    }
  }
  if (!is_positive_definite(matrix, kFrameSize)) {
    throw InputError(spec.where, "'", spec.name, "' has a mass matrix that is not positive definite; ",
                     whole ? "check `mass_matrix`"
                           : "give it a `thickness`, or an `inertia` in which each principal moment is below "
                             "the sum of the other two");
  }
  // About the body's radius of gyration, so that the four points move as much as the body does.
  const double reach = std::sqrt(
      (matrix[3 * kFrameSize + 3] + matrix[4 * kFrameSize + 4] + matrix[5 * kFrameSize + 5]) / instance.mass);
  const Vec3 origin = whole ? spec.translation : instance.center;
  instance.points.push_back(origin);
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 along = reach * Mat3::identity()[axis];
    instance.points.push_back(origin + (whole ? spec.rotation * along : along));
  }
  const Tet frame{first, first + 1, first + 2, first + 3};
  instance.mass_elements.push_back({{frame.begin(), frame.end()}, between_points(matrix, reach)});
  instance.proxy_tets.push_back(frame);
  instance.uniform_strain = true;
}

// For n corners, entry (i, j) is the mass times (1 + δᵢⱼ) / n(n + 1).
void add_consistent_mass(Instance& instance, double density) {
  const auto [cells, corners] = mass_elements(*instance.shape);
  for (std::size_t first = 0; first < cells.size(); first += corners) {
    const double unit =
        density * weighted_measure(instance, cells, corners, first) / (corners * (corners + 1));
    MassElement element{std::vector<int>(4), std::vector<double>(16)};
    for (int i = 0; i < 4; ++i) element.points[i] = cells[first + std::min(i, corners - 1)];
    for (int i = 0; i < corners; ++i) {
      for (int j = 0; j < corners; ++j) element.matrix[4 * i + j] = i == j ? 2 * unit : unit;
    }
    instance.mass_elements.push_back(std::move(element));
  }
}

void add_quadratic_mass(Instance& instance) {
  const QuadraticMesh& mesh = instance.shape->quadratic.value();
  const MassSpec& given = instance.spec->mass;
  std::vector<double> measures;
  for (int c = 0; c < mesh.cell_count(); ++c) {
    const MassElement& element = instance.mass_elements.emplace_back(MassElement{
        {mesh.cell(c).begin(), mesh.cell(c).end()}, shape_products(instance.points, mesh.cell(c))});
    measures.push_back(std::accumulate(element.matrix.begin(), element.matrix.end(), 0.0));
  }
  const double measure = std::accumulate(measures.begin(), measures.end(), 0.0);
  const double bulk = bulk_of(instance);
  instance.volume = bulk * measure;
  instance.mass = 0;
  instance.shares.assign(instance.vertex_count(), 0);
  for (std::size_t c = 0; c < measures.size(); ++c) {
    auto& [nodes, matrix] = instance.mass_elements[c];
    const double density = instance.densities.empty()
                               ? given.mass.value_or(given.density * instance.volume) / measure
                               : bulk * instance.densities[c * mesh.pieces()];
    for (double& entry : matrix) entry *= density;
    instance.mass += density * measures[c];
    // Shares must be positive, so they follow the diagonal (Hinton, Rock and Zienkiewicz 1976).
    const auto diagonal = [&, n = nodes.size()](std::size_t k) {
      return instance.mass_elements[c].matrix[k * n + k];
    };
    double sum = 0;
    for (std::size_t k = 0; k < nodes.size(); ++k) sum += diagonal(k);
    for (std::size_t k = 0; k < nodes.size(); ++k)
      instance.shares[nodes[k]] += density * measures[c] * diagonal(k) / sum;
  }
  if (given.center) return;
  const std::vector<double> masses = instance.point_masses();
  instance.center = {};
  for (std::size_t point = 0; point < masses.size(); ++point)
    instance.center += masses[point] / instance.mass * instance.points[point];
}

}  // namespace yasps
