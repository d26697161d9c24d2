#include "engine/base/files.h"
#include "formats/scene/definitions_reader.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class UserFormulas : public OnDevice {
 protected:
  // An energy whose name has `expected` in it must be among those checked.
  void expect_right_derivatives(const std::string& yaml, int frames = 0, const std::string& expected = "") {
    int checked = 0;
    const auto simulation = build(yaml);
    simulate(*simulation, frames);
    for (const DerivativeReport& report : simulation->check_derivatives()) {
      EXPECT_TRUE(report.passes()) << report.energy << " over " << report.over << ": "
                                   << report.gradient_error << ", " << report.hessian_error << "\n"
                                   << yaml;
      if (report.energy.find(expected) != std::string::npos) checked += report.instances;
    }
    EXPECT_GT(checked, 0) << yaml;
  }
};

YASPS_ON_EVERY_BACKEND(Language, UserFormulas);

TEST_P(Language, EveryLibraryEnergyHasRightDerivativesOnEveryKindOfBody) {
  for (const auto& [name, energy] : built_in_definitions().energies) {
    std::string required;
    for (const ParameterDefinition& parameter : energy.parameters)
      required += parameter.fallback ? "" : parameter.name + ": 1e5, ";
    if (energy.over == "bends") {
      expect_right_derivatives(
          text("bodies: {a: {mesh: {vertices: [[0, 0, 0], [1, 0, 0], [2, 0, 0], [2, 1, 1]], edges: [[0, 1], "
               "[1, 2], [2, 3]]}, ",
               "parameterization: soft, elements: edges, thickness: 0.1, energies: {", name, ": {", required,
               "}}}}"),
          0, name);
      continue;
    }
    for (const std::string& body_kind : moving_kinds()) {
      if (energy.over == "body" ? body_kind != "affine" && body_kind != "skinned" : body_kind == "rigid")
        continue;
      const std::string keys = kind(body_kind);
      expect_right_derivatives("contact: {enabled: false}\nbodies:\n" +
                                   cube("a", 0.2,
                                        text(keys.substr(0, keys.find(", energies")),
                                             ", thickness: 0.01, energies: {", name, ": {", required, "}}")),
                               0, name);
    }
  }
}

TEST_P(Language, ACopyOfABuiltInIsTheSameKernelAndNumbersCompileNothing) {
  const std::string bodies =
      text("bodies:\n", kFloor,
           cube("a", 0.2, "parameterization: soft, translate: [0, 0.102, 0], velocity: [0, -1, 0]"));
  const auto original =
      simulate(bodies, 5, {"bodies.a.energies.stable_neo_hookean={young: 1e5, poisson: 0.4}"});
  std::string copy = read_file(source_folder() / "assets/library/solids.yaml").value();
  copy.replace(copy.find("stable_neo_hookean"), 18, "mine");
  const int before = kernels();
  EXPECT_TRUE(near(
      flat(
          simulate(copy + bodies, 5, {"bodies.a.energies.mine={young: 1e5, poisson: 0.4}"}).back().positions),
      flat(original.back().positions), 0));
  // A Poisson ratio that follows the time would also bring the kernels of a nodal pressure.
  const auto kernels_with = [&](const std::string& lambda) {
    simulate(copy + bodies, 1,
             {"bodies.a.energies.mine={mu: 3e4, lambda: '" + lambda + "', remap: false}",
              "contact.distance=0.0005", "time.dt=0.02", "bodies.a.nodal_pressure=false",
              "bodies.a.instances={grid: {count: [3, 1, 1], spacing: [1, 0, 0]}}"});
    return kernels() - before;
  };
  EXPECT_EQ(kernels_with("2e4"), 0);
  EXPECT_EQ(kernels_with("1e4 * (2 + X[0])"), 0);  // the host works out what does not change in time
  // A formula in t has a kernel for its value and one for the check that the value is valid. The energy reads
  // the stored value, so it keeps its kernels, and the formula's own numbers are arguments too.
  EXPECT_EQ(kernels_with("1e4 * (2 + X[0] + t)"), 2);
  EXPECT_EQ(kernels_with("3e4 * (5 + X[1] + t)"), 2);
  // Another energy has four: its value, its gradient, that with its Hessian, and its shear modulus.
  simulate(copy + bodies, 0, {"bodies.a.energies.mine={young: 1e5}", "define.energies.mine.let.J=det(F)^3"});
  EXPECT_EQ(kernels(), before + 2 + 4);
}

TEST_P(Language, EachKindOfElementSeesItsNames) {
  const std::string yaml = R"yaml(
gravity: [0, -10, 0]
define:
  functions:
    twice(a): 2 * a
    weight: {arguments: [m], let: {g: "-gravity[1]"}, value: m * g}
  energies:
    on_vertices: {over: vertices, energy: weight(mass) + squared_norm(x - X)}
    on_edges: {over: edges, energy: "length + 100 * volume + (norm(x[1] - x[0]) - norm(X[1] - X[0]))^2"}
    on_triangles: {over: triangles, energy: "area * squared_norm(F) + twice(volume) * det(transpose(F) * F)"}
    on_hinges: {over: hinges, energy: "rest_angle + (angle - rest_angle)^2"}
    on_tets: {over: tets, energy: volume * det(F) * trace(F)}
    on_body: {over: body, energy: "volume * det(A) + mass * translation[1]^2"}
bodies:
  solid: {mesh: {box: {size: [1, 2, 3]}}, parameterization: soft, density: 1, energies: {on_vertices: {}, on_hinges: {}, on_tets: {}}}
  sheet: {mesh: {grid: {size: [2, 2], cells: [2, 2]}}, parameterization: soft, elements: triangles, thickness: 0.25,
          translate: [9, 0, 0], rotate: {axis: [1, 2, 3], degrees: 50}, energies: {on_triangles: {}}}
  rod: {mesh: {line: {length: 3, cells: 4}}, parameterization: soft, elements: edges, thickness: 0.2, translate: [0, 9, 0], energies: {on_edges: {}}}
  block: {mesh: {box: {size: [1, 1, 2]}}, parameterization: affine, density: 2, translate: [0, 3, 9], energies: {named: {type: on_body}}}
)yaml";
  const std::map<std::string, double> energies = simulate(yaml, 0)[0].energies;
  for (const auto& [name, expected] : std::map<std::string, double>{{"on_vertices", 60},
                                                                    {"on_edges", 3 + 3 * kPi},
                                                                    {"on_triangles", 10},
                                                                    {"on_hinges", 6 * kPi},
                                                                    {"on_tets", 18},
                                                                    {"named", 2 + 4 * 9}}) {
    EXPECT_NEAR(energies.at(name), expected, 1e-11) << name;
  }
  expect_right_derivatives(yaml);
}

TEST_P(Language, ParametersVaryByFormulaListAndTime) {
  const std::string yaml = R"yaml(
time: {dt: 0.5}
gravity: [0, 0, 0]
parameters: {base: 2, ramp: base * t}
define: {energies: {probe: {over: vertices, parameters: {k: 1, v: [0, 0, 0]}, energy: "(k + v[2]) * X[0] + ramp"}}}
bodies:
  a:
    mesh: {vertices: [[1, 0, 0], [10, 0, 0], [100, 0, 0], [1000, 0, 0]]}
    parameterization: soft
    elements: points
    mass: 1
    instances: [{}, {translate: [0, 1, 0]}]
)yaml";
  const auto probe = [&](const std::string& arguments) {
    return simulate(yaml, 1, {"bodies.a.energies.probe=" + arguments})[1].energies.at("probe") - 8;
  };
  EXPECT_EQ(probe("{k: [1, 2, 3, 4]}"), 2 * 4321);
  EXPECT_EQ(probe("{k: {values: [1, 2, 3, 4, 0, 0, 0, 1]}}"), 5321);
  EXPECT_EQ(probe("{k: [1, 2]}"), 3333);
  EXPECT_EQ(probe("{k: 'base + X[1] + 4 * ramp'}"), 13 * 1111);
  EXPECT_EQ(probe("{k: 0, v: [[0, 0, 1], [0, 0, 2], [0, 0, 3], [0, 0, 4]]}"), 2 * 4321);
  EXPECT_TRUE(fails_with<InputError>([&] { probe("{k: [1, 2, 3]}"); }, {"lists 3 values", "4 elements"}));
}

TEST_P(Language, ParameterizationsMayHaveDofsOfAnyShapeAnywhere) {
  const std::string yaml =
      text(R"yaml(
define:
  parameterizations:
    on_rails: {vertex_dofs: {height: "X[1]"}, position: "[X[0], height, X[2]]"}
    wobbly:
      dofs: {c: [[0, 0], [0, 0]], lift: 0}
      parameters: {k: 1}
      position: "X + [c[0, 0] + c[0, 1] * X[1]^2, lift + k * sin(c[1, 0]) * (X[0] - center[0]), c[1, 1]]"
bodies:
)yaml",
           kFloor,
           cube("rails", 0.2,
                "parameterization: on_rails, translate: [0, 0.11, 0], energies: {stvk: {young: 1e6}}"),
           cube("wobbly", 0.2,
                "parameterization: {type: wobbly, k: '1 + X[2]'}, translate: [0.02, 0.33, 0.01], energies: "
                "{stvk: {young: 1e6}}"));
  const auto simulation = build(yaml);
  EXPECT_EQ(simulation->dofs(), 27 + 5);
  const auto frames = simulate(*simulation, 60);
  // Nothing damps the stack, so it still rings, with a period of about six frames.
  const auto mean_force = [&](const std::string& name) {
    double sum = 0;
    for (const Frame& frame : std::span(frames).last(24)) sum += body(frame, name).contact_force.y;
    return sum / 24;
  };
  EXPECT_NEAR(mean_force("wobbly"), 8 * kG, 0.02 * 8 * kG);
  EXPECT_NEAR(mean_force("floor"), -16 * kG, 0.02 * 16 * kG);
  expect_right_derivatives(yaml, 20);
}

TEST_P(Language, PrimitivesJoinBodiesOfDifferentKinds) {
  const std::string yaml = text(kHinge, R"yaml(
time: {dt: 0.5}
solver: {newton: {tolerance: 1e-8}}
primitives:
  tethers:
    connect:
      ends: {to: [hook.vertices, bead.vertices], indices: [[1, 0]], local: true}
    attributes:
      rest: {values: [0.5]}
      p: join(ends, x)
    energies:
      spring: {energy: "50 * (norm(row(p, 1) - row(p, 0)) - rest)^2", projection: clamp}
  gauge:
    dofs: {reading: 0}
    connect: {tether: {to: tethers, indices: [0]}}
    energies: {follow: "1e-6 * (reading - join(tether, p[0, 1] - p[1, 1]))^2"}
  web:
    connect:
      knots: {to: [door.vertices, block.vertices], indices: [[0, 9, 17, 20], [15, 3, 18, 1]]}
      doors: {to: door.body, indices: [[0, 1], [1, 0]]}
    attributes: {q: "join(knots, x)", a: "join(doors, angle)"}
    energies: {odd: "1e-3 * dot(q[0] - q[2], cross(q[1], q[3]))^2 + (a[0] - 2 * a[1])^2"}
bodies:
  hook: {mesh: {vertices: [[5, 5, 5], [0, 0, 0]]}, parameterization: static}
  bead: {mesh: {vertices: [[0, -0.5, 0]]}, parameterization: soft, elements: points, mass: 2}
  door: {mesh: {box: {size: [1, 1, 1]}}, parameterization: {type: hinge, axis: [0, 1, 0]}, instances: [{translate: [3, 0, 0]}, {translate: [-3, 0, 0]}]}
  block: {mesh: {box: {size: [1, 1, 1]}}, parameterization: rigid, translate: [0, 0, 3], fixed: true}
)yaml");
  const Frame last = simulate(yaml, 20, {kEuler}).back();
  EXPECT_NEAR(body(last, "bead").center_of_mass.y, -0.5 - 2 * kG / 100, 1e-7);
  EXPECT_LT(last.energies.at("follow"), 1e-18);
  expect_right_derivatives(yaml, 1);
}

// With its rim held, a sheet that minimises the Laplacian is the flat one.
TEST_P(Language, MeansOverNeighborsAreDifferentiable) {
  const std::string yaml = R"yaml(
gravity: [0, 0, 0]
time: {dt: 100}
solver: {newton: {tolerance: 1e-10}}
bodies:
  sheet:
    mesh: {grid: {size: [1, 1], cells: [6, 6]}}
    parameterization: soft
    elements: triangles
    mass: 1e-6
    pins: {rim: {select: "max(abs(X[0]), abs(X[2])) > 0.49", motion: "X + [0, 0.1 + 0.2 * X[0], 0]"}}
primitives:
  rings:
    connect:
      self: {to: sheet.vertices, indices: vertices}
      around: {to: sheet.vertices, indices: neighbors}
    attributes: {inner: "join(self, max(abs(X[0]), abs(X[2])) < 0.49)"}
    energies: {smooth: "inner * squared_norm(join(self, x) - mean(around, x)) + 1e-12 * sum(around, squared_norm(x)^2)"}
)yaml";
  const auto frames = simulate(yaml, 2);
  for (const Vec3& point : frames.back().positions) EXPECT_NEAR(point.y, 0.1 + 0.2 * point.x, 1e-6);
  expect_right_derivatives(yaml);
}

TEST_P(Language, PairsWithinADistanceMakeAdhesion) {
  const std::string yaml = text(R"yaml(
primitives:
  bonds:
    connect: {ends: {to: [ceiling.vertices, a.vertices], within: 0.02}}
    attributes: {p: "join(ends, x)"}
    energies: {glue: "500 * squared_norm(p[1] - p[0])"}
bodies:
  ceiling: {mesh: {grid: {size: [0.2, 0.2], cells: [2, 2]}}, parameterization: static}
)yaml",
                                cube("a", 0.2, kind("affine") + ", translate: [0, -0.105, 0]"));
  EXPECT_NEAR(body(simulate(yaml, 150, {kEuler}).back(), "a").center_of_mass.y, -0.1 - 8 * kG / 9000, 1e-4);
  EXPECT_LT(body(simulate(yaml, 50, {"bodies.a.density=5000"}).back(), "a").center_of_mass.y, -0.5);
}

TEST_P(Language, ABarrierOfOnesOwnHoldsTheWeight) {
  const auto frames = simulate(
      text("define: {barriers: {inverse: (s_hat - s)^3 / s}}\ncontact: {barrier: inverse}\nbodies:\n", kFloor,
           cube("a", 0.1, kind("affine") + ", translate: [0, 0.06, 0]")),
      40);
  EXPECT_NEAR(body(frames.back(), "a").contact_force.y, kG, 0.01 * kG);
}

TEST_P(Language, ErrorsPointIntoTheUsersFile) {
  const std::string head = "bodies:\n" + cube("a", 1, "parameterization: soft, energies: {mine: {}}") +
                           "define:\n  energies:\n    mine:\n      over: tets\n";
  const std::vector<std::vector<std::string>> cases{
      {"      energy: volume * strech", "scene.yaml:7:24:", "unknown name 'strech'"},
      {"      energy: \"trace(F * x)\"", "scene.yaml:7:24:", "a 3x3 matrix by a 4x3 matrix"},
      {"      energy: >\n        volume *\n          det(F, F)", "scene.yaml:9:11:", "det takes 1 argument"},
      {"      energy: F", "scene.yaml:7:15:", "expected a scalar, not a 3x3 matrix"},
      {"      parameters: {k: }\n      energy: k", "scene.yaml:2:", "'mine' needs `k`"},
      {"      let: {a: max(1, 2)}\n      energy: a", "scene.yaml:7:16:", "needs quotes"},
      {"      let: {a: X[0]}\n      energy: a", "scene.yaml:7:", "needs quotes"}};
  for (const auto& parts : cases)
    EXPECT_TRUE(fails_with<InputError>([&] { build(head + parts[0]); }, {parts.begin() + 1, parts.end()}));
  const auto with_material = [&](const std::string& arguments) {
    build("bodies:\n" + cube("a", 1, "parameterization: soft, energies: {stvk: " + arguments + "}"));
  };
  EXPECT_TRUE(
      fails_with<InputError>([&] { with_material("{yung: 1}"); }, {"scene.yaml:2:", "did you mean 'young'"}));
  EXPECT_TRUE(fails_with<InputError>([&] { with_material("{young: 1, poisson: 0.5}"); },
                                     {"scene.yaml:2:", "-1 < poisson < 0.5"}));
  EXPECT_TRUE(fails_with<InputError>([&] { with_material("{young: 1, mu: 1, lambda: 1}"); },
                                     {"`young` has no effect"}));
  EXPECT_TRUE(fails_with<InputError>([&] { with_material("{mu: 1}"); }, {"needs `young`", "`lambda`"}));
  EXPECT_TRUE(fails_with<InputError>(
      [&] {
        build("define: {parameterizations: {p: {dofs: {q: 0}, position: X * (1 + q * t)}}}\nbodies:\n" +
              cube("a", 1, "parameterization: p"));
      },
      {"may not use time"}));
}

}  // namespace yasps
