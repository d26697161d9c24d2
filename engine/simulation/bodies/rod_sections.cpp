#include "engine/simulation/bodies/rod_sections.h"

#include <complex>
#include <map>

#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// By the least rotation that takes one unit vector to the other; `v` is at right angles to the first.
Vec3 carried_across(Vec3 v, Vec3 from, Vec3 to) {
  const Vec3 turned = v - dot(to, v) / std::max(1 + dot(from, to), 1e-12) * (from + to);
  const Vec3 across = turned - dot(turned, to) * to;
  return norm(across) > 0.5 ? normalized(across) : perpendicular(to);
}

// One step of a walk along a rod: from an edge to another, with which it makes a bend.
struct Stride {
  int from;  // negative for the first edge of a connected piece
  int to;
  double from_sign = 1;  // of the edges' directions along the walk
  double to_sign = 1;
};

// It reaches each edge once.
std::vector<Stride> walk_along(int edges, const std::vector<RodBend>& bends) {
  std::vector<std::vector<Stride>> leaving(edges);
  for (const auto& [corners, pair, signs] : bends) {
    leaving[pair[0]].push_back({pair[0], pair[1], signs[0], signs[1]});
    leaving[pair[1]].push_back({pair[1], pair[0], -signs[1], -signs[0]});
  }
  std::vector<Stride> walk;
  std::vector<std::uint8_t> is_reached(edges);
  for (int first = 0; first < edges; ++first) {
    if (std::exchange(is_reached[first], 1) != 0) continue;
    walk.push_back({-1, first});
    for (std::size_t next = walk.size() - 1; next < walk.size(); ++next) {
      for (const Stride& stride : leaving[walk[next].to]) {
        if (std::exchange(is_reached[stride.to], 1) == 0) walk.push_back(stride);
      }
    }
  }
  return walk;
}

std::vector<Vec3> edge_tangents(const std::vector<Edge>& edges, std::span<const Vec3> points) {
  std::vector<Vec3> tangents;
  for (const auto& [a, b] : edges) tangents.push_back(normalized(points[b] - points[a]));
  return tangents;
}

Vec3 carried_over(const Stride& stride, const std::vector<Vec3>& tangents, Vec3 normal) {
  return carried_across(normal, stride.from_sign * tangents[stride.from],
                        stride.to_sign * tangents[stride.to]);
}

// Empty unless the body states them.
std::vector<Vec3> stated_normals(const HostScope& host, const Instance& instance,
                                 const std::vector<Vec3>& tangents) {
  const std::optional<SectionSpec>& section = instance.body->section;
  if (!section || !section->normal) return {};
  const Matrix formula = host.scope().evaluate_as(*section->normal, kVector3);
  if (host.varies_in_time(formula))
    throw InputError(section->normal->where, "`normal` is a direction at rest, so it cannot depend on time");
  const std::vector<double> values = host.evaluate_at(
      formula, {}, instance.element_sites(flat(instance.shape->mesh.edges), 2).points, instance.center);
  std::vector<Vec3> normals;
  for (std::size_t e = 0; e < tangents.size(); ++e) {
    const Vec3 given{values[3 * e], values[3 * e + 1], values[3 * e + 2]};
    const Vec3 across = given - dot(given, tangents[e]) * tangents[e];
    if (!(norm(across) > 1e-6 * norm(given))) {
      throw InputError(section->normal->where, "`normal` must point away from the rod, but at edge ", e,
                       " of '", instance.spec->name, "' it is ", text_of(given), ", and the rod runs along ",
                       text_of(tangents[e]));
    }
    normals.push_back(normalized(across));
  }
  return normals;
}

}  // namespace

double section_area(const BodySpec& body) {
  return body.section ? body.section->width * body.thickness : kPi / 4 * body.thickness * body.thickness;
}

std::vector<RodBend> rod_bends(const std::vector<Edge>& edges) {
  std::map<Edge, std::pair<int, double>> directed;
  for (int e = 0; e < count_of(edges); ++e) {
    directed.try_emplace(edges[e], e, 1);
    directed.try_emplace({edges[e][1], edges[e][0]}, e, -1);
  }
  std::vector<RodBend> bends;
  for (const Triangle& corners : bends_of(edges)) {
    const auto first = directed.at({corners[0], corners[1]});
    const auto second = directed.at({corners[1], corners[2]});
    bends.push_back({corners, {first.first, second.first}, {first.second, second.second}});
  }
  return bends;
}

std::vector<Vec3> rest_normals(const HostScope& host, const Instance& instance) {
  const std::vector<Edge>& edges = instance.shape->mesh.edges;
  const std::vector<Vec3> tangents = edge_tangents(edges, instance.points);
  const std::vector<Vec3> stated = stated_normals(host, instance, tangents);
  const Mat3 axes = transpose(instance.spec->rotation);
  std::vector<Vec3> normals(edges.size());
  for (const Stride& stride : walk_along(count_of(edges), rod_bends(edges))) {
    const Vec3 tangent = tangents[stride.to];
    const Vec3 up = std::fabs(dot(axes.y, tangent)) < 0.9 ? axes.y : axes.z;
    const Vec3 carried = stride.from < 0 ? normalized(up - dot(up, tangent) * tangent)
                                         : carried_over(stride, tangents, normals[stride.from]);
    // A section is the same either way up.
    normals[stride.to] =
        stated.empty() ? carried : (dot(stated[stride.to], carried) < 0 ? -1.0 : 1.0) * stated[stride.to];
  }
  return normals;
}

std::vector<Vec3> relaxed_normals(const Instance& instance, std::span<const Vec3> at_rest,
                                  std::span<const Vec3> points) {
  const std::vector<Edge>& edges = instance.shape->mesh.edges;
  const std::vector<RodBend> bends = rod_bends(edges);
  const std::vector<Vec3> rest_tangents = edge_tangents(edges, instance.points);
  const std::vector<Vec3> tangents = edge_tangents(edges, points);
  // Where a vector lies in a section, as a complex number.
  const auto in_section = [](Vec3 v, Vec3 tangent, Vec3 normal) {
    return std::complex(dot(v, normal), dot(v, cross(tangent, normal)));
  };
  const auto turned = [](Vec3 normal, Vec3 tangent, std::complex<double> turn) {
    return normalized(turn.real() * normal + turn.imag() * cross(tangent, normal));
  };

  // Keeping the twist at rest leaves one angle free in each connected piece. An edge turns with that, or
  // against it if its `sense` is negative.
  std::vector<Vec3> normals(edges.size());
  std::vector<int> piece_of(edges.size());
  std::vector<double> sense(edges.size(), 1);
  for (const Stride& stride : walk_along(count_of(edges), bends)) {
    const int e = stride.to;
    piece_of[e] = stride.from < 0 ? e : piece_of[stride.from];
    if (stride.from < 0) {
      normals[e] = carried_across(at_rest[e], rest_tangents[e], tangents[e]);
      continue;
    }
    sense[e] = sense[stride.from] * stride.from_sign * stride.to_sign;
    normals[e] = turned(
        carried_over(stride, tangents, normals[stride.from]), tangents[e],
        in_section(at_rest[e], rest_tangents[e], carried_over(stride, rest_tangents, at_rest[stride.from])));
  }
  // That angle lays the bends at rest onto the present ones. Without any, it is zero.
  std::vector<std::complex<double>> turns(edges.size(), 1e-12);
  for (const auto& [corners, pair, signs] : bends) {
    const int e = pair[0];
    const Vec3 axis = sense[e] * tangents[e];
    const Vec3 rest_axis = sense[e] * rest_tangents[e];
    turns[piece_of[e]] +=
        in_section(cross(tangents[e], tangents[pair[1]]), axis, normals[e]) *
        std::conj(in_section(cross(rest_tangents[e], rest_tangents[pair[1]]), rest_axis, at_rest[e]));
  }
  for (std::size_t e = 0; e < edges.size(); ++e)
    normals[e] = turned(normals[e], sense[e] * tangents[e], std::polar(1.0, std::arg(turns[piece_of[e]])));
  return normals;
}

}  // namespace yasps
