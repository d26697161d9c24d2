#include "app/viewer/inspection.h"
#include "app/viewer/joint_drives.h"
#include "app/viewer/render/offscreen_context.h"
#include "app/viewer/render/renderer.h"
#include "app/viewer/sliders.h"
#include "app/viewer/timeline.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/program.h"

namespace yasps {

class Staged : public OnDevice {
 protected:
  std::unique_ptr<Simulation> simulation =
      build(text("camera: {position: [0, 0, 5], target: [0, 0, 0]}\nbodies:\n",
                 cube("front", 1, kind("soft") + ", color: '#ff0000'"),
                 cube("back", 1, "parameterization: affine, translate: [0, 0, -2], color: [0, 0, 1]")));
  std::shared_ptr<const Stage> stage = std::make_shared<Stage>(*simulation);
  std::shared_ptr<Snapshot> snapshot = std::make_shared<Snapshot>(*stage, simulation->frame(true), Markers());
  Camera camera{*stage, 1};
  Look look{*stage};
};

YASPS_ON_EVERY_BACKEND(Viewer, Staged);

TEST_P(Viewer, DrawsWhatIsInFrontAndUploadsTopologyOnce) {
  const OffscreenContext context;
  Renderer renderer;
  const auto middle = [&] {
    renderer.draw(stage, snapshot, camera, look, {400, 400});
    const Image image = renderer.read();
    const std::uint8_t* pixel = &image.pixels[3UL * (400 * 180 + 210)];
    return Vec3{1.0 * pixel[0], 1.0 * pixel[1], 1.0 * pixel[2]} / 255;
  };
  EXPECT_TRUE(near(middle(), {0.9, 0, 0}, 0.25));
  const int uploads = renderer.static_uploads();
  look.shown[0] = false;
  EXPECT_TRUE(near(middle(), {0, 0, 0.9}, 0.25));
  look.view.field = "body";
  const Vec3 yellow = middle();
  EXPECT_GT(std::min(yellow.x, yellow.y), 2 * yellow.z);
  simulation->advance();
  snapshot = std::make_shared<Snapshot>(*stage, simulation->positions());
  look.view.cut_axis = 0;
  middle();
  EXPECT_EQ(renderer.static_uploads(), uploads);
  EXPECT_EQ(glGetError(), GL_NO_ERROR);
}

TEST_P(Viewer, PicksThePointUnderTheMouse) {
  const glm::dvec2 at(0.1, -0.2);
  const Pick front = pick(*stage, *snapshot, look, camera.ray(at, 1), 0).value();
  const double half = 4.5 * std::tan(15 * kPi / 180);
  EXPECT_TRUE(near(front.handle.point(simulation->positions()), {0.1 * half, -0.2 * half, 0.5}, 1e-6));
  const glm::vec4 seen = camera.projection({}, 1, 1) * glm::vec4(to_glm(front.handle.target), 1);
  EXPECT_NEAR(seen.y / seen.w, at.y, 1e-6);
  look.shown[0] = false;
  EXPECT_EQ(pick(*stage, *snapshot, look, camera.ray(at, 1), 0).value().body, 1);
  EXPECT_FALSE(pick(*stage, *snapshot, look, camera.ray({0.9, 0.9}, 1), 0));
}

TEST_P(Viewer, AGridSetsWorldsApartAndAHandlePullsInItsOwn) {
  SceneSpec spec = parse_scene("worlds: 7\ngravity: [0, 0, 0]\nbodies:\n" +
                               cube("a", 1, kind("soft") + ", translate: [0, world, 0]"));
  spec.takes_handles = true;
  Simulation worlds(spec, jit);
  const Stage grid(worlds, 2, 4);
  const Snapshot shown(grid, grid.grid.frame(worlds, true), Markers());
  ASSERT_EQ(grid.bodies.size(), 4);
  EXPECT_EQ(grid.bodies[3].name, "a in world 5");
  EXPECT_EQ(shown.field("J")->values.size(), grid.cells.ends.size());
  // The four stand two by two, so only the last is under this ray.
  const Vec3 corner = shown.position(grid.bodies[3].slots.back());
  Handle handle = pick(grid, shown, Look(grid), {corner + Vec3{-0.3, 9, -0.4}, {0, -1, 0}}, 0).value().handle;
  EXPECT_GT(std::min(handle.target.x, handle.target.z), 1);
  handle.target.y += 0.5;
  worlds.set_handles({grid.grid.in_world(handle)});
  simulate(worlds, 30);
  const std::vector<double> centers = worlds.read({ArrayName::Of::body, "a", "center_of_mass"});
  EXPECT_NEAR(centers[3 * 5 + 1], 5.5, 0.2);
  EXPECT_NEAR(centers[3 * 4 + 1], 4, 1e-12);
}

TEST_P(Viewer, ASliderOfAMaterialIsAWriteToAParameter) {
  const std::string scene =
      text("contact: {friction: 0}\nbodies:\n", kFloor,
           cube("a", 0.2, kind("soft", 1e6) + ", translate: [0, 0.101, 0], velocity: [1, 0, 0]"));
  SceneSpec spec = parse_scene(scene);
  const std::map<std::string, std::string> names = make_parameters_of_sliders(spec);
  Simulation live(spec, jit);
  const Tunings tunings{{"bodies.a.energies.stable_neo_hookean.young", 2e4}, {"contact.friction", 0.2}};
  for (const auto& [path, value] : tunings) {
    ASSERT_EQ(live.fixed_use(names.at(path)), nullptr);
    live.write({ArrayName::Of::parameter, names.at(path)}, std::vector{value});
  }
  EXPECT_TRUE(near(flat(simulate(live, 10).back().positions),
                   flat(simulate(scene, 10, assignments_of(tunings)).back().positions), 2e-4));
}

TEST_P(Viewer, AClickGivesTheValuesOfAVertexAndItsElement) {
  // Vertex 0 of the second body is in no tet, and the body is stretched by a tenth along x.
  Simulation worlds(parse_scene("worlds: 2\nbodies:\n" + cube("a", 1, kind("soft")) + R"(  b:
    mesh: {vertices: [[2, 9, 9], [2, 0, 0], [3, 0, 0], [2, 1, 0], [2, 0, 1], [3, 1, 1]], tets: [[1, 2, 3, 4], [2, 3, 4, 5]]}
    parameterization: {type: soft, point: "[1.1 * X[0], X[1], X[2]]"}
    velocity: [1, 2, 3 + world]
    energies: {stable_neo_hookean: {young: 1.0e6}}
)"),
                    jit);
  const Stage grid(worlds, 0, 2);
  const Snapshot shown(grid, grid.grid.frame(worlds, true), Markers());
  const Vec3 above = grid.grid.offset_of(grid.bodies[3].slots[0]) + Vec3{3.15, 5, 0.9};
  const Probe probe = probe_at(grid, shown, pick(grid, shown, Look(grid), {above, {0, -1, 0}}, 0).value());
  EXPECT_EQ(grid.bodies[probe.body].name, "b in world 1");
  const std::vector<ValueList> lists = values_at(grid, shown, probe);
  ASSERT_EQ(lists.size(), 2);
  EXPECT_EQ(lists[0].title + ", " + lists[1].title, "Vertex 5, Element 1");
  std::map<std::string, std::vector<double>> values;
  for (const ValueList& list : lists) {
    for (const ValueList::Entry& entry : list.entries) values[entry.name] = entry.values;
  }
  EXPECT_TRUE(near(values.at("position"), std::array{3.3, 1.0, 1.0}, 1e-5));
  EXPECT_TRUE(near(values.at("velocity"), std::array{1.0, 2.0, 4.0}, 1e-5));
  EXPECT_NEAR(values.at("J").at(0), 1.1, 1e-6);
  EXPECT_EQ(values.at("stress").size(), 9);
  EXPECT_GT(values.at("stress")[0], values.at("stress")[4]);
}

TEST_P(Viewer, ADrivenJointGoesToItsTargetInEveryWorld) {
  const std::string scene = R"(
worlds: 2
contact: {enabled: false}
bodies:
  arm: {mesh: {box: {size: [0.4, 0.04, 0.04]}}, parameterization: rigid, translate: [0.2 + 0.1 * world, 0, 0]}
  wheel: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: rigid, translate: [0, 1, 0]}
joints:
  shoulder: {type: hinge, between: arm, point: [0, 0, 0], axis: [0, 0, 1], limits: [-30, 300]}
  geared: {type: hinge, between: wheel, axis: [0, 0, 1], mimic: {joint: shoulder}}
)";
  const auto limp = build(scene);
  const std::vector<JointSlider> sliders = find_joint_sliders(*limp);
  ASSERT_EQ(sliders.size(), 1);
  EXPECT_TRUE(near(std::array{sliders[0].low, sliders[0].high}, std::array{-30.0, 300.0}, 1e-9));
  simulate(*limp, 5);

  const JointTargets targets{{sliders[0].joint, 200}};
  const JointDrives drives(*limp, targets);
  SceneSpec spec = parse_scene(scene);
  drives.install(spec);
  Simulation driven(spec, jit);
  ASSERT_TRUE(driven.take_over(*limp));
  for (int frame = 0; frame < 100; ++frame) {
    drives.aim(driven, targets);
    driven.advance();
  }
  EXPECT_TRUE(
      near(driven.read({ArrayName::Of::joint, "shoulder", "coordinate"}), std::array{200.0, 200.0}, 0.2));
  EXPECT_TRUE(limp->take_over(driven));
}

TEST_P(Viewer, TheTimelineKeepsItsBudgetAndItsEnds) {
  Timeline timeline(10 * snapshot->bytes());
  for (int frame = 0; frame <= 101; ++frame) {
    snapshot->frame = frame;
    timeline.add(std::make_shared<Snapshot>(*snapshot), {frame});
    ASSERT_LE(timeline.bytes(), 10 * snapshot->bytes());
  }
  EXPECT_EQ(
      std::tuple(timeline.at(0)->frame, timeline.at(50)->frame, timeline.after(50), timeline.at(999)->frame),
      std::tuple(0, 48, 64, 101));
  EXPECT_EQ(timeline.records().size(), 102U);
}

TEST(Sliders, BothEndsOfEachAreValid) {
  const std::string yaml = "parameters: {lift: -2, half: lift / 2}\nbodies:\n" + cube("a", 1, kind("soft"));
  std::vector<std::string> labels;
  for (Slider slider : find_sliders(parse_scene(yaml))) {
    labels.push_back(slider.label);
    slider.set(slider.low);
    EXPECT_NO_THROW(parse_scene(yaml, assignments_of({{slider.path, slider.value}})));
    slider.set(slider.high);
    EXPECT_TRUE(slider.label != "poisson" || (slider.value > 0.49 && slider.value < 0.5)) << slider.value;
    EXPECT_NO_THROW(parse_scene(yaml, assignments_of({{slider.path, slider.value}})));
  }
  EXPECT_TRUE(mentions(joined(labels), {"lift, young, poisson", "density, friction"}));
}

TEST(Sliders, OnlyThoseThatTheFormulasReadAreShown) {
  const auto labels = [](const std::string& keys, const std::vector<std::string>& overrides = {}) {
    const std::string yaml = R"(
define:
  energies:
    own:
      over: edges
      parameters: {direct: 1, by_let: 1, by_default: 1, derived: 2 * by_default, by_update: 1, by_idle_let: 1}
      state: {worst: 0}
      let: {part: by_let * derived, idle: by_idle_let}
      energy: direct * part * exp(-worst) * squared_norm(F)
      update: {worst: by_update}
contact: {enabled: false}
bodies:
  rod: {mesh: {line: {length: 1, cells: 3}}, parameterization: soft, elements: edges, thickness: 0.01, )";
    std::vector<std::string> found;
    for (const Slider& slider : find_sliders(parse_scene(yaml + keys + "}\n", overrides)))
      found.push_back(slider.label);
    return joined(found);
  };
  EXPECT_EQ(labels("energies: {stretch: {young: 1, poisson: 0.2}}"), "young, density");
  EXPECT_EQ(labels("energies: {rod_bending: {young: 1}}"), "poisson, turns, young, density");
  EXPECT_EQ(labels("energies: {own: {}}"), "direct, by_let, by_default, by_update, density");
  EXPECT_EQ(labels("energies: {own: {derived: 3}}, instances: [{energies: {own: {direct: 2}}}]"),
            "by_let, derived, by_update, density");
  EXPECT_EQ(labels("energies: {drag: {rate: 1}}"), "rate, density");
  EXPECT_EQ(labels("energies: {drag: {rate: 1}}", {"time.integrator=static"}), "density");
}

TEST(Sliders, AParameterThatNothingNamesHasNone) {
  const auto labels = [](const std::vector<std::string>& overrides) {
    const std::string yaml = R"(
parameters: {lift: 1, lift_2: 2, pull: 3, size: 4}
contact: {enabled: false}
gravity: [0, -2*pull, 0]
bodies:
  floor: {mesh: {box: {size: [1, 1, 1]}}, parameterization: static, translate: [0, lift_2, 0]}
)";
    std::vector<std::string> found;
    for (const Slider& slider : find_sliders(parse_scene(yaml, overrides))) found.push_back(slider.label);
    return joined(found);
  };
  EXPECT_EQ(labels({}), "lift_2, pull");
  EXPECT_EQ(labels({"bodies.floor.translate=[lift, 0, 0]"}), "lift, pull");
}

YASPS_ON_EVERY_BACKEND(Pictures, Program);

TEST_P(Pictures, NeedNoDisplayButAWindowDoes) {
  const char* headless = "env -u DISPLAY -u WAYLAND_DISPLAY \"$@\"";
  ASSERT_EQ(run(drop + "view: {size: [96, 64], field: von_mises, contacts: true}",
                {"--frames", "2", "--format", "png"}, headless),
            0)
      << output;
  const std::string png = read_file(out / "frame_00002.png").value();
  EXPECT_EQ(png.substr(1, 3) + png.substr(16, 8), std::string("PNG\0\0\0\x60\0\0\0\x40", 11));
  ASSERT_EQ(run(drop, {"--frames", "0"}), 0) << output;
  EXPECT_FALSE(std::filesystem::exists(out / "frame_00002.png"));
  EXPECT_EQ(run(drop + "view: {field: von_mieses}", {"--format", "png"}), 2);
  EXPECT_TRUE(mentions(output, {"did you mean 'von_mises'"}));
  EXPECT_EQ(run(drop, {"--view"}, headless), 1);
  EXPECT_TRUE(mentions(output, {"no display", "--format png"}));
}

}  // namespace yasps
