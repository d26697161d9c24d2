#include "formats/scene/key_defaults.h"

#include "engine/spec/generator_spec.h"
#include "engine/spec/scene_spec.h"
#include "formats/scene/scene_keys.h"

namespace yasps {
namespace {

std::string as_written(bool flag) { return flag ? "true" : "false"; }
std::string as_written(int number) { return text(number); }
std::string as_written(double number) { return exact_decimal(number); }
std::string as_written(const Setting& setting) { return as_written(setting.value); }
std::string as_written(const std::string& word) { return '"' + word + '"'; }
std::string as_written(Vec3 v) {
  return "[" + joined({as_written(v.x), as_written(v.y), as_written(v.z)}) + "]";
}

template <class T>
std::string as_written(const std::optional<T>& automatic) {
  return automatic ? as_written(*automatic) : as_written(std::string("auto"));
}

// The choices of a key are in the order of its enumeration.
template <class Enumeration>
std::pair<std::string, std::string> default_choice(const char* section, const char* key, Enumeration value) {
  return {key, as_written(choices_of(section, key)[static_cast<int>(value)])};
}

void add_policy_defaults(KeyDefaults& defaults, const char* section, EnergyOptions options) {
  defaults[section].insert(default_choice(section, "projection", options.projection));
  defaults[section].insert(default_choice(section, "assembly", options.assembly));
}

void add_solving_defaults(KeyDefaults& defaults, const SceneSpec& scene) {
  const TimeSpec& time = scene.time;
  const SolverSpec& solver = scene.solver;
  const ContactSpec& contact = scene.contact;
  defaults["scene"] = {{"dimension", as_written(scene.dimension)},
                       {"gravity", as_written(scene.gravity)},
                       default_choice("scene", "angles", scene.angles)};
  const WorldsSpec worlds;
  defaults["worlds"] = {{"count", as_written(worlds.count)},
                        {"first", as_written(worlds.first)},
                        {"seed", as_written(worlds.seed)}};
  const FitSpec fit;
  defaults["fit"] = {{"max_tries", as_written(fit.max_tries)}, {"tolerance", as_written(fit.tolerance)}};
  defaults["time"] = {{"dt", as_written(time.dt)},
                      {"frames", as_written(time.frames)},
                      {"substeps", as_written(time.substeps)},
                      {"tolerance", as_written(time.tolerance)},
                      default_choice("time", "integrator", time.integrator)};
  defaults["newton"] = {{"tolerance", as_written(solver.newton_tolerance)},
                        {"accelerate", as_written(solver.accelerates)},
                        {"stability", as_written(solver.seeks_stability)},
                        {"reuse", as_written(solver.hessian_reuse)}};
  defaults["linear"] = {{"tolerance", as_written(solver.linear_tolerance)},
                        {"max_iterations", as_written(solver.linear_iterations)},
                        default_choice("linear", "preconditioner", solver.preconditioner)};
  defaults["contact"] = {
      {"enabled", as_written(contact.enabled)},
      {"distance", as_written(contact.distance)},
      {"friction", as_written(contact.friction)},
      {"restitution", as_written(contact.restitution)},
      {"friction_iterations", as_written(contact.friction_iterations)},
      {"slip_velocity", as_written(contact.slip_velocity)},
      {"stiffness",
       as_written(contact.stiffness == 0 ? std::nullopt : std::optional(contact.stiffness.value))},
      {"barrier", as_written(contact.barrier)},
      default_choice("contact", "method", contact.method)};
  add_policy_defaults(defaults, "contact", contact.options);
}

void add_output_defaults(KeyDefaults& defaults, const SceneSpec& scene) {
  const ViewSpec& view = scene.view;
  defaults["output"] = {{"trace", as_written(scene.solver.traces)},
                        {"every", as_written(scene.output.every)},
                        {"checkpoint", as_written(scene.output.checkpoints)}};
  defaults["checkpoint"] = {{"seconds", as_written(scene.output.checkpoint_seconds)}};
  defaults["field"] = {{"over", as_written(FieldSpec().over)}};
  defaults["camera"] = {{"fov", as_written(view.camera.field_of_view)}};
  defaults["view"] = {{"size", text("[", view.size[0], ", ", view.size[1], "]")},
                      {"wireframe", as_written(view.wireframe)},
                      {"contacts", as_written(view.contacts)},
                      {"pins", as_written(view.pins)},
                      {"ground", as_written(view.ground)},
                      {"cut_at", as_written(view.cut_share)},
                      {"memory", as_written(view.timeline_mib)}};
}

void add_mesh_defaults(KeyDefaults& defaults) {
  const GeneratorSpec generator;
  const TetOptions tets;
  defaults["sphere"] = {{"subdivisions", as_written(generator.subdivisions)}};
  defaults["cylinder"] = {{"segments", as_written(generator.segments)}};
  defaults["line"] = {{"cells", as_written(generator.cells)}};
  defaults["plane"] = {{"point", as_written(generator.plane_point)},
                       {"normal", as_written(generator.plane_normal)}};
  defaults["tetrahedralize"] = {{"quality", as_written(tets.quality)},
                                {"keep_surface", as_written(tets.keep_surface)}};
}

// An instance's keys have none, because it inherits from its body.
void add_body_defaults(KeyDefaults& defaults) {
  const BodySpec body;
  const InstanceSpec instance;
  defaults["body"] = {{"yield", as_written(body.yield_pressure)},
                      {"nodal_pressure", as_written(body.nodal_pressure)},
                      {"thickness", as_written(body.thickness)},
                      {"collision", as_written(body.collides)},
                      {"translate", as_written(instance.translation)},
                      {"velocity", as_written(instance.velocity)},
                      {"angular_velocity", as_written(180 / kPi * instance.angular_velocity)},
                      {"fixed", as_written(instance.fixed)},
                      {"density", as_written(instance.mass.density)}};
  defaults["parameterization_use"] = {{"cells", as_written(body.parameterization.lattice_cells)}};
  add_policy_defaults(defaults, "energy_use", EnergyUse().options);
}

void add_link_defaults(KeyDefaults& defaults) {
  const JointSpec joint;
  const AttachmentSpec attachment;
  defaults["joint"] = {{"friction", as_written(joint.friction)},
                       {"damping", as_written(joint.damping)},
                       {"armature", as_written(joint.armature)},
                       {"start", as_written(joint.start)},
                       {"collide", as_written(joint.collide)}};
  defaults["attachment"] = {{"type", as_written(attachment.type)},
                            {"collide", as_written(attachment.collide.value_or(true))}};
}

void add_definition_defaults(KeyDefaults& defaults) {
  const EnergyDefinition energy;
  defaults["energy_definition"] = {{"dissipative", as_written(energy.dissipative)}};
  add_policy_defaults(defaults, "energy_definition", energy.options);
  defaults["parameterization_definition"] = {
      {"self_contact", as_written(ParameterizationDefinition().self_contact)}};
  defaults["connection"] = {{"local", as_written(ConnectionSpec().local)}};
  add_policy_defaults(defaults, "primitive_energy", PrimitiveEnergySpec().options);
}

KeyDefaults make_key_defaults() {
  const SceneSpec scene;
  KeyDefaults defaults;
  add_solving_defaults(defaults, scene);
  add_output_defaults(defaults, scene);
  add_mesh_defaults(defaults);
  add_body_defaults(defaults);
  add_link_defaults(defaults);
  add_definition_defaults(defaults);
  return defaults;
}

}  // namespace

const KeyDefaults& key_defaults() {
  static const KeyDefaults defaults = make_key_defaults();
  return defaults;
}

}  // namespace yasps
