#pragma once

#include <filesystem>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/geometry/tetrahedralize.h"
#include "engine/spec/definitions.h"
#include "engine/spec/keyframe.h"
#include "engine/spec/playback.h"
#include "engine/spec/setting.h"
#include "engine/spec/view_spec.h"

namespace yasps {

struct Animation;
struct MeshOrigin;

// Cells that were left out of a mesh, since they repeat others.
struct RepeatedCells {
  std::vector<Triangle> triangles;
  std::vector<Edge> edges;
};

struct MeshSpec {
  SourceLocation where;
  SimplexMesh mesh;
  TetOptions tet_options;
  bool is_plane = false;  // then the mesh is three points on it, counterclockwise about its normal
  bool is_solid = false;  // a generated closed surface, which is never a hollow container
  std::filesystem::path file = {};
  bool is_union = false;                    // of closed surfaces that face outward, and may overlap
  std::shared_ptr<MeshOrigin> origin = {};  // the reader's own, to match animations to it
  int order = 1;                            // of its file's elements
  RepeatedCells repeats = {};
};

// Where points go: a formula in X and t, poses to interpolate, or an animation. With none they stay.
struct MotionSpec {
  std::optional<Formula> formula;
  std::vector<Keyframe> keyframes;
  std::shared_ptr<const Animation> animation = {};  // of the body's mesh
  Playback playback = {};

  bool moves() const { return formula || !keyframes.empty() || animation; }
};

struct PinSpec {
  std::string name;
  Selection selection;
  MotionSpec motion;
  std::optional<Setting> stiffness;
  double begin = -kInfinity;
  double end = kInfinity;
  std::vector<int> axes = {};         // the coordinates that it holds; with none, all
  std::optional<Formula> twist = {};  // in X and t, and in the scene's unit of angles
};

struct ParameterizationUse {
  std::string type;
  SourceLocation where;
  std::vector<Argument> arguments;
  std::optional<Selection> selection;    // with parts
  std::shared_ptr<const MeshSpec> cage;  // or else a lattice
  int lattice_cells = 4;                 // along the body's longest side
  std::vector<Vec3> handles;             // in the mesh's frame
  std::optional<Argument> weights;       // of the handles
};

// In the mesh's frame.
struct MassSpec {
  double density = 1000;
  std::optional<Argument> densities;  // instead, if it varies over the body
  std::optional<double> mass;
  std::optional<Vec3> center;
  std::optional<Mat3> inertia;  // about the centre of mass
  std::vector<double> matrix;   // 12x12, for (translation, rows of A) with x = A X + translation
  // The centre is found with repeated cells and overlaps counted twice. The DOFs in a checkpoint of version 1
  // are measured from that centre.
  bool centers_as_listed = false;
};

// Everything here already includes what the instance inherits from its body.
struct InstanceSpec {
  std::string name;
  SourceLocation where;
  Mat3 linear = Mat3::identity();    // scale and rotation
  Mat3 rotation = Mat3::identity();  // alone
  Vec3 translation;
  Vec3 velocity;
  Vec3 angular_velocity;  // radians a second
  bool fixed = false;
  MassSpec mass;
  std::string material;
  std::optional<Color> color;
  // These replace single arguments of the body's.
  std::vector<Argument> parameterization_arguments;
  std::map<std::string, std::vector<Argument>> energy_arguments;

  Vec3 place(Vec3 point) const { return linear * point + translation; }
};

// The kind of element that carries a body's mass; its value is the element's dimension.
enum class Elements { points, edges, triangles, tets };

// A rod's rectangular section, whose other side is the body's thickness.
struct SectionSpec {
  double width = 0;
  std::optional<Formula> normal;  // in X: the direction of the thickness at rest
};

struct BodySpec {
  std::string name;
  SourceLocation where;
  std::shared_ptr<const MeshSpec> mesh;            // null for a proxy body
  std::shared_ptr<const MeshSpec> collision_mesh;  // if not `mesh`
  // What is drawn and exported in place of those, if the body moves as a whole. The solver never sees it.
  std::shared_ptr<const SimplexMesh> looks;
  bool collides = true;
  ParameterizationUse parameterization;
  std::optional<Elements> elements;
  double thickness = 0;
  std::optional<SectionSpec> section;    // of a rod; with none it is round
  std::optional<Argument> displacement;  // of its placed rest shape: in X, or a row for each vertex
  bool self_contact = true;
  std::vector<InstanceSpec> instances;
  std::vector<EnergyUse> energies;
  std::vector<PinSpec> pins;
  std::optional<MotionSpec> motion;
  // Whether it gives way where its motion would crush something. With none, an animation does among sheets or
  // rods.
  std::optional<bool> yields;
  std::optional<double> yield_pressure;  // Pa; with none, it follows from the free bodies
  std::optional<int> order;              // of a solid's elements; with none, its mesh's
  // Whether a solid's change of volume is averaged about each vertex. With none, it is where it would lock.
  std::optional<bool> nodal_pressure;
};

}  // namespace yasps
