#pragma once

// A scene as plain data, with the places in its file that errors point at. The initial values in
// these structs are the defaults of the C++ API, the loader, the JSON Schema and the docs alike.

#include <filesystem>

#include "engine/linear/linear_options.h"
#include "engine/spec/body_spec.h"
#include "engine/spec/link_spec.h"

namespace yasps {

enum class Integrator { automatic, implicit_euler, bdf2, statics };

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
  std::optional<double> friction;
  std::optional<double> stiffness;  // 0 means automatic
  std::optional<bool> enabled;
  std::optional<double> restitution;
};

enum class ContactMethod { barrier, augmented_lagrangian };

// What a body's `material` sets, in place of the scene's own.
struct ContactMaterial {
  std::optional<double> friction;
  std::optional<double> restitution;
};

struct ContactSpec {
  bool enabled = true;
  std::optional<double> distance;  // with none, each pair's comes from its two bodies
  double friction = 0.3;
  double restitution = 0;
  std::optional<double> slip_velocity;  // with none, what sticks does not creep
  std::optional<int>
      friction_iterations;  // with none, an island solves again if its normal forces have changed
  double stiffness = 0;     // 0 means automatic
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
  double hessian_reuse = 10;  // materials keep their Hessian for this many times the tolerated step
  bool accelerates = true;    // with longer steps and rougher solves, until the last iteration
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
};

struct PrimitiveSpec {
  std::string name;
  SourceLocation where;
  std::optional<int> count;
  std::vector<ConnectionSpec> connections;
  std::vector<Argument> attributes;
  std::vector<Argument> dofs;
  std::vector<PrimitiveEnergySpec> energies;
};

// A field of the user's own: over the bodies' elements or vertices, one energy's elements, or a primitive.
struct FieldSpec {
  std::string name;
  SourceLocation where;
  Formula value;
  std::string over = "elements";  // or "vertices"
  std::optional<NameAt> energy;
  std::optional<NameAt> primitive;
};

struct OutputSpec {
  int every = 1;  // frames whose number is a multiple of this are exported
  bool checkpoints = true;
  double checkpoint_seconds = 60;  // of the wall clock
  int checkpoint_frames = 0;       // if not 0, at each multiple of this too
};

struct SceneSpec {
  TimeSpec time;
  Vec3 gravity{0, -9.81, 0};
  Bindings parameters;
  Definitions definitions;
  std::vector<BodySpec> bodies;
  std::vector<PrimitiveSpec> primitives;
  ContactSpec contact;
  SolverSpec solver;
  int dimension = 3;  // a planar scene lies in z = 0
  std::vector<FieldSpec> fields;
  std::vector<JointSpec> joints;
  std::vector<AttachmentSpec> attachments;
  OutputSpec output;
  ViewSpec view;
  bool takes_handles = false;  // see Simulation::set_handles

  std::vector<std::string> notes;            // of what was mended while it was read
  std::vector<std::filesystem::path> files;  // that it was read from
  // Each value that decides the motion, by its path in the file. Equal scenes have equal ones.
  std::map<std::string, std::string> fingerprint;

  bool has_restitution() const {
    bool has_any = contact.restitution > 0;
    for (const PairSpec& pair : contact.pairs) has_any = has_any || pair.restitution > 0;
    for (const auto& material : contact.materials) has_any = has_any || material.second.restitution > 0;
    return has_any && contact.enabled && !time.is_static();
  }

  LinearOptions linear_options() const {
    const double usual = time.is_static() ? SolverSpec::kStaticLinearTolerance : LinearOptions().tolerance;
    return {solver.linear_tolerance.value_or(usual), solver.linear_iterations, solver.preconditioner};
  }
  // Otherwise y is.
  bool z_is_up() const { return dimension == 3 && std::fabs(gravity.z) > std::fabs(gravity.y); }
};

}  // namespace yasps
