#include "tests/support/fixtures.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(Models, OnModel);

using Values = std::vector<double>;

TEST_P(Models, ValuesCombineAlongALineage) {
  Attribute& scale = scene.add_constant("scale", kScalar, Values{10});
  const Attribute& shift = mesh.add_constant("shift", {2, 1}, Values{1, 2});
  Primitive& points = mesh.add_primitive("points", 3);
  const Attribute& moved =
      points.add_computed("moved", scale * points.add_data("x", {2, 1}, Values{1, 2, 3, 4, 5, 6}) + shift);
  EXPECT_EQ(evaluator.read(moved), (Values{11, 22, 31, 42, 51, 62}));
  scale.set(0);
  EXPECT_EQ(evaluator.read(moved), (Values{1, 2, 1, 2, 1, 2}));
}

TEST_P(Models, MistakesAreNamed) {
  Primitive& a = mesh.add_primitive("a", 2);
  Primitive& b = mesh.add_primitive("b", 2);
  Attribute& x = a.add_data("x", kScalar);
  const Attribute& y = b.add_data("y", kScalar);
  b.add_data("x", kVector3);
  const Connectivity& to_b = a.add_connectivity("to_b", b, 1, std::vector{1, 0});
  const Attribute& elsewhere = scene.add_mesh("other").add_constant("k", kScalar);
  EXPECT_TRUE(fails_with<ModelError>([&] { a.add_computed("sum", x + y); },
                                     {"mesh.b.y", "lineage of 'mesh.a'", "JOIN"}));
  EXPECT_TRUE(fails_with<ModelError>([&] { mesh.add_computed("up", x); }, {"mesh.a.x", "lineage"}));
  EXPECT_TRUE(fails_with<ModelError>([&] { a.add_computed("far", elsewhere); }, {"other.k", "lineage"}));
  EXPECT_TRUE(fails_with<ModelError>([&] { join(to_b, x); }, {"mesh.a.to_b", "mesh.a.x"}));
  EXPECT_TRUE(fails_with<ModelError>(
      [&] {
        mesh.add_union("u", {&a, &b}).stack("x");
      },
      {"a scalar", "a 3-vector"}));
  EXPECT_TRUE(fails_with<ModelError>(
      [&] {
        a.add_connectivity("bad", b, 1, std::vector{0, 2});
      },
      {"index 2"}));
  EXPECT_TRUE(fails_with<ModelError>([&] { x.set(Values{1, 2, 3}); }, {"2 values, not 3"}));
  EXPECT_TRUE(fails_with<ModelError>([&] { a.resize(5); }, {"fixed"}));
  EXPECT_TRUE(fails_with<ModelError>([&] { a.add_data("x", kScalar); }, {"exists already"}));
}

TEST_P(Models, JoinsChainAndUnionsNest) {
  Primitive& bodies = mesh.add_primitive("bodies", 2);
  Primitive& carried = mesh.add_primitive("carried", 3);
  Primitive& loose = mesh.add_primitive("loose", 1);
  Primitive& still = mesh.add_primitive("still", 1);
  const Matrix offset = gather(carried.add_connectivity("body", bodies, 1, std::vector{1, 0, 1}),
                               bodies.add_data("t", {2, 1}, Values{10, 20, 30, 40}));
  carried.add_computed("x", offset + carried.add_constant("rest", {2, 1}, Values{1, 1, 2, 2, 3, 3}));
  loose.add_data("x", {2, 1}, Values{7, 8});
  still.add_constant("x", {2, 1}, Values{-1, -2});
  PrimitiveUnion& inner = mesh.add_union("inner", {&loose, &carried});
  inner.stack("x");
  PrimitiveUnion& all = mesh.add_union("all", {&still, &inner});
  const Attribute& x = all.stack("x");
  EXPECT_EQ(evaluator.read(x), (Values{-1, -2, 7, 8, 31, 41, 12, 22, 33, 43}));

  Primitive& edges = mesh.add_primitive("edges", 2);
  const Attribute& ends =
      edges.add_computed("ends", join(edges.add_connectivity("ends", all, 2, std::vector{0, 4, 3, 1}), x));
  EXPECT_EQ(ends.shape(), (Shape{2, 2}));
  Primitive& pairs = mesh.add_primitive("pairs", 1);
  const Attribute& both_edges =
      pairs.add_computed("both", join(pairs.add_connectivity("edges", edges, 2, std::vector{1, 0}), ends));
  EXPECT_EQ(both_edges.shape(), (Shape{2, 4}));
  EXPECT_EQ(evaluator.read(both_edges), (Values{12, 22, 7, 8, -1, -2, 33, 43}));

  Primitive& sets = mesh.add_primitive("sets", 3);
  const Connectivity& members = sets.add_lists("members", all, {{0, 1}, {}, {2, 3, 4, 1}});
  EXPECT_EQ(evaluator.read(sets.add_computed("sum", sum(members, x))), (Values{6, 6, 0, 0, 83, 114}));
  EXPECT_EQ(evaluator.read(sets.add_computed("mean", mean(members, x))), (Values{3, 3, 0, 0, 20.75, 28.5}));
}

TEST_P(Models, DynamicPrimitivesChangeWithoutCompiling) {
  Primitive& points = mesh.add_primitive("points", 3);
  const Attribute& x = points.add_data("x", kScalar, Values{1, 10, 100});
  Primitive& pairs = mesh.add_dynamic_primitive("pairs");
  Connectivity& ends = pairs.add_connectivity("ends", points, 2);
  const Attribute& gap = pairs.add_computed("gap", gather(ends, x, 1) - gather(ends, x, 0));
  EXPECT_TRUE(evaluator.read(gap).empty());
  pairs.resize(1);
  EXPECT_TRUE(fails_with<ModelError>([&] { evaluator.read(gap); }, {"must be set again"}));
  ends.set(std::vector{0, 1});
  EXPECT_EQ(evaluator.read(gap), Values{9});
  const Jit::Statistics before = jit.statistics();
  pairs.resize(3);
  ends.set(std::vector{2, 0, 1, 2, 1, 1});
  EXPECT_EQ(evaluator.read(gap), (Values{-99, 90, 0}));
  EXPECT_EQ(jit.statistics().compiled + jit.statistics().cached, before.compiled + before.cached);
}

}  // namespace yasps
