// Robots against MuJoCo's and Pinocchio's numbers, closed forms, and kinematics worked out here.

#include <Eigen/Geometry>

#include "formats/scene/scene_reader.h"
#include "tests/support/robot_samples.h"
#include "tests/support/scenes.h"

namespace yasps {

class WithRobots : public OnDevice {
 protected:
  // Of a random tree.
  struct Limb {
    int parent;
    std::string type;
    Vec3 origin;
    Vec3 angles;
    Vec3 axis;
    Vec3 center;
    double mass;
    double coordinate;
  };

  static const JointState& joint(const Frame& frame, const std::string& name) {
    return frame.joints.at(std::ranges::find(frame.joints, name, &JointState::name) - frame.joints.begin());
  }
  static double coordinate(const Frame& frame, const std::string& name) {
    return joint(frame, name).coordinate.value();
  }
  static std::string words(Vec3 v) {
    return joined({exact_decimal(v.x), exact_decimal(v.y), exact_decimal(v.z)}, " ");
  }

  static std::vector<Vec3> centers_of(const std::vector<Limb>& limbs) {
    const auto in_eigen = [](Vec3 v) { return Eigen::Vector3d(v.x, v.y, v.z); };
    std::vector<Eigen::Isometry3d> frames;
    std::vector<Vec3> centers;
    for (const Limb& limb : limbs) {
      Eigen::Isometry3d frame = limb.parent < 0 ? Eigen::Isometry3d::Identity() : frames[limb.parent];
      frame.translate(in_eigen(limb.origin));
      for (int k = 2; k >= 0; --k) frame.rotate(Eigen::AngleAxisd(limb.angles[k], Eigen::Vector3d::Unit(k)));
      if (limb.type == "continuous") frame.rotate(Eigen::AngleAxisd(limb.coordinate, in_eigen(limb.axis)));
      if (limb.type == "prismatic") frame.translate(limb.coordinate * in_eigen(limb.axis));
      const Eigen::Vector3d center = frames.emplace_back(frame) * in_eigen(limb.center);
      centers.push_back({center.x(), center.y(), center.z()});
    }
    return centers;
  }

  static std::string urdf_of(const std::vector<Limb>& limbs, double size) {
    std::string parts = "<link name='l-1'/>";
    for (int k = 0; k < count_of(limbs); ++k) {
      const Limb& limb = limbs[k];
      const double moment = limb.mass * size * size / 20;
      parts += text("<link name='l", k, "'><inertial><origin xyz='", words(limb.center), "'/><mass value='",
                    exact_decimal(limb.mass), "'/><inertia ixx='", moment, "' iyy='", moment, "' izz='",
                    moment, "'/></inertial></link>");
      parts += urdf_joint(text("j", k), limb.type, text("l", limb.parent), text("l", k),
                          text("<origin xyz='", words(limb.origin), "' rpy='", words(limb.angles),
                               "'/><axis xyz='", words(limb.axis), "'/>"));
    }
    return urdf_robot(parts);
  }

  RobotFolder folder;
  const std::string apart = "contact.enabled=false";
  const std::filesystem::path desk_arm = source_folder() / "assets" / "desk_arm.urdf";
};

YASPS_ON_EVERY_BACKEND(Robots, WithRobots);

// The motors' forces are the slopes of the potential energy.
TEST_P(Robots, RandomTreesStandAndCarryTheirWeight) {
  for (const double size : {0.01, 0.3, 0.3, 10.0}) {
    std::vector<Limb> limbs;
    std::string pose;
    std::string motors;
    for (int k = 0; k < 9; ++k) {
      const std::string type = std::array{"continuous", "prismatic", "continuous", "fixed"}[k % 4];
      limbs.push_back({std::max(k - 1 - static_cast<int>(random() % 2), -1), type, random_point(size),
                       random_point(3), normalized(random_point()), random_point(size / 2),
                       k == 2 ? 0 : 300 * std::pow(size, 3) * std::pow(10, uniform(-2, 0)),
                       type == "prismatic" ? uniform() * size : uniform(-8, 8)});
      if (type == "fixed") continue;
      pose += text("j", k, ": ", exact_decimal(limbs[k].coordinate), ", ");
      motors += text("j", k, ": {position: ", exact_decimal(limbs[k].coordinate), "}, ");
    }
    const auto frames = simulate(
        folder.scene(urdf_of(limbs, size), "pose: {" + pose + "}, motors: {" + motors + "}"), 10, {apart});
    double weight = 0;
    for (const Limb& limb : limbs) weight += kG * limb.mass;
    for (int k = 0; k < count_of(limbs); ++k) {
      EXPECT_TRUE(near(body(frames[0], text("r.l", k)).center_of_mass, centers_of(limbs)[k], 1e-12 * size));
      EXPECT_TRUE(near(body(frames[10], text("r.l", k)).center_of_mass, centers_of(limbs)[k], 1e-4 * size));
      if (limbs[k].type == "fixed") continue;
      double slope = 0;
      for (const double change : {1e-6, -1e-6}) {
        std::vector<Limb> moved = limbs;
        moved[k].coordinate += change;
        for (int other = 0; other < count_of(limbs); ++other)
          slope += kG * limbs[other].mass * centers_of(moved)[other].z / (2 * change);
      }
      EXPECT_NEAR(joint(frames[10], text("r.j", k)).motor_force.value(), slope,
                  1e-3 * weight * (limbs[k].type == "prismatic" ? 1 : size))
          << size << " " << k;
    }
  }
}

// By MuJoCo 4.2.0, with RK4 at 10 microseconds and constraints made as hard as it allows.
TEST_P(Robots, ARigOfEveryKindOfPartMovesAsInMuJoCo) {
  struct Answer {
    std::string name;
    double mass;
    Vec3 start;
    Vec3 end;
    Vec3 first_row;  // of its orientation at the end
  };
  const std::vector<Answer> answers{
      {"post", 0.384, {0, 0, 1}, {0, 0, 1}, {0.8529, -0.1736, 0.4924}},
      {"boom",
       0.632561251,
       {0.19695535, 0.13394302, 0.91579552},
       {0.20345, 0.11353, 0.89424},
       {0.7386, -0.0016, 0.6742}},
      {"slide",
       0.226194671,
       {0.39187710, 0.22143415, 0.74353755},
       {0.45268, 0.17444, 0.65208},
       {0.7386, -0.4778, 0.4756}},
      {"left",
       0.533333333,
       {0.48757037, 0.32614542, 0.68880026},
       {0.54414, 0.25407, 0.54956},
       {-0.1738, -0.8254, 0.5371}},
      {"right",
       0.2,
       {0.58096656, 0.16131325, 0.66984007},
       {0.62481, 0.08013, 0.57541},
       {0.5319, -0.4778, 0.6991}},
      {"tip",
       0.044,
       {0.63610782, 0.19310699, 0.60642306},
       {0.66598, 0.08689, 0.49629},
       {0.3645, -0.4778, 0.7993}},
      {"bob",
       0.542867211,
       {0.096592, 0.655456, 0.97776},
       {0.03517, 0.61800, 0.89352},
       {0.7066, -0.0051, 0.7076}},
      {"puck", 0.512, {0.1056, -0.8, 1.1808}, {0.23863, -0.80588, 1.32346}, {-0.2566, 0.1759, 0.9504}}};
  crossings_allowed = true;
  const auto frames = simulate(
      RobotFolder::scene_of(source_folder() / "tests/data/robots/rig.xml", "pose: ready"), 30, {apart});
  for (const Answer& answer : answers) {
    const BodyState& end = body(frames[30], "r." + answer.name);
    EXPECT_NEAR(end.mass, answer.mass, 1e-8) << answer.name;
    EXPECT_TRUE(near(body(frames[0], end.name).center_of_mass, answer.start, 1e-7)) << answer.name;
    EXPECT_TRUE(near(end.center_of_mass, answer.end, 1e-3)) << answer.name;
    EXPECT_TRUE(near(end.orientation.x, answer.first_row, 0.01)) << answer.name;
  }
  EXPECT_NEAR(coordinate(frames[30], "r.both"), 0.1972, 0.005);
}

// The bar stays level, so it adds its whole mass at the rods' ends.
TEST_P(Robots, AParallelogramSwingsAsAPendulum) {
  const std::string rod = "<inertial mass='1' pos='0 0 -0.25' diaginertia='0.02 0.02 0.001'/>";
  const auto frames = simulate(
      folder.scene(mjcf_robot("<body><joint name='a' axis='0 1 0'/>" + rod +
                                  "<body name='bar' pos='0 0 -0.5'><joint axis='0 1 0'/>"
                                  "<inertial mass='2' pos='0.2 0 0' diaginertia='0.1 0.1 0.1'/></body></body>"
                                  "<body name='c' pos='0.4 0 0'><joint axis='0 1 0'/>" +
                                  rod + "</body>",
                              "<equality><connect body1='c' body2='bar' anchor='0 0 -0.5'/></equality>"),
                   "pose: {a: 0.05}"),
      100, {apart});
  const double rate = std::sqrt(kG * (2 * 0.25 + 2 * 0.5) / (2 * (0.02 + 0.0625) + 2 * 0.25));
  for (const Frame& frame : frames)
    ASSERT_NEAR(coordinate(frame, "r.a"), 0.05 * std::cos(rate * frame.time), 3e-4);
}

// It has branches, a coupling and parallel joints, and the other has a loop.
TEST_P(Robots, AMechanismIsSolvedInOneIteration) {
  crossings_allowed = true;
  const std::string bar = "<joint axis='0 1 0'/><geom size='0.05' pos='0.1 0 0'/>";
  const std::string ring =
      mjcf_robot("<body name='a'>" + bar + "<body pos='0.2 0 0'>" + bar + "<body pos='0 0 0.2'>" + bar +
                     "<body name='d' pos='-0.2 0 0'>" + bar + "</body></body></body></body>",
                 "<equality><connect body1='a' body2='d' anchor='0 0 0'/></equality>");
  for (const std::string& scene :
       {RobotFolder::scene_of(source_folder() / "tests/data/robots/rig.xml", "pose: ready"),
        folder.scene(ring)}) {
    const auto exact = build(scene, {apart});
    const auto plain = build(scene, {apart, "solver.linear.preconditioner=block_jacobi"});
    EXPECT_TRUE(
        near(flat(simulate(*exact, 10).back().positions), flat(simulate(*plain, 10).back().positions), 1e-4));
    EXPECT_LE(exact->totals().linear_iterations, 1.1 * exact->totals().newton_iterations);
    EXPECT_GT(plain->totals().linear_iterations, 10 * plain->totals().newton_iterations);
    const auto batch = build(scene, {apart, "worlds=7"});
    simulate(*batch, 10);
    EXPECT_TRUE(near(flat(batch->positions(6)), flat(plain->positions(0)), 1e-4));
    EXPECT_LE(batch->totals(6).linear_iterations, 1.1 * batch->totals(6).newton_iterations);
  }
}

TEST_P(Robots, ABallStopsAtItsCone) {
  const auto frames =
      simulate(folder.scene(mjcf_robot("<body name='a'><joint type='ball' range='0 30' damping='0.05'/><geom "
                                       "size='0.03' pos='0.12 0.16 0' mass='1'/></body>")),
               60, {apart});
  EXPECT_TRUE(near(body(frames[60], "r.a").center_of_mass,
                   {0.06 * std::sqrt(3.0), 0.08 * std::sqrt(3.0), -0.1}, 1e-4));
}

TEST_P(Robots, WhatFloatsIsLiftedOntoItsFilesFloorAndRubsAsTheFileSays) {
  crossings_allowed = true;  // the two geoms overlap
  const std::string scene =
      folder.scene(mjcf_robot("<geom type='plane' friction='0.5'/><body name='a' pos='0 0 "
                              "0.04'><freejoint/><geom type='box' size='0.2 0.1 0.05' friction='0.5'/>"
                              "<geom size='0.04' pos='0 0 0.04'/></body>",
                              "<keyframe><key qvel='1 0 0 0 0 0'/></keyframe>"),
                   "pose: 0");
  const auto frames = simulate(scene, 40);
  EXPECT_TRUE(mentions(joined(warnings), {"clear of the file's floor"}));
  EXPECT_NEAR(body(frames[40], "r.a").center_of_mass.x, 1 / (2 * 0.5 * kG), 0.004);
  EXPECT_NEAR(body(frames[40], "r.a").contact_force.z, kG * body(frames[40], "r.a").mass, 0.5);
}

TEST_P(Robots, VisualMeshesFollowTheirLinksAndCanBeDragged) {
  const std::string visual =
      "<visual><origin xyz='0.3 0 0'/><geometry><box size='0.02 0.02 0.02'/></geometry></visual>";
  const std::string file =
      urdf_robot(urdf_link("a") + urdf_link("b", visual) +
                 urdf_joint("j", "continuous", "a", "b", "<origin xyz='0.2 0 0'/><axis xyz='0 0 1'/>"));
  const auto middle = [](const Simulation& simulation, const std::vector<Vec3>& positions) {
    const Surface surface = simulation.surfaces().at(1);
    Vec3 sum;
    for (const int slot : surface.slots) sum += positions.at(slot) / count_of(surface.slots);
    return sum;
  };
  for (const bool is_shown : {true, false}) {
    const auto simulation = build(
        folder.scene(file, text("motors: {j: {velocity: 5 * pi}}, visual: ", is_shown ? "true" : "false")),
        {apart});
    const Frame last = simulate(*simulation, 10).back();
    EXPECT_TRUE(near(middle(*simulation, last.positions), {0.2, is_shown ? 0.3 : 0, 0}, 1e-5));
    EXPECT_TRUE(near(flat(simulation->positions()), flat(last.positions), 0));
  }
  SceneSpec spec = parse_scene(folder.scene(file), {apart});
  spec.takes_handles = true;
  Simulation dragged(std::move(spec), jit, [](const std::string&) {});
  const int slot = dragged.surfaces().at(1).slots[0];
  dragged.set_handles({{0, {slot, slot, slot}, {1, 0, 0}, dragged.positions()[slot] + Vec3{0, 0.02, 0}}});
  EXPECT_GT(coordinate(simulate(dragged, 5).back(), "r.j"), 1e-3);
}

TEST_P(Robots, AMountedRobotRidesOnItsParent) {
  const std::string arm =
      urdf_robot(urdf_link("a") + urdf_link("b") +
                 urdf_joint("j", "continuous", "a", "b", "<origin xyz='0.2 0 0'/><axis xyz='0 1 0'/>"));
  const std::string scene =
      folder.scene(arm, "pose: {j: pi / 3}, motors: {j: {position: pi / 3}}") + "  tool: {file: '" +
      folder.write("tool.xml", mjcf_robot("<body name='c'><freejoint/><geom size='0.1' mass='2'/></body>"))
          .string() +
      "', parent: r.b, translate: [0.5, 0, 0]}\n";
  const Frame last = simulate(scene, 10, {apart}).back();
  EXPECT_TRUE(near(body(last, "tool.c").center_of_mass, {0.45, 0, -0.25 * std::sqrt(3.0)}, 1e-5));
  EXPECT_NEAR(joint(last, "r.j").motor_force.value(), -2 * kG * 0.25, 1e-3);
}

// A motor at the bound of its force has no stiffness, so Newton's first steps may be of any size.
TEST_P(Robots, BoundedMotorsReachFarTargetsInStatics) {
  for (const double pan : {0.2, 1.5}) {
    const std::string motors =
        text("pan: {position: ", pan, "}, shoulder: {position: -1}, elbow: {position: 1.2}, ",
             "tilt: {position: 0}, roll: {position: 0}, grip: {position: 0.02}");
    const std::string keys = "pose: {shoulder: -1, elbow: 1.2, grip: 0.02}, motors: {" + motors + "}";
    const Frame last =
        simulate(RobotFolder::scene_of(desk_arm, keys), 1, {"time.integrator=static", apart}).back();
    EXPECT_NEAR(coordinate(last, "r.pan"), pan, 1e-5);
    EXPECT_NEAR(coordinate(last, "r.shoulder"), -1, 1e-5);
    EXPECT_NEAR(joint(last, "r.pan").motor_force.value(), 0, 1e-2);  // its axis is upright
    EXPECT_LT(last.statistics.newton_iterations, 300);
  }
}

// Its ties must not harden for errors that are Newton's own, or it creeps for thousands of iterations.
TEST_P(Robots, ALightChainStrikesItsLimitsInFewIterations) {
  crossings_allowed = true;  // neighbouring links overlap
  const std::string file = source_folder() / "tests" / "data" / "limp_chain.urdf";
  const std::string scene =
      text("time: {dt: 0.0312}\nbodies:\n  floor: {mesh: {plane: {}}, parameterization: static}\n",
           "robots:\n  r: {file: '", file, "', fixed: false, motors: false, segments: 12, ",
           "pose: {joint1: -1.484, joint2: 0.7137, joint3: 1.62, joint4: -0.1299, joint5: 1.448}}\n");
  int iterations = 0;
  for (const double friction : {0.3, 0.6, 1.3}) {
    for (const Frame& frame : simulate(scene, 20, {text("contact.friction=", friction)})) {
      iterations += frame.statistics.newton_iterations;
      ASSERT_LE(coordinate(frame, "r.joint4") * kPi / 180, 0.4632);
      ASSERT_GE(coordinate(frame, "r.joint3") * kPi / 180, -0.5143);
    }
  }
  EXPECT_LT(iterations, 10'000);
}

TEST_P(Robots, EachWorldHasItsOwnPoseAndItsBitsAlone) {
  const std::string scene =
      "parameters: {lean: -0.5 - 0.3 * world}\nstate: {seen: 0}\n"
      "update: {seen: 'r.hand.center_of_mass[2] + r.elbow.coordinate'}\n" +
      RobotFolder::scene_of(desk_arm, "pose: {shoulder: lean, grip: 0.02}, motors: {grip: {force: -0.1}}");
  const auto batch = build(scene, {"worlds=3", apart});
  const auto alone = build(scene, {"worlds={count: 1, first: 2}", apart});
  EXPECT_TRUE(near(batch->read({ArrayName::Of::joint, "r.shoulder", "coordinate"}),
                   std::vector{-0.5, -0.8, -1.1}, 1e-12));
  for (int k = 0; k < 5; ++k) {
    batch->advance();
    alone->advance();
  }
  EXPECT_TRUE(near(flat(batch->positions(2)), flat(alone->positions()), 0));
  const Frame last = alone->frame();
  EXPECT_NEAR(last.state.at("seen")[0], body(last, "r.hand").center_of_mass.z + coordinate(last, "r.elbow"),
              1e-12);
}

// The answers are Pinocchio 4.1.0's for the Panda, and MuJoCo 4.2.0's for the UR5e.
TEST_P(Robots, APandaHoldsAndAUr5eSwingsAndTracks) {
  const std::filesystem::path robots = shared_folder() / "data" / "robots";
  if (!exists(robots)) GTEST_SKIP() << robots << " is absent";
  crossings_allowed = true;  // neighbouring links overlap
  std::string pose = "panda_finger_joint1: 0.03";
  std::string motors = "panda_finger_joint1: {position: 0.03}";
  const std::array angles{20, -30, 10, -120, 15, 100, 45};
  for (int k = 0; k < 7; ++k) {
    pose += text(", panda_joint", k + 1, ": ", angles[k]);
    motors += text(", panda_joint", k + 1, ": {position: ", angles[k], "}");
  }
  const Frame held =
      simulate(RobotFolder::scene_of(robots / "example-robot-data/robots/panda_description/urdf/panda.urdf",
                                     "pose: {" + pose + "}, motors: {" + motors + "}"),
               10, {"angles=degrees"})
          .back();
  EXPECT_NEAR(joint(held, "r.panda_joint2").motor_force.value(), -11.645, 0.02);
  EXPECT_NEAR(joint(held, "r.panda_joint4").motor_force.value(), 22.23, 0.02);
  EXPECT_TRUE(near(body(held, "r.panda_rightfinger").center_of_mass, {0.3207, 0.2775, 0.5861}, 1e-4));

  const std::filesystem::path ur5e = robots / "ur5e" / "ur5e.xml";
  const Frame swung =
      simulate(RobotFolder::scene_of(
                   ur5e,
                   "motors: false, pose: {shoulder_pan: 0.3, shoulder_lift: -0.6, elbow: 0.9, wrist_1: -0.5, "
                   "wrist_2: 0.7, wrist_3: 0.2}"),
               40, {apart})
          .back();
  const std::array fallen{0.1653, 1.2911, -0.6460, -2.6743, 1.1045, 1.4737};
  for (int k = 0; k < 6; ++k) EXPECT_NEAR(swung.joints[k].coordinate.value(), fallen[k], 0.02) << k;
  const Frame tracked =
      simulate(RobotFolder::scene_of(ur5e,
                                     "pose: home, controls: {shoulder_pan: -1.5708 + 0.8 * (1 - cos(4 * t)), "
                                     "shoulder_lift: -1.5708 + 0.5 * (1 - cos(4 * t))}"),
               60, {apart})
          .back();
  const std::array reached{-0.3059, -0.7581, 1.5744, -1.5698};
  for (int k = 0; k < 4; ++k) EXPECT_NEAR(tracked.joints[k].coordinate.value(), reached[k], 0.002) << k;
}

}  // namespace yasps
