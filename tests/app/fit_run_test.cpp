// --gradient, --check-gradient and --fit, as a user runs them.

#include "tests/support/program.h"

namespace yasps {

class WithFit : public Program {
 protected:
  std::vector<nlohmann::json> tries() const {
    std::vector<nlohmann::json> lines;
    std::istringstream stream(read_file(out / "fit.jsonl").value());
    for (std::string line; std::getline(stream, line);) lines.push_back(nlohmann::json::parse(line));
    return lines;
  }

  int fit_shipped(const std::string& name) {
    std::filesystem::copy(source_folder() / "scenes" / "fit", folder.path());
    return run(read_file(folder.path() / (name + ".yaml")).value(), {"--fit"});
  }

  // After 0.1 s, each world's box has the velocity 0.1 (1 + world) push. It should have that of [2, 3, 0].
  std::string pushed = R"(
time: {frames: 10}
worlds: 2
parameters: {push: [1, 1, 1], unused: 0}
gravity: (1 + world) * push
fit:
  parameters: {push: {min: -10, max: 10}}
  final_loss: squared_norm(box.velocity - 0.1 * (1 + world) * [2, 3, 0])
bodies:
)" + cube("box", 0.1, kind("rigid"), 1);
};

YASPS_ON_EVERY_BACKEND(FitRuns, WithFit);

TEST_P(FitRuns, ReportTheLossAndItsGradient) {
  ASSERT_EQ(run(pushed, {}), 0) << output;
  EXPECT_NEAR(summary()["loss"], 0.05 * 6, 1e-9);
  EXPECT_FALSE(summary().contains("gradient"));
  ASSERT_EQ(run(pushed, {"--overwrite", "--check-gradient", "--set", "fit.parameters=[push, unused]"}), 0)
      << output;
  EXPECT_TRUE(
      near(summary()["gradient"]["push"].get<std::vector<double>>(), std::array{-0.1, -0.2, 0.1}, 1e-8));
  EXPECT_EQ(summary()["gradient"]["unused"], 0);
  EXPECT_TRUE(mentions(output, {"'unused' is exactly zero", "push[2]", " ok"}));
  EXPECT_EQ(run(pushed, {"--overwrite", "--gradient", "--set", "fit=null"}), 2);
  EXPECT_TRUE(mentions(output, {"needs a `fit`"}));
  EXPECT_TRUE(summary().contains("gradient")) << "the earlier run is kept";
}

TEST_P(FitRuns, FindOneValueForAllWorldsWithinItsBounds) {
  ASSERT_EQ(run(pushed, {"--fit", "--set", "fit.parameters.push.max=2.5"}), 0) << output;
  EXPECT_TRUE(near(summary()["fitted"]["push"].get<std::vector<double>>(), std::array{2.0, 2.5, 0.0}, 1e-3));
  EXPECT_NEAR(summary()["loss"], 0.05 * 0.25, 1e-6);
  EXPECT_EQ(summary()["fit"]["tries"], tries().size());
  EXPECT_NEAR(tries()[0]["loss"], 0.3, 1e-9);
  EXPECT_TRUE(mentions(read_file(out / "fit.svg").value(), {"<svg", "Loss at each try", "<circle"}));
}

TEST_P(FitRuns, TakeATryThatFailsAsAStepThatWasTooLong) {
  ASSERT_EQ(run(pushed, {"--fit", "--set", "parameters.push=[1.9, 2.9, 0]", "--set",
                         "fit.loss=1e-12 * sqrt(3.05 - push[1])"}),
            0)
      << output;
  EXPECT_TRUE(tries()[1].contains("error")) << output;
  EXPECT_TRUE(near(summary()["fitted"]["push"].get<std::vector<double>>(), std::array{2.0, 3.0, 0.0}, 1e-3));
}

TEST_P(FitRuns, RecoverAModulusAndFrictionFromASlide) {
  ASSERT_EQ(fit_shipped("slide"), 0) << output;
  EXPECT_NEAR(summary()["fitted"]["young"], 3e4, 600);
  EXPECT_NEAR(summary()["fitted"]["friction"], 0.4, 0.008);
}

TEST_P(FitRuns, BounceABallIntoACup) {
  ASSERT_EQ(fit_shipped("throw"), 0) << output;
  const std::vector<nlohmann::json> frames = stats();
  const auto place = [&](int frame, int axis) -> double {
    return frames[frame]["bodies"]["ball"]["center_of_mass"][axis];
  };
  EXPECT_LT(place(30, 1), place(40, 1));
  EXPECT_NEAR(place(68, 0), 0.6, 0.04);
  EXPECT_LT(place(68, 1), 0.08);
  EXPECT_NEAR(place(68, 2), 0, 0.04);
}

TEST_P(FitRuns, FindTheShapeThatSagsStraight) {
  ASSERT_EQ(fit_shipped("sag"), 0) << output;
  EXPECT_GT(std::sqrt(tries()[0]["loss"].get<double>()), 0.04);
  EXPECT_LT(std::sqrt(summary()["loss"].get<double>()), 0.001);
}

}  // namespace yasps
