// What URDF and MJCF files become, and how bad ones are refused.

#include "engine/geometry/convex_hull.h"
#include "engine/geometry/generators.h"
#include "engine/geometry/mass_properties.h"
#include "engine/geometry/shells.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/robot_samples.h"

namespace yasps {

class RobotFiles : public testing::Test {
 protected:
  SceneSpec load(const std::string& content, const std::string& keys = "",
                 const std::vector<std::string>& overrides = {}) const {
    return parse_scene(folder.scene(content, keys), overrides);
  }
  testing::AssertionResult refuses(const std::string& content, const std::vector<std::string>& parts,
                                   const std::string& keys = "") const {
    return fails_with<InputError>([&] { load(content, keys); }, parts);
  }
  static const BodySpec& link(const SceneSpec& spec, const std::string& name) {
    return spec.bodies.at(std::ranges::find(spec.bodies, name, &BodySpec::name) - spec.bodies.begin());
  }
  static const JointSpec& joint(const SceneSpec& spec, const std::string& name) {
    return spec.joints.at(std::ranges::find(spec.joints, name, &JointSpec::name) - spec.joints.begin());
  }
  static std::set<std::string> left_out(const SceneSpec& spec) {
    std::set<std::string> pairs;
    for (const PairSpec& pair : spec.contact.pairs) {
      if (pair.enabled == false) pairs.insert(pair.first.name.substr(2) + pair.second.name.substr(2));
    }
    return pairs;
  }

  RobotFolder folder;
  const std::string two_links = urdf_link("a") + urdf_link("b");
  const std::string hinged =
      urdf_robot(two_links + urdf_joint("j", "revolute", "a", "b",
                                        "<origin xyz='0.2 0 0'/><limit lower='0.5' upper='1' effort='7'/>"));
  const std::string tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n";
};

TEST_F(RobotFiles, EveryWayToWriteAnOrientationAgrees) {
  // It takes x to y, y to z and z to x.
  for (const auto& [compiler, way] : std::vector<std::pair<std::string, std::string>>{
           {"", "quat='2 2 2 2'"},
           {"", "axisangle='1 1 1 120'"},
           {"angle='radian'", "axisangle='-1 -1 -1 4.1887902048'"},
           {"", "euler='90 90 0'"},
           {"eulerseq='XYZ'", "euler='90 0 90'"},
           {"eulerseq='zXz'", "euler='0 90 0' pos='0 0 0'"},
           {"", "xyaxes='0 2 0 0 1 3'"}}) {
    const Mat3 turn =
        link(load(mjcf_robot("<body name='a' " + way + "/>", "<compiler " + compiler + "/>")), "r.a")
            .instances[0]
            .rotation;
    const bool is_quarter = compiler == "eulerseq='zXz'";
    EXPECT_TRUE(near(turn * Vec3{1, 2, 3}, is_quarter ? Vec3{1, -3, 2} : Vec3{3, 1, 2}, 1e-9)) << way;
  }
  EXPECT_TRUE(near(
      link(load(mjcf_robot("<body name='a' zaxis='0 5 0'/>")), "r.a").instances[0].rotation * Vec3{1, 0, 1},
      {1, 1, 0}, 1e-12));
  const SceneSpec urdf = load(urdf_robot(
      two_links + urdf_joint("j", "fixed", "a", "b", "<origin rpy='1.5707963268 0 1.5707963268'/>")));
  EXPECT_TRUE(near(link(urdf, "r.b").instances[0].rotation * Vec3{1, 2, 3}, {3, 1, 2}, 1e-9));
}

TEST_F(RobotFiles, ZIsTurnedAgainstGravityBeforeThePlacement) {
  const std::string file = mjcf_robot("<body name='a' pos='1 2 3'/>");
  const auto place = [&](const std::string& keys, const std::string& gravity) {
    return link(load(file, keys, {"gravity=" + gravity}), "r.a").instances[0].translation;
  };
  EXPECT_TRUE(near(place("", "[0, -9.81, 0]"), {1, 3, -2}, 1e-12));
  EXPECT_TRUE(near(place("", "[0, 0, 0]"), {1, 2, 3}, 1e-12));
  EXPECT_TRUE(near(place("", "[0, 0, 1]"), {1, -2, -3}, 1e-12));
  EXPECT_TRUE(near(place("rotate: {axis: [0, 1, 0], degrees: 90}, translate: [10, 0, 0]", "[0, -1, 0]"),
                   {8, 3, -1}, 1e-12));
}

TEST_F(RobotFiles, AJointKeepsItsOwnZeroLimitsAndEffort) {
  const SceneSpec plain = load(hinged);
  EXPECT_EQ(joint(plain, "r.j").start, 0.5);
  EXPECT_FALSE(joint(plain, "r.j").motor);
  EXPECT_TRUE(mentions(joined(plain.notes), {"robots.r", "beyond a limit start at it: j"}));
  const SceneSpec posed = load(hinged, "pose: {j: 45}, motors: {j: {position: 45}}", {"angles=degrees"});
  EXPECT_TRUE(posed.notes.empty());
  EXPECT_TRUE(near(link(posed, "r.b").instances[0].rotation * Vec3{0, std::sqrt(2.0), 0}, {0, 1, 1}, 1e-12));
  EXPECT_EQ(joint(posed, "r.j").motor.value().max_force.value(), 7);
  EXPECT_EQ(
      joint(load(hinged, "motors: {j: {force: 1, max_force: 9}}"), "r.j").motor.value().max_force.value(), 9);
  EXPECT_TRUE(link(plain, "r.a").instances[0].fixed);
  EXPECT_FALSE(link(load(hinged, "fixed: false"), "r.a").instances[0].fixed);
  EXPECT_TRUE(refuses(hinged, {"robots.r.pose.j", "beyond the limits", "0.5 and 1 radians"}, "pose: {j: 2}"));
  EXPECT_TRUE(refuses(hinged, {"robots.r.pose.k", "did you mean 'j'"}, "pose: {k: 2}"));
  EXPECT_TRUE(refuses(hinged, {"no keyframe 'home'"}, "pose: home"));
  EXPECT_TRUE(refuses(hinged, {"no actuators", "`motors`"}, "controls: {j: 1}"));
}

TEST_F(RobotFiles, FilesAsPeopleSaveThemReadAlike) {
  std::string windows = "\xEF\xBB\xBF\r\n<?xml version='1.0'?><!-- a -- b -->";
  std::string wide = "\xFF\xFE";
  for (const char letter : hinged) {
    windows += letter == '\n' ? "\r\n\r\n" : (letter == ' ' ? " \t " : std::string(1, letter));
    wide += {letter, '\0'};
  }
  for (const std::string& content : {windows, wide}) {
    const SceneSpec spec = load(content);
    EXPECT_TRUE(near(link(spec, "r.b").instances[0].translation, {0.2, 0, 0}, 0));
    EXPECT_EQ(joint(spec, "r.j").highest, 1);
  }
  EXPECT_EQ(load("<!-- new -->" + hinged).fingerprint, load(hinged).fingerprint);
  EXPECT_NE(load(urdf_robot(two_links + urdf_joint("j", "continuous", "a", "b"))).fingerprint,
            load(hinged).fingerprint);
}

TEST_F(RobotFiles, MeshesAreFoundInPackagesAboveTheFile) {
  const auto with_mesh = [&](const std::string& name, const std::string& keys = "") {
    return parse_scene(folder.scene(urdf_robot("<link name='a'>\n<collision><geometry><mesh filename='" +
                                               name + "' scale='2 -2 2'/></geometry></collision></link>"),
                                    keys, "src/arm/urdf/arm.urdf"));
  };
  folder.write("src/arm/meshes/own.obj", tetrahedron);
  folder.write("src/hand/Meshes/Other.OBJ", tetrahedron);
  const std::filesystem::path far = folder.write("elsewhere/share/far.obj", tetrahedron);
  const std::vector<std::pair<std::string, std::string>> names{
      {"package://arm/meshes/own.obj", ""},
      {"package://arm_description/meshes/own.obj", ""},
      {"..\\meshes\\own.obj", ""},
      {"package://hand/meshes/other.obj", ""},
      {"file://" + far.string(), ""},
      {"package://tool/far.obj", "packages: {tool: '" + far.parent_path().string() + "'}"},
      {"package://share/far.obj", "packages: ['" + far.parent_path().parent_path().string() + "']"}};
  for (const auto& [name, keys] : names) {
    const SimplexMesh mesh = link(with_mesh(name, keys), "r.a").mesh->mesh;
    EXPECT_NEAR(solid_moments(mesh.vertices, mesh.triangles).measure, 8.0 / 6, 1e-12) << name;
  }
  EXPECT_TRUE(fails_with<InputError>([&] { with_mesh("package://tool/far.obj"); },
                                     {"arm.urdf:3", "robots.r.file", "packages: {tool: FOLDER}"}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { with_mesh("ftp://localhost/a.obj"); }, {"no path on this computer"}));
}

TEST_F(RobotFiles, ColladaKeepsItsUnitAndItsNodesButNotItsUpAxis) {
  const auto collada = [](const std::string& inside) {
    return "<COLLADA version='1.4.1'><asset><unit "
           "meter='0.001'/><up_axis>Z_UP</up_axis></asset><library_geometries><geometry id='g'><mesh>"
           "<source id='s'><float_array id='f' count='12'>0 0 0 100 0 0 0 200 0 0 0 "
           "300</float_array><technique_common>"
           "<accessor source='#f' count='4' stride='3'><param name='X'/><param name='Y'/><param "
           "name='Z'/></accessor></technique_common></source>"
           "<vertices id='v'><input semantic='POSITION' source='#s'/></vertices><triangles count='4'><input "
           "semantic='VERTEX' source='#v' offset='0'/>"
           "<p>0 2 1 0 1 3 1 2 3 0 3 "
           "2</p></triangles></mesh></geometry></library_geometries><library_visual_scenes><visual_scene "
           "id='scene'>"
           "<node id='n'><translate>0 0 500</translate><instance_geometry url='#g'/>" +
           inside +
           "</node></visual_scene></library_visual_scenes>"
           "<scene><instance_visual_scene url='#scene'/></scene></COLLADA>";
  };
  const std::string file = urdf_robot(
      "<link name='a'><collision><geometry><mesh filename='a.dae'/></geometry></collision></link>");
  folder.write("a.dae", collada(""));
  const SimplexMesh mesh = link(load(file), "r.a").mesh->mesh;
  EXPECT_EQ(why_not_closed(mesh.triangles), "");
  EXPECT_TRUE(near(bounds_of(mesh.vertices).high, {0.1, 0.2, 0.8}, 1e-6));
  folder.write("a.dae", collada("<instance_node url='#n'/>"));
  EXPECT_TRUE(refuses(file, {"a.dae", "copy each other without end"}));
}

TEST_F(RobotFiles, MjcfsMeshesAreHullsOrHaveShapesFittedToThem) {
  // MuJoCo fits it with a box of these half sizes.
  const std::string wedge = "<asset><mesh name='m' vertex='0 0 0 4 0 0 0 2 0 0 0 1'/></asset>";
  const MassSpec fitted =
      link(load(mjcf_robot("<body name='a'><geom type='box' mesh='m' fitscale='2'/></body>", wedge)), "r.a")
          .instances[0]
          .mass;
  EXPECT_NEAR(fitted.mass.value(), 8000 * 0.52363963 * 1.29688196 * 2.73749863, 1e-3);
  EXPECT_TRUE(near(fitted.center.value(), {1, 0.5, 0.25}, 1e-12));

  // Two fine balls, whose hull is a capsule.
  std::string points;
  for (const Vec3& v : make_sphere(1, 4).vertices)
    points += text(v.x, " ", v.y, " ", v.z, " ", v.x, " ", v.y, " ", v.z + 3, " ");
  const SimplexMesh hull = link(load(mjcf_robot("<geom type='mesh' mesh='m'/>",
                                                "<asset><mesh name='m' vertex='" + points + "'/></asset>")),
                                "r.world")
                               .mesh->mesh;
  EXPECT_LT(hull.vertices.size(), 900);
  EXPECT_NEAR(solid_moments(hull.vertices, hull.triangles).measure / (kPi * (3 + 4.0 / 3)), 0.99, 0.01);
}

TEST_F(RobotFiles, WhatHasNoEffectGetsOneNote) {
  const std::string visual = "<visual><geometry><mesh filename='gone.stl'/></geometry></visual>";
  const SceneSpec spec =
      load(urdf_robot(urdf_link("a", visual + visual) + "<gazebo/><transmission/><gazebo/>"));
  ASSERT_EQ(spec.notes.size(), 1);
  EXPECT_TRUE(
      mentions(spec.notes[0], {"2 × <gazebo>", "1 × <transmission>", "2 × visual meshes", "gone.stl"}));
  EXPECT_EQ(link(spec, "r.a").looks, nullptr);
}

TEST_F(RobotFiles, UntidyLinksAreMended) {
  folder.write("open.obj", tetrahedron.substr(0, tetrahedron.rfind('f')) + "v 0.5 0 0\nf 1 5 2\n");
  const SceneSpec spec = load(urdf_robot(
      urdf_link("a") + "<link name='ghost'/>" +
      "<link name='b'><inertial><mass value='2'/><inertia ixx='1' iyy='1' izz='3'/></inertial></link>"
      "<link name='c'><collision><geometry><mesh filename='open.obj'/></geometry></collision></link>" +
      urdf_joint("j", "continuous", "a", "ghost") +
      urdf_joint("k", "revolute", "ghost", "b", "<limit lower='0' upper='0'/>") +
      urdf_joint("l", "continuous", "b", "c")));
  EXPECT_TRUE(mentions(
      joined(spec.notes),
      {"taken to have none: k", "that of water in their collision shapes: c", "those two raised: b"}));
  EXPECT_LT(link(spec, "r.ghost").instances[0].mass.mass.value(), 2e-6);
  EXPECT_NEAR(link(spec, "r.b").instances[0].mass.inertia.value().x.x, 1.5, 1e-5);
  EXPECT_NEAR(link(spec, "r.c").instances[0].mass.mass.value(), 1000.0 / 6, 1e-9);
  EXPECT_EQ(link(spec, "r.c").mesh->mesh.triangles.size(), 3);
  EXPECT_EQ(joint(spec, "r.k").highest, kInfinity);
}

TEST_F(RobotFiles, PairsFollowJointsMasksExclusionsAndOverlaps) {
  const auto ball = [](const std::string& name, double x, const std::string& geom = "",
                       const std::string& joint = "<joint/>") {
    return text("<body name='", name, "' pos='", x, " 0 0'>", joint, "<geom name='", name, "' size='0.1' ",
                geom, "/>");
  };
  // d overlaps a, and e lies wholly within it.
  const SceneSpec spec = load(mjcf_robot(
      ball("a", 0) + ball("b", 1) + ball("c", 1, "", "") + ball("d", -1.85) + "</body></body>" +
          "<body name='e' pos='-1.03 0 0'><joint/><geom size='0.01'/></body></body></body>" +
          ball("f", 5, "contype='2' conaffinity='2'") + "</body>" + ball("g", 6, "conaffinity='3'") +
          "</body>",
      "<contact><exclude body1='g' body2='a'/><pair geom1='f' geom2='d' friction='2 2'/></contact>"));
  EXPECT_EQ(left_out(spec), (std::set<std::string>{"ab", "ac", "bc", "bd", "cd", "be", "ce", "ad", "ae", "af",
                                                   "bf", "cf", "ef", "ag"}));
  ASSERT_EQ(spec.notes.size(), 1);
  EXPECT_TRUE(spec.notes[0].ends_with("left out of contact: a and d; a and e")) << spec.notes[0];
  EXPECT_EQ(
      std::ranges::count_if(spec.contact.pairs, [](const PairSpec& pair) { return pair.friction == 2.0; }),
      1);
}

TEST_F(RobotFiles, LinksThatAreLeftOutOfContactAreStillDrawn) {
  const SceneSpec spec = load(hinged, "collision: [b]");
  EXPECT_EQ(link(spec, "r.a").mesh, nullptr);
  EXPECT_FALSE(link(spec, "r.a").collides);
  EXPECT_EQ(link(spec, "r.a").looks->triangles.size(), 12);
  EXPECT_EQ(link(spec, "r.b").mesh->mesh.triangles.size(), 12);
  EXPECT_EQ(link(load(hinged, "collision: false"), "r.b").mesh, nullptr);
  EXPECT_TRUE(refuses(hinged, {"robots.r.collision", "no link 'c'"}, "collision: [c]"));
}

TEST_F(RobotFiles, APoseClosesLoopsAndLeadsMimics) {
  const std::string rod = "<geom type='capsule' size='0.01' fromto='0 0 0 0 0 -1'/>";
  const std::string linkage = mjcf_robot(
      "<body name='a'><joint name='a' axis='0 1 0'/>" + rod +
          "<body name='b' pos='0 0 -1'><joint name='b' axis='0 1 0'/>"
          "<geom size='0.1'/></body></body><body name='c' pos='2 0 0'><joint name='c' axis='0 1 0'/>" +
          rod + "</body>",
      "<equality><connect name='loop' body1='c' body2='b' anchor='0 0 -1'/></equality>");
  const SceneSpec spec = load(linkage, "pose: {a: 0.6}");
  EXPECT_NEAR(joint(spec, "r.b").start, -0.6, 1e-9);
  EXPECT_NEAR(joint(spec, "r.c").start, 0.6, 1e-9);
  EXPECT_TRUE(refuses(linkage, {"robots.r.pose", "'loop' cannot hold"}, "pose: {a: 0.6, c: 0.1}"));
  const std::string mimic =
      urdf_robot(two_links + urdf_link("c") + urdf_joint("j", "continuous", "a", "b") +
                 urdf_joint("k", "prismatic", "b", "c",
                            "<limit upper='0.1'/><mimic joint='j' multiplier='-2' offset='0.1'/>"));
  EXPECT_NEAR(joint(load(mimic, "pose: {j: 0.3}"), "r.k").start, -0.5, 1e-12);
  EXPECT_EQ(joint(load(mimic), "r.j").start, 0);
}

TEST_F(RobotFiles, WhatWouldChangeTheMotionIsRefusedByName) {
  const std::string body = "<body name='a'><joint name='j'/><geom size='1'/><site name='s'/></body>";
  for (const auto& [inside, name] :
       std::vector<std::pair<std::string, std::string>>{{"<flexcomp/>", "<flexcomp>"},
                                                        {"<replicate/>", "<replicate>"},
                                                        {"<geom type='hfield'/>", "hfield"},
                                                        {"<geom size='1' surfacevel='1'/>", "`surfacevel`"},
                                                        {"<body><joint dampng='1'/></body>", "`dampng`"}})
    EXPECT_TRUE(refuses(mjcf_robot(inside), {"robot.xml:3", "robots.r.file", name, "not supported"}));
  for (const auto& [section, name] : std::vector<std::pair<std::string, std::string>>{
           {"<option viscosity='1'/>", "`viscosity`"},
           {"<equality><flex/></equality>", "<flex>"},
           {"<tendon><spatial stiffness='1'/></tendon>", "<spatial>"},
           {"<actuator><muscle joint='j'/></actuator>", "<muscle>"},
           {"<actuator><general joint='j' dyntype='filter'/></actuator>", "filter"},
           {"<actuator><motor site='s'/></actuator>", "`site`"}}) {
    EXPECT_TRUE(refuses(mjcf_robot(body, section), {"robot.xml:5", name, "not supported"}));
    if (section.starts_with("<actuator>")) {
      EXPECT_EQ(load(mjcf_robot(body, section), "motors: false").joints.size(), 1);
    }
  }
  EXPECT_TRUE(refuses(urdf_robot("<xacro:include/>"), {"robot.xml:2", "`xacro`"}));
}

TEST_F(RobotFiles, FaultsHaveTheirLines) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"", {"not well-formed"}},
      {"<robot>\n<link>\n</robot>", {":3:", "not well-formed"}},
      {"<sdf/>", {"<sdf>", "URDF"}},
      {urdf_robot(""), {"no links"}},
      {urdf_robot(urdf_link("a") + urdf_link("a")), {":3:", "another link"}},
      {urdf_robot(two_links + urdf_joint("j", "wobbly", "a", "b")), {":4:", "wobbly"}},
      {urdf_robot(two_links + urdf_joint("j", "fixed", "a", "c")), {":4:", "no link 'c'"}},
      {urdf_robot(two_links + urdf_joint("j", "fixed", "a", "b", "<origin xyz='0,2 0 0'/>")),
       {":4:", "'0,2'", "decimal points"}},
      {urdf_robot(two_links + urdf_joint("j", "continuous", "a", "b", "<axis xyz='0 0 0'/>")),
       {":4:", "axis"}},
      {urdf_robot(two_links + urdf_joint("j", "continuous", "a", "b", "<mimic joint='k'/>")), {":4:", "'k'"}},
      {urdf_robot(two_links + urdf_joint("j", "fixed", "a", "b") + urdf_joint("k", "fixed", "b", "a")),
       {"its own ancestor"}},
      {urdf_robot("<link name='a'>\n<inertial/></link>"), {":3:", "mass"}},
      {urdf_robot("<link name='a'>\n<collision><geometry><cone/></geometry></collision></link>"),
       {":3:", "cone"}},
      {urdf_robot("<link name='a&#10;o b'/>"), {"control characters"}},
      {mjcf_robot("<body pos='1 nan 0'/>"), {":3:", "`pos`", "'nan'"}},
      {mjcf_robot("<body pos='1e300 0 0'/>"), {":3:", "beyond"}},
      {mjcf_robot("<body quat='0 0 0 0'/>"), {":3:", "quaternion"}},
      {mjcf_robot("<geom class='none'/>"), {":3:", "no default class 'none'"}},
      {mjcf_robot("<geom/>"), {":3:", "`size`"}},
      {mjcf_robot("<include file='robot.xml'/>"), {":3:", "included already"}},
      {mjcf_robot("<body><joint/></body>", "<keyframe><key qpos='1 2'/></keyframe>"),
       {":5:", "`qpos` has more"}}};
  for (const auto& [content, parts] : cases) EXPECT_TRUE(refuses(content, parts)) << content;
}

TEST_F(RobotFiles, XmlIsBounded) {
  const auto repeated = [](const std::string& part, int times) {
    std::string all;
    for (int k = 0; k < times; ++k) all += part;
    return all;
  };
  EXPECT_TRUE(refuses("<!DOCTYPE r [<!ENTITY a SYSTEM 'robot.xml'>]><robot>&a;</robot>", {"entities"}));
  EXPECT_TRUE(refuses(mjcf_robot(repeated("<body>", 100'000) + repeated("</body>", 100'000)),
                      {"nested more than 500"}));
  EXPECT_TRUE(refuses(mjcf_robot(repeated("<body/>", 2001)), {"at most 2000 links"}));
  EXPECT_TRUE(refuses(std::string(33 << 20, ' '), {"robot.xml"}));
  EXPECT_EQ(load(mjcf_robot(repeated("<body>", 400) + repeated("</body>", 400))).bodies.size(), 400);
}

TEST_F(RobotFiles, DamagedFilesAreReadOrRefused) {
  std::mt19937 random(5);
  const auto content = [](const std::string& name) { return read_file(source_folder() / name).value(); };
  folder.write("rig_defaults.xml", content("tests/data/robots/rig_defaults.xml"));
  int loaded = 0;
  for (const std::string& whole : {content("tests/data/robots/rig.xml"), content("assets/desk_arm.urdf")}) {
    const std::vector<std::string> parts = split(whole, "\"");
    for (int trial = 0; trial < 60; ++trial) {
      // Swapping attributes' values keeps the XML whole.
      std::vector<std::string> damaged = parts;
      const auto any_value = [&] { return random() % (parts.size() / 2) * 2 + 1; };
      damaged[any_value()] =
          trial % 4 == 0 ? std::array{"", "0", "-1", "0 0 0", "1e300"}[random() % 5] : parts[any_value()];
      try {
        for (const BodySpec& body : load(joined(damaged, "\""), "segments: 6").bodies)
          ASSERT_TRUE(is_finite(body.instances[0].translation) &&
                      is_finite(body.instances[0].mass.inertia.value_or(Mat3{})));
        ++loaded;
      } catch (const InputError& error) {
        ASSERT_TRUE(mentions(error.what(), {"robots.r"}));
      }
    }
  }
  EXPECT_GT(loaded, 15);
}

TEST(RoundShapes, CylindersAndCapsulesAreClosedAndTendToTheirVolumes) {
  for (const int segments : {3, 24, 400}) {
    for (const std::string kind : {"cylinder", "capsule"}) {
      const SimplexMesh mesh = parse_scene(text("bodies: {a: {parameterization: rigid, mesh: {", kind,
                                                ": {radius: 0.5, length: 3, segments: ", segments, "}}}}"))
                                   .bodies[0]
                                   .mesh->mesh;
      const double exact = kPi * 0.25 * (kind == "capsule" ? 3 + 2.0 / 3 : 3);
      const double volume = solid_moments(mesh.vertices, mesh.triangles).measure;
      std::vector<Triangle> outward = mesh.triangles;
      EXPECT_EQ(why_not_closed(mesh.triangles), "");
      EXPECT_EQ(orient_outward(mesh.vertices, outward), 0);
      EXPECT_TRUE(volume < exact && volume > exact * (1 - 9.0 / (segments * segments))) << kind << segments;
      EXPECT_EQ(bounds_of(mesh.vertices).high.y, kind == "capsule" ? 2 : 1.5);
    }
  }
}

TEST(RoundShapes, AHullHoldsAllItsPoints) {
  std::mt19937 random(1);
  for (const double size : {1e-5, 1.0, 1e4}) {
    // On a lattice, many points share each face.
    std::vector<Vec3> points(300);
    for (Vec3& point : points)
      point = size * Vec3{1.0 * (random() % 5), 1.0 * (random() % 5), 1.0 * (random() % 9)};
    const SimplexMesh hull = convex_hull(points);
    EXPECT_EQ(why_not_closed(hull.triangles), "");
    for (const auto& [a, b, c] : hull.triangles) {
      for (const Vec3& point : points)
        ASSERT_LE(signed_volume(hull.vertices[a], hull.vertices[b], hull.vertices[c], point),
                  1e-12 * std::pow(size, 3));
    }
    for (Vec3& point : points) point.z = 0;
    EXPECT_TRUE(convex_hull(points).triangles.empty());
  }
}

}  // namespace yasps
