#include "formats/scene/scene_keys.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/simulation/elements/element_kinds.h"
#include "engine/spec/generator_spec.h"
#include "engine/spec/scene_spec.h"

namespace yasps {
namespace {

using Keys = std::vector<SceneKey>;

Keys operator+(Keys first, const Keys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Choices are in the order of the enumerations that they are read into.
std::map<std::string, Keys> make_keys() {
  const Keys included = {
      {"version", "number", "Of the scene format; it must be 1"},
      {"include", "word or list of word", "Files to read `define` and `parameters` from"},
      {"define", "define", "Your own energies, parameterizations and more"},
      {"parameters", "map of formula or map of table", "Named values, seen by every formula"}};
  const Keys policies = {
      {"projection", "auto|abs|clamp|none", "What becomes of negative eigenvalues of each element's Hessian"},
      {"assembly", "auto|fused|separate", "One kernel, or two stages"}};
  const Keys placement = {
      {"scale", "formula", "One factor or three; applies first"},
      {"rotate", "rotation or number", "About the mesh's origin"},
      {"translate", "formula", "Applies last"},
      {"velocity", "formula", "m/s"},
      {"angular_velocity", "formula", "Per second, about the centre of mass"},
      {"fixed", "flag", "Holds every DOF"},
      {"density", "argument", "kg/m³"},
      {"mass", "number", "The total, in kg"},
      {"center_of_mass", "formula", "In the mesh's frame"},
      {"inertia", "formula", "Three principal moments, or a 3x3 matrix"},
      {"mass_matrix", "formula", "12x12, for the translation and then the rows of A"},
      {"material", "word", "One of contact.materials"},
      {"color", "formula", "[r, g, b] or [r, g, b, opacity] from 0 to 1, or #rrggbb in quotes"},
      {"parameterization", "parameterization", "What moves the vertices"},
      {"energies", "energies", "Materials and loads, by name"}};
  const Keys link = {{"between", "word or list of word", "Two bodies or instances"},
                     {"stiffness", "number", "N/m; with none it holds exactly"},
                     {"collide", "flag or auto", "Whether the two bodies meet in contact"},
                     {"until", "number", "The time at which it lets go"},
                     {"*", "argument", ""}};
  const Keys named = {{"doc", "word", "Shown by --list"},
                      {"let", "map of formula", "Named parts, in any order"}};
  const Keys definition =
      Keys{{"parameters", "map of formula or map of parameter", "Each with its default"}} + named;
  const Keys holding = Keys{{"hold", "formula", "Metres, kept at zero"},
                            {"stiffness", "number", "N/m; with none it holds exactly"}} +
                       definition;

  std::map<std::string, Keys> keys;
  keys["scene"] =
      Keys{{"dimension", "number", "2 makes a planar scene"},
           {"angles", "degrees|radians", "The unit of angles in this file, its outputs and its arrays"},
           {"time", "time", "Steps and frames"},
           {"gravity", "formula", "m/s²"},
           {"worlds", "number or worlds", "Copies of the scene that never touch"},
           {"state", "map of formula", "Values that `update` changes, seen by every formula"},
           {"update", "map of formula", "The state after each step, from the old state and readings"},
           {"meshes", "map of mesh", "Meshes that bodies name"},
           {"bodies", "map of body", "What is simulated"},
           {"robots", "map of robot", "Bodies and joints from URDF and MJCF files"},
           {"primitives", "map of primitive", "Populations of your own"},
           {"joints", "map of joint", "Between bodies that move as a whole"},
           {"attachments", "map of attachment", "Between the vertices of any bodies"},
           {"contact", "contact", "Distance, friction and pairs"},
           {"solver", "solver", "Tolerances"},
           {"fit", "fit", "A loss, and the parameters to differentiate it by"},
           {"output", "output", "Fields, intervals and checkpoints"},
           {"camera", "camera", "For the viewer and PNG frames"},
           {"view", "view", "What they show"}} +
      included;
  keys["included"] = included;
  keys["worlds"] = {{"count", "number", "How many there are"},
                    {"first", "number", "The number of the first, which formulas see as `world`"},
                    {"seed", "number", "Of `random`"}};
  keys["fit"] = {
      {"parameters", "map of fit_parameter or list of word", "Parameters and tables, each with its bounds"},
      {"loss", "formula", "Of readings; it is summed over the frames after the first, and over worlds"},
      {"final_loss", "formula", "The same at the last frame only"},
      {"max_tries", "number", "The most runs that --fit takes"},
      {"tolerance", "number", "It ends once many tries lower the loss by less than this share"}};
  keys["fit_parameter"] = {{"min", "number", "Of each of its entries"}, {"max", "number", "Likewise"}};
  keys["table"] = {{"file", "word", "A CSV file"},
                   {"time", "word or number", "Its column of times; by default the first"},
                   {"columns", "formula", "Its columns of values, by name; by default all others"},
                   {"times", "formula", "Seconds, in place of a file"},
                   {"values", "formula", "A number or a list for each time"}};
  keys["time"] = {
      {"dt", "number", "Seconds in a step; under `auto`, in the longest"},
      {"frames", "number", "How many to simulate"},
      {"substeps", "number", "Steps in a frame"},
      {"integrator", "auto|implicit_euler|bdf2|static", "`static` finds an equilibrium for each frame"},
      {"tolerance", "number", "The relative error that `auto` shortens its steps for"}};
  keys["solver"] = {{"newton", "newton", "Newton's method"}, {"linear", "linear", "Conjugate gradients"}};
  keys["newton"] = {
      {"tolerance", "number", "The largest step over dt, in m/s, or auto"},
      {"max_iterations", "number",
       text("If it is stated, a step that passes it is kept; by default ", SolverSpec::kNewtonIterations)},
      {"stability", "flag", "In statics, goes on from an unstable equilibrium to a stable one"},
      {"accelerate", "flag", "Longer steps and rougher linear solves, until the last iteration"},
      {"reuse", "number", "Materials keep their Hessian for this many times the tolerated step"}};
  keys["linear"] = {
      {"tolerance", "number", "A ratio of residuals, or auto"},
      {"max_iterations", "number", "Of one solve"},
      {"preconditioner", "auto|block_jacobi|multilevel", "`auto` chooses for each part of each body"}};
  keys["contact"] =
      Keys{{"enabled", "flag", "Whether bodies meet at all"},
           {"distance", "number", "The gap at which contact starts to push, in metres, or auto"},
           {"friction", "number", "Coulomb's coefficient"},
           {"restitution", "number", "Of impacts between bodies that move as a whole, from 0 to 1"},
           {"slip_velocity", "number", "Below this, friction is viscous; m/s, or auto"},
           {"friction_iterations", "number", "The most times that friction is lagged in a step, or auto"},
           {"stiffness", "number", "Pa, or auto"},
           {"barrier", "word", "log, log_squared, or one from `define`"},
           {"method", "barrier|augmented_lagrangian", "The second suits violent impacts and long steps"},
           {"materials", "map of material", "Names for bodies to share"},
           {"pairs", "list of pair", "Exceptions for two bodies, instances or materials"},
           {"report", "pairs|vertices or list of pairs|vertices", "More forces in stats.jsonl"}} +
      policies;
  keys["material"] = {{"friction", "number", "Coulomb's coefficient"},
                      {"restitution", "number", "From 0 to 1"}};
  keys["pair"] = {{"between", "list of word", "Two bodies, instances or materials"},
                  {"friction", "number", "Coulomb's coefficient"},
                  {"stiffness", "number", "Pa, or auto"},
                  {"restitution", "number", "From 0 to 1"},
                  {"enabled", "flag", "Whether they meet at all"}};
  keys["output"] = {{"fields", "map of formula or map of field", "For VTU files"},
                    {"trace", "flag", "Records every Newton iteration"},
                    {"every", "number", "Exports the frames that are multiples of this"},
                    {"worlds", "formula", "Those whose frames are written, or all; by default the first"},
                    {"checkpoint", "flag or checkpoint", "When to save the state for --resume"}};
  keys["camera"] = {{"position", "formula", "By default, far enough to see everything"},
                    {"target", "formula", "The point that it looks at"},
                    {"fov", "number", "The angle from bottom to top"}};
  keys["view"] = {{"size", "formula", "Of PNG frames, in pixels"},
                  {"field", "word", "Colours bodies by this field"},
                  {"range", "formula", "Of the field; by default each frame's own"},
                  {"wireframe", "flag", "Draws the edges"},
                  {"contacts", "flag", "Draws contacts and their forces"},
                  {"pins", "flag", "Draws pins and their goals"},
                  {"ground", "flag", "Draws the ground"},
                  {"cut", "x|y|z", "Cuts bodies open across this axis"},
                  {"cut_at", "number", "A share of their extent"},
                  {"memory", "number", "MiB for the timeline"}};
  keys["checkpoint"] = {{"seconds", "number", "Of the wall clock between checkpoints"},
                        {"frames", "number", "Also at each multiple of this"}};
  keys["field"] = {{"value", "formula", "By default the field's own name"},
                   {"over", "elements|vertices", "Of every body with DOFs"},
                   {"energy", "word", "Over the elements of this energy instead"},
                   {"primitive", "word", "Over this primitive instead"}};
  keys["mesh"] = {{"file", "word", "OBJ, STL, PLY, glTF, COLLADA, Gmsh, MEDIT or TetGen"},
                  {"object", "word or list of word", "The objects or groups of the file to keep"},
                  {"weld", "flag or number", "Joins vertices that coincide, or lie within this distance"},
                  {"vertices", "formula", "A list of points"},
                  {"tets", "formula", "Four indices each"},
                  {"triangles", "formula", "Three indices each"},
                  {"edges", "formula", "Two indices each"},
                  {"box", "grid", "Six tets a cell"},
                  {"sphere", "sphere", "A subdivided icosahedron"},
                  {"cylinder", "cylinder", "About the y axis"},
                  {"capsule", "cylinder", "The same, with half a sphere beyond each end"},
                  {"grid", "grid", "A sheet in the xz plane"},
                  {"line", "line", "Along x"},
                  {"plane", "plane", "A half-space, for static bodies"},
                  {"groups", "map of formula", "Named lists of vertices"},
                  {"regions", "formula", "A number for each element, or a formula in X"},
                  {"center", "flag", "Moves the centre of its bounds to the origin"},
                  {"scale", "formula", "One factor or three"},
                  {"tetrahedralize", "tetrahedralize", "How a surface is filled with tets"}};
  keys["grid"] = {{"size", "formula", "Metres along each axis"},
                  {"cells", "formula", text("Along each axis; by default ", GeneratorSpec().cells)}};
  keys["sphere"] = {{"radius", "number", "Metres"},
                    {"subdivisions", "number", "Each splits a triangle in four"}};
  keys["cylinder"] = {{"radius", "number", "Metres"},
                      {"length", "number", "Metres, without a capsule's caps"},
                      {"segments", "number", "The number of vertices around it"}};
  keys["line"] = {{"length", "number", "Metres"}, {"cells", "formula", "The number of edges"}};
  keys["plane"] = {{"point", "formula", "A point on it"},
                   {"normal", "formula", "Points out of the solid side"}};
  keys["tetrahedralize"] = {{"size", "number", "Fills it from a lattice of cubes with this side, in metres"},
                            {"quality", "number", "The radius-edge ratio aimed at, or 0 for none"},
                            {"max_volume", "number", "Of a tet, after the mesh's own scale"},
                            {"keep_surface", "flag", "false lets TetGen split triangles"}};
  keys["body"] =
      Keys{{"mesh", "word or mesh", "A name from `meshes`, or a mesh"},
           {"elements", "points|edges|triangles|tets", "What carries the mass"},
           {"thickness", "number", "Of a sheet, or the diameter of a rod or point"},
           {"section", "section", "Of a rod that is not round"},
           {"displace", "argument",
            "Moves its rest shape after placement: a formula in X, or a row for each vertex"},
           {"instances", "list of instance or instances", "Copies of the body"},
           {"order", "number", "2 for quadratic tets or planar triangles; by default its mesh's"},
           {"nodal_pressure", "flag or auto", "Averages a solid's change of volume, against locking"},
           {"self_contact", "flag", "Whether it meets itself"},
           {"collision", "flag or word or mesh", "false, or another mesh for contact"},
           {"pins", "map of pin or list of pin or pin", "Vertices that are held"},
           {"motion", "formula or motion",
            "Of a static body: a formula in X and t, keyframes or an animation"},
           {"yield", "flag or number", "The pressure at which a motion gives way, in Pa, or auto"}} +
      placement;
  keys["section"] = {{"width", "number", "Of a rectangle, whose other side is the body's `thickness`"},
                     {"normal", "formula", "In X: the direction of that thickness at rest"}};
  keys["instance"] = placement;
  keys["instances"] = {{"grid", "instance_grid", "Copies on a lattice"}};
  keys["instance_grid"] = {{"count", "formula", "Along each axis"},
                           {"spacing", "formula", "Metres along each axis"}};
  keys["rotation"] = {{"axis", "formula", "A direction"},
                      {"degrees", "number", "Right-handed"},
                      {"radians", "number", "In place of `degrees`"},
                      {"angle", "number", "In place of `degrees`, in the unit of `angles`"}};
  keys["parameterization_use"] = {{"type", "word", "From the library or `define`"},
                                  {"select", "formula or group_selection", "The vertices of the first part"},
                                  {"cage", "word or mesh", "A mesh around the body"},
                                  {"cells", "number", "Of a generated cage, along its longest side"},
                                  {"handles", "formula", "Points, in the mesh's frame"},
                                  {"weights", "argument", "Of the handles"},
                                  {"*", "argument", ""}};
  keys["energy_use"] =
      Keys{{"type", "word", "By default the key"},
           {"select", "formula or group_selection", "Limits it to the elements within these vertices"},
           {"*", "argument", ""}} +
      policies;
  keys["listed_argument"] = {{"values", "formula", "A row for each element"},
                             {"regions", "map of formula", "A value for each region, and a `default`"}};
  keys["group_selection"] = {{"group", "word", "A group of the mesh"}};
  keys["pin"] = {{"select", "formula or group_selection", "Indices, a condition on X, or a group"},
                 {"motion", "formula or motion", "A formula in X and t, keyframes or an animation"},
                 {"axes", "list of number", "The coordinates that it holds: [0] is a roller; by default all"},
                 {"stiffness", "number", "N/m for each vertex; with none it holds exactly"},
                 {"twist", "formula", "In X and t: the angle of a rod's edges about themselves"},
                 {"from", "number", "The time at which it takes hold"},
                 {"until", "number", "The time at which it lets go"}};
  keys["motion"] = {{"keyframes", "list of keyframe", "Poses to interpolate"},
                    {"animation", "word or number", "Of the body's own glTF file, by name or number"},
                    {"file", "word", "A PC2 cache"},
                    {"files", "word", "Numbered mesh files, as in walk_%04d.obj"},
                    {"fps", "number", text("Of a cache or of files; by default ", kCacheFramesPerSecond)},
                    {"loop", "flag", "Starts again at its end, which is otherwise held"},
                    {"speed", "number", "2 plays it twice as fast"},
                    {"delay", "number", "Seconds for which its first pose is held"}};
  keys["keyframe"] = {{"t", "number", "Seconds"},
                      {"translate", "formula", "From the placed pose"},
                      {"rotate", "rotation or number", "About the mesh's placed origin"}};
  keys["joint"] = Keys{{"type", "word", "fixed, ball, hinge, slider, or one from `define`"},
                       {"point", "formula", "In the world; the second body's centre of mass"},
                       {"axis", "formula", "In the world"},
                       {"limits", "formula", "[LOWEST, HIGHEST]; either may be null"},
                       {"motor", "motor", "Drives the coordinate"},
                       {"friction", "number", "The force that it takes to move it"},
                       {"damping", "number", "The force for each unit of speed"},
                       {"armature", "number", "Inertia that only the coordinate has, in kg m² or kg"},
                       {"spring", "spring", "Draws the coordinate toward a value"},
                       {"mimic", "mimic", "Makes the coordinate follow another joint's"},
                       {"start", "number", "The coordinate as the bodies are placed"}} +
                  link;
  keys["motor"] = {{"position", "formula", "An angle or metres; may use t"},
                   {"velocity", "formula", "The same for each second"},
                   {"force", "formula", "N m or N, which adds to the rest"},
                   {"stiffness", "number", "The force for each radian or metre from `position`"},
                   {"damping", "number", "The same for each unit of speed from `velocity`"},
                   {"max_force", "number", "Bounds the sum; past it the motor slips"}};
  keys["spring"] = {{"stiffness", "number", "The force for each radian or metre"},
                    {"rest", "number", "The coordinate at which it has none; by default 0"}};
  keys["mimic"] = {{"joint", "word", "The joint that it follows"},
                   {"ratio", "number", "Times that joint's coordinate; by default 1"},
                   {"offset", "number", "Added to that; by default 0"}};
  keys["robot"] = {
      {"file", "word", "URDF or MJCF"},
      {"packages", "map of word or list of word or word", "The folders that `package://` paths lead into"},
      {"translate", "formula", "Of the file's origin; applies last"},
      {"rotate", "rotation", "About the file's origin, once its z axis is up"},
      {"fixed", "flag", "Whether its base is held"},
      {"parent", "word", "A link of an earlier robot that it is mounted on"},
      {"pose", "word or map of formula", "A keyframe, or the joints' coordinates"},
      {"controls", "map of formula", "Of MJCF actuators, in the file's units"},
      {"motors", "flag or map of motor or map of flag", "By joint, in place of the file's; false for none"},
      {"material", "word or map of word", "One of contact.materials, for all links or for each"},
      {"collision", "flag or list of word", "The links that have collision shapes; by default all"},
      {"convex", "flag", "Whether collision meshes stand for their convex hulls, as they do in MJCF"},
      {"segments", "number", "The number of vertices around its cylinders; by default 24"},
      {"visual", "flag", "false shows and exports the collision shapes"}};
  keys["attachment"] =
      Keys{{"type", "word", "bond, stitch, spring, or one from `define`"},
           {"vertices", "formula", "Pairs of indices, one of each body"},
           {"select", "formula or group_selection", "Vertices of the first body"},
           {"onto", "formula or group_selection", "The part of the second body that is searched"},
           {"within", "number", "Only vertices this near to it"}} +
      link;
  const Keys memory{{"state", "map of formula", "What each element remembers, with its initial values"},
                    {"update", "map of formula", "New values of that state, after each step"}};
  keys["primitive"] = {{"count", "number", "Needed only if no list gives it"},
                       {"connect", "map of connection", "Named connectivities"},
                       {"attributes", "map of argument", "Formulas, or values for each instance"},
                       {"dofs", "map of argument", "Unknowns, with their initial values"},
                       {"state", "map of argument", "What each instance remembers, with its initial values"},
                       memory[1],
                       {"energies", "map of formula or map of primitive_energy", "Joules in one instance"}};
  keys["connection"] = {{"to", "word or list of word", "A primitive, or the UNION of several"},
                        {"indices",
                         "list of formula or neighbors|" +
                             joined(element_kind_names(&ElementKind::is_topology), "|") + "|neighbours",
                         "The rows"},
                        {"within", "number", "The pairs that are this near at the start of each step"},
                        {"local", "flag", "Slot k indexes the k-th of `to`"}};
  keys["primitive_energy"] = Keys{{"energy", "formula", "Joules in one instance"},
                                  {"let", "map of formula", "Named parts, in any order"},
                                  {"positive", "formula", "What every step keeps above zero"}} +
                             memory + policies;
  keys["define"] = {{"functions", "map of formula or map of function", "As in `green(F): ...`"},
                    {"energies", "map of energy_definition", "Materials and loads"},
                    {"parameterizations", "map of parameterization_definition", "Kinds of bodies"},
                    {"barriers", "map of formula or map of barrier", "Formulas in s and s_hat"},
                    {"joints", "map of joint_definition", "Kinds of joints"},
                    {"attachments", "map of attachment_definition", "Kinds of attachments"}};
  keys["parameter"] = {
      {"default", "formula", "With none it must be given"},
      {"valid", "formula", "A condition"},
      {"excess", "formula", "Unless an energy's parameter is stated, it grows where this is above 1"},
      {"shape", "formula", "Rows, or [rows, columns]"},
      {"unit", "word", "Shown by --list"},
      {"doc", "word", "Shown by --list"}};
  keys["function"] =
      Keys{{"arguments", "word or list of word", "Their names"}, {"value", "formula", "The result"}} + named;
  keys["barrier"] =
      Keys{{"value", "formula", "In s and s_hat"}, {"energy", "formula", "The same as `value`"}} + named;
  keys["energy_definition"] =
      Keys{{"over", joined(element_kind_names(), "|"), "Its elements"},
           {"energy", "formula", "Joules in one element"},
           {"positive", "formula", "What every step keeps above zero"},
           {"dissipative", "flag", "Leaves it out of statics"},
           {"fields", "map of formula", "What a scene that uses it exports for each element"}} +
      memory + definition + policies;
  keys["parameterization_definition"] =
      Keys{{"dofs", "map of formula or map of parameter", "For each instance, with initial values"},
           {"vertex_dofs", "map of formula or map of parameter", "For each vertex"},
           {"node_dofs", "map of formula or map of parameter", "For each node"},
           {"state", "map of formula or map of parameter", "For each instance, and not solved for"},
           {"nodes", "cage|handles", "What vertices are bound to"},
           {"position", "formula", "Of the placed vertex X"},
           {"rebase", "map of formula", "Resets DOFs and state after each step"},
           {"parts", "list of word", "Two parameterizations: for the body's `select`, and for the rest"},
           {"energies", "energies", "What a body has unless it says otherwise"},
           {"self_contact", "flag", "Likewise"}} +
      definition;
  keys["joint_definition"] =
      Keys{{"angle", "formula", "Its coordinate, in radians"}, {"distance", "formula", "Or in metres"}} +
      holding;
  keys["attachment_definition"] = holding;
  return keys;
}

}  // namespace

const std::map<std::string, Keys>& scene_keys() {
  static const std::map<std::string, Keys> keys = make_keys();
  return keys;
}

std::vector<std::string> key_names(const std::string& section) {
  std::vector<std::string> names;
  for (const SceneKey& key : scene_keys().at(section)) {
    if (key.name != "*") names.push_back(key.name);
  }
  return names;
}

std::vector<std::string> choices_of(const std::string& section, const std::string& key) {
  const std::vector<std::string> types =
      split(std::ranges::find(scene_keys().at(section), key, &SceneKey::name)->type, " or ");
  return split(*std::ranges::find_if(
                   types, [](const std::string& type) { return type.find('|') != std::string::npos; }),
               "|");
}

}  // namespace yasps
