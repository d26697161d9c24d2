#include "tests/support/fixtures.h"

#include <algorithm>
#include <cstdlib>

#include "formats/scene/scene_reader.h"

namespace yasps {
namespace {

std::filesystem::path folder_from(const char* variable, const char* fallback) {
  const char* value = std::getenv(variable);
  return value == nullptr ? fallback : value;
}

bool pierces(Vec3 p, Vec3 q, Vec3 a, Vec3 b, Vec3 c) {
  // Volumes within round-off of zero have no sign, so that flat neighbours do not count.
  const auto side = [](Vec3 u, Vec3 v, Vec3 w, Vec3 x) {
    const double volume = signed_volume(u, v, w, x);
    return std::fabs(volume) < 1e-13 * norm(v - u) * norm(w - u) * norm(x - u) ? 0 : (volume > 0 ? 1 : -1);
  };
  if (side(a, b, c, p) * side(a, b, c, q) >= 0) return false;
  // Where the edge all but lies in the plane, this point is vague, but it is still one of the edge's.
  const double before = signed_volume(a, b, c, p);
  const Vec3 point = p + before / (before - signed_volume(a, b, c, q)) * (q - p);
  const Vec3 normal = cross(b - a, c - a);
  const auto is_within = [&](Vec3 from, Vec3 to) {
    return dot(cross(to - from, point - from), normal) >= -1e-13 * squared_norm(normal);
  };
  return is_within(a, b) && is_within(b, c) && is_within(c, a);
}

}  // namespace

std::filesystem::path source_folder() { return folder_from("YASPS_SOURCE_DIR", YASPS_SOURCE_DIR); }
std::filesystem::path binary_folder() { return folder_from("YASPS_BINARY_DIR", YASPS_BINARY_DIR); }

std::vector<Backend> available_backends() {
  // The answer takes a trial kernel, and every suite asks.
  static const bool usable = cuda_unavailable_reason().empty();
  if (usable) return {Backend::cpu, Backend::cuda};
  return {Backend::cpu};
}

std::string backend_name(const testing::TestParamInfo<Backend>& info) { return name_of(info.param); }

std::vector<double> OnDevice::random_values(std::size_t count) {
  std::vector<double> values(count);
  for (double& value : values) value = uniform();
  return values;
}

std::unique_ptr<Simulation> OnDevice::build(const std::string& yaml,
                                            const std::vector<std::string>& overrides) {
  return std::make_unique<Simulation>(parse_scene(yaml, overrides, source_folder() / "scenes"), jit,
                                      [this](const std::string& message) { warnings.push_back(message); });
}

std::vector<Frame> OnDevice::simulate(const std::string& yaml, int frames,
                                      const std::vector<std::string>& overrides) {
  return simulate(*build(yaml, overrides), frames);
}

std::vector<Frame> OnDevice::simulate(Simulation& simulation, int frames) const {
  const std::vector<Surface> surfaces = simulation.surfaces();
  std::vector<Frame> result{simulation.frame()};
  for (int frame = 1; frame <= frames; ++frame) {
    simulation.advance();
    result.push_back(simulation.frame());
    if (crossings_allowed || (frames - frame) % (1 + frames / 10) != 0) continue;
    EXPECT_EQ(count_crossings(surfaces, result.back().positions), 0) << "in frame " << frame;
  }
  EXPECT_EQ(simulation.totals().unconverged_steps, 0);
  return result;
}

const BodyState& body(const Frame& frame, const std::string& name) {
  const auto found = std::ranges::find(frame.bodies, name, &BodyState::name);
  if (found == frame.bodies.end()) throw std::logic_error("no body " + name);
  return *found;
}

int count_crossings(std::span<const Surface> surfaces, std::span<const Vec3> positions) {
  struct Piece {
    Bounds box;
    Triangle slots;  // an edge repeats its end
  };
  std::vector<Piece> pieces;
  for (const Surface& surface : surfaces) {
    std::vector<Triangle> cells = surface.triangles;
    for (const auto& [a, b] : surface.edges) cells.push_back({a, b, b});
    for (const auto& [a, b, c] : cells) {
      const Triangle slots{surface.slots[a], surface.slots[b], surface.slots[c]};
      pieces.push_back(
          {bounds_of(std::array{positions[slots[0]], positions[slots[1]], positions[slots[2]]}), slots});
    }
  }
  std::sort(pieces.begin(), pieces.end(),
            [](const Piece& a, const Piece& b) { return a.box.low.x < b.box.low.x; });
  int crossings = 0;
  const Piece* end = pieces.data() + pieces.size();
  for (const Piece* a = pieces.data(); a != end; ++a) {
    for (const Piece* b = a + 1; b != end && b->box.low.x <= a->box.high.x; ++b) {
      if (a->box.low.y > b->box.high.y || b->box.low.y > a->box.high.y || a->box.low.z > b->box.high.z ||
          b->box.low.z > a->box.high.z)
        continue;
      if (std::ranges::find_first_of(a->slots, b->slots) != a->slots.end()) continue;
      for (int k = 0; k < 6; ++k) {
        const Triangle& sides = k < 3 ? a->slots : b->slots;
        const Triangle& face = k < 3 ? b->slots : a->slots;
        crossings += pierces(positions[sides[k % 3]], positions[sides[(k + 1) % 3]], positions[face[0]],
                             positions[face[1]], positions[face[2]])
                         ? 1
                         : 0;
      }
    }
  }
  return crossings;
}

testing::AssertionResult near(Vec3 actual, Vec3 expected, double tolerance) {
  if (norm(actual - expected) <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << text_of(actual) << " is " << norm(actual - expected) << " from "
                                     << text_of(expected);
}

testing::AssertionResult near(std::span<const double> actual, std::span<const double> expected,
                              double tolerance) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!(std::fabs(actual[i] - expected[i]) <= tolerance))
      return testing::AssertionFailure() << "entry " << i << " is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult mentions(const std::string& message, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (message.find(part) == std::string::npos)
      return testing::AssertionFailure() << "'" << part << "' is not in: " << message;
  }
  return testing::AssertionSuccess();
}

}  // namespace yasps
