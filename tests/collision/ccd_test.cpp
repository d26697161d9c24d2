#include "engine/collision/ccd.h"

#include <fstream>

#include "tests/support/fixtures.h"

namespace yasps {
namespace {

constexpr std::array<PairShape, 4> kPairShapes{{{1, 1}, {1, 2}, {1, 3}, {2, 2}}};

// The least distance over a grid of both simplices' coordinates.
double sampled_distance(PairShape shape, const Vec3* x) {
  constexpr int kSteps = 60;
  double least = kInfinity;
  for (int i = 0; i <= kSteps; ++i) {
    for (int j = 0; j <= (shape.second == 3 ? kSteps - i : kSteps); ++j) {
      const double s = static_cast<double>(i) / kSteps;
      const double t = static_cast<double>(j) / kSteps;
      Vec3 offset = x[0] - x[1];
      if (shape.first == 2) offset = x[0] + s * (x[1] - x[0]) - x[2] - t * (x[3] - x[2]);
      if (shape.first == 1 && shape.second > 1)
        offset -= s * (x[2] - x[1]) + (shape.second == 3 ? t : 0) * (x[3] - x[1]);
      least = std::min(least, norm(offset));
    }
  }
  return least;
}

MovingPair random_pair(std::mt19937& random, PairShape shape) {
  std::uniform_real_distribution uniform(-1.0, 1.0);
  MovingPair pair{shape, {}, {}};
  for (int k = 0; k < 12; ++k) {
    pair.x[k / 3][k % 3] = uniform(random);
    pair.move[k / 3][k % 3] = 2 * uniform(random);
  }
  return pair;
}

std::array<Vec3, 4> corners_at(const MovingPair& pair, double t) {
  return {pair.x[0] + t * pair.move[0], pair.x[1] + t * pair.move[1], pair.x[2] + t * pair.move[2],
          pair.x[3] + t * pair.move[3]};
}

double gap_on_parabolas(const MovingPair& pair, const Bulges& bulges, double t) {
  std::array<Vec3, 4> x = corners_at(pair, t);
  for (int k = 0; k < 4; ++k) x[k] += t * (1 - t) * bulges.of[k];
  return norm(closest(pair.shape, x.data()).separation) - pair.offset;
}

}  // namespace

TEST(ClosestPoints, MatchASearchOverBothSimplices) {
  std::mt19937 random(11);
  for (int trial = 0; trial < 400; ++trial) {
    MovingPair pair = random_pair(random, kPairShapes[trial % 4]);
    if (trial % 5 == 0)
      pair.x[3] = pair.x[2] + 0.7 * (pair.x[1] - pair.x[pair.shape.first == 2 ? 0 : 2]);  // parallel, or flat
    const Closest found = closest(pair.shape, pair.x);
    const double sampled = sampled_distance(pair.shape, pair.x);
    EXPECT_LE(norm(found.separation), sampled + 1e-12);
    EXPECT_GE(norm(found.separation), sampled - 0.04);
    Vec3 weighted;
    for (int k = 0; k < 4; ++k) weighted += found.weights[k] * pair.x[k];
    EXPECT_TRUE(near(weighted, found.separation, 1e-9));
  }
}

TEST(Ccd, KeepsATenthOfTheGapAlongTheWayAndStopsOnlyNearIt) {
  std::mt19937 random(13);
  int impacts = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    MovingPair pair = random_pair(random, kPairShapes[trial % 4]);
    pair.offset = trial % 3 * 0.05;
    const auto gap_at = [&](double t) {
      return norm(closest(pair.shape, corners_at(pair, t).data()).separation) - pair.offset;
    };
    if (gap_at(0) <= 0) continue;
    const double time = time_of_impact(pair);
    for (int k = 0; k <= 50; ++k) ASSERT_GE(gap_at(time * k / 50), 0.0999 * gap_at(0));
    if (time == 1) continue;
    ++impacts;
    EXPECT_LE(gap_at(time), 0.16 * gap_at(0));
  }
  EXPECT_GT(impacts, 100);
}

TEST(Ccd, KeepsATenthOfTheGapAlongParabolasToo) {
  std::mt19937 random(19);
  int impacts = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const MovingPair pair = random_pair(random, kPairShapes[trial % 4]);
    const MovingPair bends = random_pair(random, pair.shape);
    const Bulges bulges{{bends.move[0], bends.move[1], bends.move[2], bends.move[3]}};
    const auto gap_at = [&](double t) { return gap_on_parabolas(pair, bulges, t); };
    const double time = time_of_impact<true>(pair, bulges);
    for (int k = 0; k <= 50; ++k) ASSERT_GE(gap_at(time * k / 50), 0.0999 * gap_at(0));
    if (time == 1) continue;
    ++impacts;
    EXPECT_LE(gap_at(time), 0.16 * gap_at(0));
  }
  EXPECT_GT(impacts, 100);
}

TEST(Ccd, AGapThatIsCutAgainAndAgainStaysAboveRoundOff) {
  MovingPair pair{{1, 1}, {{1, 1e-9, 0}, {1, 0, 0}}, {{0, -1e-3, 0}}};
  for (int cut = 0; cut < 10; ++cut) {
    const double time = time_of_impact(pair);
    EXPECT_GT(time, 0) << cut;
    pair.x[0] += time * pair.move[0];
    EXPECT_GT(pair.x[0].y, 1.5 * kSmallestGap) << cut;
  }
}

// The triangle tilts about the point's foot, so a plane that stays still is crossed at once.
TEST(Ccd, AGapNearRoundOffCanOpenWhileThePairRolls) {
  for (const double gap : {1.5 * kSmallestGap, 4 * kSmallestGap, 100 * kSmallestGap}) {
    const MovingPair pair{{1, 3},
                          {{0, gap, 0}, {-1, 0, -1}, {1, 0, -1}, {0, 0, 1}},
                          {{0, 1e-8, 0}, {0, 1e-4, 0}, {0, -1e-4, 0}, {}}};
    EXPECT_EQ(time_of_impact(pair), 1) << gap;
  }
}

TEST(Ccd, APairThatSlidesGoesAllTheWay) {
  const MovingPair pair{
      {1, 3}, {{0, 1e-9, 0}, {-10, 0, -10}, {10, 0, -10}, {0, 0, 20}}, {{3, 0, 1}, {}, {}, {}}};
  EXPECT_EQ(time_of_impact(pair), 1);
}

// A short edge crosses above a long one at a tiny angle, in a frame that is turned at random, and comes down.
TEST(Ccd, EdgesThatAreAlmostParallelKeepTheirTrueGapHoweverSmall) {
  std::mt19937 random(29);
  std::uniform_real_distribution uniform(0.0, 1.0);
  for (int trial = 0; trial < 2000; ++trial) {
    const MovingPair any = random_pair(random, {2, 2});
    const Vec3 along = normalized(any.x[0]);
    const Vec3 up = normalized(cross(along, any.x[1]));
    const Vec3 slant = along + std::pow(10, -3 - 13 * uniform(random)) * cross(up, along);
    const double gap = std::pow(10, -7 - 4 * uniform(random));
    const Vec3 above = any.x[2] + gap * up;
    MovingPair pair{{2, 2},
                    {above - 0.1 * uniform(random) * slant, above + 0.1 * slant, any.x[2] - along,
                     any.x[2] + (0.2 + uniform(random)) * along},
                    {-2 * gap * up, -2 * gap * up, {}, {}}};
    for (int k = 0; k < 2 && trial % 2 == 1; ++k) {
      std::swap(pair.x[k], pair.x[k + 2]);
      std::swap(pair.move[k], pair.move[k + 2]);
    }
    ASSERT_NEAR(norm(closest(pair.shape, pair.x).separation), gap, 1e-14) << trial;
    const double time = time_of_impact(pair);
    // It stops with between one and one and a half times the gap that it must keep. That is a tenth, except
    // near round-off.
    const double kept = gap > 3e-9 ? 0.1 : gap_to_keep(gap, kInfinity, largest_coordinate(pair.x, 4)) / gap;
    ASSERT_LE(time, (1 - kept) / 2 + 0.001) << trial;
    ASSERT_GE(time, (1 - 1.5 * kept) / 2 - 0.005) << trial;
  }
}

// The closest points start a tiny gap apart, and move together along the normal while the features turn.
TEST(Ccd, APairThatRollsStopsOnlyNearTheGapThatItKeeps) {
  std::mt19937 random(23);
  int impacts = 0;
  for (int trial = 0; trial < 1200; ++trial) {
    MovingPair pair = random_pair(random, kPairShapes[1 + trial % 3]);
    const MovingPair bends = random_pair(random, pair.shape);
    const Closest start = closest(pair.shape, pair.x);
    const Vec3 normal = normalized(start.separation);
    const double gap = std::pow(10, -5 - trial % 4);
    const double size = 5 * std::sqrt(gap);
    Bulges bulges;
    double closing = 0;
    for (int k = 0; k < 4; ++k) {
      pair.move[k] = size * pair.move[k];
      bulges.of[k] = (trial % 5 < 2 ? size * size : 0) * bends.move[k];
      closing += start.weights[k] * dot(normal, pair.move[k] + bulges.of[k]);
    }
    pair.offset = trial % 7 == 0 ? 1e-3 : 0;
    for (int k = 0; k < pair.shape.first; ++k) {
      pair.x[k] += (pair.offset + gap) * normal - start.separation;
      pair.move[k] -= closing * normal;
    }
    const auto gap_at = [&](double t) { return gap_on_parabolas(pair, bulges, t); };
    const double time = trial % 5 < 2 ? time_of_impact<true>(pair, bulges) : time_of_impact(pair);
    for (int k = 0; k <= 200; ++k) ASSERT_GE(gap_at(time * k / 200), 0.0999 * gap) << trial;
    if (time == 1) continue;
    ++impacts;
    EXPECT_LE(gap_at(time), 0.16 * gap) << trial;
  }
  EXPECT_GT(impacts, 50);
}

TEST(Ccd, APointNeverPassesAPlaneThatTurns) {
  std::mt19937 random(17);
  for (int trial = 0; trial < 500; ++trial) {
    MovingPair pair = random_pair(random, {1, 3});
    const Mat3 turn = rotation_about(normalized(pair.move[2]), pair.move[3].x);
    pair.x[0].z = pair.x[1].z + 0.5;
    for (int k = 0; k < 2; ++k) {
      pair.x[2 + k] = pair.x[1] + Mat3::identity()[k];
      pair.move[2 + k] = pair.move[1] + (turn - Mat3::identity()) * Mat3::identity()[k];
    }
    const Vec3 bulge = trial % 2 * random_pair(random, pair.shape).move[0];
    const double time = time_of_plane_impact(pair, bulge);
    EXPECT_GT(time, 0.01);
    for (int k = 0; k <= 50; ++k) {
      const double t = time * k / 50;
      std::array<Vec3, 4> x = corners_at(pair, t);
      x[0] += t * (1 - t) * bulge;
      ASSERT_GE(plane_distance(x.data()), 0.0499);
    }
  }
}

TEST(Ccd, MissesNoneOfThePublicQueries) {
  const std::filesystem::path folder = shared_folder() / "data" / "ccd";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  int colliding = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".csv") continue;
    MovingPair pair{
        entry.path().parent_path().filename() == "edge-edge" ? PairShape{2, 2} : PairShape{1, 3}, {}, {}};
    std::ifstream file(entry.path());
    int line_number = 0;
    for (std::string line; std::getline(file, line); ++line_number) {
      std::ranges::replace(line, ',', ' ');
      std::istringstream numbers(line);
      std::array<double, 7> v{};
      for (double& value : v) numbers >> value;
      const int k = line_number % 8;
      const Vec3 point{v[0] / v[1], v[2] / v[3], v[4] / v[5]};
      (k < 4 ? pair.x[k] : pair.move[k - 4]) = k < 4 ? point : point - pair.x[k - 4];
      if (k < 7 || v[6] == 0) continue;
      ++colliding;
      EXPECT_LT(time_of_impact(pair), 1) << entry.path() << " line " << line_number;
      EXPECT_FALSE(stays_clear(pair, closest(pair.shape, pair.x).separation, 1e-12))
          << entry.path() << " line " << line_number;
    }
  }
  EXPECT_EQ(colliding, 248 + 187);
}

}  // namespace yasps
