#include <bit>
#include <numeric>

#include "engine/minimizer/minimizer.h"
#include "engine/symbolic/scope.h"
#include "tests/support/fixtures.h"

namespace yasps {

// Worlds that each have two soft blocks, beads on the second, a wall, an affine body and a hinged one, with
// springs between them that come and go. All of a world's numbers and decisions come from its own seed.
class Batch {
 public:
  using Record = std::map<std::string, std::vector<double>>;

  static constexpr int kRounds = 6;
  // A world with such a seed gets a position that is not finite, in this round.
  static bool is_poisoned(int seed) { return seed % 5 == 3; }
  static constexpr int kPoisonedRound = 2;

  Batch(Jit& jit, std::array<int, 3> sides, std::vector<int> seeds)
      : device_(jit.device()),
        evaluator_(scene_, jit),
        sides_(sides),
        block_(sides[0] * sides[1] * sides[2]),
        seeds_(std::move(seeds)),
        partition_(device_,
                   per_world<Role>(kParts, [](int, int p) { return p == kWall ? Role::fixed : Role::free; }),
                   per_world<int>(kParts, [](int world, int) { return world; })),
        records_(seeds_.size()),
        was_awake_(seeds_.size()) {
    device_.fix_order_of_sums();
    for (const int seed : seeds_) randoms_.emplace_back(seed);
    add_points();
    minimizer_ = std::make_unique<Minimizer>(evaluator_, targets_);
    add_energies();
    std::map<const Attribute*, std::vector<int>> parts;
    for (const Attribute* target : targets_) parts[target] = parts_.at(&target->domain());
    minimizer_->divide(partition_, parts);
    minimizer_->follow_turns(*targets_[3], {targets_[4]});
    goals_.upload(evaluator_.read(*targets_[0]));
    minimizer_->hold(*targets_[0],
                     per_world<std::uint8_t>(2 * block_, [&](int, int i) { return i < sides_[0]; }),
                     goals_.data());
    minimizer_->hold(*targets_[2], std::vector<std::uint8_t>(kFew * seeds_.size(), 1));
    minimizer_->assemble();
  }

  // One of Newton's iterations for the islands that are awake. If none is, nothing is called at all.
  void iterate(int round) {
    disturb(round);
    connect_springs();
    partition_.split();
    minimizer_->join_neighbours();
    partition_.relabel();
    const Plans plans = draw_plans(round);
    if (plans.awake_islands == 0) return;
    device_.copy(partition_.awake(), plans.awake.data(), plans.awake.size());
    partition_.announce(plans.awake_islands, plans.some_asleep);

    note("energy", energies());
    const Buffer<std::uint8_t> fresh(device_, plans.fresh);
    const Buffer<std::uint8_t> stale(device_, plans.stale);
    minimizer_->assemble_as({std::ranges::max(plans.fresh) != 0 ? fresh.data() : nullptr,
                             std::ranges::max(plans.stale) != 0 ? stale.data() : nullptr});
    note_dofs("gradient", minimizer_->gradient());
    note_dofs("matrix", minimizer_->hessian_times(std::vector<double>(minimizer_->dofs(), 0.7)));
    solve(plans);
    minimizer_->bend_step(Minimizer::Bend::screws);
    const Buffer<double> lengths(device_, plans.lengths);
    minimizer_->record_reactions({0, lengths.data()});
    const NodeSpace::Placement soft = minimizer_->placement(*targets_[0]);
    note("reactions",
         flat(download(device_, minimizer_->reactions() + soft.first, 2 * block_ * seeds_.size())));
    minimizer_->move({0, lengths.data()});
    for (const Attribute* target : targets_) note("values", evaluator_.read(*target));
    note("energy after", energies());
  }

  const Record& record(int world) const { return records_[world]; }

  std::optional<NotFiniteError> find_fault(int world) {
    const Buffer<std::uint8_t> parts(device_,
                                     per_world<std::uint8_t>(kParts, [&](int w, int) { return w == world; }));
    return minimizer_->find_fault(parts.data());
  }

 private:
  enum Part { kFirstBlock, kSecondBlock, kWall, kAffine, kHinged, kParts };
  static constexpr int kFew = 5;

  // By part.
  struct Plans {
    std::vector<std::uint8_t> awake;
    std::vector<std::uint8_t> fresh;
    std::vector<std::uint8_t> stale;
    std::vector<LinearTask> tasks;
    std::vector<double> lengths;
    int awake_islands = 0;
    bool some_asleep = false;
    double loosest = 0;
  };

  int worlds() const { return count_of(seeds_); }
  double draw(int world, double low = -1, double high = 1) {
    return std::uniform_real_distribution(low, high)(randoms_[world]);
  }
  int pick(int world, int count) { return static_cast<int>(randoms_[world]() % count); }

  template <class T, class Value>
  std::vector<T> per_world(int count, const Value& value) const {
    std::vector<T> values;
    for (int world = 0; world < worlds(); ++world) {
      for (int i = 0; i < count; ++i) values.push_back(value(world, i));
    }
    return values;
  }
  std::vector<double> noise(int count, double low = -1, double high = 1) {
    return per_world<double>(count, [&](int world, int) { return draw(world, low, high); });
  }

  // The instances are divided evenly among the parts from `first` to `last`.
  Primitive& add_primitive(const std::string& name, int count, Part first, Part last) {
    Primitive& primitive = mesh_.add_primitive(name, count * worlds());
    parts_[&primitive] = per_world<int>(
        count, [&](int world, int i) { return kParts * world + first + i * (last + 1 - first) / count; });
    return primitive;
  }

  void add_points() {
    Primitive& soft = add_primitive("soft", 2 * block_, kFirstBlock, kSecondBlock);
    Primitive& beads = add_primitive("beads", 3 * block_ / 2, kSecondBlock, kSecondBlock);
    Primitive& wall = add_primitive("wall", kFew, kWall, kWall);
    Primitive& bodies = add_primitive("bodies", 1, kAffine, kAffine);
    Primitive& hinges = add_primitive("hinges", 1, kHinged, kHinged);
    const auto lattice = [&](int world, int k) {
      const int i = k / 3 % block_;
      return std::array{i % sides_[0], i / sides_[0] % sides_[1], i / sides_[0] / sides_[1]}[k % 3] +
             0.2 * draw(world);
    };
    const auto near_identity = [&](int world, int k) { return (k % 4 == 0 ? 1 : 0) + 0.2 * draw(world); };
    targets_ = {&soft.add_data("x", kVector3, per_world<double>(6 * block_, lattice)),
                &beads.add_data("x", kVector3, noise(3 * (3 * block_ / 2))),
                &wall.add_data("x", kVector3, noise(3 * kFew)),
                &bodies.add_data("A", kMatrix3, per_world<double>(9, near_identity)),
                &bodies.add_data("t", kVector3, noise(3)),
                &hinges.add_data("angle", kScalar, noise(1))};
    const std::vector<int> owners = per_world<int>(kFew, [](int world, int) { return world; });
    std::vector<Domain*> members{&soft, &beads, &wall};
    for (const char* name : {"outer", "inner"}) {
      Primitive& points = add_primitive(name, kFew, kAffine, kAffine);
      const Connectivity& body = points.add_connectivity("body", bodies, 1, owners);
      points.add_computed(
          "x", gather(body, *targets_[3]) * points.add_constant("rest", kVector3, noise(3 * kFew)) +
                   gather(body, *targets_[4]));
      members.push_back(&points);
    }
    Primitive& hinged = add_primitive("hinged", kFew, kHinged, kHinged);
    const Matrix angle = gather(hinged.add_connectivity("body", hinges, 1, owners), *targets_[5]);
    hinged.add_computed("x", rotation(Matrix::vector({1, 2, 3}), angle[0]) *
                                 hinged.add_constant("rest", kVector3, noise(3 * kFew)));
    members.push_back(&hinged);
    for (Domain* member : members)
      member->add_constant("anchor", kVector3, noise(3 * member->count() / worlds()));
    points_ = &mesh_.add_union("points", members);
    points_->stack("x");
    points_->stack("anchor");
  }

  void add_energies() {
    minimizer_->add_energy(points_->add_computed(
        "inertia", squared_norm(points_->attribute("x") - points_->attribute("anchor")) / 3));
    // Each cell has the tet at its lowest corner and the one at its highest.
    std::vector<int> corners;
    const std::array strides{1, sides_[0], sides_[0] * sides_[1]};
    for (int node = 0; node < 2 * block_ * worlds(); ++node) {
      for (const int sign : {1, -1}) {
        const auto fits = [&](int axis) {
          return node / strides[axis] % sides_[axis] != (sign > 0 ? sides_[axis] - 1 : 0);
        };
        if (fits(0) && fits(1) && fits(2))
          corners.insert(corners.end(), {node, node + sign * strides[0], node + sign * strides[1],
                                         node + sign * strides[2]});
      }
    }
    Primitive& tets = mesh_.add_primitive("tets", count_of(corners) / 4);
    const int each = tets.count() / worlds();
    // Some worlds are stiff enough for the coarse level.
    const auto stiffness = [&](int world, int) {
      return (seeds_[world] % 2 == 0 ? 40 : 0.1) * draw(world, 1, 2);
    };
    const Matrix x = join(tets.add_connectivity("corners", *points_, 4, corners), points_->attribute("x"));
    Scope scope;
    scope.define("x", x);
    scope.define("k", tets.add_constant("k", kScalar, per_world<double>(each, stiffness)));
    scope.define("F", scope.evaluate("[x[1] - x[0], x[2] - x[0], x[3] - x[0]]"));
    scope.define("I", scope.evaluate("trace(transpose(F) * F)"));
    minimizer_->add_energy(
        tets.add_computed("energy", scope.evaluate("k * (I - 4 * log(1 + I) + (det(F)^2 - 1)^2 / 8)")));

    springs_ = &mesh_.add_dynamic_primitive("springs");
    ends_ = &springs_->add_connectivity("ends", *points_, 2);
    const Matrix ends = join(*ends_, points_->attribute("x"));
    minimizer_->add_energy(
        springs_->add_computed("energy", pow(squared_norm(row(ends, 0) - row(ends, 1)) + 0.1, 0.4)));
  }

  // Some worlds' held nodes get new goals, and the poisoned ones get their poison.
  void disturb(int round) {
    std::vector<double> x = evaluator_.read(*targets_[0]);
    std::vector<double> goals = x;
    travels_ = false;
    for (int world = 0; world < worlds(); ++world) {
      const int first = 6 * block_ * world;
      if (round == kPoisonedRound && is_poisoned(seeds_[world]))
        x[first + 3 * block_] = seeds_[world] % 2 == 0 ? kInfinity : std::nan("");
      if (pick(world, 3) > 0) continue;
      goals[first] += 0.1 * draw(world);
      travels_ = true;
    }
    targets_[0]->set(x);
    goals_.upload(goals);
  }

  // Worlds take turns to give their springs, which are few in some and very many in others.
  void connect_springs() {
    std::vector<std::vector<int>> lists(worlds());
    for (int world = 0; world < worlds(); ++world) {
      const int members = count_of(points_->members());
      const auto point = [&](int member) {
        const int each = points_->members()[member]->count() / worlds();
        return points_->offset(member) + each * world + pick(world, each);
      };
      const int hub = pick(world, members);
      const int count = std::array{0, 3, 30, 700}[pick(world, 4)];
      for (int k = 0; k < count; ++k) {
        lists[world].push_back(point(hub));
        lists[world].push_back(point(count == 30 ? hub : pick(world, members)));
      }
    }
    std::vector<int> ends;
    for (int k = 0; k < 2 * 700; k += 2) {
      for (const std::vector<int>& list : lists) {
        if (k < count_of(list)) ends.insert(ends.end(), {list[k], list[k + 1]});
      }
    }
    springs_->resize(count_of(ends) / 2);
    ends_->set(ends);
  }

  Plans draw_plans(int round) {
    const std::vector<int> root_of = download(device_, partition_.islands().root_of, partition_.parts());
    const std::vector<std::uint8_t> none(root_of.size());
    Plans plans{none, none, none, std::vector<LinearTask>(none.size()), std::vector<double>(none.size())};
    for (int world = 0; world < worlds(); ++world) {
      const bool is_last = round + 1 == kRounds;
      const bool sleeps = !is_last && pick(world, 5) == 0;
      const bool has_step = std::exchange(was_awake_[world], 0) != 0;
      const bool is_sick = is_poisoned(seeds_[world]) && round >= kPoisonedRound;
      for (int p = kParts * world; p < kParts * (world + 1); ++p) {
        if (p % kParts == kWall) continue;
        const int root = root_of[p];
        if (root == p && !sleeps && (is_sick || is_last || pick(world, 6) > 0)) {
          (pick(world, 3) == 0 ? plans.stale : plans.fresh)[p] = 1;
          plans.tasks[p] = {pick(world, 2) == 0 ? 1e-3 : 1e-7, pick(world, 2) == 0 && has_step,
                            pick(world, 2) == 0};
          plans.lengths[p] = is_sick ? 0 : draw(world, 0.002, 0.02);
          plans.loosest = std::max(plans.loosest, plans.tasks[p].tolerance);
          ++plans.awake_islands;
          was_awake_[world] = 1;
        }
        plans.fresh[p] = plans.fresh[root];
        plans.stale[p] = plans.stale[root];
        plans.awake[p] = plans.fresh[p] + plans.stale[p];
        plans.lengths[p] = plans.lengths[root];
        plans.some_asleep = plans.some_asleep || plans.awake[p] == 0;
      }
    }
    return plans;
  }

  void solve(const Plans& plans) {
    const Buffer<LinearTask> tasks(device_, plans.tasks);
    Buffer<LinearReport> reports(device_, std::vector<LinearReport>(plans.tasks.size(), {0, 0, true}));
    const NodeVectors nodes = minimizer_->nodes();
    std::vector<double> weights;
    const std::vector<int> part_of = download(device_, nodes.part_of, nodes.matrix.size);
    for (const std::uint8_t held : download(device_, nodes.held, nodes.matrix.size))
      weights.push_back(held == 0 && plans.awake[part_of[weights.size()]] != 0 ? 100 : 0);
    const Buffer<double> force_weights(device_, weights);
    minimizer_->aim();
    minimizer_->pull(travels_);
    minimizer_->solve_islands({{plans.loosest}, tasks.data(), reports.data(), force_weights.data()});
    std::vector<double> numbers;
    std::vector<double> converged;
    for (const LinearReport& report : reports.download()) {
      numbers.insert(numbers.end(), {1.0 * report.iterations, report.residual, report.force});
      converged.push_back(report.converged ? 1 : 0);
    }
    note("reports", numbers);
    note("converged", converged);
    note_dofs("step", minimizer_->step());
  }

  // By part.
  std::vector<double> energies() {
    PartEnergies energies = minimizer_->measure_energies();
    const int parts = partition_.parts();
    const std::vector<int> starts = download(device_, energies.runs.starts, parts + 1);
    const std::vector<EnergyTotal> by_run = download(device_, energies.by_run, energies.runs.count);
    const std::vector<EnergyTotal> dynamic =
        download(device_, energies.dynamic, energies.shared_sums < 0 ? parts : energies.shared_sums);
    const std::vector<int> root_of = download(device_, energies.root_of, parts);
    energies = {
        {nullptr, starts.data(), 0}, by_run.data(), dynamic.data(), energies.shared_sums, root_of.data()};
    std::vector<double> values(parts);
    for (int part = 0; part < parts; ++part) values[part] = energies.of(part).value;
    return values;
  }

  // Gives each world that is awake its share.
  void note(const std::string& name, std::span<const double> values) {
    const std::size_t each = values.size() / worlds();
    for (int world = 0; world < worlds(); ++world) {
      if (was_awake_[world] != 0)
        std::ranges::copy(values.subspan(each * world, each), std::back_inserter(records_[world][name]));
    }
  }

  void note_dofs(const std::string& name, std::span<const double> values) {
    for (const Attribute* target : targets_) {
      note(name, values.first(target->size()));
      values = values.subspan(target->size());
    }
  }

  Device& device_;
  Scene scene_{device_};
  Mesh& mesh_ = scene_.add_mesh("mesh");
  Evaluator evaluator_;
  std::array<int, 3> sides_;
  int block_;
  std::vector<int> seeds_;
  Partition partition_;
  std::vector<Record> records_;
  std::vector<std::uint8_t> was_awake_;
  std::vector<std::mt19937> randoms_;
  std::map<const Domain*, std::vector<int>> parts_;
  std::vector<Attribute*> targets_;
  PrimitiveUnion* points_ = nullptr;
  Primitive* springs_ = nullptr;
  Connectivity* ends_ = nullptr;
  Buffer<double> goals_{device_};
  bool travels_ = false;
  std::unique_ptr<Minimizer> minimizer_;
};

class Batches : public OnDevice {
 protected:
  // Compares the first five worlds of a batch, and the last five, with each of them alone.
  void compare(std::array<int, 3> sides, int worlds) {
    std::vector<int> seeds(worlds);
    std::iota(seeds.begin(), seeds.end(), 10 * sides[0]);
    Batch batch(jit, sides, seeds);
    for (int round = 0; round < Batch::kRounds; ++round) batch.iterate(round);
    for (int world = 0; world < worlds; ++world) {
      const bool is_poisoned = Batch::is_poisoned(seeds[world]);
      const std::vector<double>& converged = batch.record(world).at("converged");
      EXPECT_TRUE(is_poisoned || std::ranges::min(converged) == 1) << "in world " << world;
      if (world >= 5 && world < worlds - 5) continue;
      Batch alone(jit, sides, {seeds[world]});
      for (int round = 0; round < Batch::kRounds; ++round) alone.iterate(round);
      for (const auto& [name, values] : batch.record(world))
        EXPECT_TRUE(same_bits(values, alone.record(0).at(name)))
            << "in the " << name << " of world " << world;
      const std::optional<NotFiniteError> fault = batch.find_fault(world);
      ASSERT_EQ(fault.has_value(), is_poisoned) << "in world " << world;
      if (!fault) continue;
      // A step of length 0 keeps the poison from spreading, so it is where it was put.
      const int block = sides[0] * sides[1] * sides[2];
      EXPECT_EQ(fault->attribute->name(), "inertia");
      EXPECT_EQ(fault->instance, (2 * world + 1) * block);
      const auto is_bad = [](double x) { return !is_finite(x); };
      EXPECT_LE(std::ranges::count_if(batch.record(world).at("values"), is_bad), Batch::kRounds);
    }
  }

  // NaNs count as equal.
  static testing::AssertionResult same_bits(std::span<const double> actual,
                                            std::span<const double> expected) {
    if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (std::bit_cast<Key>(actual[i]) == std::bit_cast<Key>(expected[i]) ||
          (std::isnan(actual[i]) && std::isnan(expected[i])))
        continue;
      return testing::AssertionFailure() << "entry " << i << " of " << actual.size() << ", " << expected[i]
                                         << ", is off by " << actual[i] - expected[i];
    }
    return testing::AssertionSuccess();
  }
};

YASPS_ON_EVERY_BACKEND(WorldsApart, Batches);

// The rows of a block are too few for an aggregate.
TEST_P(WorldsApart, TinyWorldsAreAsIfAlone) { compare({2, 2, 2}, 150); }

// Several worlds share a chunk. On a GPU they are more than can be solved at once.
TEST_P(WorldsApart, SmallWorldsAreAsIfAlone) { compare({5, 5, 7}, device->is_cuda() ? 900 : 23); }

// Each block takes several chunks, and has a copy in single precision.
TEST_P(WorldsApart, LargeWorldsAreAsIfAlone) { compare({9, 10, 17}, 7); }

// Its value is finite, and its gradient or its Hessian is not.
TEST_P(WorldsApart, AFaultIsFoundOnlyInTheChosenParts) {
  for (const bool is_dynamic : {false, true}) {
    Scene scene(*device);
    Mesh& mesh = scene.add_mesh("mesh");
    Evaluator evaluator(scene, jit);
    Primitive& beads = mesh.add_primitive("beads", 9);
    Attribute& x = beads.add_data("x", kScalar, std::vector<double>{0, 1, 1, 0, 1, 2, 0, 0, 1});
    Primitive& links = is_dynamic ? mesh.add_dynamic_primitive("links") : mesh.add_primitive("links", 6);
    if (is_dynamic) links.resize(6);
    const Matrix ends =
        join(links.add_connectivity("ends", beads, 2, std::vector{0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8}), x);
    Partition partition(*device, std::vector(3, Role::free), std::vector{0, 1, 2});
    Minimizer minimizer(evaluator, {&x});
    minimizer.add_energy(links.add_computed("energy", pow(ends[1] - ends[0], 1.25)));
    minimizer.divide(partition, {{&x, {0, 0, 0, 1, 1, 1, 2, 2, 2}}});
    minimizer.assemble();
    const auto instance = [&](const std::vector<std::uint8_t>& parts) {
      const auto fault = minimizer.find_fault(Buffer<std::uint8_t>(*device, parts).data());
      return fault && fault->in_derivatives ? fault->instance : -1;
    };
    EXPECT_EQ(instance({1, 1, 1}), 1);
    EXPECT_EQ(instance({0, 1, 0}), -1);
    EXPECT_EQ(instance({0, 1, 1}), 4);
  }
}

}  // namespace yasps
