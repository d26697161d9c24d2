#include <Eigen/Geometry>

#include "formats/export/usd_text.h"
#include "formats/mesh/mesh_file.h"
#include "tests/support/program.h"

namespace yasps {

// Reads frames.usda, and composes and interpolates its values as USD does.
class UsdLayer : public Program {
 protected:
  // The numbers of an attribute of a prim: at a frame if it has time samples, and otherwise its only value.
  std::vector<double> values(const std::string& prim, const std::string& attribute, int frame = 0) const {
    const std::string layer = read_file(out / "frames.usda").value();
    const std::size_t start = layer.find("userProperties:body = \"" + prim + "\"");
    const std::string own = layer.substr(start, layer.find("\n\ndef ", start) - start);
    std::size_t at = own.find(" " + attribute + ".timeSamples");
    at = at == std::string::npos ? own.find(" " + attribute + " = ") : own.find(text("\n", frame, ": "), at);
    if (at == std::string::npos) return {};
    at = own.find_first_of("([", at);
    std::string numbers = own.substr(at, own.find('\n', at) - at);
    std::replace_if(
        numbers.begin(), numbers.end(), [](char c) { return std::string_view("()[],").find(c) < 5; }, ' ');
    std::istringstream stream(numbers);
    return {std::istream_iterator<double>(stream), {}};
  }
  std::vector<Vec3> vectors(const std::string& prim, const std::string& attribute, int frame = 0) const {
    const std::vector<double> all = values(prim, attribute, frame);
    std::vector<Vec3> result;
    for (std::size_t k = 0; k < all.size(); k += 3) result.push_back({all[k], all[k + 1], all[k + 2]});
    return result;
  }
  Eigen::Quaterniond orientation(const std::string& prim, int frame) const {
    const std::vector<double> q = values(prim, "xformOp:orient", frame);
    return {q.at(0), q.at(1), q.at(2), q.at(3)};
  }
  // In the world, at this share of the way from one sample to another.
  std::vector<Vec3> points_between(const std::string& prim, int from, int to, double share) const {
    const auto blended = [&](const char* attribute) {
      std::vector<double> mixed = values(prim, attribute, from);
      const std::vector<double> later = values(prim, attribute, to);
      for (std::size_t k = 0; k < mixed.size(); ++k) mixed[k] += share * (later[k] - mixed[k]);
      return mixed;
    };
    const Eigen::Quaterniond turn = orientation(prim, from).slerp(share, orientation(prim, to));
    const Eigen::Matrix4d stretch(blended("xformOp:transform:stretch").data());
    const Eigen::Vector3d shift(blended("xformOp:translate").data());
    std::vector<Vec3> points = vectors(prim, "points");
    for (Vec3& p : points) {
      const Eigen::Vector3d x =
          turn * (stretch.topLeftCorner<3, 3>() * Eigen::Vector3d(p.x, p.y, p.z)) + shift;
      p = {x[0], x[1], x[2]};
    }
    return points;
  }
  std::vector<Vec3> obj_vertices(int frame) const {
    return read_mesh_file(out / text("frame_000", frame / 10, frame % 10, ".obj")).vertices;
  }
};

YASPS_ON_EVERY_BACKEND(UsdExport, UsdLayer);

TEST_P(UsdExport, BodiesThatSpinKeepTheirShapeBetweenSamples) {
  // The hinge turns by 150 degrees from one sample to the next, and so does the script.
  const std::string start = "gravity: [0, 0, 0]\noutput: {every: 10}\ntime: {frames: 40}\nbodies:\n";
  const double rate = 1500 * kPi / 180;
  const std::string scripted = cube(
      "a", 1,
      text("parameterization: static, motion: 'rotation([0, 0, 1], ", exact_decimal(rate), " * t) * X'"), 1);
  const std::string driven =
      cube("a", 1, "parameterization: rigid", 1) +
      "joints: {shaft: {type: hinge, between: a, axis: [0, 0, 1], motor: {velocity: 1500}}}";
  for (const std::string& body : {scripted, driven}) {
    ASSERT_EQ(run(start + body, {"--format", "obj,usd"}), 0) << output;
    const std::vector<Vec3> rest = obj_vertices(0);
    for (int frame = 0; frame < 40; frame += 10) {
      EXPECT_TRUE(
          near(flat(points_between("a", frame, frame + 10, 1)), flat(obj_vertices(frame + 10)), 1e-6));
      EXPECT_GT(orientation("a", frame).dot(orientation("a", frame + 10)), 0);
      std::vector<Vec3> expected;
      for (const Vec3& x : rest) expected.push_back(rotation_about({0, 0, 1}, rate * 0.01 * (frame + 5)) * x);
      EXPECT_TRUE(near(flat(points_between("a", frame, frame + 10, 0.5)), flat(expected),
                       body == scripted ? 1e-6 : 1e-3));
    }
  }
}

TEST_P(UsdExport, AnAffineBodyKeepsItsShear) {
  ASSERT_EQ(
      run(text("time: {frames: 12}\nbodies:\n", kFloor,
               cube("a", 0.2,
                    "parameterization: affine, energies: {orthogonality: {stiffness: 3.0e3}}, translate: [0, "
                    "0.18, 0], rotate: {axis: [1, 2, 3], degrees: 30}, velocity: [1, -2, 0]")),
          {"--format", "obj,usd"}),
      0)
      << output;
  for (int frame = 0; frame <= 12; ++frame)
    EXPECT_TRUE(near(flat(points_between("a", frame, frame, 0)), flat(obj_vertices(frame)), 1e-7));
  const Eigen::Matrix4d stretch(values("a", "xformOp:transform:stretch", 12).data());
  EXPECT_EQ(stretch, stretch.transpose());
  EXPECT_GT((stretch - Eigen::Matrix4d(stretch.diagonal().asDiagonal())).norm(), 0.02);
  EXPECT_GT(stretch.diagonal().minCoeff(), 0);
}

TEST_P(UsdExport, HasColoursVelocitiesAndNormals) {
  const std::string scene =
      text("time: {frames: 4, integrator: implicit_euler}\nbodies:\n",
           cube("jelly", 0.2, kind("soft") + ", velocity: [3, 0, 0], color: [1, 0.5, 0, 0.25]"),
           cube("box", 0.2, kind("affine") + ", translate: [0, 0, 1]"),
           cube("swells", 0.2,
                "parameterization: static, motion: 'X * (1 + t) + [0, 0, 2 * t]', translate: [0, 0, 3]"),
           "  ball: {mesh: {sphere: {radius: 0.1, subdivisions: 3}}, parameterization: rigid, translate: [0, "
           "0, 2]}\n");
  ASSERT_EQ(run(scene, {"--format", "usd"}), 0) << output;
  // sRGB's 0.5 is 0.21404 of the light.
  EXPECT_TRUE(near(values("jelly", "primvars:displayColor"), std::vector{1.0, 0.21404, 0.0}, 1e-5));
  EXPECT_EQ(values("jelly", "primvars:displayOpacity"), std::vector{0.25});
  EXPECT_NE(values("box", "primvars:displayColor"), values("ball", "primvars:displayColor"));
  EXPECT_TRUE(
      near(flat(vectors("jelly", "velocities", 4)), flat(std::vector(26, Vec3{3, -0.04 * kG, 0})), 1e-4));
  std::vector<Vec3> swelling = vectors("swells", "points", 0);
  for (Vec3& x : swelling) x.z += 2;
  EXPECT_TRUE(near(flat(vectors("swells", "velocities", 4)), flat(swelling), 1e-5));

  for (const char* prim : {"jelly", "box", "ball"}) {
    const std::vector<Vec3> x = vectors(prim, "points", 4);
    const std::vector<Vec3> normals = vectors(prim, "primvars:normals", 4);
    const std::vector<double> corners = values(prim, "faceVertexIndices");
    const std::vector<double> indices = values(prim, "primvars:normals:indices");
    ASSERT_EQ(indices.size(), corners.size());
    const bool is_round = prim == std::string("ball");
    for (std::size_t k = 0; k < corners.size(); ++k) {
      const auto at = [&](std::size_t corner) { return x.at(static_cast<std::size_t>(corners[corner])); };
      const std::size_t first = k - k % 3;
      const Vec3 outward = is_round ? at(k) : cross(at(first + 1) - at(first), at(first + 2) - at(first));
      EXPECT_LT(norm(normals.at(static_cast<std::size_t>(indices[k])) - normalized(outward)),
                is_round ? 0.01 : 1e-4)
          << prim;
    }
  }
}

TEST(UsdText, NamesStayText) {
  EXPECT_EQ(usd::quoted("a\"b\\\n1é"), R"("a\"b\\\0121é")");
  std::set<std::string> taken;
  EXPECT_EQ(usd::new_identifier("1 a>", taken), "_1_a_");
  EXPECT_EQ(usd::new_identifier("1.a/", taken), "_1_a__1");
}

}  // namespace yasps
