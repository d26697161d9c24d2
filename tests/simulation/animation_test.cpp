#include "engine/spec/animation.h"
#include "engine/base/files.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/fixtures.h"
#include "tests/support/gltf_samples.h"
#include "tests/support/scenes.h"
#include "tests/support/surfaces.h"

namespace yasps {

class AnimatedScenes : public OnDevice {
 protected:
  std::string save(const std::string& name, const std::string& bytes) const {
    write_file_atomically(folder.path() / name, bytes);
    return "'" + (folder.path() / name).string() + "'";
  }
  // Frames are a quarter of a second.
  static std::string scene_of(const std::string& mesh, const std::string& keys) {
    return text("time: {dt: 0.25}\nbodies:\n  a: {mesh: {", mesh, "}, parameterization: static, ", keys,
                "}\n", cube("far", 1, "parameterization: rigid, translate: [-99, 0, 0]", 1));
  }
  std::string square(const std::string& keys) const {
    return scene_of("file: " + save("a.glb", skinned_square().glb()), keys);
  }
  static Vec3 vertex(Simulation& simulation, int index, int world = 0) {
    const std::vector<double> all = simulation.read({ArrayName::Of::body, "a", "positions"});
    const double* x = &all[all.size() / simulation.world_count() * world + 3 * index];
    return {x[0], x[1], x[2]};
  }
  // Where a vertex of `a` is in each frame.
  std::vector<Vec3> path(const std::string& scene, int index, int frames,
                         const std::vector<std::string>& overrides = {}) {
    const auto simulation = build(scene, overrides);
    std::vector<Vec3> places{vertex(*simulation, index)};
    for (int frame = 0; frame < frames; ++frame) {
      simulation->advance();
      places.push_back(vertex(*simulation, index));
    }
    return places;
  }
  // A PC2 file of the mesh, each vertex of which goes to place(X, sample).
  std::string cache_of(const SimplexMesh& mesh, int samples,
                       const std::function<Vec3(Vec3, int)>& place) const {
    std::vector<float> numbers;
    for (int k = 0; k < samples * count_of(mesh.vertices); ++k) {
      const Vec3 x = place(mesh.vertices[k % mesh.vertices.size()], k / count_of(mesh.vertices));
      for (int axis = 0; axis < 3; ++axis) numbers.push_back(static_cast<float>(x[axis]));
    }
    return save("a.pc2", pc2_sample(count_of(mesh.vertices), numbers));
  }

  TemporaryFolder folder;
};

YASPS_ON_EVERY_BACKEND(Animations, AnimatedScenes);

TEST_P(Animations, SkinsMorphsAndAllInterpolationsHaveTheirClosedForms) {
  // A quarter of the turn, at a steady rate.
  const Mat3 turn = rotation_about({0, 0, 1}, kPi / 8);
  const Vec3 pivot{1, 0, 0};
  EXPECT_TRUE(near(path(square("motion: {animation: bend}"), 2, 1)[1], pivot + turn * Vec3{0, 1, 0}, 1e-7));
  EXPECT_TRUE(near(path(square("motion: {animation: 0}"), 3, 1)[1],
                   0.5 * (Vec3{0, 1, 0} + pivot + turn * Vec3{-1, 1, 0}), 1e-7));
  const std::vector<Vec3> hop = path(square("motion: {animation: hop}"), 1, 5);
  EXPECT_TRUE(near(hop[3], {1, 0, 0}, 0));
  EXPECT_TRUE(near(hop[5], {1, 2, 0}, 1e-12));
  const std::vector<Vec3> dash = path(square("motion: {animation: dash}"), 0, 10);
  for (int frame = 0; frame <= 10; ++frame)
    EXPECT_NEAR(dash[frame].x, std::pow(std::min(frame / 4.0, 2.0), 3), 1e-12);
  EXPECT_TRUE(near(path(square("motion: {animation: lift}"), 2, 3)[3], {1, 1, 0.75}, 1e-12));
}

TEST_P(Animations, TheyLoopWaitAndArePlacedAsTheirMeshIs) {
  // The first key is at 0.5 s, and later loops reach it from the last.
  const std::vector<Vec3> grow = path(square("motion: {animation: grow, loop: true}"), 1, 8);
  const std::vector<double> widths{1, 1, 1, 1.5, 2, 1.5, 1, 1.5, 2};
  for (int frame = 0; frame <= 8; ++frame) EXPECT_NEAR(grow[frame].x, widths[frame], 1e-12) << frame;
  EXPECT_TRUE(mentions(joined(warnings), {"'a'", "jumps back"}));
  // With z up, the file's y is z and its z is -y.
  const std::vector<Vec3> lift =
      path(square("motion: {animation: lift, speed: 2, delay: 0.25}, scale: 3, translate: [1, 0, 0]"), 2, 2,
           {"gravity=[0, 0, -9.81]", "bodies.a.mesh.scale=2"});
  EXPECT_TRUE(near(lift[1], {7, 0, 6}, 1e-12));
  EXPECT_TRUE(near(lift[2], {7, -3, 6}, 1e-12));
}

TEST_P(Animations, CachesAndSequencesAreLinearBetweenFrames) {
  const SimplexMesh grid = make_grid({1, 1}, {1, 1});
  const auto place = [](Vec3 x, int sample) { return x + Vec3{0, 1 + sample * sample * (x.x + 0.5), 0}; };
  for (int sample = 0; sample < 3; ++sample) {
    std::string obj;
    for (const Vec3& x : grid.vertices) obj += text("v ", x.x, " ", place(x, sample).y, " ", x.z, "\r\n");
    save(text("f_00", 7 + sample, ".obj"), obj);
  }
  const std::string files = "files: '" + (folder.path() / "f_%03d.obj").string() + "'";
  for (const std::string& source : {"file: " + cache_of(grid, 3, place), files}) {
    for (const bool loops : {false, true}) {
      const std::string keys = text("motion: {", source, ", fps: 2, loop: ", loops ? "true" : "false", "}");
      const std::vector<Vec3> places = path(scene_of("grid: {size: [1, 1]}", keys), 1, 7);
      const std::vector<double> heights{1, 1.5, 2, 3.5, 5, loops ? 3.0 : 5, loops ? 1.0 : 5, loops ? 1.5 : 5};
      for (int frame = 0; frame <= 7; ++frame)
        EXPECT_NEAR(places[frame].y, heights[frame], 1e-12) << keys << frame;
    }
  }
  save("f_010.obj", "v 0 0 0\n");
  const auto refused = [&](const std::string& motion, const std::vector<std::string>& parts) {
    return fails_with<InputError>(
        [&] { build(scene_of("grid: {size: [1, 1]}", "motion: {" + motion + "}")); }, parts);
  };
  EXPECT_TRUE(refused(files, {"bodies.a.motion.files", "f_010.obj has 1 vertices, but the mesh has 4"}));
  save("f_012.obj", "");
  EXPECT_TRUE(refused(files, {"f_011.obj is missing"}));
  EXPECT_TRUE(refused("files: 'f_%s%n.obj'", {"needs one %d"}));
  EXPECT_TRUE(refused("files: 'none_%04d.obj'", {"no file such as", "none_0001.obj"}));
  EXPECT_TRUE(refused("file: " + save("b.pc2", pc2_sample(4, std::vector<float>(24)).substr(0, 100)),
                      {"ends after 100 bytes"}));
  EXPECT_TRUE(refused("file: " + save("b.pc2", pc2_sample(4, std::vector<float>(12, NAN))), {"not finite"}));
  EXPECT_TRUE(refused("animation: 0", {"must be a .glb"}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { build(square("motion: {animation: bnd}")); }, {"did you mean 'bend'"}));
}

TEST_P(Animations, ACacheIsStreamed) {
  const SimplexMesh grid = make_grid({1, 1}, {20, 20});
  const std::string file = cache_of(grid, 200, [](Vec3 x, int sample) {
    return x + Vec3{0, 0.5 * sample, 0};
  });
  SceneSpec spec = parse_scene(
      scene_of("grid: {size: [1, 1], cells: [20, 20]}", "motion: {file: " + file + ", fps: 4}"), {kEuler});
  const auto counted = std::make_shared<Animation>(*spec.bodies[0].motion->animation);
  int reads = 0;
  counted->cache.read = [&reads, read = counted->cache.read](int frame) {
    ++reads;
    return read(frame);
  };
  spec.bodies[0].motion->animation = counted;
  Simulation simulation(std::move(spec), jit, [](const std::string&) {});
  for (int frame = 0; frame < 20; ++frame) simulation.advance();
  EXPECT_EQ(reads, 21);
  const std::size_t bytes = device->live_bytes();
  for (int frame = 20; frame < 150; ++frame) simulation.advance();
  EXPECT_EQ(device->live_bytes(), bytes);
  EXPECT_EQ(vertex(simulation, 0).y, 75);
}

TEST_P(Animations, EachWorldHasItsOwnTimeAndSpeed) {
  const std::string file = cache_of(make_grid({1, 1}, {1, 1}), 9, [](Vec3 x, int k) {
    return x + Vec3{0, 0, k / 4.0 - x.z};
  });
  for (const std::string& scene :
       {square("motion: {animation: lift, speed: (1 + world) / 4}"),
        scene_of("grid: {size: [1, 1]}", "motion: {file: " + file + ", fps: 4, speed: (1 + world) / 4}")}) {
    const auto simulation = build(scene, {"worlds=3"});
    simulation->advance();
    const SavedState saved = simulation->save();
    simulation->advance();
    simulation->reset(std::vector{1});
    simulation->advance();
    for (int world = 0; world < 3; ++world)
      EXPECT_NEAR(vertex(*simulation, 2, world).z, (world == 1 ? 1 : 3) * (1 + world) / 16.0, 1e-12);
    simulation->restore(saved);
    simulation->advance();
    EXPECT_NEAR(vertex(*simulation, 2, 2).z, 6 / 16.0, 1e-12);
  }
}

TEST_P(Animations, PinsFollowThemEvenAtVerticesThatTheFileLacks) {
  const SimplexMesh box = box_surface({1, 1, 1});
  const Mat3 turn = rotation_about({0, 0, 1}, 0.3);
  const std::string file = cache_of(box, 2, [&](Vec3 x, int sample) { return sample == 0 ? x : turn * x; });
  const auto simulation = build(
      text("time: {dt: 0.25}\nbodies:\n  a: {mesh: {", mesh_keys(box), ", tetrahedralize: {size: 0.4}}, ",
           kind("soft"), ", pins: {top: {select: 'X[1] > 0', motion: {file: ", file, ", fps: 4}}}}"));
  const std::vector<Vec3> start = simulation->positions();
  simulation->advance();
  int pinned = 0;
  const std::vector<int> slots = simulation->cells().slots;
  for (std::size_t v = box.vertices.size(); v < slots.size(); ++v) {
    if (start[slots[v]].y <= 0) continue;
    EXPECT_TRUE(near(simulation->positions()[slots[v]], turn * start[slots[v]], 1e-6));
    ++pinned;
  }
  EXPECT_GT(pinned, 20);
}

// Two jaws of one body close by 2 cm more than they can, on a sheet, and open again.
TEST_P(Animations, AColliderYieldsWhereItWouldCrushCloth) {
  for (const double scale : {0.1, 1.0}) {
    SimplexMesh upper = make_sphere(0.05, 1);
    SimplexMesh lower = upper;
    for (Vec3& x : upper.vertices) x.y += 0.055;
    for (Vec3& x : lower.vertices) x.y -= 0.055;
    const SimplexMesh jaws = together(upper, lower);
    const std::string file = cache_of(jaws, 3, [](Vec3 x, int k) {
      return x - Vec3{0, k == 1 ? std::copysign(0.015, x.y) : 0, 0};
    });
    const std::string scene =
        text("bodies:\n  a: {mesh: {", mesh_keys(jaws), "}, parameterization: static, scale: ", scale,
             ", motion: {file: ", file,
             ", fps: 12.5}}\n  cloth: {mesh: {grid: {size: [0.12, 0.12], cells: [7, 7]}}, parameterization: "
             "soft, elements: triangles, scale: ",
             scale, ", thickness: ", 0.001 * scale,
             ", density: 200, energies: {membrane: {young: 1.0e5}}, pins: {ends: {select: 'abs(X[0]) > ",
             0.059 * scale, "'}}}\n");
    const auto simulation = build(scene);
    const Frame pinched = simulate(*simulation, 8).back();
    const SavedState saved = simulation->save();
    const std::vector<Frame> later = simulate(*simulation, 10);
    EXPECT_EQ(simulation->totals().retried_steps, 0);
    const Yield closed = body(pinched, "a").yield.value();
    EXPECT_GT(closed.now, 0.01 * scale);
    EXPECT_LT(closed.now, 0.025 * scale);
    const Yield open = body(later.back(), "a").yield.value();
    EXPECT_LT(open.now, 2e-4 * scale);
    EXPECT_GE(open.most, closed.now);
    EXPECT_EQ(simulation->read({ArrayName::Of::body, "a", "yielded"})[0], open.now);
    // The far side of a jaw is where the cache has it.
    const Surface surface = simulation->surfaces()[0];
    const auto top = std::ranges::max_element(jaws.vertices, {}, &Vec3::y) - jaws.vertices.begin();
    EXPECT_NEAR(pinched.positions[surface.slots[top]].y, (jaws.vertices[top].y - 0.015) * scale,
                1e-5 * scale);

    // A state that was saved in the pinch goes on alike.
    const auto resumed = build(scene);
    resumed->restore(saved);
    resumed->advance();
    EXPECT_TRUE(near(flat(resumed->positions()), flat(later[1].positions), 0));
    if (scale < 1) continue;
    EXPECT_THROW(simulate(scene, 8, {"bodies.a.yield=false", kEuler}), SolverError);
  }
}

TEST_P(Animations, AmongSolidsAColliderKeepsToItsAnimation) {
  const SimplexMesh plate = box_surface({1, 0.1, 1});
  const std::string file = cache_of(plate, 2, [](Vec3 x, int k) { return x + Vec3{0, 0.125 * k, 0}; });
  const Frame last = simulate(text("bodies:\n  a: {mesh: {", mesh_keys(plate),
                                   "}, parameterization: static, motion: {file: ", file, ", fps: 2}}\n",
                                   cube("load", 0.5, "parameterization: rigid, translate: [0, 0.301, 0]", 1)),
                              20)
                         .back();
  EXPECT_FALSE(body(last, "a").yield);
  EXPECT_NEAR(body(last, "load").center_of_mass.y, 0.35, 0.002);
  EXPECT_NEAR(body(last, "load").velocity.y, 0.25, 0.005);
}

TEST_P(Animations, ASkinnedWalkHasTheExtentsThatBlenderGives) {
  const std::filesystem::path file = shared_folder() / "data" / "animation" / "CesiumMan.glb";
  if (!exists(file)) GTEST_SKIP() << "there is no " << file;
  const auto simulation = build(scene_of("file: '" + file.string() + "'", "motion: {animation: 0}"));
  for (int frame = 0; frame < 4; ++frame) simulation->advance();
  const std::vector<Vec3> positions = simulation->positions();
  Bounds box;
  for (const Surface surface = simulation->surfaces()[0]; const int slot : surface.slots)
    box = box + Bounds{positions[slot], positions[slot]};
  EXPECT_TRUE(near(box.size(), {0.3690, 1.4587, 0.9698}, 2e-4));
}

}  // namespace yasps
