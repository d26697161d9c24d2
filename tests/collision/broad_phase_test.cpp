#include <numeric>

#include "engine/collision/clearance.h"
#include "engine/collision/gap_bounds.h"
#include "engine/collision/narrow_phase.h"
#include "tests/support/fixtures.h"

namespace yasps {

constexpr double kDistance = 0.04;

// Six bodies, each a soup of triangles, edges and points that drifts as a whole and jitters within itself.
class Soup : public OnDevice {
 protected:
  static constexpr int kBodies = 6;

  Soup() {
    for (int owner = 0; owner < kBodies; ++owner) {
      const Vec3 drift = random_point(0.3);
      for (int piece = 0; piece < 30; ++piece) {
        const Vec3 center = random_point(0.8);
        std::vector<int>& cell = cells.emplace_back();
        for (int k = 0; k < std::min(3, 1 + piece % 5); ++k) {
          cell.push_back(count_of(setup.rest));
          setup.rest.push_back(center + random_point(0.15));
          end.push_back(setup.rest.back() + drift + random_point(0.05));
          setup.body_of.push_back(owner);
        }
        if (cell.size() == 3) faces.push_back({cell[0], cell[1], cell[2]});
        if (cell.size() == 2) edges.push_back({cell[0], cell[1]});
        if (cell.size() == 1) points.push_back(cell[0]);
      }
      bodies.push_back({{owner, kNoLabel, kNoLabel}, 0, 0, owner % 2 == 0, owner < 4, kDistance});
    }
  }

  CollisionMesh make_mesh() {
    CollisionMesh mesh(count_of(end), faces, edges, points);
    setup.vertex_area.assign(end.size(), 1);
    setup.edge_area.assign(mesh.edges().size(), 1);
    return mesh;
  }

  bool allowed(int u, int v) const {
    const int a = std::min(setup.body_of[u], setup.body_of[v]);
    const int b = std::max(setup.body_of[u], setup.body_of[v]);
    return a < 4 && (a != b || a % 2 == 0) && !(a == 1 && b == 2);
  }

  // The number of contacts, the sum of their gaps, and the earliest impact, from all pairs.
  std::tuple<int, double, double> brute_force(const CollisionMesh& mesh, const std::vector<Vec3>& x) const {
    std::tuple<int, double, double> result{0, 0, 1};
    const auto test = [&](const std::vector<int>& a, const std::vector<int>& b) {
      if (!allowed(a[0], b[0]) || std::ranges::find_first_of(a, b) != a.end()) return;
      MovingPair pair{{count_of(a), count_of(b)}, {}, {}};
      std::array<Vec3, 4> now{};
      for (int k = 0; k < pair.shape.corners(); ++k) {
        const int vertex = k < count_of(a) ? a[k] : b[k - a.size()];
        pair.x[k] = setup.rest[vertex];
        pair.move[k] = end[vertex] - setup.rest[vertex];
        now[k] = x[vertex];
      }
      auto& [count, gaps, time] = result;
      const double distance = norm(closest(pair.shape, now.data()).separation);
      count += distance < kDistance ? 1 : 0;
      gaps += distance < kDistance ? distance : 0;
      time = std::min(time, time_of_impact(pair));
    };
    for (int v = 0; v < count_of(x); ++v) {
      for (const std::vector<int>& cell : cells) {
        if (cell.size() > 1 || (v < cell[0] && std::ranges::count(points, v) == 1)) test({v}, cell);
      }
    }
    for (auto e = mesh.edges().begin(); e != mesh.edges().end(); ++e) {
      for (auto f = e + 1; f != mesh.edges().end(); ++f) test({e->begin(), e->end()}, {f->begin(), f->end()});
    }
    return result;
  }

  CollisionSetup setup;
  std::vector<Vec3> end;
  std::vector<std::vector<int>> cells;
  std::vector<Triangle> faces;
  std::vector<Edge> edges;
  std::vector<int> points;
  std::vector<ContactBody> bodies;
};

YASPS_ON_EVERY_BACKEND(Sweeps, Soup);

// The buffers start empty, so this also shows that they grow without losing a pair.
TEST_P(Sweeps, OneServesEveryStateAlongTheWayAsBruteForceDoes) {
  const CollisionMesh mesh = make_mesh();
  const PairTable table(*device, bodies, {{2, 1, {}, {}, false}});
  BroadPhase broad(*device, mesh, setup, table);
  NarrowPhase narrow(broad);
  const Buffer<Vec3> from(*device, setup.rest);
  const Buffer<Vec3> to(*device, end);
  for (const double t : {0.0, 0.37, 1.0}) {
    broad.sweep({from.data(), to.data()});
    std::vector<Vec3> x = setup.rest;
    for (std::size_t v = 0; v < x.size(); ++v) x[v] += t * (end[v] - x[v]);
    const Buffer<Vec3> now(*device, x);
    narrow.find_contacts(now.data());
    const auto [count, gaps, time] = brute_force(mesh, x);
    EXPECT_GT(count, 30);
    EXPECT_EQ(narrow.contacts().count(), count);
    double total = 0;
    for (const Contact& contact : narrow.contacts().download()) {
      total += contact.gap;
      Vec3 separation;
      for (int k = 0; k < 4; ++k) separation += contact.weights[k] * x[contact.vertices[k]];
      EXPECT_TRUE(near(separation, contact.gap * contact.normal, 1e-12));
      EXPECT_EQ(contact.bodies[0], setup.body_of[contact.vertices[0]]);
    }
    EXPECT_NEAR(total, gaps, 1e-12);
    EXPECT_NEAR(narrow.earliest_impact({from.data(), to.data()}).time, time, 1e-9);
    broad.rebuild(now.data());
  }
}

// Bodies wander, alone or together, and deform, by steps on either side of the margin.
TEST_P(Sweeps, KeptCandidatesMissNothing) {
  const CollisionMesh mesh = make_mesh();
  const PairTable table(*device, bodies, {{2, 1, {}, {}, false}});
  BroadPhase broad(*device, mesh, setup, table);
  NarrowPhase narrow(broad);
  constexpr int kSteps = 16;
  for (int step = 0; step < kSteps; ++step) {
    std::vector<Vec3> drifts(kBodies);
    for (Vec3& drift : drifts) drift = random_point(step % 5 == 4 ? 0.1 : 0.002);
    for (std::size_t v = 0; v < end.size(); ++v)
      end[v] = setup.rest[v] + drifts[setup.body_of[v]] + random_point(step % 7 == 6 ? 0.03 : 0.002);
    const Buffer<Vec3> from(*device, setup.rest);
    const Buffer<Vec3> to(*device, end);
    broad.sweep({from.data(), to.data()});
    const auto [count, gaps, time] = brute_force(mesh, end);
    EXPECT_NEAR(narrow.earliest_impact({from.data(), to.data()}).time, time, 1e-9) << step;
    narrow.find_contacts(to.data());
    EXPECT_EQ(narrow.contacts().count(), count) << step;
    setup.rest = end;
  }
  EXPECT_LT(broad.searches(), 3 * kSteps / 4);
}

class GapBounds : public Soup {};
INSTANTIATE_TEST_SUITE_P(, GapBounds, testing::Values(Backend::cpu), backend_name);

TEST_P(GapBounds, HoldThroughoutAMotionAndAreMostlyExactAtRest) {
  const CollisionMesh mesh = make_mesh();
  const PairTable table(*device, bodies, {});
  const BroadPhase broad(*device, mesh, setup, table);
  const CollisionShapes shapes = broad.shapes();
  std::vector<Key> pairs;
  const auto any = [&](std::size_t count) { return static_cast<int>(random() % count); };
  while (pairs.size() < 1001) {
    pairs.push_back(
        any(2) == 0 ? shapes.key(PairKind::vertex_cell, any(end.size()), any(cells.size()))
                    : shapes.key(PairKind::edge_edge, any(mesh.edges().size()), any(mesh.edges().size())));
  }
  const Motion motion{setup.rest.data(), end.data()};
  std::vector<double> in_motion(pairs.size());
  std::vector<double> at_rest(pairs.size());
  bound_gaps(shapes, motion, pairs, in_motion.data());
  bound_gaps(shapes, {motion.start, motion.start}, pairs, at_rest.data());
  int exact = 0;
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    const MovingPair pair = moving(shapes.pair(pairs[k]), motion);
    const auto gap_at = [&](double t) {
      std::array<Vec3, 4> x;
      for (int corner = 0; corner < 4; ++corner) x[corner] = pair.x[corner] + t * pair.move[corner];
      return norm(closest(pair.shape, x.data()).separation) / kDistance;
    };
    for (int step = 0; step <= 10; ++step)
      ASSERT_FALSE(in_motion[k] > gap_at(step / 10.0) + 1e-14 / kDistance) << k;
    ASSERT_FALSE(at_rest[k] > gap_at(0) + 1e-14 / kDistance) << k;
    exact += at_rest[k] > gap_at(0) - 1e-9 ? 1 : 0;
  }
  EXPECT_GT(exact, 850);
}

// Each pair is at a gap that is far smaller than its own size, or than its distance from the origin.
TEST(Clearance, SinglePrecisionNeverClaimsMoreThanTheGap) {
  std::mt19937 random(7);
  std::uniform_real_distribution<double> unit(-1, 1);
  const auto any = [&] { return Vec3{unit(random), unit(random), unit(random)}; };
  int wide = 0;
  int proved = 0;
  constexpr int kTrials = 20'000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double size = std::pow(10, 5 * unit(random) - 1);
    const double gap = size * std::pow(10, 4 * unit(random) - 4);
    const bool edges = trial % 2 == 0;
    const Vec3 origin = 1e3 * size * any();
    const Vec3 normal = normalized(any());
    const auto flat = [&] { return size * cross(normal, any()); };
    const Vec3 u = flat();
    const Vec3 v = flat();
    const Vec3 above = origin + gap * normal;
    const std::array<Vec3, 4> x = edges ? std::array{above + u, above - u, origin + v, origin - v}
                                        : std::array{above, origin + u, origin + v, origin - u - v};
    const auto stays = [&](double distance) {
      return stays_far({{0, 1, 2, 3}, edges, 0, distance}, {x.data(), x.data()}, 1);
    };
    ASSERT_FALSE(stays(gap)) << trial;
    // Round-off tilts the direction by about 1e-7 size / gap, which costs that share of the size.
    if (gap < 0.01 * size) continue;
    ++wide;
    proved += stays(gap / 2) ? 1 : 0;
  }
  EXPECT_GT(proved, 0.99 * wide);
}

// Four million pairs are more than a GPU proposes at once.
TEST_P(Sweeps, ACrowdLosesNoPair) {
  constexpr int kCount = 3000;
  CollisionSetup crowd{{}, std::vector(kCount, 0), std::vector(kCount, 1.0), {}, {}};
  std::vector<int> all(kCount);
  std::iota(all.begin(), all.end(), 0);
  for (int v = 0; v < kCount; ++v) crowd.rest.push_back(random_point(0.2));
  const CollisionMesh mesh(kCount, {}, {}, all);
  const PairTable table(*device, {{.distance = 1}}, {});
  BroadPhase broad(*device, mesh, crowd, table);
  const Buffer<Vec3> x(*device, crowd.rest);
  broad.sweep({x.data(), x.data()});
  EXPECT_EQ(broad.candidates().count(), kCount * (kCount - 1) / 2);
}

TEST(BoxPackets, UnusedLanesMissEvenABoxThatHasOverflowed) {
  const BoxPacket<16> packet(3, [](int lane) { return Box::around({1.0 * lane, 0, 0}, {5, 0, 0}, 0.1); });
  EXPECT_EQ(packet.overlaps({{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}}), 0b111U);
  EXPECT_EQ(packet.overlaps(Box::around({}, {}, 0.1)), 0b001U);
}

}  // namespace yasps
