#include "engine/geometry/tetrahedralize.h"

#define TETLIBRARY
#include <sys/wait.h>
#include <tetgen.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>

#include "engine/base/error.h"
#include "engine/base/files.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

constexpr unsigned kTimeLimitSeconds = 600;

template <class T>
std::string bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// TetGen fills cavities too, and gives each enclosed region a number.
std::vector<Tet> solid_tets(const tetgenio& out, const SimplexMesh& surface) {
  const std::span points(reinterpret_cast<const Vec3*>(out.pointlist), out.numberofpoints);
  const std::span all(reinterpret_cast<const Tet*>(out.tetrahedronlist), out.numberoftetrahedra);
  std::map<double, Tet> largest;
  for (std::size_t t = 0; t < all.size(); ++t) {
    Tet& sample = largest.try_emplace(out.tetrahedronattributelist[t], all[t]).first->second;
    if (signed_volume(points, all[t]) > signed_volume(points, sample)) sample = all[t];
  }
  std::erase_if(largest, [&](const auto& region) {
    const Tet& t = region.second;
    return winding_number(surface.vertices, surface.triangles,
                          (points[t[0]] + points[t[1]] + points[t[2]] + points[t[3]]) / 4) < 0.5;
  });
  std::vector<Tet> tets;
  for (std::size_t t = 0; t < all.size(); ++t) {
    if (largest.contains(out.tetrahedronattributelist[t])) tets.push_back(all[t]);
  }
  return tets;
}

// Returns the count of vertices, the vertices and the tets, as bytes. tetgenio frees the arrays.
std::string run_tetgen(const SimplexMesh& surface, std::string switches) {
  tetgenio in;
  tetgenio out;
  in.numberofpoints = count_of(surface.vertices);
  in.pointlist = new REAL[3 * surface.vertices.size()];
  std::ranges::copy(flat(surface.vertices), in.pointlist);
  in.numberoffacets = count_of(surface.triangles);
  in.facetlist = new tetgenio::facet[surface.triangles.size()];
  for (int f = 0; f < in.numberoffacets; ++f) {
    const auto [a, b, c] = surface.triangles[f];
    in.facetlist[f] = {new tetgenio::polygon[1]{{new int[3]{a, b, c}, 3}}, 1, nullptr, 0};
  }
  ::tetrahedralize(switches.data(), &in, &out);
  return bytes_of<int>({&out.numberofpoints, 1}) +
         bytes_of<double>({out.pointlist, 3UL * out.numberofpoints}) +
         bytes_of(flat(solid_tets(out, surface)));
}

std::string run_isolated(const SimplexMesh& surface, const std::string& switches,
                         const std::filesystem::path& scratch) {
  const TemporaryFolder folder(scratch);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start TetGen");
  if (child == 0) {
    alarm(kTimeLimitSeconds);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    try {
      write_file_atomically(folder.path() / "tets", run_tetgen(surface, switches));
    } catch (...) {  // the missing file tells the parent
    }
    raise(SIGKILL);  // the child must not run the parent's exit handlers
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (auto bytes = read_file(folder.path() / "tets")) return *bytes;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw ModelError("TetGen did not finish in ", kTimeLimitSeconds,
                     " s; relax the `tetrahedralize` options");
  }
  throw ModelError(
      "TetGen could not fill the surface; it probably crosses itself or has coinciding vertices, so repair "
      "the mesh");
}

}  // namespace

SimplexMesh tetrahedralize(const SimplexMesh& surface, const TetOptions& options, const DiskCache& cache) {
  // p: a surface; A: number the regions; M: merge nothing; J: keep every vertex; Y: do not split the surface.
  std::string switches = options.keep_surface ? "pAMJQY" : "pAMJQ";
  if (options.quality > 0) switches += "q" + exact_decimal(options.quality);
  if (options.max_volume > 0) switches += "a" + exact_decimal(options.max_volume);
  const std::string recipe = text(switches, " ", surface.vertices.size(), " ") +
                             bytes_of(flat(surface.vertices)) + bytes_of(flat(surface.triangles));
  const std::string bytes =
      cache.fetch("tets", recipe, [&] { return run_isolated(surface, switches, cache.writable_folder()); });

  int count = 0;
  std::memcpy(&count, bytes.data(), sizeof(count));
  SimplexMesh solid;
  solid.groups = surface.groups;
  solid.vertices.resize(count);
  const std::size_t tets_at = sizeof(count) + count * sizeof(Vec3);
  solid.tets.resize((bytes.size() - tets_at) / sizeof(Tet));
  if (solid.tets.empty()) throw ModelError("the surface encloses no volume");
  std::memcpy(static_cast<void*>(solid.vertices.data()), bytes.data() + sizeof(count), count * sizeof(Vec3));
  std::memcpy(solid.tets.data(), bytes.data() + tets_at, solid.tets.size() * sizeof(Tet));
  return solid;
}

}  // namespace yasps
