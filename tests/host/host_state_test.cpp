// The engine as a guest in another program, whose signals, random numbers and locale are not its to change or
// to rely on.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <future>
#include <thread>

#include "engine/base/bytes.h"
#include "engine/base/child_process.h"
#include "engine/base/files.h"
#include "engine/base/process.h"
#include "engine/base/shared_library.h"
#include "engine/geometry/generators.h"
#include "engine/geometry/tetrahedralize.h"
#include "engine/geometry/topology.h"
#include "engine/linear/graph_partitioner.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

std::atomic<int> handled_signals = 0;

// The host's way with one signal, until the end of the scope.
class HostAction {
 public:
  HostAction(int signal, void (*handler)(int), int flags = 0) : signal_(signal) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaddset(&action.sa_mask, SIGUSR2);
    sigaction(signal, &action, &before_);
    sigaction(signal, nullptr, &set_);
  }
  explicit HostAction(int signal)
      : HostAction(
            signal, [](int) { ++handled_signals; }, SA_ONSTACK) {}
  ~HostAction() { sigaction(signal_, &before_, nullptr); }

  bool is_unchanged() const {
    struct sigaction now {};
    sigaction(signal_, nullptr, &now);
    return now.sa_handler == set_.sa_handler && now.sa_flags == set_.sa_flags &&
           sigismember(&now.sa_mask, SIGUSR2) == 1;
  }

 private:
  int signal_;
  struct sigaction before_ {};
  struct sigaction set_ {};
};

// Both C's locale and C++'s write 1.000,5 until the end of the scope.
class GermanLocale {
 public:
  GermanLocale() {
    const ProcessResult made =
        run_process({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder_.path() / "de_DE"});
    if (!made.succeeded) throw std::runtime_error("localedef needs the package `locales`: " + made.output);
    setenv("LOCPATH", folder_.path().c_str(), 1);
    std::locale::global(std::locale("de_DE"));
    unsetenv("LOCPATH");
  }
  ~GermanLocale() { std::locale::global(std::locale::classic()); }

 private:
  TemporaryFolder folder_;
};

// Cliques of ten vertices, each joined to the next by one edge. The best parts are the cliques.
struct CliqueChain {
  static constexpr int kSize = 10;

  explicit CliqueChain(int cliques) : cliques(cliques) {
    for (int v = 0; v < cliques * kSize; ++v) {
      const int first = std::max(v / kSize * kSize - (v % kSize == 0 ? 1 : 0), 0);
      const int end = std::min((v / kSize + 1) * kSize + (v % kSize == kSize - 1 ? 1 : 0), cliques * kSize);
      for (int other = first; other < end; ++other) {
        if (other != v) edges.push_back(other);
      }
      starts.push_back(count_of(edges));
    }
  }

  // The edges between parts.
  int cut(GraphPartitioner& partitioner) const {
    const std::vector<int> part = partitioner.partition(starts, edges, cliques);
    int ends = 0;
    for (int v = 0; v < count_of(part); ++v) {
      for (int k = starts[v]; k < starts[v + 1]; ++k) ends += part[v] == part[edges[k]] ? 0 : 1;
    }
    return ends / 2;
  }

  int cliques;
  std::vector<int> starts{0};
  std::vector<int> edges;
};

SimplexMesh unit_cube_surface() {
  const SimplexMesh box = make_box({1, 1, 1}, {1, 1, 1});
  return {box.vertices, {}, boundary_triangles(box.tets)};
}

double largest_tet(const SimplexMesh& solid) {
  double largest = 0;
  for (const Tet& tet : solid.tets) largest = std::max(largest, signed_volume(solid.vertices, tet));
  return largest;
}

// TetGen, METIS and the compiler all have work to do for it. A backward Euler step from rest falls by g dt^2.
constexpr const char* kFallingBall = R"(
time: {dt: 0.0125, integrator: implicit_euler}
bodies:
  ball:
    mesh: {sphere: {radius: 0.5, subdivisions: 2}, tetrahedralize: {quality: 1.5, max_volume: 0.0025}}
    parameterization: soft
    energies: {stable_neo_hookean: {young: 12345.5, poisson: 0.25}}
)";
constexpr double kFirstFall = kG * 0.0125 * 0.0125;

double fall_of_ball(Backend backend, const DiskCache& cache) {
  const std::unique_ptr<Device> device = open_device(backend);
  Jit jit(*device, cache);
  Simulation simulation(parse_scene(kFallingBall), jit);
  const double before = simulation.frame().positions[0].y;
  simulation.advance();
  return before - simulation.frame().positions[0].y;
}

std::string ask(ChildProcess& child, const std::string& request) {
  child.request(request);
  const ChildProcess::Answer answer = child.await_answer();
  return answer.outcome == ChildProcess::Outcome::answered ? answer.bytes : "no answer";
}

}  // namespace

YASPS_ON_EVERY_BACKEND(Hosts, testing::TestWithParam<Backend>);

// With a cold cache, so that everything is made under these conditions.
TEST_P(Hosts, KeepTheirHandlersRandomNumbersAndLocale) {
  const HostAction actions[] = {HostAction(SIGTERM), HostAction(SIGINT), HostAction(SIGABRT),
                                HostAction(SIGXFSZ), HostAction(SIGCHLD, SIG_IGN)};
  const GermanLocale locale;
  const TemporaryFolder cache;
  std::srand(5);
  const int first = std::rand();
  std::srand(5);
  EXPECT_NEAR(fall_of_ball(GetParam(), DiskCache(cache.path())), kFirstFall, 1e-9);
  EXPECT_EQ(std::rand(), first);
  for (const HostAction& action : actions) EXPECT_TRUE(action.is_unchanged());
  EXPECT_EQ(std::to_string(0.5), "0,500000");
  EXPECT_EQ(std::locale().name(), "de_DE");
}

TEST(Host, GetsItsSignalsAndRandomNumbersWhileMetisRuns) {
  const HostAction action(SIGTERM);
  handled_signals = 0;
  std::srand(5);
  std::future<void> work = std::async(std::launch::async, [] {
    const CliqueChain graph(8);
    for (int child = 0; child < 10; ++child) {
      GraphPartitioner partitioner;
      for (int call = 0; call < 20; ++call) EXPECT_EQ(graph.cut(partitioner), 7);
    }
  });
  int rounds = 0;
  unsigned drawn = 0;
  const auto draw = [] {
    unsigned sum = 0;
    for (int k = 0; k < 1000; ++k) sum += std::rand();
    return sum;
  };
  for (; work.wait_for(std::chrono::seconds(0)) != std::future_status::ready; ++rounds) {
    std::raise(SIGTERM);
    drawn += draw();
  }
  work.get();
  EXPECT_EQ(handled_signals, rounds);
  EXPECT_TRUE(action.is_unchanged());
  std::srand(5);
  for (int round = 0; round < rounds; ++round) drawn -= draw();
  EXPECT_EQ(drawn, 0U);
}

TEST(Host, LocaleChangesNoTextAndNoMesh) {
  const TemporaryFolder plain;
  const TemporaryFolder german;
  const TetOptions options{.quality = 1.5, .max_volume = 0.0125, .keep_surface = false};
  const SimplexMesh expected = tetrahedralize(unit_cube_surface(), options, DiskCache(plain.path()));
  const std::string hash = content_hash("abc");
  const GermanLocale locale;
  EXPECT_EQ(text(1234.5, " ", 1234567), "1234.5 1234567");
  EXPECT_EQ(lower_case("\xC3\x84Z"), "\xC3\x84z");
  EXPECT_EQ(content_hash("abc"), hash);
  const SimplexMesh solid = tetrahedralize(unit_cube_surface(), options, DiskCache(german.path()));
  EXPECT_EQ(solid.tets, expected.tets);
  EXPECT_GE(solid.tets.size(), 1 / options.max_volume);
}

TEST(Host, IsNotServedAMeshThatWasMadeInAnUnknownLocale) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  const SimplexMesh surface = unit_cube_surface();
  // The recipe and the result of a TetGen that read 0.0125 as 0.
  const SimplexMesh coarse = make_box({1, 1, 1}, {1, 1, 1});
  cache.fetch(
      "tets", "pAMJQq2a0.0125 8 " + bytes_of(flat(surface.vertices)) + bytes_of(flat(surface.triangles)),
      [&] {
        return bytes_of<int>(std::array{8}) + bytes_of(flat(coarse.vertices)) + bytes_of(flat(coarse.tets));
      });
  const TetOptions options{.max_volume = 0.0125, .keep_surface = false};
  EXPECT_LT(largest_tet(tetrahedralize(surface, options, cache)), largest_tet(coarse) / 4);
}

TEST(Host, ThatIgnoresItsChildrenStillLearnsOfFailures) {
  const HostAction action(SIGCHLD, SIG_IGN);
  EXPECT_TRUE(run_process({"true"}).succeeded);
  EXPECT_FALSE(run_process({"false"}).succeeded);
  EXPECT_FALSE(run_process({"sh", "-c", "kill -KILL $$"}).succeeded);
  EXPECT_EQ(run_process({"printf", "%s|", "a b", "$HOME", ""}).output, "a b|$HOME||");
  EXPECT_TRUE(
      fails_with<std::system_error>([] { run_process({"yasps-absent"}); }, {"cannot run yasps-absent"}));
  const TemporaryFolder folder;
  EXPECT_TRUE(fails_with<std::runtime_error>(
      [&] { open_device(Backend::cpu)->compile("#error wrong", folder.path()); },
      {"failed", "#error wrong"}));
  ChildProcess child("a test", [](std::string_view) -> std::string { throw std::runtime_error("wrong"); });
  EXPECT_EQ(ask(child, ""), "no answer");
}

TEST(Host, CanBeASharedModule) {
  const SharedLibrary module(binary_folder() / "yasps-test-module.so");
  EXPECT_NEAR(module.find<double(const char*)>("first_fall")(kFallingBall), kFirstFall, 1e-9);
}

TEST(ChildProcess, HasNoHandlerAndNoFileOfItsParent) {
  const HostAction action(SIGABRT);
  const Descriptor file(fcntl(STDERR_FILENO, F_DUPFD, 50));
  ChildProcess child("a test", [&](std::string_view request) {
    if (request == "file") return text(fcntl(file.number(), F_GETFD));
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::raise(request == "abort" ? SIGABRT : SIGTERM);
    return std::string("alive");
  });
  EXPECT_EQ(ask(child, "file"), "-1");
  // A batch system sends this to every process of a job, and it is for the parent to act on.
  EXPECT_EQ(ask(child, "terminate"), "alive");
  EXPECT_EQ(ask(child, "abort"), "no answer");
  EXPECT_EQ(ask(child, "file"), "no answer");
}

TEST(ChildProcess, PassesOnLongMessagesAndWantOfMemory) {
  ChildProcess child("a test", [](std::string_view request) {
    if (request.empty()) throw std::bad_alloc();
    return std::string(request.rbegin(), request.rend());
  });
  const std::string filler(3'000'000, 'x');
  EXPECT_TRUE(ask(child, "ab" + filler) == filler + "ba");
  EXPECT_THROW(ask(child, ""), std::bad_alloc);
}

// Outside the classic locale, making a stream takes a lock.
TEST(ChildProcess, WorksThoughAnotherThreadHeldALockAtTheFork) {
  const GermanLocale locale;
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) const std::locale copy;
  });
  for (int round = 0; round < 30; ++round) {
    ChildProcess child("a test", [](std::string_view) { return text(0.5, " ", std::to_string(0.5)); });
    ASSERT_EQ(ask(child, ""), "0.5 0.500000");
  }
}

TEST(ChildProcess, ThatDoesNoWorkIsGivenUp) {
  ChildProcess child("a test", [](std::string_view) { return text(pause()); });
  child.request("");
  EXPECT_EQ(child.await_answer(std::nullopt, std::chrono::milliseconds(150)).outcome,
            ChildProcess::Outcome::failed);
}

TEST(ChildProcess, ThatNeverAnswersIsEndedAtTheLimit) {
  ChildProcess child("a test", [](std::string_view request) {
    while (request == "hang") pause();
    return text(getpid());
  });
  const pid_t number = std::stoi(ask(child, "number"));
  child.request("hang");
  EXPECT_EQ(child.await_answer(std::chrono::milliseconds(1)).outcome, ChildProcess::Outcome::timed_out);
  EXPECT_EQ(waitpid(number, nullptr, WNOHANG), -1);
}

}  // namespace yasps
