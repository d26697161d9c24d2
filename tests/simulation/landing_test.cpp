// How bodies that deform bounce at default settings, in whatever frame they meet.

#include <algorithm>

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

struct Impact {
  double size = 1;         // scales lengths and, as a fall would, times
  double floor_speed = 0;  // as a share of the speed at which they meet
  double height = 0.15;    // of the body's centre, in sizes
  std::string time = "integrator: auto";
  double speed = 4;  // at a size of 1
  double tilt = 10;
};

std::string mat(double size, double thickness, double viscosity) {
  return text("{box: {size: ", text_of(size * Vec3{0.4, thickness, 0.4}), ", cells: [6, 2, 6]}}, ",
              "energies: {stable_neo_hookean: {young: ", 1e6 * size,
              "}, damping: {viscosity: ", viscosity * std::pow(size, 1.5), "}}");
}

}  // namespace

class Landing : public OnDevice {
 protected:
  // The speed at which a body leaves a floor, over that at which they meet. If it is tilted, its points
  // land one after another.
  double rebound(const std::string& body, const Impact& impact) {
    const double speed = impact.speed * std::sqrt(impact.size);
    const double floor_speed = impact.floor_speed * speed;
    const std::vector<Frame> frames =
        simulate(text("gravity: [0, 0, 0]\ntime: {dt: ", 0.01 * std::sqrt(impact.size), ", ", impact.time,
                      "}\nbodies:\n", "  a: {mesh: ", body, ", parameterization: soft, translate: [0, ",
                      impact.height * impact.size, ", 0], rotate: {axis: [1, 0, 0.5], degrees: ", impact.tilt,
                      "}, velocity: [0, ", floor_speed - speed, ", 0]}\n",
                      "  floor: {mesh: {plane: {}}, parameterization: static, motion: 'X + [0, ", floor_speed,
                      " * t, 0]'}"),
                 12);
    return (frames.back().bodies[0].velocity.y - floor_speed) / speed;
  }
};

YASPS_ON_EVERY_BACKEND(Landings, Landing);

// Nothing in them stores the energy of the impact.
TEST_P(Landings, ClothRodsAndParticlesDoNotBounce) {
  for (const double size : {0.02, 1.0}) {
    const std::string young = text("{young: ", 1e6 * size, "}");
    const std::string thickness = text(", thickness: ", 0.001 * size);
    for (const std::string& body :
         {text("{grid: {size: [", 0.4 * size, ", ", 0.4 * size, "], cells: [10, 10]}}, elements: triangles, ",
               "energies: {membrane: ", young, ", bending: ", young, "}"),
          text("{line: {length: ", 0.4 * size, ", cells: 20}}, elements: edges, energies: {stretch: ", young,
               ", rod_bending: ", young, "}"),
          text("{box: {size: ", text_of(0.2 * size * Vec3{1, 1, 1}),
               ", cells: [2, 2, 2]}}, elements: points")}) {
      for (const Impact& impact :
           {Impact{size, 0}, Impact{size, 1}, Impact{size, 2.5, 0.15, "integrator: bdf2"}})
        EXPECT_NEAR(rebound(body + thickness, impact), 0, 0.1) << body << impact.floor_speed;
    }
  }
}

// Nothing in them stores the energy of the fall. They are tilted, so their points land one after another.
TEST_P(Landings, ClothAndParticlesDoNotBounceUnderGravity) {
  for (const double size : {0.02, 1.0}) {
    const std::string cloth =
        text("{grid: {size: [", 0.4 * size, ", ", 0.4 * size, "], cells: [10, 10]}}, elements: triangles, ",
             "energies: {membrane: {young: ", 1e6 * size, "}, bending: {young: ", 1e6 * size, "}}");
    const std::string grains =
        text("{box: {size: ", text_of(0.2 * size * Vec3{1, 1, 1}), ", cells: [2, 2, 2]}}, elements: points");
    for (const auto& [mesh, integrator] : {std::pair(cloth, "auto"), {cloth, "bdf2"}, {grains, "auto"}}) {
      double rise = 0;
      for (const Frame& frame :
           simulate(text("time: {dt: ", 0.01 * std::sqrt(size), ", integrator: ", integrator, "}\nbodies:\n",
                         "  a: {mesh: ", mesh, ", parameterization: soft, thickness: ", 0.001 * size,
                         ", translate: [0, ", size, ", 0], rotate: {axis: [1, 0, 0.5], degrees: 10}}\n",
                         "  floor: {mesh: {plane: {}}, parameterization: static}"),
                    60))
        rise = std::max(rise, frame.bodies[0].velocity.y);
      EXPECT_LT(rise, 0.1 * std::sqrt(2 * 9.81 * size)) << mesh << integrator;
    }
  }
}

// The references are the rebounds with a `dt` of 1e-5 s and a contact distance of 0.02 mm. A wave takes 0.5
// ms to cross the thicker plate, and the automatic distance is 0.5 mm.
TEST_P(Landings, APlateBouncesAsFarAsItsDampingLetsIt) {
  for (const auto& [thickness, viscosity, reference] :
       {std::array{0.004, 0.0, 0.60}, {0.004, 300, 0.06}, {0.015, 0, 0.61}, {0.015, 300, 0.03}}) {
    for (const Impact& impact : {Impact{0.02, 0}, Impact{1, 1}})
      EXPECT_NEAR(rebound(mat(impact.size, thickness, viscosity), impact), reference, 0.1) << thickness;
  }
}

TEST_P(Landings, AMatBouncesAsItDoesWithFarShorterSteps) {
  for (const double viscosity : {0, 3000}) {
    const double reference = rebound(mat(1, 0.06, viscosity), {.time = "integrator: auto, tolerance: 0.001"});
    for (const Impact& impact : {Impact{0.02, 0}, Impact{1, 0}, Impact{1, 1}})
      EXPECT_NEAR(rebound(mat(impact.size, 0.06, viscosity), impact), reference, 0.13) << viscosity;
  }
}

// Hertz's impact is slow beside the ball's vibrations, which therefore take only a few percent of its energy.
TEST_P(Landings, ABallThatIsStruckBouncesAsOneThatIsThrown) {
  const std::string ball = "{sphere: {radius: 0.1}}, energies: {stable_neo_hookean: {young: 1.0e6}}";
  const double thrown = rebound(ball, {});
  EXPECT_NEAR(thrown, 0.93, 0.07);
  EXPECT_NEAR(rebound(ball, {.floor_speed = 1}), thrown, 0.05);
}

// The stiffer it is, the less its vibrations take. The last is of steel. From the lower height, it reaches
// the floor just as a step ends.
TEST_P(Landings, AStiffBallBouncesToo) {
  for (const char* material : {"1.0e8}}", "1.0e9}}", "1.0e10}}", "2.0e11}}, density: 7800"}) {
    const std::string ball =
        text("{sphere: {radius: 0.1}}, energies: {stable_neo_hookean: {young: ", material);
    for (const double height : {0.14, 0.15})
      EXPECT_NEAR(rebound(ball, {.height = height}), 0.95, 0.06) << material << height;
  }
}

// Their impacts last from a few microseconds, which is less than a thousandth of `dt`, and press with up to
// 100,000 times their weight. A ball keeps nearly all its energy, and a cube's vibrations take up to half.
TEST_P(Landings, SmallStiffSolidsBounceUnderGravity) {
  constexpr double kSize = 0.01;
  for (const auto& [mesh, least] : {std::pair{"sphere: {radius: 0.005, subdivisions: 1}", 0.8},
                                    {"box: {size: [0.01, 0.01, 0.01], cells: [3, 3, 3]}", 0.4}}) {
    for (const char* material : {"2.0e9}}", "2.0e11}}, density: 7800"}) {
      for (const double drop : {0.01, 0.1}) {
        const int landed = static_cast<int>(std::sqrt(2 * drop / 9.81) / 0.01) + 2;
        const BodyState after =
            simulate(text("bodies:\n  a: {mesh: {", mesh, "}, parameterization: soft, translate: [0, ",
                          kSize / 2 + drop, ", 0], energies: {stable_neo_hookean: {young: ", material,
                          "}\n  floor: {mesh: {plane: {}}, parameterization: static}"),
                     landed)
                .back()
                .bodies[0];
        const double peak = after.center_of_mass.y - kSize / 2 + std::pow(after.velocity.y, 2) / (2 * 9.81);
        EXPECT_GT(peak / drop, least) << mesh << material << " from " << drop;
        EXPECT_LT(peak / drop, 1) << mesh << material << " from " << drop;
      }
    }
  }
}

// The references have a contact distance of a third of the squeeze, and two steps for each crossing of a
// wave.
TEST_P(Landings, ASteelBallLosesWhatItsDampingTakesAtAnySize) {
  for (const auto& [crossings, reference] : {std::pair{0.1, 0.84}, {0.5, 0.56}}) {
    for (const double size : {0.05, 1.0}) {
      const double viscosity = crossings * 0.2 * size * std::sqrt(2e11 * 7800) / 2.6;
      const std::string ball =
          text("{sphere: {radius: ", 0.1 * size, ", subdivisions: 1}}, density: 7800, ",
               "energies: {stable_neo_hookean: {young: 2.0e11}, damping: {viscosity: ", viscosity, "}}");
      EXPECT_NEAR(rebound(ball, {.size = size, .speed = 4 / std::sqrt(size), .tilt = 0}), reference, 0.1)
          << crossings << " at " << size;
    }
  }
}

// Its viscosity relaxes in so many times that a wave takes to cross it.
std::string damped_cube(double size, double young, double crossings) {
  return text("{box: {size: ", text_of(size * Vec3{1, 1, 1}), ", cells: [3, 3, 3]}}, density: 7800, ",
              "energies: {stable_neo_hookean: {young: ", young,
              "}, damping: {viscosity: ", crossings * size * std::sqrt(young * 7800) / 2.6, "}}");
}

// These are squeezed by 1.5% to 200% of the contact distance, so a soft barrier would throw them back at up
// to 0.9 of their speed. The references have a distance of 3% of the squeeze, and four steps for each
// crossing.
TEST_P(Landings, ACubeThatLandsFlatLosesWhatItsDampingTakesHoweverStiffOrSlow) {
  for (const auto& [crossings, reference] : {std::pair{0.02, 0.65}, {0.5, 0.33}, {2.0, 0.11}}) {
    for (const double young : {1e8, 2e11}) {
      for (const Impact& impact : {Impact{.height = 0.104, .speed = 0.3, .tilt = 0},
                                   Impact{.floor_speed = 1, .height = 0.104, .speed = 0.3, .tilt = 0},
                                   Impact{.height = 0.114, .speed = 1, .tilt = 0}}) {
        EXPECT_NEAR(rebound(damped_cube(0.2, young, crossings), impact), reference, 0.1)
            << crossings << ' ' << young << " at " << impact.speed << ", floor " << impact.floor_speed;
      }
    }
  }
}

// A step of `dt` could stop it with less than its weight, so nothing but the new touch shows the impact. The
// steps' error takes a share of the ball's own speed, which for one that is struck is twice that of the
// impact.
TEST_P(Landings, ASlowBallBouncesWhereverInAStepItLands) {
  for (const auto& [young, speed] : {std::pair{1e6, 0.03}, {1e8, 0.1}, {2e10, 0.3}}) {
    const std::string ball = text(
        "{sphere: {radius: 0.1, subdivisions: 1}}, energies: {stable_neo_hookean: {young: ", young, "}}");
    for (const double steps : {1.05, 1.45, 1.85, 1.95}) {
      for (const double floor_speed : {0.0, 1.0}) {
        const Impact impact{
            .floor_speed = floor_speed, .height = 0.1008 + 0.01 * steps * speed, .speed = speed, .tilt = 0};
        const double result = rebound(ball, impact);
        EXPECT_GT(result, floor_speed == 0 ? 0.85 : 0.75) << young << " after " << steps;
        EXPECT_LT(result, 1) << young << " after " << steps;
      }
    }
  }
}

// The barrier that it rests in must stay as it is, while that against the bat stiffens.
TEST_P(Landings, ACubeThatRestsOnAFloorIsStruckAsAFreeOneIs) {
  for (const double young : {1e8, 2e11}) {
    const std::vector<Frame> frames =
        simulate(text("contact: {friction: 0}\nbodies:\n  a: {mesh: ", damped_cube(0.2, young, 0.5),
                      ", parameterization: soft, translate: [0, 0.1, 0]}\n",
                      "  bat: {mesh: {box: {size: [0.1, 0.5, 0.5]}}, parameterization: static, ",
                      "translate: [-0.204, 0.1, 0], motion: 'X + [0.5 * t, 0, 0]'}\n",
                      "  floor: {mesh: {plane: {}}, parameterization: static}"),
                 20);
    EXPECT_NEAR(frames.back().bodies[0].velocity.x / 0.5 - 1, 0.33, 0.1) << young;
    for (const Frame& frame : frames) EXPECT_LT(frame.bodies[0].center_of_mass.y, 0.101) << young;
  }
}

// Each is a wall to the other.
TEST_P(Landings, EqualCubesPartAsOneLeavesAWall) {
  for (const double young : {1e8, 2e11}) {
    const std::string cube = text("{parameterization: soft, mesh: ", damped_cube(0.2, young, 0.5));
    const Frame last = simulate(text("gravity: [0, 0, 0]\nbodies:\n  a: ", cube, ", velocity: [0.6, 0, 0]}\n",
                                     "  b: ", cube, ", translate: [0.22, 0, 0]}"),
                                8)
                           .back();
    EXPECT_NEAR((last.bodies[1].velocity.x - last.bodies[0].velocity.x) / 0.6, 0.33, 0.1) << young;
  }
}

// Its viscosity is several times what damps its lowest vibration critically.
TEST_P(Landings, AStiffBallThatIsOverdampedStaysDown) {
  for (const double young : {1e7, 1e9, 1e11}) {
    EXPECT_LT(rebound(text("{sphere: {radius: 0.1}}, energies: {stable_neo_hookean: {young: ", young,
                           "}, damping: {viscosity: ", 2 * std::sqrt(1000 * young), "}}"),
                      {}),
              0.15)
        << young;
  }
}

}  // namespace yasps
