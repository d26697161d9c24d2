// The specs hold the defaults. These tests keep the loader, the schema and the docs in agreement with them.

#include <nlohmann/json.hpp>
#include <set>

#include "engine/base/files.h"
#include "formats/scene/key_defaults.h"
#include "formats/scene/scene_keys.h"
#include "formats/scene/scene_reader.h"
#include "formats/scene/scene_schema.h"
#include "tests/support/fixtures.h"

namespace yasps {
namespace {

// It has every section that has defaults, and gives only the keys that are required.
constexpr const char* kBareScene = R"yaml(
define:
  energies: {mine: {over: vertices, energy: 1}}
  parameterizations: {mine: {dofs: {d: [0, 0, 0]}, position: X + d}}
bodies:
  ball: {mesh: {sphere: {radius: 1}}, parameterization: {type: cage}, energies: {mine: {}}}
  rod: {mesh: {line: {length: 1}}, parameterization: affine}
  floor: {mesh: {plane: {}}, parameterization: static}
  can: {mesh: {cylinder: {radius: 1, length: 1}}, parameterization: static}
joints: {j: {type: hinge, between: rod, axis: [0, 0, 1]}}
attachments: {a: {between: [ball, rod], within: 1}}
primitives: {p: {connect: {c: {to: ball.vertices, indices: edges}}, energies: {e: {energy: 1}}}}
output: {fields: {f: {value: 1}}}
fit: {loss: 1}
)yaml";

// Where a key of each section goes in that scene.
std::map<std::string, std::string> paths_of_sections() {
  return {{"scene", ""},
          {"time", "time."},
          {"worlds", "worlds."},
          {"newton", "solver.newton."},
          {"linear", "solver.linear."},
          {"contact", "contact."},
          {"fit", "fit."},
          {"output", "output."},
          {"checkpoint", "output.checkpoint."},
          {"field", "output.fields.f."},
          {"camera", "camera."},
          {"view", "view."},
          {"sphere", "bodies.ball.mesh.sphere."},
          {"cylinder", "bodies.can.mesh.cylinder."},
          {"line", "bodies.rod.mesh.line."},
          {"plane", "bodies.floor.mesh.plane."},
          {"tetrahedralize", "bodies.ball.mesh.tetrahedralize."},
          {"body", "bodies.ball."},
          {"parameterization_use", "bodies.ball.parameterization."},
          {"energy_use", "bodies.ball.energies.mine."},
          {"joint", "joints.j."},
          {"attachment", "attachments.a."},
          {"energy_definition", "define.energies.mine."},
          {"parameterization_definition", "define.parameterizations.mine."},
          {"connection", "primitives.p.connect.c."},
          {"primitive_energy", "primitives.p.energies.e."}};
}

// All that those keys are read into.
nlohmann::json settings_of(const SceneSpec& s) {
  const BodySpec& ball = s.bodies[0];
  const InstanceSpec& instance = ball.instances[0];
  const EnergyDefinition& energy = s.definitions.energies.at("mine");
  nlohmann::json settings = nlohmann::json::array();
  const auto add_one = [&]<class T>(const T& value) {
    settings.push_back(std::conditional_t<std::is_same_v<T, Setting>, double, T>(value));
  };
  const auto add = [&](const auto&... values) { (add_one(values), ...); };
  add(s.dimension, s.angles, s.time.dt, s.time.frames, s.time.substeps, s.time.integrator, s.time.tolerance);
  add(s.solver.newton_tolerance.value_or(-1), s.solver.linear_tolerance.value_or(-1), s.solver.accelerates,
      s.solver.hessian_reuse, s.solver.linear_iterations, s.solver.preconditioner, s.solver.traces);
  add(s.contact.enabled, s.contact.distance.value_or(-1), s.contact.friction,
      s.contact.slip_velocity.value_or(-1), s.contact.restitution, s.contact.friction_iterations.value_or(-1),
      s.contact.stiffness, s.contact.barrier, s.contact.method);
  add(s.all_worlds().count, s.all_worlds().first, s.all_worlds().seed);
  add(s.fit.value().max_tries, s.fit.value().tolerance);
  add(s.output.every, s.output.checkpoints, s.output.checkpoint_seconds, s.fields[0].over);
  add(s.view.camera.field_of_view, s.view.size, s.view.wireframe, s.view.contacts, s.view.pins, s.view.ground,
      s.view.cut_share, s.view.timeline_mib);
  add(ball.thickness, ball.collides, ball.parameterization.lattice_cells, ball.mesh->tet_options.quality,
      ball.mesh->tet_options.keep_surface, instance.fixed, instance.mass.density);
  add(s.solver.seeks_stability, ball.nodal_pressure.has_value());
  add(s.joints[0].armature, s.joints[0].start);
  add(s.joints[0].friction, s.joints[0].damping, s.joints[0].collide.has_value(), s.attachments[0].type,
      s.attachments[0].collide.value_or(true), s.primitives[0].connections[0].local, energy.dissipative,
      s.definitions.parameterizations.at("mine").self_contact);
  for (const Vec3 v : {s.gravity, instance.translation, instance.velocity, instance.angular_velocity})
    add(v.x, v.y, v.z);
  for (const EnergyOptions options :
       {s.contact.options, energy.options, ball.energies.back().options, s.primitives[0].energies[0].options})
    add(options.projection, options.assembly);
  for (const BodySpec& body : s.bodies)
    add(body.mesh->mesh.vertices.size(), text_of(body.mesh->mesh.vertices[0]),
        text_of(body.mesh->mesh.vertices[1]));
  return settings;
}

std::string without_marks(std::string words) {
  std::erase_if(words, [](char letter) { return letter == '"' || letter == '`'; });
  return words;
}

std::map<std::string, std::string> pages_of_docs() {
  std::map<std::string, std::string> pages;
  for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "docs")) {
    if (entry.path().extension() == ".md") pages[entry.path().filename()] = read_file(entry.path()).value();
  }
  return pages;
}

// `claim` is the key's default, or else the key's description says it, as it does where no one value would.
bool is_true_of_key(const std::string& section, const std::string& key, const std::string& claim) {
  const auto& defaults = key_defaults();
  if (defaults.contains(section) && defaults.at(section).contains(key))
    return without_marks(defaults.at(section).at(key)) == claim;
  const std::vector<SceneKey>& keys = scene_keys().at(section);
  const auto found = std::ranges::find(keys, key, &SceneKey::name);
  return found != keys.end() && (found->doc + ";").find("by default " + claim + ";") != std::string::npos;
}

}  // namespace

TEST(Defaults, StatingOneChangesNothing) {
  const nlohmann::json bare = settings_of(parse_scene(kBareScene));
  EXPECT_NE(settings_of(parse_scene(kBareScene, {"bodies.ball.mesh.sphere.subdivisions=3"})), bare);
  EXPECT_EQ(names_of(paths_of_sections()), names_of(key_defaults()));
  for (const auto& [section, path] : paths_of_sections()) {
    std::vector<std::string> stated;
    for (const auto& [key, value] : key_defaults().at(section)) stated.push_back(path + key + "=" + value);
    EXPECT_EQ(settings_of(parse_scene(kBareScene, stated)), bare) << joined(stated);
  }
}

TEST(Defaults, TheLoaderAndTheSchemaHaveThoseOfASceneBuiltInCode) {
  const SceneSpec read = parse_scene(kBareScene);
  SceneSpec built;
  built.definitions = read.definitions;
  built.bodies = read.bodies;
  built.bodies[0] = {.mesh = read.bodies[0].mesh, .instances = {InstanceSpec()}, .energies = {EnergyUse()}};
  built.fit.emplace();
  built.fields.emplace_back();
  built.joints.emplace_back();
  built.attachments.emplace_back();
  built.primitives.push_back({.connections = {ConnectionSpec()}, .energies = {PrimitiveEnergySpec()}});
  EXPECT_EQ(settings_of(read), settings_of(built));

  const nlohmann::json sections = nlohmann::json::parse(scene_schema(read.definitions)).at("definitions");
  const auto in_schema = [&](const std::string& section, const std::string& key) {
    return sections.at(section).at("properties").at(key).value("default", nlohmann::json());
  };
  EXPECT_EQ(in_schema("time", "dt"), built.time.dt);
  EXPECT_EQ(in_schema("view", "size"), built.view.size);
  EXPECT_EQ(in_schema("attachment", "type"), built.attachments[0].type);
  EXPECT_TRUE(in_schema("instance", "density").is_null());
  for (const auto& [section, defaults] : key_defaults()) {
    for (const auto& [key, value] : defaults)
      EXPECT_EQ(in_schema(section, key), nlohmann::json::parse(value));
  }
}

TEST(Defaults, TheDocsListThemAll) {
  const std::string page = pages_of_docs().at("scene.md");
  for (const auto& [section, defaults] : key_defaults()) {
    std::vector<std::string> pairs;
    for (const std::string& key : key_names(section)) {
      if (defaults.contains(key)) pairs.push_back(text("`", key, ": ", without_marks(defaults.at(key)), "`"));
    }
    const std::string cell = "| " + joined(pairs) + " |\n";
    EXPECT_NE(page.find(cell), std::string::npos)
        << "docs/scene.md needs this for " << section << ": " << cell;
  }
}

// The second column is `Default`. The first has `section.key`, or `key` under a heading that names the
// section.
TEST(Defaults, TheDocsTablesOfKeysAgree) {
  int checked = 0;
  for (const auto& [name, page] : pages_of_docs()) {
    std::string heading;
    for (const std::string& line : split(without_marks(page), "\n")) {
      const std::vector<std::string> cells = split(line, " | ");
      if (!line.starts_with('|')) heading.clear();
      if (cells.size() < 2) continue;
      if (cells[1] == "Default") heading = cells[0].substr(2);
      if (cells[1] == "Default" || (heading != "Key" && !scene_keys().contains(heading))) continue;
      for (const std::string& key : split(cells[0].substr(2), ", ")) {
        const std::vector<std::string> path = split(heading == "Key" ? key : heading + "." + key, ".");
        if (cells[1].empty() || cells[1].starts_with('|')) continue;
        EXPECT_TRUE(path.size() == 2 && is_true_of_key(path[0], path[1], cells[1])) << name << ": " << line;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 10);
}

// As in "`dt` (0.01)".
TEST(Defaults, TheDocsNumbersInBracketsAgree) {
  int checked = 0;
  for (const auto& [name, page] : pages_of_docs()) {
    for (std::size_t end = page.find("` ("); end != std::string::npos; end = page.find("` (", end + 1)) {
      const std::size_t start = page.rfind('`', end - 1) + 1;
      const std::string key = split(page.substr(start, end - start), ".").back();
      const std::string claim = page.substr(end + 3, page.find(')', end) - end - 3);
      std::set<std::string> values;
      for (const auto& [section, defaults] : key_defaults()) {
        if (defaults.contains(key)) values.insert(defaults.at(key));
      }
      if (values.empty() || !nlohmann::json::accept(claim)) continue;
      EXPECT_TRUE(values.contains(claim)) << name << ": `" << key << "` (" << claim << ")";
      ++checked;
    }
  }
  EXPECT_GT(checked, 5);
}

}  // namespace yasps
