// A soft block hangs from static anchors, and an affine block hangs from it. One spring energy, written over
// the UNION of all points, joins every kind of body. The program finds the equilibrium and checks it against
// the weight.

#include <cmath>
#include <iostream>

#include "engine/geometry/generators.h"
#include "engine/minimizer/minimizer.h"

namespace {

using namespace yasps;

constexpr double kPointWeight = 0.5;  // N
constexpr double kStiffness = 200;    // N/m

std::vector<Vec3> raised(std::vector<Vec3> points, double height) {
  for (Vec3& point : points) point.y += height;
  return points;
}

// Neo-Hookean, for tets whose corners are the rows of x.
Expr strain_energy(const Matrix& x, const Matrix& rest) {
  const auto edges = [](const Matrix& p) {
    return transpose(
        stack_rows(std::array{row(p, 1) - row(p, 0), row(p, 2) - row(p, 0), row(p, 3) - row(p, 0)}));
  };
  const Matrix f = edges(x) * inverse(edges(rest));
  const Expr swelling = det(f) - 1;
  return det(edges(rest)) / 6 * 1e4 * ((squared_norm(f) - 3) / 2 - swelling + 2 * swelling * swelling);
}

bool hang_blocks() {
  const std::unique_ptr<Device> device = open_device();
  Jit jit(*device);
  Scene scene(*device);
  Mesh& mesh = scene.add_mesh("blocks");
  const SimplexMesh block = make_box({0.2, 0.2, 0.2}, {1, 1, 1});
  const int corners = count_of(block.vertices);

  // Static points are data that is not solved for.
  Primitive& anchors = mesh.add_primitive("anchors", corners);
  anchors.add_data("x", kVector3, flat(raised(block.vertices, 0.2)));

  // Soft points are their own degrees of freedom.
  Primitive& soft = mesh.add_primitive("soft", corners);
  Attribute& x = soft.add_data("x", kVector3, flat(block.vertices));
  const Attribute& rest = soft.add_constant("rest", kVector3, flat(block.vertices));
  Primitive& tets = mesh.add_primitive("tets", count_of(block.tets));
  const Connectivity& tet_corners = tets.add_connectivity("corners", soft, 4, flat(block.tets));
  const Attribute& strain =
      tets.add_computed("strain", strain_energy(join(tet_corners, x), join(tet_corners, rest)));

  // Affine points reach their body's twelve through a JOIN.
  Primitive& bodies = mesh.add_primitive("bodies", 1);
  Attribute& a = bodies.add_data("A", kMatrix3, std::vector<double>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  Attribute& t = bodies.add_data("t", kVector3, std::vector{0.0, -0.2, 0.0});
  const Attribute& rigidity = bodies.add_computed(
      "rigidity", 1e4 * squared_norm(transpose(a.value()) * a.value() - Matrix::identity(3)));
  Primitive& affine = mesh.add_primitive("affine", corners);
  const Connectivity& owner = affine.add_connectivity("body", bodies, 1, std::vector<int>(corners, 0));
  affine.add_computed(
      "x", gather(owner, a) * affine.add_constant("rest", kVector3, flat(block.vertices)) + gather(owner, t));

  PrimitiveUnion& points = mesh.add_union("points", {&anchors, &soft, &affine});
  const Attribute& position = points.stack("x");
  Primitive& loads = mesh.add_primitive("loads", 2 * corners);
  std::vector<int> loaded;
  for (int point = corners; point < 3 * corners; ++point) loaded.push_back(point);
  const Attribute& gravity = loads.add_computed(
      "gravity", kPointWeight * gather(loads.add_connectivity("point", points, 1, loaded), position)[1]);

  // Each top corner is tied to the corner of the block above that it touches.
  std::vector<int> pairs;
  for (int top = 0; top < corners; ++top) {
    for (int bottom = 0; bottom < corners; ++bottom) {
      if (norm(block.vertices[top] - block.vertices[bottom] - Vec3{0, 0.2, 0}) > 1e-9) continue;
      pairs.insert(pairs.end(), {bottom, corners + top, corners + bottom, 2 * corners + top});
    }
  }
  Primitive& springs = mesh.add_primitive("springs", count_of(pairs) / 2);
  const Matrix ends = join(springs.add_connectivity("ends", points, 2, pairs), position);
  const Attribute& tension =
      springs.add_computed("tension", kStiffness / 2 * squared_norm(row(ends, 1) - row(ends, 0)));

  Evaluator evaluator(scene, jit);
  Minimizer minimizer(evaluator, {&x, &a, &t});
  for (const Attribute* energy : {&strain, &rigidity, &gravity, &tension}) minimizer.add_energy(*energy);
  for (int iteration = 0; iteration < 10; ++iteration) {
    minimizer.assemble();
    minimizer.solve({1e-8});
    minimizer.move(1);
  }

  const std::vector<double> p = evaluator.read(position);
  double carried = 0;
  for (std::size_t k = 0; k < pairs.size(); k += 4)
    carried += kStiffness * (p[3 * pairs[k] + 1] - p[3 * pairs[k + 1] + 1]);
  const double weight = 2 * corners * kPointWeight;
  std::cout << "On " << device->name() << ", the anchors carry " << carried << " N of " << weight << " N\n";
  return std::fabs(carried - weight) < 1e-6;
}

}  // namespace

int main() try { return hang_blocks() ? 0 : 1; } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
