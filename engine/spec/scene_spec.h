#pragma once

// A scene as plain data, with the places in its file that errors point at. The initial values in
// these structs are the defaults of the C++ API, the loader, the JSON Schema and the docs alike.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>

#include "engine/linear/linear_options.h"
#include "engine/spec/body_spec.h"
#include "engine/spec/fit_spec.h"
#include "engine/spec/link_spec.h"
#include "engine/spec/setting.h"
#include "engine/spec/table_spec.h"

namespace yasps {

enum class Integrator { automatic, implicit_euler, bdf2, statics };

enum class Angles { degrees, radians };

struct TimeSpec {
  double dt = 0.01;
  int frames = 100;
  int substeps = 1;
  Integrator integrator = Integrator::automatic;
  double tolerance = 0.02;  // of the automatic integrator: the error of a motion's rate that it aims for

  bool is_static() const { return integrator == Integrator::statics; }
  double at_frame(int frame) const { return static_cast<double>(frame) * substeps * dt; }
};

struct PairSpec {
  NameAt first;  // a body, an instance or a material
  NameAt second;
  std::optional<Setting> friction;
  std::optional<Setting> stiffness;  // 0 means automatic
  std::optional<bool> enabled;
  std::optional<Setting> restitution;
};

enum class ContactMethod { barrier, augmented_lagrangian };

// What a body's `material` sets, in place of the scene's own.
struct ContactMaterial {
  std::optional<Setting> friction;
  std::optional<Setting> restitution;
};

struct ContactSpec {
  bool enabled = true;
  std::optional<double> distance;  // with none, each pair's comes from its two bodies
  Setting friction = 0.3;
  Setting restitution = 0;
  std::optional<double> slip_velocity;  // with none, what sticks does not creep
  std::optional<int>
      friction_iterations;  // with none, an island solves again if its normal forces have changed
  Setting stiffness = 0;    // 0 means automatic
  std::string barrier = "log";
  ContactMethod method = ContactMethod::barrier;
  EnergyOptions options;
  std::map<std::string, ContactMaterial> materials;
  std::vector<PairSpec> pairs;
  bool report_pairs = false;
  bool report_vertices = false;
};

struct SolverSpec {
  static constexpr int kNewtonIterations = 1000;
  // With no inertia to stiffen them, a body's softest modes hide in a loosely solved residual.
  static constexpr double kStaticLinearTolerance = 1e-6;

  std::optional<double> newton_tolerance;  // m/s; with none, each island's own motion and size set it
  std::optional<int> newton_iterations;    // if it is stated, a step that passes it is kept
  double hessian_reuse = 10;    // materials keep their Hessian for this many times the tolerated step
  bool seeks_stability = true;  // a static solve goes on from an unstable equilibrium
  bool accelerates = true;      // with longer steps and rougher solves, until the last iteration
  std::optional<double> linear_tolerance;  // see SceneSpec::linear_options
  int linear_iterations = LinearOptions().max_iterations;
  Preconditioner preconditioner = LinearOptions().preconditioner;
  bool traces = false;  // records every Newton iteration
};

struct ConnectionSpec {
  std::string name;
  SourceLocation where;
  std::vector<NameAt> to;
  bool local = false;
  // One of these three.
  std::vector<std::vector<int>> indices;
  std::string topology;  // of the bodies in `to`: neighbors, vertices, edges, triangles, hinges or tets
  std::optional<double> within;  // pairs this near, found anew at each step
};

struct PrimitiveEnergySpec {
  std::string name;
  SourceLocation where;
  Bindings let;
  Formula energy;
  EnergyOptions options;
  std::optional<Formula> positive;
  MemorySpec memory = {};
};

struct PrimitiveSpec {
  std::string name;
  SourceLocation where;
  std::optional<int> count;
  std::vector<ConnectionSpec> connections;
  std::vector<Argument> attributes;
  std::vector<Argument> dofs;
  std::vector<PrimitiveEnergySpec> energies;
  std::vector<Argument> state;
  Bindings update;
};

// A field of the user's own: over the bodies' elements or vertices, one energy's elements, or a primitive.
struct FieldSpec {
  std::string name;
  SourceLocation where;
  Formula value;
  std::string over = "elements";  // or "vertices"
  std::optional<NameAt> energy;
  std::optional<NameAt> primitive;
  // Then it is the field of this name in the definition of any energy, and `energy` is the first of those.
  bool is_from_definitions = false;
};

struct OutputSpec {
  int every = 1;  // frames whose number is a multiple of this are exported
  bool checkpoints = true;
  double checkpoint_seconds = 60;  // of the wall clock
  int checkpoint_frames = 0;       // if not 0, at each multiple of this too
  // The worlds whose frames are written, by their numbers. With none, that is the first.
  std::optional<std::vector<int>> worlds;

  bool exports(int frame) const { return frame % every == 0; }
};

// Copies of the scene that share space and never touch.
struct WorldsSpec {
  static constexpr int kMost = 1'000'000;

  int count = 1;
  int first = 0;  // the number of the first, which formulas see as `world`
  int seed = 0;   // of `random`
  SourceLocation where = {};
};

// A place where a parameter's value is needed as a number, and so cannot simply change.
struct FixedUse {
  enum class Until {
    reset,  // a placement, a starting velocity or a mass
    ever,   // a count, a selection, a mesh, or a setting that all worlds share
  };

  Until until;
  SourceLocation where;
  std::string through;  // the parameter that the formula there names, if any
};

// By the parameter's name. Formulas that read `world` or `random` are listed under kWorldName.
using FixedUses = std::map<std::string, FixedUse>;
constexpr const char* kWorldName = "(world)";

// What may be placed otherwise in another world, or after a reset.
struct LayoutSpec {
  std::vector<BodySpec> bodies;
  std::vector<JointSpec> joints;
  std::vector<AttachmentSpec> attachments;
};

class HostScope;

struct SceneSpec {
  TimeSpec time;
  Vec3 gravity{0, -9.81, 0};
  std::optional<Formula> gravity_formula;  // as for a Setting; it counts only while it gives `gravity`
  std::optional<WorldsSpec> worlds;
  Bindings parameters;
  std::set<std::string> idle_parameters;  // those that no value in the scene's files names
  std::vector<TableSpec> tables;
  Bindings state;   // with the initial values
  Bindings update;  // of the state, after each step
  Definitions definitions;
  std::vector<BodySpec> bodies;
  std::vector<PrimitiveSpec> primitives;
  ContactSpec contact;
  SolverSpec solver;
  int dimension = 3;                // a planar scene lies in z = 0
  Angles angles = Angles::degrees;  // of motors' targets, readings and frames
  std::vector<FieldSpec> fields;
  std::vector<JointSpec> joints;
  std::vector<CouplingSpec> couplings;
  std::vector<AttachmentSpec> attachments;
  std::optional<FitSpec> fit;
  OutputSpec output;
  ViewSpec view;
  bool takes_handles = false;        // see Simulation::set_handles
  bool keeps_vertex_forces = false;  // so that a body's `vertex_forces` can be read, without `contact.report`

  std::vector<std::string> notes;            // of what was mended while it was read
  std::vector<std::filesystem::path> files;  // that it was read from
  // Each value that decides the motion, by its path in the file. Equal scenes have equal ones.
  std::map<std::string, std::string> fingerprint;
  // The numbers above that were read from formulas, and a way to read those of bodies and joints again with
  // other values. Without one, every world is laid out alike.
  FixedUses fixed_uses;
  std::function<LayoutSpec(const SceneSpec& scene, std::shared_ptr<const HostScope> values)> lay_out;

  WorldsSpec all_worlds() const { return worlds.value_or(WorldsSpec()); }
  // In radians.
  double angle_unit() const { return angles == Angles::degrees ? kPi / 180 : 1; }
  // In one world.
  int instance_count() const;
  // Those of `parameters` and `tables`.
  std::vector<std::string> parameter_names() const;
  // Null if there is none.
  const TableSpec* find_table(const std::string& name) const;
  // Whether a parameter, a table or the state has this name.
  bool defines(const std::string& name) const;
  bool has_friction() const;
  bool has_restitution() const;
  bool has_armature() const;

  LinearOptions linear_options() const {
    const double usual = time.is_static() ? SolverSpec::kStaticLinearTolerance : LinearOptions().tolerance;
    return {solver.linear_tolerance.value_or(usual), solver.linear_iterations, solver.preconditioner};
  }
  // Otherwise y is.
  bool z_is_up() const { return dimension == 3 && std::fabs(gravity.z) > std::fabs(gravity.y); }
};

}  // namespace yasps
