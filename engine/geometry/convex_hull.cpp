#include "engine/geometry/convex_hull.h"

#include <libqhull_r/qhull_ra.h>

#include <memory>

#include "engine/geometry/shells.h"

namespace yasps {
namespace {

// One run of Qhull, whose messages are dropped.
class QhullRun {
 public:
  QhullRun(std::span<const Vec3> points, std::string command)
      : coordinates_(&points[0].x, &points[0].x + 3 * points.size()), log_(open_memstream(&text_, &length_)) {
    if (log_ == nullptr) throw std::bad_alloc();
    qh_zero(state_.get(), log_);
    has_failed_ = qh_new_qhull(state_.get(), 3, count_of(points), coordinates_.data(), False, command.data(),
                               nullptr, log_) != 0;
  }
  ~QhullRun() {
    int pieces = 0;
    int bytes = 0;
    qh_freeqhull(state_.get(), False);
    qh_memfreeshort(state_.get(), &pieces, &bytes);
    std::fclose(log_);
    std::free(text_);
  }
  QhullRun(const QhullRun&) = delete;
  QhullRun& operator=(const QhullRun&) = delete;

  bool has_failed() const { return has_failed_; }

  SimplexMesh surface(std::span<const Vec3> points) const {
    SimplexMesh mesh;
    std::vector<int> places(points.size(), -1);
    for (const facetT* facet = state_->facet_list; facet->next != nullptr; facet = facet->next) {
      Triangle& triangle = mesh.triangles.emplace_back();
      for (int k = 0; k < 3; ++k) {
        const int point =
            qh_pointid(state_.get(), static_cast<vertexT*>(SETelem_(facet->vertices, k))->point);
        if (places[point] < 0) {
          places[point] = count_of(mesh.vertices);
          mesh.vertices.push_back(points[point]);
        }
        triangle[k] = places[point];
      }
    }
    return mesh;
  }

 private:
  std::unique_ptr<qhT> state_ = std::make_unique<qhT>();
  std::vector<double> coordinates_;
  char* text_ = nullptr;
  std::size_t length_ = 0;
  FILE* log_;
  bool has_failed_;
};

}  // namespace

SimplexMesh convex_hull(std::span<const Vec3> points) {
  if (points.size() < 4) return {};
  const QhullRun exact(points, "qhull Qt Q12");
  if (exact.has_failed()) return {};
  SimplexMesh mesh = exact.surface(points);
  // Splitting nearly flat faces into triangles may repeat an edge. Points that are shaken have no such faces.
  if (!why_not_closed(mesh.triangles).empty()) {
    const QhullRun shaken(points, "qhull QJ");
    if (!shaken.has_failed()) mesh = shaken.surface(points);
  }
  orient_outward(mesh.vertices, mesh.triangles);
  return mesh;
}

}  // namespace yasps
