#include "engine/base/files.h"
#include "engine/base/process.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class SceneFiles : public OnDevice {
 protected:
  std::vector<Frame> play(const std::string& name, int frames,
                          const std::vector<std::string>& overrides = {}) {
    return simulate(read_file(source_folder() / "scenes" / (name + ".yaml")).value(), frames, overrides);
  }
  static double height(const Frame& frame, const std::string& name) {
    return body(frame, name).center_of_mass.y;
  }
  static double fall(const std::vector<Frame>& frames, const std::string& name) {
    return height(frames.front(), name) - height(frames.back(), name);
  }
  // The upward force of contact on a body, over its weight.
  static double support(const Frame& frame, const std::string& name) {
    return body(frame, name).contact_force.y / (kG * body(frame, name).mass);
  }
  static double most_support(const std::vector<Frame>& frames, const std::string& name) {
    double most = 0;
    for (const Frame& frame : frames) most = std::max(most, support(frame, name));
    return most;
  }
};

YASPS_ON_EVERY_BACKEND(ShippedScenes, SceneFiles);

TEST_P(ShippedScenes, MixedBunniesFallUntilTheStoneLands) {
  crossings_allowed = true;  // brute force is too slow here; nothing has met anything but the floor
  const auto frames = play("mixed_bunnies", 42);
  EXPECT_NEAR(height(frames[0], "jelly.3") - height(frames[42], "jelly.3"), 9.8e-4 * 42 * 43 / 2, 1e-3);

  EXPECT_GT(body(frames[42], "stone").velocity.y, -2);
  EXPECT_GT(fall(frames, "stone"), 0.5);
  EXPECT_GT(most_support(frames, "stone"), 1);
}

TEST_P(ShippedScenes, TheTetrahedronComesToRestOnAFace) {
  EXPECT_NEAR(height(play("tetrahedron", 100).back(), "tetrahedron"), 0.0505, 0.0005);
}

TEST_P(ShippedScenes, FibresHoldTheirBeamUp) {
  const Frame last = play("fibre", 15).back();
  EXPECT_LT(height(last, "plain"), 4 * height(last, "reinforced"));
  EXPECT_LT(height(last, "reinforced"), -0.002);
  EXPECT_GT(last.energies.at("fibre"), 0.01);
}

TEST_P(ShippedScenes, ThePaddleBatsTheBall) {
  EXPECT_GT(body(play("paddle", 80).back(), "ball").velocity.x, 1);
}

TEST_P(ShippedScenes, TheCagedBunnyLands) {
  crossings_allowed = true;
  const auto frames = play("caged_bunny", 40);
  EXPECT_NEAR(height(frames[0], "bunny") - height(frames[10], "bunny"), kG * 0.1 * 0.1 / 2, 1e-4);
  EXPECT_GT(height(frames[40], "bunny"), 0.08);
  EXPECT_GT(fall(frames, "bunny"), 0.15);
  // Free fall would have reached 3.9 m/s. It takes more than its weight to stop it.
  EXPECT_LT(std::fabs(body(frames[40], "bunny").velocity.y), 1);
  EXPECT_GT(most_support(frames, "bunny"), 2);
}

TEST_P(ShippedScenes, FiveKindsPileUp) {
  const Frame last = play("five_kinds", 40).back();
  for (int k = 1; k <= 5; ++k) EXPECT_NEAR(last.bodies[k].center_of_mass.y, 0.1 * k - 0.05, 0.03);
}

TEST_P(ShippedScenes, SmoothingFlattensTheBunny) {
  crossings_allowed = true;
  const auto frames = play("smoothing", 5);
  EXPECT_LT(frames[5].energies.at("smooth") / 5, 0.7 * frames[1].energies.at("smooth"));
}

TEST_P(ShippedScenes, TheClayKeepsThePressesShape) {
  const auto frames = play("clay", 10, {"parameters.cells=4", "time.dt=0.1"});
  EXPECT_GT(body(frames[8], "plate").contact_force.y, 0.5 * 2e4 * 0.08 * 0.08);
  EXPECT_EQ(body(frames[10], "plate").contact_force.y, 0);
  // The plate came down to 35 mm, and the bar further.
  EXPECT_LT(height(frames[10], "clay"), 0.035 / 2);
  EXPECT_NEAR(height(frames[10], "clay"), height(frames[8], "clay"), 0.001);
}

TEST_P(ShippedScenes, TheCanKeepsItsDent) {
  crossings_allowed = true;
  const auto frames = play("can", 9, {"time={dt: 0.05, integrator: implicit_euler}"});
  EXPECT_EQ(norm(body(frames[9], "ball").contact_force), 0);
  double dent = 0;
  for (std::size_t k = 0; k < frames[0].positions.size(); ++k)
    dent = std::max(dent, norm(frames[9].positions[k] - frames[0].positions[k]));
  EXPECT_TRUE(dent > 0.012 && dent < 0.016) << dent;
}

TEST_P(ShippedScenes, DominoesTopple) { EXPECT_LT(height(play("dominoes", 150).back(), "row.1"), 0.04); }

TEST_P(ShippedScenes, TheChainHoldsTogether) {
  const Frame last = play("chain", 50).back();
  EXPECT_LT(height(last, "flat.5"), -0.3);
  EXPECT_LT(norm(body(last, "flat.5").center_of_mass), 12 * 0.07);
}

TEST_P(ShippedScenes, TheGripperLiftsTheBall) {
  EXPECT_NEAR(height(play("gripper", 110).back(), "ball"), 0.2, 0.005);
}

TEST_P(ShippedScenes, TheGraspFindsItsForceAndLiftsTheBall) {
  const Frame last = play("grasp", 100).back();
  EXPECT_NEAR(body(last, "right").contact_force.x, 4, 0.05);
  EXPECT_NEAR(height(last, "ball"), 0.13, 0.002);
  // Friction holds the ball only if each pad presses with half its weight.
  EXPECT_LT(height(play("grasp", 100, {"parameters.target_force=0.7"}).back(), "ball"), 0.051);
}

TEST_P(ShippedScenes, TheArmLiftsTheBlockWithinItsGripsForce) {
  const Frame last = play("arm_pick", 155).back();
  EXPECT_NEAR(body(last, "block").center_of_mass.z, 0.15, 0.005);
  // The motor's 8 N move both fingers.
  const Vec3 force = body(last, "arm.left_finger").contact_force;
  EXPECT_NEAR(std::hypot(force.x, force.y), 4, 0.1);
}

TEST_P(ShippedScenes, TheArmFoldsTheCloth) {
  const auto simulation = build(read_file(source_folder() / "scenes" / "arm_fold.yaml").value(),
                                {"bodies.cloth.mesh.grid.cells=[20, 8]"});
  simulate(*simulation, 320);
  // How so coarse a cloth creases is chaotic. But along its middle, the near quarter must lie as it did, the
  // rest must have come back over it, and nothing may hang from the fingertips, which are 0.1 m up by now.
  const std::vector<double> x = simulation->read({ArrayName::Of::body, "cloth", "positions"});
  std::vector<Vec3> middle;
  for (int v = 84; v <= 104; ++v) middle.push_back({x[3 * v], x[3 * v + 1], x[3 * v + 2]});
  EXPECT_NEAR(middle[5].x - middle[0].x, 0.05, 0.005);
  EXPECT_LT(bounds_of(middle).size().x, 0.12);
  EXPECT_LT(bounds_of(middle).size().z, 0.05);
}

TEST_P(ShippedScenes, TheTactilePadResistsTheBall) {
  crossings_allowed = true;
  const auto frames = play("tactile_pad", 14, {"parameters.cells=8"});
  const Vec3 force = body(frames[14], "ball").contact_force;
  EXPECT_GT(force.y, 4 * body(frames[5], "ball").contact_force.y);
  EXPECT_GT(force.y, 0.7);  // Hertz's force on a half-space is 0.45 N, and a thin layer is stiffer
  EXPECT_LT(force.y, 3);
}

TEST_P(ShippedScenes, NutsStayInTheirBox) {
  crossings_allowed = true;
  const auto frames = play("nuts", 10, {"parameters.layers=1"});
  for (const BodyState& state : frames[10].bodies) EXPECT_GE(state.center_of_mass.y, 0) << state.name;
  // Each nut has landed and tipped over, and the box has begun to drag it along.
  for (int k = 0; k < 256; ++k) {
    const std::string nut = text("nut.", k);
    EXPECT_GT(fall(frames, nut), 0.015) << nut;
    EXPECT_GT(most_support(frames, nut), 1) << nut;
    EXPECT_GT(body(frames[10], nut).velocity.x, 0.01) << nut;
  }
  EXPECT_NEAR(fall(frames, "bunny"), kG * 0.1 * 0.1 / 2, 1e-4);
}

TEST_P(ShippedScenes, ThePosedScenesCloseTheirLoops) {
  for (const char* name : {"figure_eight", "swinging_beam"}) {
    const auto frames = play(name, 48);
    EXPECT_GT(frames[12].energies.at("macklin_mueller"), 0.01);
    EXPECT_LT(frames[48].energies.at("macklin_mueller"), 1e-9);
  }
  const Frame pulled = play("three_materials", 1).back();
  ASSERT_GT(pulled.statistics.newton_iterations, 0);
  ASSERT_EQ(count_of(pulled.statistics.trace), pulled.statistics.newton_iterations);
  EXPECT_LT(pulled.statistics.trace.back().step, 1e-6);
  EXPECT_LT(pulled.statistics.trace.back().gradient_norm, 1e-9 * pulled.statistics.trace[0].gradient_norm);
}

TEST_P(ShippedScenes, TheBowlKeepsItsBodies) {
  const auto frames = play("bowl", 80);
  for (const BodyState& state : frames[80].bodies) {
    EXPECT_LT(norm(state.center_of_mass - Vec3{0, 0.6, 0}), 0.6) << state.name;
    if (state.name == "bowl") continue;
    EXPECT_GT(fall(frames, state.name), 0.25) << state.name;
    EXPECT_GT(most_support(frames, state.name), 1) << state.name;
  }
  const double released = frames[0].energies.at("gravity") - frames[80].energies.at("gravity");
  EXPECT_LT(frames[80].energies.at("kinetic"), 0.1 * released);
}

TEST_P(ShippedScenes, TheClothsStayInOrderOnTheBunny) {
  crossings_allowed = true;
  const auto frames = play("cloth_on_bunny", 20, {"parameters.cells=10"});
  const Frame& last = frames.back();
  EXPECT_GT(height(last, "cloth.0"), 0.16);  // it would have fallen to 0.1
  EXPECT_GT(height(last, "cloth.2"), height(last, "cloth.0"));
  for (const char* name : {"cloth.0", "cloth.1", "cloth.2"}) {
    EXPECT_GT(fall(frames, name), 0.08) << name;
    EXPECT_GT(most_support(frames, name), 0.5) << name;
  }
}

TEST_P(ShippedScenes, TheTwistedBandTouchesItself) {
  const Frame last = play("twisted_cloth", 150, {"parameters.cells=5"}).back();
  EXPECT_GT(last.contacts, 20);
  EXPECT_LT(body(last, "band").pins.at("ends").residual, 1e-12);
}

TEST_P(ShippedScenes, TheKnotTightensAndStaysAKnot) {
  const auto frames = play("knot", 200);
  const Frame& last = frames.back();
  // The springs' anchors part by 0.84 m, and the rope gives most of that before the knot is tight.
  EXPECT_GT(bounds_of(last.positions).size().x - bounds_of(frames[0].positions).size().x, 0.42);
  EXPECT_GT(last.contacts, 10);
  EXPECT_GT(last.min_distance.value(), 0.008);
  EXPECT_GT(last.energies.at("pins"), 0.1);
}

TEST_P(ShippedScenes, TheRamFollowsTheCrank) {
  const auto frames = play("slider_crank", 50);
  for (const int frame : {25, 50}) {
    // The motor's limited torque spins it up from rest, which loses I ω² / 2 τ, or 0.014 degrees.
    const double degrees = frames[frame].joints.at(0).coordinate.value();
    EXPECT_NEAR(360 * frames[frame].time - degrees, 0.014, 0.005);
    const double angle = degrees * kPi / 180;
    const double travel =
        0.08 * (1 - std::cos(angle)) + std::sqrt(0.16 - std::pow(0.08 * std::sin(angle), 2)) - 0.4;
    EXPECT_NEAR(frames[frame].joints.at(3).coordinate.value(), travel, 1e-5);
  }
}

TEST_P(ShippedScenes, TheHammockCatchesEverything) {
  crossings_allowed = true;
  const auto frames = play("showpiece", 60, {"parameters.cells=10"});
  const Frame& last = frames.back();
  for (const char* name : {"bunny", "ball", "stone", "beads"}) {
    EXPECT_GT(height(last, name), 0.25) << name;
    EXPECT_LT(height(last, name), 0.6) << name;  // below where the hammock began
    EXPECT_GT(most_support(frames, name), 1) << name;
  }
  EXPECT_GT(fall(frames, "hammock"), 0.2);
  EXPECT_LT(last.attachments.at("corners").residual, 1e-5);
}

TEST_P(ShippedScenes, TheTwistedBarStoresEnergyAsTheSquareOfItsAngle) {
  const auto frames = play("twisted_bar", 4);
  const auto stored = [&](int frame) { return frames[frame].energies.at("neo_hookean"); };
  EXPECT_NEAR(stored(4) / stored(2), 4, 0.2);
  // Saint-Venant's torsion of a square section, with the two halves in series. Coarse tets are stiffer.
  const double rigidity = 4.0 / 3 * 1e6 / (2 * 1.45) * 0.1406 * std::pow(0.16, 4);
  const double exact = rigidity * std::pow(2 * kPi * frames[4].time, 2) / 2;
  EXPECT_GT(stored(4), exact);
  EXPECT_LT(stored(4), 2 * exact);
}

TEST_P(ShippedScenes, RandomScenesEndWell) {
  const ProcessResult result =
      run_process({source_folder() / "tools" / "soak", "--program", binary_folder() / "yasps-sim",
                   "--backend", name_of(GetParam()), "--count", "6", "--jobs", "1"});
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_TRUE(mentions(result.output, {"12 scenes, 0 failed; 12 had contact"}));
}

// These seeds once had steps that gained energy or did not converge.
TEST_P(ShippedScenes, HardRandomScenesConverge) {
  const ProcessResult result = run_process({source_folder() / "tools" / "soak",
                                            "--program",
                                            binary_folder() / "yasps-sim",
                                            "--backend",
                                            name_of(GetParam()),
                                            "--jobs",
                                            "1",
                                            "--seeds",
                                            "32",
                                            "71",
                                            "73",
                                            "414",
                                            "801",
                                            "3078",
                                            "3109",
                                            "3115",
                                            "3367",
                                            "4728",
                                            "50049",
                                            "50057"});
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_TRUE(mentions(result.output, {"24 scenes, 0 failed"}));
}

TEST_P(ShippedScenes, TheTunicIsSewnAndHangsFromTheShoulders) {
  crossings_allowed = true;  // the figure's limbs overlap
  const Frame last = play("tunic", 16).back();
  EXPECT_LT(last.attachments.at("seams").residual, 0.005);
  EXPECT_NEAR(height(last, "tunic.0"), 0.94, 0.05);
  EXPECT_LT(body(last, "walker").yield.value().most, 0.01);
}

TEST_P(ShippedScenes, TheBenchmarksPassTheirChecks) {
  const ProcessResult result =
      run_process({source_folder() / "tools" / "bench", "--program", binary_folder() / "yasps-sim",
                   "--backend", name_of(GetParam()), "--size", "0.05", "--frames", "12"});
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_TRUE(mentions(result.output, {"stack", "bunnies", "cubes", "trampoline", "press", "0 crossings",
                                       "0 unconverged", "mm off"}));
}

TEST(Gallery, HasEveryScene) {
  const std::string page = read_file(source_folder() / "docs" / "gallery.md").value();
  for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "scenes")) {
    if (entry.is_directory()) continue;
    const std::string picture = "gallery/" + entry.path().stem().string() + ".png";
    EXPECT_TRUE(mentions(page, {"(../scenes/" + entry.path().filename().string() + ")"}));
    // A scene of a single element is listed with no picture.
    const bool is_pictured = page.find(picture) != std::string::npos;
    EXPECT_EQ(std::filesystem::exists(source_folder() / "docs" / picture), is_pictured) << picture;
  }
}

// An example that has `bodies` is a whole scene; any other is loaded beside one body.
TEST_P(ShippedScenes, EveryExampleInTheDocsLoads) {
  std::vector<std::filesystem::path> pages{source_folder() / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "docs"))
    pages.push_back(entry.path());
  int examples = 0;
  for (const std::filesystem::path& page : pages) {
    const std::string content = read_file(page).value_or("");
    for (std::size_t at = content.find("```yaml\n"); at != std::string::npos;
         at = content.find("```yaml\n", at), ++examples) {
      at += 8;
      std::string yaml = content.substr(at, content.find("```", at) - at);
      if (yaml.find("bodies:") == std::string::npos) yaml += "bodies:\n" + cube("a", 1, kind("soft"));
      EXPECT_NO_THROW(build(yaml)) << page << ":\n" << yaml;
    }
  }
  EXPECT_GT(examples, 8);
}

}  // namespace yasps
