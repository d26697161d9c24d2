#include "engine/simulation/bodies/solid_repair.h"

#include <algorithm>
#include <iomanip>
#include <numeric>
#include <utility>

#include "engine/collision/self_intersection.h"
#include "engine/geometry/enclosed_volume.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/surface_repair.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// See EnclosedVolume. A sheet has one rim or two: a hemisphere has 0.71, and a box with no lid 0.83. What has
// many openings is a body with windows, though it may enclose less: a car with no floor and no glass has 0.6.
double least_enclosure(int holes) { return holes <= 2 ? 0.75 : 0.57; }

// A finer surface than this would give far more tets than its shape needs.
constexpr std::size_t kMostPatchedTriangles = 30'000;

double total_area(std::span<const Vec3> x, const std::vector<Triangle>& triangles) {
  return std::accumulate(triangles.begin(), triangles.end(), 0.0,
                         [&](double sum, const Triangle& triangle) { return sum + area(x, triangle); });
}

class SolidRepair {
 public:
  explicit SolidRepair(BodyShape& shape)
      : shape_(shape),
        mesh_(shape.mesh),
        mended_(mend_surface(mesh_.vertices, mesh_.triangles)),
        holes_(count_of(find_holes(mended_.triangles))),
        patched_(patch_holes(mesh_.vertices, mended_.triangles)) {
    crosses_ = !find_self_intersections(mesh_.vertices, patched_.value_or(mended_.triangles), 1).empty();
    if (crosses_) patched_.reset();
  }

  // Throws ModelError for an open sheet.
  void weigh(const std::string& fault) {
    constexpr double kSmallHoles = 1.05;
    const std::vector<Vec3>& x = mesh_.vertices;
    const double surface_area = total_area(x, mended_.triangles);
    const bool is_plain = patched_ && total_area(x, *patched_) < kSmallHoles * surface_area;
    EnclosedVolume volume = is_plain ? EnclosedVolume{{}, 1} : enclosed_volume(x, mended_.triangles);
    if (patched_) volume.moments = solid_moments(x, *patched_);
    if (volume.enclosure < least_enclosure(holes_) ||
        !(volume.moments.measure > 1e-7 * std::pow(surface_area, 1.5))) {
      if (holes_ == 0 && !mended_.triangles.empty()) throw ModelError("its surface encloses no volume");
      throw ModelError("a solid needs a closed surface, or one that is nearly so, but ", fault,
                       ", and encloses too little; close the mesh, or give `elements: triangles`, `edges` or "
                       "`points` with a `thickness`");
    }
    shape_.union_moments = volume.moments;
    for (std::size_t t = 0; t < mesh_.triangles.size(); ++t) {
      if (mended_.is_turned[t]) std::swap(mesh_.triangles[t][1], mesh_.triangles[t][2]);
    }
  }

  std::string describe_faults() const {
    std::vector<std::string> faults;
    const auto add = [&](std::ptrdiff_t count, const char* one, const char* many) {
      if (count > 0) faults.push_back(text(count, " ", count == 1 ? one : many));
    };
    add(holes_, "hole", "holes");
    add(mended_.welded, "vertex at another's place", "vertices at others' places");
    add(std::count(mended_.is_turned.begin(), mended_.is_turned.end(), true), "triangle that faces inward",
        "triangles that face inward");
    add(mended_.dropped, "flat or repeated triangle", "flat or repeated triangles");
    add(mended_.inner, "triangle within it", "triangles within it");
    if (crosses_) faults.emplace_back("parts that cross or touch");
    return faults.empty() ? "" : "its surface has " + joined(faults);
  }

  // False if TetGen cannot.
  bool fill_patched(const TetOptions& options, const DiskCache& cache) {
    if (!patched_ || patched_->size() > kMostPatchedTriangles || options.size > 0) return false;
    try {
      replace_by(fill_exactly({.vertices = mesh_.vertices, .triangles = *patched_}, options, cache));
    } catch (const ModelError&) {
      return false;
    }
    return true;
  }

  LatticeVolume fill_lattice(const TetOptions& options) {
    // A lattice's whole tets each have a twelfth of a cube.
    const double side = options.size > 0 ? options.size : std::cbrt(12 * options.max_volume);
    LatticeVolume lattice = make_lattice_volume(mesh_.vertices, patched_.value_or(mended_.triangles),
                                                shape_.union_moments->measure, side);
    SimplexMesh volume{.vertices = mesh_.vertices, .tets = lattice.mesh.tets};
    for (Tet& tet : volume.tets) {
      for (int& v : tet) v += count_of(mesh_.vertices);
    }
    volume.vertices.insert(volume.vertices.end(), lattice.mesh.vertices.begin(), lattice.mesh.vertices.end());
    volume.triangles = boundary_triangles(volume.tets);
    replace_by(std::move(volume));
    extend_groups(mesh_, shape_.shown->triangles);
    return lattice;
  }

 private:
  // The volume's vertices begin with the surface's.
  void replace_by(SimplexMesh volume) {
    volume.groups = mesh_.groups;
    volume.texture.clear();
    std::vector<int> loose;
    std::ranges::set_difference(used_vertices(flat(mesh_.triangles)), used_vertices(flat(volume.tets)),
                                std::back_inserter(loose));
    shape_.carried = bind_to_tets(volume, loose);
    shape_.shown = std::exchange(mesh_, std::move(volume));
  }

  BodyShape& shape_;
  SimplexMesh& mesh_;
  MendedSurface mended_;
  int holes_;
  std::optional<std::vector<Triangle>> patched_;  // if it is closed, and does not cross itself
  bool crosses_ = false;
};

}  // namespace

std::string repair_solid(BodyShape& shape, ShapeNeed need, const TetOptions& options, const DiskCache& cache,
                         const std::string& fault) {
  SolidRepair repair(shape);
  repair.weigh(fault);
  std::string note = repair.describe_faults();
  const bool is_dirty = !note.empty();
  note = is_dirty ? note + ". " : (fault.empty() ? "" : fault + ". ");
  note += text(std::setprecision(4), note.empty() ? "it" : "It", " weighs what the surface encloses, ",
               shape.union_moments->measure, " m³");
  if (need != ShapeNeed::elements) return note + ", and collides as it is";
  if (is_dirty && repair.fill_patched(options, cache))
    return note + ". A mended copy was filled with tets, and carries the surface at a distance of 0 m";
  const LatticeVolume lattice = repair.fill_lattice(options);
  return text(std::setprecision(3), note, ". It is simulated as ", lattice.mesh.tets.size(),
              " tets on a lattice of ", lattice.side, " m, which carry the surface. That lies at most ",
              lattice.outside, " m outside them, and they reach at most ", lattice.beyond,
              " m from it. `tetrahedralize: {size: ...}` sets the lattice");
}

SimplexMesh fill_exactly(const SimplexMesh& surface, const TetOptions& options, const DiskCache& cache) {
  SimplexMesh solid = tetrahedralize(surface, options, cache, [&] {
    if (!find_self_intersections(surface.vertices, surface.triangles, 1).empty())
      throw ModelError("its surface crosses or touches itself");
  });
  finish_tets(solid);
  if (!options.keep_surface) return solid;
  if (edges_of(solid.triangles) != edges_of(surface.triangles))
    throw ModelError("TetGen could not keep its surface");
  solid.triangles = surface.triangles;
  solid.uvs = surface.uvs;
  solid.texture = surface.texture;
  return solid;
}

}  // namespace yasps
