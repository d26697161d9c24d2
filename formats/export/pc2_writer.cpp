#include "formats/export/pc2_writer.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/geometry/topology.h"
#include "formats/animation/cache_files.h"
#include "formats/export/obj_writer.h"

namespace yasps {
namespace {

// The surface with only the vertices that its cells use; its slots are their places among the surface's own.
// Blender drops the others from an OBJ file, and would then refuse the cache.
Surface without_unused_vertices(Surface surface) {
  std::vector<int> corners = surface.points;
  for (const std::span<const int> cells : {flat(surface.triangles), flat(surface.edges)})
    corners.insert(corners.end(), cells.begin(), cells.end());
  surface.slots = used_vertices(corners);
  const auto renumber = [&](std::span<int> cell) {
    for (int& v : cell) v = lower_bound_index(surface.slots.data(), 0, count_of(surface.slots), v);
  };
  std::ranges::for_each(surface.triangles, renumber);
  std::ranges::for_each(surface.edges, renumber);
  renumber(surface.points);
  return surface;
}

void write_pc2(OutputFile& file, const SurfaceMotion& motion, std::span<const int> vertices) {
  // Samples must be evenly spaced. A run that was resumed with other outputs has gaps, which are filled by
  // lines.
  const std::span<const int> frames = motion.frames;
  int step = 0;
  for (const int frame : frames) step = std::gcd(step, frame - frames[0]);
  step = std::max(step, 1);
  file.append(Pc2Header{count_of(vertices), static_cast<float>(frames[0]), static_cast<float>(step),
                        (frames.back() - frames[0]) / step + 1}
                  .bytes());
  std::vector<Vec3> before;
  for (std::size_t sample = 0; sample < frames.size(); ++sample) {
    const std::vector<Vec3> all = motion.at(sample);
    std::vector<Vec3> now;
    for (const int v : vertices) now.push_back(all[v]);
    for (int left = sample == 0 ? 0 : (frames[sample] - frames[sample - 1]) / step; left > 1; --left) {
      for (std::size_t v = 0; v < now.size(); ++v) before[v] += (now[v] - before[v]) / left;
      file.append(single_bytes(before));
    }
    file.append(single_bytes(now));
    before = std::move(now);
  }
}

}  // namespace

std::vector<std::string> body_file_names(std::span<const Surface> surfaces) {
  constexpr std::size_t kMostLetters = 100;
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const Surface& surface : surfaces) {
    std::string plain = std::string(kBodyFilePrefix) + surface.name.substr(0, kMostLetters);
    std::ranges::replace_if(
        plain, [](char c) { return !is_ascii_letter(c) && !is_ascii_digit(c) && c != '.' && c != '-'; }, '_');
    std::string& name = names.emplace_back(plain);
    while (!taken.insert(lower_case(name)).second) name += text("_", names.size());
  }
  return names;
}

void write_pc2_files(const std::filesystem::path& folder, MotionSpool& spool) {
  const std::vector<std::string> names = body_file_names(spool.surfaces());
  for (std::size_t s = 0; s < names.size() && !spool.frames().empty(); ++s) {
    const SurfaceMotion motion = spool.read(s);
    const Surface alone = without_unused_vertices(spool.surfaces()[s]);
    write_file_atomically(folder / (names[s] + ".obj"), obj_text({&alone, 1}, motion.at(0)));
    if (alone.moves)
      write_file_atomically(folder / (names[s] + ".pc2"),
                            [&](OutputFile& file) { write_pc2(file, motion, alone.slots); });
  }
}

}  // namespace yasps
