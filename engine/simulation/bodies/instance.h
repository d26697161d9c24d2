#pragma once

#include <memory>

#include "engine/simulation/bodies/body_shape.h"
#include "engine/simulation/context/parameter_set.h"

namespace yasps {

// Some points and the mass matrix between them. It is the same along each axis, or for four points it may be
// a whole 12x12.
struct MassElement {
  std::vector<int> points;
  std::vector<double> matrix;

  bool is_whole() const { return matrix.size() > points.size() * points.size(); }
  // Between an axis of one point and an axis of another.
  double at(std::size_t i, int i_axis, std::size_t j, int j_axis) const {
    if (is_whole()) return matrix[(3 * i + i_axis) * 3 * points.size() + 3 * j + j_axis];
    return i_axis == j_axis ? matrix[i * points.size() + j] : 0;
  }
};

// The points of an instance that one parameterization moves.
struct Part {
  const ParameterizationDefinition* definition;
  std::shared_ptr<const ParameterSet> parameters;  // with the initial values of DOFs and state
  std::vector<int> points;

  // With nodes: `arity` nodes and weights for each of `points`.
  std::vector<Vec3> nodes;
  int arity = 0;
  std::vector<int> bound_nodes;
  std::vector<double> weights;
  int first_node_point = -1;  // a cage's nodes are points of the instance too
  bool is_carried = false;    // it has no DOFs; see CarriedVertices

  // Set by BodyModel.
  int group = -1;
  int place = 0;  // among the group's parts
  int first_node = 0;
};

// One placed copy of a body. Its points are its mesh's vertices and then any that only the simulation sees:
// a separate collision shape, a cage's nodes, or the four points that stand for an affine motion.
struct Instance {
  const BodySpec* body;
  const InstanceSpec* spec;
  int number;  // within its body
  int world;   // its place among the model's
  std::shared_ptr<const BodyShape> shape;
  std::shared_ptr<const BodyShape> collider;  // null if it collides with nothing, or is a plane
  int first_collider_point = 0;
  std::vector<Vec3> points;       // X
  std::vector<Vec3> undisplaced;  // its vertices before `displace`, for selections; empty without that
  std::vector<Part> parts;

  double mass = 0;
  double volume = 0;
  Vec3 center;
  std::vector<double> shares;              // of the mass, among the mesh's vertices
  std::vector<double> densities;           // of each element, if they differ
  std::vector<MassElement> mass_elements;  // with none, the mass is lumped at the vertices
  // What carries elasticity, if not the mesh's tets. One tet with the whole volume stands for a uniform F.
  // In a planar scene its last corner repeats the one before.
  std::vector<Tet> proxy_tets;
  bool uniform_strain = false;

  // The gaps at which its contact starts, with others and with itself; see ContactBody.
  double contact_distance = 0;
  double self_distance = 0;
  // The second longest of the extents of its collider. In a plane, it is the longest. It is at least the
  // thickness, but particles have none.
  double breadth = 0;

  // Of a scripted body that gives way; see Yielding. It has no mass, but the solver needs one to weigh its
  // forces by.
  double yield_pressure = 0;
  double nominal_mass = 0;

  std::vector<int> slots;  // each point's index in the UNION of all points; set by BodyModel

  int vertex_count() const { return count_of(shape->mesh.vertices); }
  bool is_plane() const { return body->mesh && body->mesh->is_plane; }
  // Has DOFs that respond to forces, unless it is fixed.
  bool is_dynamic() const { return !body->motion && (parts.size() > 1 || parts[0].definition->has_dofs()); }
  bool is_free() const { return is_dynamic() && !spec->fixed; }
  // Whether a hard pin moves some of it.
  bool has_moving_pins() const;
  bool moves() const { return (is_dynamic() || body->motion) && !spec->fixed; }
  bool yields() const { return yield_pressure > 0; }
  // Its largest extent at the start.
  double size() const;
  // Of a solid at the start: the area of its surface, or in a plane the length of its outline.
  double boundary() const;
  // The weights whose sum of positions or velocities gives the centre of mass's, times the mass. The
  // corners of quadratic tets have negative ones.
  std::vector<double> point_masses() const;
  // Where four of its points are at rest. In a planar scene the last is made up, a metre along z.
  std::array<Vec3, 4> rest_tet(const Tet& corners) const {
    return {points[corners[0]], points[corners[1]], points[corners[2]],
            shape->dimension == 2 ? points[corners[0]] + Vec3{0, 0, 1} : points[corners[3]]};
  }
  // Sites at some of its points.
  Sites sites(std::span<const int> at) const;
  // Sites at the centres of elements with these corners.
  Sites element_sites(std::span<const int> corners, int arity) const;
};

// World after world, in the scene's order. Throws InputError.
std::vector<Instance> make_instances(ModelContext& context);

// The selected vertices of each instance of a body in one world. Throws InputError if there are none at all,
// or if another world has others.
std::vector<std::vector<int>> select_vertices(const ModelContext& context, const Selection& selection,
                                              std::span<const Instance> instances);

// A definition's parameters, DOFs and state.
std::vector<ParameterDefinition> all_values_of(const ParameterizationDefinition& definition);

}  // namespace yasps
