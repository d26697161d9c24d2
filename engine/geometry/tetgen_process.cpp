#include "engine/geometry/tetgen_process.h"

#define TETLIBRARY
#include <tetgen.h>

#include <algorithm>
#include <map>
#include <new>
#include <set>

#include "engine/base/bytes.h"
#include "engine/base/child_process.h"
#include "engine/base/error.h"
#include "engine/geometry/shells.h"

namespace yasps {
namespace {

constexpr std::chrono::seconds kTimeLimit{600};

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
  try {
    ::tetrahedralize(switches.data(), &in, &out);
  } catch (const int code) {  // TetGen's own: 1 means that it ran out of memory
    if (code == 1) throw std::bad_alloc();
    throw;
  }
  return bytes_of<int>({&out.numberofpoints, 1}) +
         bytes_of<double>({out.pointlist, 3UL * out.numberofpoints}) +
         bytes_of(flat(solid_tets(out, surface)));
}

}  // namespace

std::string run_tetgen(const SimplexMesh& surface, const std::string& switches) {
  ChildProcess child("TetGen", [&](std::string_view request) { return fill(surface, std::string(request)); });
  child.request(switches);
  ChildProcess::Answer answer = child.await_answer(kTimeLimit);
  if (answer.outcome == ChildProcess::Outcome::answered) return std::move(answer.bytes);
  if (answer.outcome == ChildProcess::Outcome::timed_out)
    throw ModelError("TetGen did not finish in ", kTimeLimit.count(), " s");
  throw ModelError("TetGen could not fill its surface");
}

}  // namespace yasps
