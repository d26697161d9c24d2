// Nearly incompressible solids, and the stress in them.

#include "tests/support/scenes.h"
#include "tests/support/solids.h"

namespace yasps {

class Membranes : public OnDevice {
 protected:
  // Cook's membrane, with its cells cut along their short diagonals.
  static std::string cook(int cells, const std::string& keys, const std::string& pins = "") {
    SimplexMesh square;
    for (int k = 0; k < (cells + 1) * (cells + 1); ++k) {
      const std::div_t place = std::div(k, cells + 1);
      square.vertices.push_back(Vec3{1.0 * place.rem, 1.0 * place.quot, 0} / cells);
      if (place.rem == cells || place.quot == cells) continue;
      square.triangles.push_back({k, k + 1, k + cells + 1});
      square.triangles.push_back({k + 1, k + cells + 2, k + cells + 1});
    }
    const auto map = [](Vec3 x) { return Vec3{48 * x.x, 44 * x.x + (44 - 28 * x.x) * x.y, 0}; };
    return text(kAtRest, "dimension: 2\ngravity: [0, 0]\nbodies:\n  b: {mesh: ", listed_mesh(square, map),
                ", parameterization: soft, pins: {wall: {select: 'X[0] < 0.01'}", pins, "}, ", keys, "}\n");
  }

  static std::string loaded(const std::string& materials, double load = 100) {
    return text("energies: {", materials, ", traction: {select: 'X[0] > 47.99', total: [0, ", load, "]}}");
  }

  double rise(const std::string& scene, const std::vector<std::string>& overrides = {}) {
    const auto simulation = build(scene, overrides);
    simulate(*simulation, 1);
    return moved_at(*simulation, simulation->frame(true), {48, 60, 0}).y;
  }

  const std::string rubber = "linear: {young: 250, poisson: 0.4999}";
};

YASPS_ON_EVERY_BACKEND(Locking, Membranes);

// Converged mixed elements give 7.77.
TEST_P(Locking, CooksMembraneRisesAsItShould) {
  EXPECT_NEAR(rise(cook(24, loaded(rubber))), 7.77, 0.3);
  EXPECT_NEAR(rise(cook(8, "order: 2, " + loaded(rubber))), 7.77, 0.15);
  EXPECT_LT(rise(cook(24, "nodal_pressure: false, " + loaded(rubber))), 5.5);
}

// Under a small load, all materials with the same moduli are one.
TEST_P(Locking, IsFoundInAnyFormula) {
  const std::string definitions = R"yaml(
define:
  energies:
    table:
      over: tets
      let: {e: "[F[0, 0] - 1, F[1, 1] - 1, F[0, 1] + F[1, 0]]", m: 250 / 2.9998, l: 4999 * m}
      energy: "volume / 2 * dot(e, [[l + 2 * m, l, 0], [l, l + 2 * m, 0], [0, 0, m]] * e)"
    shear: {over: tets, energy: "volume * 125 / 2.9998 * (squared_norm(F) / det(F) - 2)"}
    bulk: {over: tets, energy: "volume * 416694 * (det(F) - 1 - log(det(F)))"}
)yaml";
  const double expected = rise(cook(8, "order: 1, " + loaded(rubber, 0.1)));
  for (const char* materials : {"table: {}", "shear: {}, bulk: {}"})
    EXPECT_NEAR(rise(definitions + cook(8, "order: 1, " + loaded(materials, 0.1))) / expected, 1, 0.02)
        << materials;
  EXPECT_TRUE(warnings.empty());
}

TEST_P(Locking, FollowsAParameterAndLeavesOtherRatiosAlone) {
  const std::string scene = cook(8, "order: 1, " + loaded("linear: {young: 250, poisson: nu}"));
  const auto simulation = build("parameters: {nu: 0.489}\n" + scene);
  const auto next_rise = [&] {
    simulation->advance();
    return moved_at(*simulation, simulation->frame(true), {48, 60, 0}).y;
  };
  const double plain = rise("parameters: {nu: 0.489}\n" + scene, {"bodies.b.nodal_pressure=false"});
  EXPECT_NEAR(next_rise(), plain, 1e-4);
  EXPECT_EQ(
      rise(cook(8, "order: 1, " + loaded("linear: {young: 250, poisson: 0.489}"))),
      rise(cook(8, "order: 1, nodal_pressure: false, " + loaded("linear: {young: 250, poisson: 0.489}"))));
  simulation->write({ArrayName::Of::parameter, "nu"}, std::array{0.4999});
  EXPECT_NEAR(next_rise(), rise(cook(8, "order: 1, " + loaded(rubber))), 1e-3);
}

// A squeezed stack of layers has one pressure throughout, and each layer its own change of volume.
TEST_P(Locking, PressureIsNotAveragedAcrossMaterials) {
  const auto simulation = build(text(kAtRest, R"yaml(
dimension: 2
gravity: [0, 0]
bodies:
  b:
    mesh: {box: {size: [1, 1], cells: [3, 6]}}
    parameterization: soft
    energies:
      linear: {mu: 1.0e3, lambda: "select(X[1] < -1 / 6, 1.0e7, select(X[1] < 1 / 6, 1.0e5, 2.0e3))"}
      traction: {select: "X[1] > 0.49", stress: [0, -10]}
    pins: {sides: {select: "abs(X[0]) > 0.49", axes: [0]}, base: {select: "X[1] < -0.49", axes: [1]}}
)yaml"));
  simulation->advance();
  const Frame frame = simulation->frame(true);
  const double sink = 10 * (1 / 1.0002e7 + 1 / 1.02e5 + 1 / 4e3) / 3;
  EXPECT_NEAR(moved_at(*simulation, frame, {0.5, 0.5, 0}).y / -sink, 1, 1e-4);
  double stored = 0;
  for (std::size_t cell = 0; cell < 36; ++cell) {
    const Mat3 stress = stress_in(frame, cell);
    EXPECT_NEAR(stress.y.y, -10, 0.01);
    EXPECT_NEAR(stress.z.z, stress.x.x, 0.01);
    stored += values_of(frame, "energy_density")[cell] / 36;
  }
  EXPECT_NEAR(stored / (5 * sink), 1, 1e-3);
  EXPECT_NEAR(frame.energies.at("linear") / (5 * sink), 1, 1e-3);
}

// Its limit load is about 1,470 N by quadratic cells. Plain linear ones stay a third above that on any mesh.
TEST_P(Locking, PlasticFlowNearsOneLimitLoadAtBothOrders) {
  const auto limit = [&](int cells, int order) {
    const std::string pull = ", pull: {select: 'X[0] > 47.99', axes: [1], motion: 'X + [0, 0.4 * t]'}";
    const std::string keys =
        text("order: ", order, ", energies: {plastic: {young: 2.0e5, yield_stress: 200}}");
    return simulate(cook(cells, keys, pull), 3).back().bodies[0].pins.at("pull").force.y;
  };
  EXPECT_NEAR(limit(12, 1) / limit(6, 2), 1, 0.05);
}

// A long tube under pressure from within, which grows by p a² b² / (2 μ r (b² - a²)) at radius r (Lamé).
TEST_P(Locking, ATubeOfTetsSwellsAsLameSaysInEveryWorld) {
  const auto ring = [](Vec3 x) {
    const double angle = kPi / 2 * (x.y + 0.5);
    return Vec3{(1.5 + x.x) * std::cos(angle), (1.5 + x.x) * std::sin(angle), 0.4 * x.z};
  };
  const std::string scene = text(kAtRest, "gravity: [0, 0, 0]\nworlds: {count: 2}\nbodies:\n  b:\n    mesh: ",
                                 listed_mesh(make_box({1, 1, 1}, {8, 16, 1}), ring), R"yaml(
    parameterization: soft
    order: 1
    energies:
      stable_neo_hookean: {young: 3.0e6 / (1 + world), poisson: 0.4999}
      traction: {select: "X[0]^2 + X[1]^2 < 1.01", stress: "1000 * normalize([X[0], X[1], 0])"}
    pins:
      x: {select: "X[0] < 0.001", axes: [0]}
      y: {select: "X[1] < 0.001", axes: [1]}
      z: {select: "abs(X[2]) > 0.199", axes: [2]}
)yaml");
  const auto both = build(scene);
  const auto second = build(scene, {"worlds={count: 1, first: 1}"});
  both->advance();
  second->advance();
  for (const Vec3 place : {Vec3{1, 0, 0}, {0, 2, 0}, {1.06, 1.06, 0}})
    EXPECT_NEAR(norm(moved_at(*both, both->frame(true), place)) * norm(place) / (4e3 / 6e6), 1, 0.03);
  EXPECT_TRUE(near(flat(both->positions(1)), flat(second->positions()), 0));
  for (const DerivativeReport& report : second->check_derivatives())
    EXPECT_TRUE(report.passes()) << report.energy;
}

TEST_P(Locking, PlaneStrainHasItsStressAlongZ) {
  const auto stress = [&](const std::string& material, const std::string& point,
                          const std::string& more = "") {
    const Frame frame =
        build(text(more, kAtRest, "dimension: 2\nbodies:\n  b: {mesh: {box: {size: [1, 1]}}, ",
                   "parameterization: {type: soft, point: '", point, "'}, energies: {", material, "}}\n"))
            ->frame(true);
    return std::pair(stress_in(frame, 0), values_of(frame, "von_mises")[0]);
  };
  const auto [squeezed, von_mises] = stress("linear: {mu: 1, lambda: 49}", "0.999 * X");
  EXPECT_NEAR(squeezed.z.z, -49 * 0.002, 1e-9);
  EXPECT_NEAR(von_mises, 0.002, 1e-9);
  // Cauchy's stress is (μ (B - I) + λ ln J I) / J.
  const Mat3 sheared = stress("neo_hookean: {mu: 3, lambda: 5}", "[2 * X[0] + X[1], X[1]]").first;
  EXPECT_TRUE(near(sheared.x, {6 + 2.5 * std::log(2), 1.5, 0}, 1e-9));
  EXPECT_TRUE(near(sheared.z, {0, 0, 2.5 * std::log(2)}, 1e-9));
  const std::string flat_only =
      "define: {energies: {own: {over: tets, let: {e: (F + transpose(F)) / 2 - identity(2)}, "
      "energy: volume * (squared_norm(e) + 2 * trace(e)^2)}}}\n";
  EXPECT_NEAR(stress("own: {}", "[1.001 * X[0], X[1]]", flat_only).first.z.z, 0.004, 1e-8);
}

}  // namespace yasps
