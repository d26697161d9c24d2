#include "engine/linear/linear_solver.h"

#include <map>
#include <numeric>

#include "engine/linear/cg_iteration.h"
#include "engine/minimizer/partition.h"
#include "tests/support/fixtures.h"

namespace yasps {

// Trusses of springs with masses at their joints, and the solution chosen beforehand.
class Trusses : public OnDevice {
 protected:
  using Blocks = std::map<std::pair<int, int>, Mat3>;

  // A lattice of points, each tied to its neighbours across faces, edges and corners.
  void add_lattice(std::array<int, 3> sides, double stiffness) {
    const int first = count_of(points);
    const int count = sides[0] * sides[1] * sides[2];
    const auto place = [&](int k) {
      return std::array{k % sides[0], k / sides[0] % sides[1], k / sides[0] / sides[1]};
    };
    for (int k = 0; k < count; ++k) {
      const auto [x, y, z] = place(k);
      add_point({1.0 * x, 1.0 * y, 1.0 * z});
      for (int other = std::max(0, k - sides[0] * (sides[1] + 1) - 1); other < k; ++other) {
        if (max_abs(points[first + k] - points[first + other]) < 1.5)
          tie(lasting, first + k, first + other, stiffness);
      }
    }
  }

  void add_point(Vec3 point) {
    lasting[{count_of(points), count_of(points)}] = Mat3::identity();
    points.push_back(point);
  }

  void tie(Blocks& blocks, int a, int b, double stiffness) {
    const Vec3 along = normalized(points[a] - points[b] + random_point(1e-3));
    const Mat3 block = stiffness * outer(along, along);
    for (const auto& [i, j] : {std::pair{a, b}, std::pair{b, a}}) {
      blocks[{i, i}] += block;
      blocks[{i, j}] += -1 * block;
    }
  }

  BlockMatrix upload(const Blocks& blocks) {
    std::vector<int> offsets(points.size() + 1);
    std::vector<int> columns;
    std::vector<Mat3> values;
    for (const auto& [place, block] : blocks) {
      ++offsets[place.first + 1];
      columns.push_back(place.second);
      values.push_back(block);
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    BlockMatrix matrix(*device);
    matrix.offsets.upload(offsets);
    matrix.columns.upload(columns);
    matrix.blocks.upload(values);
    return matrix;
  }

  // Returns the iterations, after checking the error.
  int solve(const LinearOptions& options, double allowed_error, int grouped_rows = 0) {
    const int n = count_of(points);
    held.resize(n);
    std::vector<Vec3> expected(n);
    for (int row = 0; row < n; ++row) {
      const Vec3 p = 0.3 * points[row];
      if (held[row] == 0)
        expected[row] = drift + Vec3{std::sin(p.y + p.z), std::cos(p.x), std::sin(p.x * p.y / 4)};
    }
    std::vector<Vec3> right_side(n);
    for (const Blocks* blocks : {&lasting, &changing}) {
      for (const auto& [place, block] : *blocks) right_side[place.first] += block * expected[place.second];
    }
    const BlockMatrix first = upload(lasting);
    const BlockMatrix second = upload(changing);
    const Buffer<Vec3> b(*device, right_side);
    const Buffer<std::uint8_t> holds(*device, held);
    const Buffer<float> weights(*device, std::vector<float>(n, 1));
    Buffer<Vec3> x(*device, n);
    parts.resize(n);
    const int count = std::ranges::max(parts) + 1;
    Partition partition(*device, std::vector(count, Role::free));
    const Buffer<int> part_of(*device, parts);
    const Buffer<LinearTask> tasks(*device, std::vector<LinearTask>(count, {options.tolerance}));
    Buffer<LinearReport> reports(*device, count);
    LinearSolver solver(*device);
    const std::vector<RowGroups> groups{{n - grouped_rows, 1}, {grouped_rows / 6, 6}};
    solver.set_pattern(first.rows(), {groups, points, parts, worlds, roles});
    solver.solve({{n, first.rows(), second.rows()},
                  b.data(),
                  partition.islands(),
                  count,
                  part_of.data(),
                  tasks.data(),
                  options,
                  holds.data(),
                  weights.data()},
                 x.data(), reports.data(), [this] { ++pauses; });
    iterations.clear();
    for (const LinearReport& report : reports.download()) {
      EXPECT_TRUE(report.converged);
      iterations.push_back(report.iterations);
    }
    EXPECT_TRUE(near(flat(x.download()), flat(expected), allowed_error));
    return std::ranges::max(iterations);
  }

  std::vector<Vec3> points;
  Vec3 drift;  // that the whole solution has
  std::vector<std::uint8_t> held;
  std::vector<int> parts;   // each is an island
  std::vector<Role> roles;  // without them, nothing gets an exact block
  std::vector<int> iterations;
  int worlds = 0;  // with any, a GPU takes its kernel for batches
  int pauses = 0;
  Blocks lasting;
  Blocks changing;
};

YASPS_ON_EVERY_BACKEND(LinearSolves, Trusses);

TEST_P(LinearSolves, TheCoarseLevelIsChosenWhereItPays) {
  add_lattice({12, 7, 7}, 1000);
  const int plain = solve({1e-4, 5000, Preconditioner::block_jacobi}, 0.05);
  const int multilevel = solve({1e-4, 5000, Preconditioner::multilevel}, 0.05);
  EXPECT_LT(multilevel, plain / 2);
  EXPECT_EQ(solve({1e-4}, 0.05), multilevel);

  points.clear();
  lasting.clear();
  add_lattice({12, 7, 7}, 0.1);
  EXPECT_EQ(solve({1e-4}, 1e-3), solve({1e-4, 5000, Preconditioner::block_jacobi}, 1e-3));
}

// A batch of worlds has no regions, so it shows what chunks do alone.
TEST_P(LinearSolves, RegionsMoveAStiffBodyAsAWhole) {
  drift = {30, -20, 10};
  for (const int side : {10, 22}) {
    points.clear();
    lasting.clear();
    add_lattice({side, side, side}, 1e4);
    worlds = 1;
    const int by_chunks = solve({1e-6, 5000}, 0.1);
    worlds = 0;
    EXPECT_LT(solve({1e-6, 5000}, 0.01), by_chunks / 2) << side;
  }
}

// The stiff solids use their regions, and the soft one and the sheet do not. Two solids are one island.
TEST_P(LinearSolves, RegionsServeEachIslandWithItsHeldRowsAndContacts) {
  const std::vector<std::tuple<std::array<int, 3>, double, int>> lattices{
      {{9, 9, 9}, 1e4, 0},   {{8, 8, 90}, 1e4, 0},  {{12, 12, 12}, 1, 1},
      {{6, 6, 400}, 3e3, 2}, {{40, 40, 1}, 1e4, 3}, {{3, 3, 3}, 10, 4}};
  for (const auto& [sides, stiffness, island] : lattices) {
    add_lattice(sides, stiffness);
    parts.resize(points.size(), island);
  }
  const int in_first = static_cast<int>(std::ranges::count(parts, 0));
  for (int k = 0; k < 40; ++k) tie(changing, 17 * k, in_first - 1 - 101 * k, 1e4);
  for (int k = 0; k < 20; ++k) tie(changing, 800 + 17 * k, in_first - 1 - 7 * k, 1e4);
  std::vector<std::uint8_t> pinned;
  for (std::size_t row = 0; row < points.size(); ++row) pinned.push_back(random() % 500 == 0 ? 1 : 0);
  drift = {3, -2, 1};
  for (const double tolerance : {1e-4, 1e-10}) {
    held = pinned;
    solve({tolerance}, 2e4 * tolerance);
    const std::vector<int> together = iterations;
    for (const int island : {0, 2}) {
      for (std::size_t row = 0; row < points.size(); ++row)
        held[row] = parts[row] == island ? pinned[row] : 1;
      EXPECT_NEAR(solve({tolerance}, 2e4 * tolerance), together[island], 1 + 0.02 * together[island])
          << island;
    }
  }
}

// It is large enough for the single-precision copy on every back end.
TEST_P(LinearSolves, ALongBarIsSolved) {
  add_lattice({5, 5, 1000}, 30);
  for (int k = 0; k < 300; ++k) tie(changing, 80 * k, 80 * k + 50, 500);
  solve({1e-4}, 0.1);
}

// Large and small, stiff and soft, in single and in double precision, and some in one chunk.
TEST_P(LinearSolves, EachIslandTakesTheIterationsThatItWouldAlone) {
  const std::vector<std::pair<std::array<int, 3>, double>> lattices{{{12, 7, 7}, 1000}, {{4, 4, 4}, 0.1},
                                                                    {{5, 4, 4}, 300},   {{5, 5, 900}, 30},
                                                                    {{2, 2, 1}, 5},     {{14, 11, 10}, 3}};
  std::vector<int> starts;
  for (const auto& [sides, stiffness] : lattices) {
    starts.push_back(count_of(points));
    add_lattice(sides, stiffness);
    parts.resize(points.size(), count_of(starts) - 1);
  }
  for (const double tolerance : {1e-4, 1e-10}) {
    solve({tolerance}, 2000 * tolerance);
    const std::vector<int> together = iterations;
    EXPECT_LT(together[1], together[0] / 4);
    // With every other island's rows held, its right side is zero.
    for (int island = 0; island < count_of(lattices); ++island) {
      for (std::size_t row = 0; row < points.size(); ++row) held[row] = parts[row] == island ? 0 : 1;
      EXPECT_NEAR(solve({tolerance}, 2000 * tolerance), together[island], 1 + 0.02 * together[island])
          << island;
    }
    held.clear();
  }
}

// The solve is cut into pieces that a display's watchdog allows, and goes on from each.
TEST_P(LinearSolves, ALongSolvePauses) {
  add_lattice({5, 5, 1000}, 1e4);
  for (worlds = 0; worlds <= (device->is_cuda() ? 1 : 0); ++worlds) {
    solve({1e-12, 100'000, Preconditioner::block_jacobi}, 1e-5);
    EXPECT_GT(std::exchange(pauses, 0), 0) << "after " << iterations[0] << " iterations";
  }
}

// In single precision the stiffest of these loses its masses altogether.
TEST_P(LinearSolves, AWorldMeetsATightToleranceAtAnyStiffness) {
  for (const double stiffness : {10.0, 1e4, 1e7}) {
    points.clear();
    lasting.clear();
    add_lattice({9, 8, 8}, stiffness);
    worlds = 0;
    const int exact = solve({1e-8, 5000}, 1e-6 * stiffness);
    worlds = 1;
    EXPECT_LE(solve({1e-8, 5000}, 1e-6 * stiffness), (stiffness < 1e5 ? 1.2 : 3) * exact) << stiffness;
  }
}

// On the CPU, a rod's block is exact with a few contacts anywhere along it, but not with a dense tangle.
TEST_P(LinearSolves, ARodThatTouchesItselfIsSolved) {
  constexpr int kRows = 300;
  add_lattice({kRows, 1, 1}, 1000);
  roles = {Role::free};
  for (int row = 0; row < kRows; ++row) held.push_back(row % 70 == 0 ? 1 : 0);
  for (const int contacts : {0, 1, 10, 40, 1500}) {
    changing.clear();
    for (int k = 0; k < contacts; ++k) {
      const int row = static_cast<int>(random() % kRows);
      tie(changing, row, (row + 1 + static_cast<int>(random() % (kRows - 1))) % kRows, 1e4);
    }
    const int taken = solve({1e-8, 5000}, 1e-3);
    EXPECT_EQ(taken == 1, !device->is_cuda() && contacts <= 40) << contacts << " contacts: " << taken;
  }
}

// A solid of several chunks, a sheet, a rod, crumbs, a hub, and groups that must be split; held here and
// there, and tied together at random.
TEST_P(LinearSolves, EveryKindOfRowIsSolved) {
  add_lattice({14, 11, 10}, 30);
  add_lattice({20, 20, 1}, 30);
  add_lattice({90, 1, 1}, 30);
  for (int crumb = 0; crumb < 24; ++crumb) add_lattice({1 + crumb % 3, 3, 2}, 30);
  for (int k = 0; k < 1 + 180; ++k) add_point(random_point(20));
  const int n = count_of(points);
  const auto any_row = [&] { return static_cast<int>(random() % (n - 181)); };
  for (int k = 0; k < 700; ++k) tie(lasting, n - 181, any_row(), 1);
  for (int k = 0; k < 60; ++k) tie(lasting, 5, 6 + 7 * k, 1);
  for (int row = n - 180; row + 1 < n; ++row) tie(lasting, row, row + 1, 100);
  for (int k = 0; k < 900; ++k) tie(changing, k % 3 == 0 ? n - 1 : n - 2 - k % 170, any_row(), 10);
  for (int k = 0; k < 300; ++k) tie(changing, 4 * k, 4 * k + 2, 500);
  for (int row = 0; row < n; ++row) held.push_back(random() % 40 == 0 ? 1 : 0);
  for (const Preconditioner choice : {Preconditioner::block_jacobi, Preconditioner::multilevel}) {
    for (worlds = 0; worlds <= 1; ++worlds) {
      solve({1e-4, 5000, choice}, 0.1, 180);
      solve({1e-7, 5000, choice}, 1e-4, 180);
      solve({1e-12, 5000, choice}, 1e-9, 180);
    }
  }
}

// Round-off in the inverse of a very stiff block can make r·M⁻¹r negative.
TEST(ConjugateGradients, ANegativeNormIsNotTakenForConvergence) {
  CgProgress progress;
  progress.task.tolerance = 0.01;
  progress.next = CgProgress::Next::start;
  progress.judge({.plain = -3, .weighted = -3}, 100);
  EXPECT_FALSE(progress.report.converged);
  EXPECT_EQ(progress.next, CgProgress::Next::turn);
}

}  // namespace yasps
