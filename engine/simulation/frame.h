#pragma once

// A snapshot of the simulation, for exporters and viewers.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/geometry/simplex_mesh.h"
#include "engine/simulation/context/step_statistics.h"

namespace yasps {

// What is drawn of an instance; it never changes. Cells index `slots`, and those index Frame::positions.
struct Surface {
  std::string name;
  std::vector<int> slots;
  std::vector<Triangle> triangles;
  std::vector<Edge> edges;
  std::vector<int> points;
  std::vector<Vec3> uvs = {};
  std::vector<Triangle> texture = {};  // each triangle's corners in `uvs`, negative if it has none; or empty
  double thickness = 0;
  bool moves = true;
  int instance = 0;  // its place in Frame::bodies

  // If it moves as a whole: the slots of points that span its space, with their places and its vertices' at
  // rest.
  struct Carrier {
    Tet slots;
    std::array<Vec3, 4> corners;
    std::vector<Vec3> vertices;
  };
  std::optional<Carrier> carrier = {};
  // If tets carry its vertices: for each, the place of its tet among the instance's cells, or -1.
  std::vector<int> carrying_cells = {};
};

// A static half-space: three points on it, counterclockwise about its normal.
struct Plane {
  int instance;
  Triangle slots;
};

// Newtons, and newton metres about the centre of mass of the body acted on.
struct Wrench {
  Vec3 force;
  Vec3 torque;
};

struct ContactWrench {
  Wrench normal;
  Wrench friction;
};

struct VertexForce {
  Vec3 normal;
  Vec3 friction;
};

struct PinState {
  double residual = 0;  // the furthest that a vertex is from its goal
  Vec3 force;           // on the body
};

// In metres or the scene's unit of angle, and the newton metres or newtons that go with them.
struct JointState {
  std::string name;
  double residual = 0;
  Wrench reaction;  // on the second body; the torque is about the joint's point
  std::optional<double> coordinate;
  double velocity = 0;
  std::optional<double> motor_force;
};

// Every vertex of every body, in the source's order, and the elements that carry mass; it never changes. A
// cell with six or ten corners is a quadratic triangle or tet, whose nodes are in VTK's order.
struct CellMesh {
  std::vector<int> slots;
  std::vector<int> corners;           // index `slots`
  std::vector<int> ends;              // of each cell's corners
  std::vector<int> first_cells = {};  // of each instance, and then their count
};

struct Field {
  enum class On { vertices, cells, primitive };

  std::string name;
  On on;
  int width;
  std::vector<double> values;
};

// Those on cells, and then the two on vertices.
inline std::vector<std::string> standard_field_names() {
  return {"body",      "region", "volume",       "J",       "energy_density",
          "von_mises", "stress", "displacement", "velocity"};
}

// The furthest that a vertex of a scripted body is from its script, in metres.
struct Yield {
  double now = 0;
  double most = 0;  // in any step so far
};

struct BodyState {
  std::string name;
  double mass = 0;
  Vec3 center_of_mass;
  Vec3 velocity;
  Vec3 angular_velocity;  // in the scene's unit of angle
  Mat3 orientation;       // the turn from its mesh's frame
  Vec3 contact_force;
  // On request: from each other instance, by its index, and on each of the mesh's vertices.
  std::map<int, ContactWrench> from_bodies;
  std::map<int, VertexForce> on_vertices;
  std::map<std::string, PinState> pins;
  std::optional<Yield> yield;  // if it may
};

// A spring from a point of a body to a target in the world.
struct Handle {
  int id = 0;  // a handle keeps its grip for as long as its id stays
  Triangle slots{};
  Vec3 weights;  // of those slots
  Vec3 target;
  int world = 0;

  Vec3 point(std::span<const Vec3> positions) const {
    return weights.x * positions[slots[0]] + weights.y * positions[slots[1]] +
           weights.z * positions[slots[2]];
  }
};

// Where things act on the bodies.
struct Markers {
  struct Arrow {
    Vec3 from;
    Vec3 vector;
  };
  std::vector<Arrow> contacts;  // with their normal forces, on the first of the two bodies
  std::vector<Arrow> pins;      // from each held vertex to its goal
};

// Small vibrations about a state, from the slowest up.
struct Modes {
  std::vector<double> frequencies;        // in hertz; negative where the state is unstable
  std::vector<std::vector<Vec3>> shapes;  // of each: how the CellMesh's vertices move, at most by 1
};

struct Frame {
  int number = 0;
  double time = 0;
  StepStatistics statistics;  // of this frame alone
  int contacts = 0;
  std::optional<double> min_distance;                // among the contacts
  std::map<std::string, double> energies;            // joules
  std::map<std::string, std::vector<double>> state;  // the scene's own
  std::vector<BodyState> bodies;
  std::vector<JointState> joints;
  std::map<std::string, PinState> attachments;  // the force is on the first body
  std::vector<Vec3> positions;  // of the bodies' points, and then of the vertices of their `looks`
  std::vector<Field> fields;    // on request, over the CellMesh
  bool has_pair_forces = false;
  bool has_vertex_forces = false;
};

}  // namespace yasps
