#include "app/viewer/render/sketches.h"

#include "engine/geometry/quadratic_mesh.h"
#include "engine/geometry/topology.h"

#include <algorithm>

namespace yasps {
namespace {

constexpr Color kContact{0.62F, 0.0F, 0.42F, 1};
constexpr Color kPin{0.13F, 0.17F, 0.26F, 1};
constexpr Color kGoal{0.10F, 0.62F, 0.42F, 1};
constexpr Color kHandle{0.08F, 0.42F, 0.95F, 1};
constexpr Color kProbeRim{0.05F, 0.06F, 0.10F, 1};
constexpr Color kProbe{1, 0.92F, 0.2F, 1};
constexpr Color kRefused{0.95F, 0.05F, 0.10F, 1};

struct Pen {
  Overlay& overlay;
  Vec3 origin;
  double pixel;

  int add(Vec3 point) const {
    overlay.points.emplace_back(point.x - origin.x, point.y - origin.y, point.z - origin.z, 1);
    return count_of(overlay.points) - 1;
  }
  void line(Vec3 from, Vec3 to, double pixels, const Color& color) const {
    overlay.capsules.push_back({add(from), add(to), -1, -1, color, static_cast<float>(pixels * pixel)});
  }
  void dot(Vec3 at, double pixels, const Color& color) const { line(at, at, pixels, color); }
};

void draw_refused(const SimplexMesh& mesh, const Pen& pen) {
  for (const Vec3& vertex : mesh.vertices) pen.dot(vertex, 2.5, kRefused);
  for (const auto& [a, b] : mesh.edges) pen.line(mesh.vertices[a], mesh.vertices[b], 1.2, kRefused);
  for (const int corner : flat(mesh.triangles))
    pen.overlay.corners.push_back({pen.add(mesh.vertices[corner]), -1, -1, -1});
}

// Lengths go with the root of the force, so that small ones show beside large ones.
void draw_contacts(const std::vector<Markers::Arrow>& contacts, Vec3 up, const Pen& pen) {
  double strongest = 0;
  for (const auto& [point, force] : contacts) strongest = std::max(strongest, norm(force));
  for (const auto& [point, force] : contacts) {
    pen.dot(point, 2.5, kContact);
    if (norm(force) < 1e-3 * strongest || strongest == 0) continue;
    const double length = 60 * pen.pixel * std::sqrt(norm(force) / strongest);
    pen.line(point, point + (dot(force, up) < 0 ? -length : length) * normalized(force), 0.7, kContact);
  }
}

// The element's edges, between its corners, and the vertex. A dark rim makes them show on any colour.
void draw_probe(const Stage& stage, const Snapshot& snapshot, const Probe& probe, const Pen& pen) {
  std::span<const int> corners = probe.cell < 0 ? std::span<const int>() : stage.vertices_of(probe.cell);
  if (corners.size() > 4) corners = corners.first(quadratic_corners(count_of(corners)));
  const auto place = [&](int k) { return snapshot.position(stage.cells.slots[corners[k]]); };
  for (const auto& [pixels, color] : {std::pair(1.7, kProbeRim), {0.8, kProbe}}) {
    for (int a = 0; a < count_of(corners); ++a) {
      for (int b = 0; b < a; ++b) pen.line(place(a), place(b), pixels, color);
    }
    pen.dot(snapshot.position(probe.slot), 3.5 + pixels, color);
  }
}

}  // namespace

Overlay make_overlay(const Stage& stage, const Snapshot& snapshot, const Look& look, double pixel) {
  Overlay overlay;
  const Pen pen{overlay, stage.origin, pixel};
  for (const Plane& plane : stage.planar ? std::span(stage.planes) : std::span<const Plane>()) {
    const Vec3 normal = normal_of(plane, snapshot);
    const Vec3 foot =
        stage.origin - (dot(stage.origin - snapshot.position(plane.slots[0]), normal) + 1.5 * pixel) * normal;
    const Vec3 along = 100 * stage.size * Vec3{normal.y, -normal.x, 0};
    if (look.shown[plane.instance]) pen.line(foot - along, foot + along, 1.5, {0.42F, 0.45F, 0.52F, 1});
  }
  if (look.view.contacts) draw_contacts(snapshot.markers.contacts, stage.up, pen);
  for (const auto& [point, lag] :
       look.view.pins ? std::span(snapshot.markers.pins) : std::span<const Markers::Arrow>()) {
    if (norm(lag) > 3 * pixel) {
      pen.line(point, point + lag, 0.8, kGoal);
      pen.dot(point + lag, 3.5, kGoal);
    }
    pen.dot(point, 3, kPin);
  }
  for (const Handle& handle : look.handles) {
    Vec3 point;
    for (int k = 0; k < 3; ++k) point += handle.weights[k] * snapshot.position(handle.slots[k]);
    pen.line(point, handle.target, 1.2, kHandle);
    pen.dot(point, 3, kHandle);
    pen.dot(handle.target, 6, kHandle);
  }
  if (look.probe) draw_probe(stage, snapshot, *look.probe, pen);
  if (look.refused) draw_refused(*look.refused, pen);
  return overlay;
}

std::vector<Stage::Corner> cut_tets(const Stage& stage, const Snapshot& snapshot, const Look& look) {
  std::vector<Stage::Corner> corners;
  if (look.view.cut_axis < 0) return corners;
  const auto [normal, offset] = look.cut_plane(stage);
  const CellMesh& cells = stage.cells;
  for (int body = 0; body < count_of(stage.bodies); ++body) {
    for (int c = cells.first_cells[body]; stage.bodies[body].is_free && c < cells.first_cells[body + 1];
         ++c) {
      const int nodes = count_of(stage.vertices_of(c));
      if (nodes != 4 && nodes != kMostCellNodes) break;
      const auto slot = [&](int k) { return cells.slots[stage.vertices_of(c)[k]]; };
      int kept = 0;
      for (int k = 0; k < 4; ++k) kept += dot(normal, snapshot.position(slot(k))) + offset > 0 ? 1 : 0;
      if (kept == 0 || kept == 4) continue;
      for (const Triangle& face :
           nodes == 4 ? std::span<const Triangle>(kTetFaces) : quadratic_cell_triangles(nodes)) {
        for (const int k : face) corners.push_back({slot(k), -1, body, c});
      }
    }
  }
  return corners;
}

}  // namespace yasps
