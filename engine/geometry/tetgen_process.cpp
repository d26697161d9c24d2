#include "engine/geometry/tetgen_process.h"

#define TETLIBRARY
#include <sys/prctl.h>
#include <sys/wait.h>
#include <tetgen.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <system_error>

#include "engine/base/bytes.h"
#include "engine/base/error.h"
#include "engine/base/files.h"
#include "engine/geometry/shells.h"

namespace yasps {
namespace {

constexpr unsigned kTimeLimitSeconds = 600;

// TetGen fills cavities too, and gives each enclosed region a number.
std::vector<Tet> solid_tets(const tetgenio& out, const SimplexMesh& surface) {
  const std::span points(reinterpret_cast<const Vec3*>(out.pointlist), out.numberofpoints);
  const std::span all(reinterpret_cast<const Tet*>(out.tetrahedronlist), out.numberoftetrahedra);
  std::map<double, Tet> largest;
  for (std::size_t t = 0; t < all.size(); ++t) {
    Tet& sample = largest.try_emplace(out.tetrahedronattributelist[t], all[t]).first->second;
    if (signed_volume(points, all[t]) > signed_volume(points, sample)) sample = all[t];
  }
  std::vector<Vec3> centers;
  for (const auto& [region, t] : largest)
    centers.push_back((points[t[0]] + points[t[1]] + points[t[2]] + points[t[3]]) / 4);
  const std::vector<double> windings = winding_numbers(surface.vertices, surface.triangles, centers);
  std::set<double> solid;
  auto winding = windings.begin();
  for (const auto& [region, t] : largest) {
    if (*winding++ > 0.5) solid.insert(region);
  }
  std::vector<Tet> tets;
  for (std::size_t t = 0; t < all.size(); ++t) {
    if (solid.contains(out.tetrahedronattributelist[t])) tets.push_back(all[t]);
  }
  return tets;
}

// tetgenio frees the arrays.
std::string fill(const SimplexMesh& surface, std::string switches) {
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

}  // namespace

std::string run_tetgen(const SimplexMesh& surface, const std::string& switches,
                       const std::filesystem::path& scratch) {
  const TemporaryFolder folder(scratch);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start TetGen");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(kTimeLimitSeconds);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    try {
      write_file_atomically(folder.path() / "tets", fill(surface, switches));
    } catch (const std::system_error& error) {
      _exit(error.code().value());
    } catch (const std::bad_alloc&) {
      _exit(ENOMEM);
    } catch (const int code) {  // TetGen's own: 1 means that it ran out of memory
      if (code == 1) _exit(ENOMEM);
    } catch (...) {  // the missing file tells the parent
    }
    _exit(0);  // this is the child, which must not run the parent's exit handlers
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (auto bytes = read_file(folder.path() / "tets")) return *bytes;
  // A status of 1 comes from a handler of crashes, such as a sanitizer's.
  if (WIFEXITED(status) && WEXITSTATUS(status) > 1)
    throw std::system_error(WEXITSTATUS(status), std::generic_category(),
                            "TetGen cannot work in " + scratch.string());
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw ModelError("TetGen did not finish in ", kTimeLimitSeconds,
                     " s; relax the `tetrahedralize` options");
  }
  throw ModelError(
      "TetGen could not fill the surface; it may have slivers, or parts that nearly touch, so remesh it or "
      "try `tetrahedralize: {keep_surface: false}`");
}

}  // namespace yasps
