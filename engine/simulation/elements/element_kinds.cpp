#include "engine/simulation/elements/element_kinds.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/plate_stencil.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"
#include "engine/simulation/bodies/rod_sections.h"
#include "engine/simulation/elements/element_names.h"
#include "engine/simulation/elements/quadrature.h"

namespace yasps {
namespace {

template <class Cell>
std::vector<int> corner_list(const std::vector<Cell>& cells) {
  return {flat(cells).begin(), flat(cells).end()};
}

bool lies_in_plane(const Instance& instance) { return instance.shape->dimension == 2; }

std::vector<int> list_vertices(const Instance& instance) {
  std::vector<int> all(instance.vertex_count());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<int> list_mesh_edges(const Instance& instance) {
  const SimplexMesh& mesh = instance.shape->mesh;
  if (!mesh.edges.empty()) return corner_list(mesh.edges);
  return corner_list(mesh.tets.empty() ? edges_of(mesh.triangles) : edges_of(mesh.tets));
}

std::vector<int> list_triangles(const Instance& instance) {
  return corner_list(instance.shape->mesh.triangles);
}

std::vector<int> list_hinges(const Instance& instance) {
  if (lies_in_plane(instance)) return {};
  return corner_list(hinges_of(instance.shape->mesh.triangles));
}

std::vector<int> list_tets(const Instance& instance) {
  return corner_list(instance.proxy_tets.empty() ? instance.shape->mesh.tets : instance.proxy_tets);
}

std::vector<int> list_planar_cells(const Instance& instance) {
  if (instance.proxy_tets.empty()) return list_triangles(instance);
  return {instance.proxy_tets[0].begin(), instance.proxy_tets[0].begin() + 3};
}

// The faces point outward, and there are none if the surface is open.
std::vector<int> list_surface(const Instance& instance) {
  if (lies_in_plane(instance)) return corner_list(instance.shape->outline);
  const SimplexMesh& mesh = instance.shape->mesh;
  if (!mesh.tets.empty()) return corner_list(mesh.triangles);
  if (!why_not_closed(mesh.triangles).empty()) return {};
  std::vector<Triangle> surface = mesh.triangles;
  orient_outward(mesh.vertices, surface);
  return corner_list(surface);
}

std::vector<int> list_cell_points(const Instance& instance) {
  const QuadraticMesh& mesh = instance.shape->quadratic.value();
  return list_gauss_points(mesh.cells, mesh.corners);
}

std::vector<int> list_surface_points(const Instance& instance) {
  const QuadraticMesh& mesh = instance.shape->quadratic.value();
  return list_gauss_points(mesh.faces, mesh.corners - 1);
}

std::vector<int> list_bends(const Instance& instance) {
  return corner_list(bends_of(instance.shape->mesh.edges));
}

std::vector<int> list_patches(const Instance& instance) {
  if (lies_in_plane(instance)) return {};
  const SimplexMesh& mesh = instance.shape->mesh;
  return corner_list(patches_of(with_parallel_diagonals(mesh.vertices, mesh.triangles)));
}

double edge_length(RestCorners x, const Instance& /*instance*/) { return norm(x[1] - x[0]); }
double face_area(RestCorners x, const Instance& /*instance*/) { return triangle_area(x[0], x[1], x[2]); }

double rod_area(const Instance& instance) {
  const double thickness = thickness_of(instance);
  return lies_in_plane(instance) ? thickness : section_area(*instance.body);
}

void define_vertex_names(const ElementNames& names) {
  names.define_rest("mass", kScalar, [](RestCorners, const Instance& instance, int vertex, auto& out) {
    out.push_back(instance.shares[vertex]);
  });
}

void define_edge_names(const ElementNames& names) {
  names.define_measure("length", edge_length);
  names.define_strain();
  // A rod's edge has a volume of its own. The edges of any other body share the body's equally.
  names.define_measure("volume", [counts = std::map<const Instance*, double>()](
                                     RestCorners x, const Instance& instance) mutable {
    if (instance.shape->elements == Elements::edges) return edge_length(x, instance) * rod_area(instance);
    if (!counts.contains(&instance)) counts[&instance] = count_of(list_mesh_edges(instance)) / 2.0;
    return instance.volume / counts[&instance];
  });
}

void define_triangle_names(const ElementNames& names) {
  names.define_strain();
  names.define_directions();
  names.define_measure("area", face_area);
  names.define_measure("volume", [](RestCorners x, const Instance& instance) {
    return face_area(x, instance) * thickness_of(instance);
  });
}

void define_hinge_names(const ElementNames& names) {
  names.define_measure("length", edge_length);
  names.define_measure("area", [](RestCorners x, const Instance&) {
    return triangle_area(x[0], x[1], x[2]) + triangle_area(x[0], x[1], x[3]);
  });
  names.define_now_and_at_rest("angle", [names](const Matrix& x) { return names.call("dihedral_angle", x); });
}

// With a uniform strain, one cell of any shape stands for the whole body.
void define_tet_names(const ElementNames& names) {
  names.define_strain();
  names.define_measure("volume", [](RestCorners x, const Instance& instance) {
    return instance.uniform_strain ? instance.volume : signed_volume(x[0], x[1], x[2], x[3]);
  });
}

void define_planar_cell_names(const ElementNames& names) {
  names.define_strain();
  for (const char* name : {"volume", "area"}) {
    names.define_measure(name, [](RestCorners x, const Instance& instance) {
      return instance.uniform_strain ? instance.volume : face_area(x, instance);
    });
  }
  names.define_directions();
}

// Each of a body's nodes stands for an equal share of it.
void define_body_names(const ElementNames& names) {
  names.define_rest("volume", kScalar, [](RestCorners, const Instance& instance, int nodes, auto& out) {
    out.push_back(instance.volume / nodes);
  });
  names.define_rest("mass", kScalar, [](RestCorners, const Instance& instance, int nodes, auto& out) {
    out.push_back(instance.mass / nodes);
  });
  names.define_rest("center", {names.dimension(), 1},
                    [](RestCorners, const Instance& instance, int, auto& out) {
                      for (int axis = 0; axis < instance.shape->dimension; ++axis)
                        out.push_back(instance.center[axis]);
                    });
  names.define_carried();
}

void define_surface_names(const ElementNames& names) {
  names.define_measure("area", names.dimension() == 2 ? edge_length : face_area);
  names.define_total("total_area", names.dimension() == 2 ? edge_length : face_area);
}

void define_bend_names(const ElementNames& names) {
  names.define_measure(
      "length", [](RestCorners x, const Instance&) { return (norm(x[1] - x[0]) + norm(x[2] - x[1])) / 2; });
  names.define_section();
}

// Corner 3 + k lies across side k. On a border it repeats the triangle's own corner opposite that side.
void define_patch_names(const ElementNames& names) {
  names.define_measure("area", face_area);
  names.define_rest("inner", kVector3, [](RestCorners x, const Instance&, int, auto& out) {
    for (int side = 0; side < 3; ++side) out.push_back(norm(x[3 + side] - x[(side + 2) % 3]) > 0 ? 1 : 0);
  });
  names.define_rest("widths", kVector3, [](RestCorners x, const Instance& instance, int, auto& out) {
    for (int side = 0; side < 3; ++side) {
      const Vec3 end = x[(side + 1) % 3];
      out.push_back((face_area(x, instance) + triangle_area(x[side], end, x[3 + side])) /
                    norm(end - x[side]));
    }
  });
  names.define_rest("curvature_correction", {3, 3}, [](RestCorners x, const Instance&, int, auto& out) {
    const Mat3 correction = curvature_correction(x);
    for (int k = 0; k < 9; ++k) out.push_back(correction[k / 3][k % 3]);
  });
  names.define_now_and_at_rest("angles", [names](const Matrix& x) {
    Matrix angles(kVector3);
    for (int side = 0; side < 3; ++side) {
      const std::array hinge{row(x, side), row(x, (side + 1) % 3), row(x, (side + 2) % 3), row(x, 3 + side)};
      angles[side] = names.value_of("inner")[side] * names.call("dihedral_angle", stack_rows(hinge))[0];
    }
    return angles;
  });
}

const ElementKind* mass_carrying_kind(const Instance& instance) {
  constexpr std::array kByDimension{"vertices", "edges", "triangles", "tets"};
  return &element_kind(kByDimension[static_cast<int>(instance.shape->elements)]).on(instance);
}

const ElementKind* kind_that_lists(std::vector<int> (*list)(const Instance&)) {
  return &*std::ranges::find(element_kinds(), list, &ElementKind::list);
}

bool has_quadratic_cells(const Instance& instance) {
  return instance.shape->quadratic && instance.proxy_tets.empty();
}

void define_cell_point_names(const ElementNames& names) {
  names.dimension() == 2 ? define_planar_cell_names(names) : define_tet_names(names);
}

// Triangles fill a planar body as tets fill a solid, so there both words mean one kind.
const ElementKind* planar_cell_kind(const Instance& instance) {
  if (!lies_in_plane(instance)) return nullptr;
  return kind_that_lists(has_quadratic_cells(instance) ? list_cell_points : list_planar_cells);
}

const ElementKind* solid_cell_kind(const Instance& instance) {
  return has_quadratic_cells(instance) ? kind_that_lists(list_cell_points) : planar_cell_kind(instance);
}

const ElementKind* surface_kind(const Instance& instance) {
  return has_quadratic_cells(instance) ? kind_that_lists(list_surface_points) : nullptr;
}

constexpr std::array kElementKinds{
    ElementKind{.name = "vertices",
                .singular = "vertex",
                .corners = 1,
                .list = list_vertices,
                .define_names = define_vertex_names,
                .is_topology = true,
                .is_vertex = true,
                .is_load = true},
    ElementKind{.name = "edges",
                .singular = "edge",
                .corners = 2,
                .list = list_mesh_edges,
                .define_names = define_edge_names,
                .is_topology = true,
                .is_simplex = true},
    ElementKind{.name = "triangles",
                .singular = "triangle",
                .corners = 3,
                .list = list_triangles,
                .define_names = define_triangle_names,
                .substitute = planar_cell_kind,
                .is_topology = true,
                .is_simplex = true},
    // Two triangles that share an edge, which comes first.
    ElementKind{.name = "hinges",
                .singular = "hinge",
                .corners = 4,
                .list = list_hinges,
                .define_names = define_hinge_names,
                .is_topology = true},
    ElementKind{.name = "tets",
                .singular = "tet",
                .corners = 4,
                .list = list_tets,
                .define_names = define_tet_names,
                .substitute = solid_cell_kind,
                .is_topology = true,
                .is_simplex = true,
                .uses_proxy_tets = true,
                .is_solid = true},
    // The cells of a planar body. The library's materials for them are written over `tets`.
    ElementKind{.name = "triangles",
                .singular = "triangle",
                .description = "tets",
                .corners = 3,
                .list = list_planar_cells,
                .define_names = define_planar_cell_names,
                .is_named = false,
                .uses_proxy_tets = true,
                .is_solid = true},
    ElementKind{.name = "cell points",
                .singular = "cell",
                .description = "tets",
                .corners = 10,
                .planar_corners = 6,
                .list = list_cell_points,
                .define_names = define_cell_point_names,
                .is_named = false,
                .is_solid = true,
                .is_quadratic = true},
    ElementKind{.name = "body",
                .description = "the DOFs of a whole body",
                .define_names = define_body_names,
                .is_whole_body = true},
    // Whichever kind carries a body's mass.
    ElementKind{.name = "elements", .substitute = mass_carrying_kind},
    // A body's closed boundary, which is made of edges in a planar scene.
    ElementKind{.name = "surface",
                .singular = "face",
                .description = "a closed surface",
                .corners = 3,
                .planar_corners = 2,
                .list = list_surface,
                .define_names = define_surface_names,
                .substitute = surface_kind,
                .is_load = true},
    ElementKind{.name = "faces",
                .singular = "face",
                .description = "a closed surface",
                .corners = 6,
                .planar_corners = 3,
                .list = list_surface_points,
                .define_names = define_surface_names,
                .is_named = false,
                .is_load = true,
                .is_quadratic = true},
    // Two edges of a rod that meet at the middle corner.
    ElementKind{.name = "bends",
                .singular = "bend",
                .corners = 3,
                .list = list_bends,
                .define_names = define_bend_names,
                .is_topology = true},
    // A triangle, and the far corners of its neighbours, in a mesh whose diagonals have been made parallel.
    ElementKind{.name = "patches",
                .singular = "triangle",
                .corners = 6,
                .list = list_patches,
                .define_names = define_patch_names,
                .is_topology = true,
                .follows_triangles = true},
};

}  // namespace

const ElementKind& ElementKind::on(const Instance& instance) const {
  const ElementKind* other = substitute == nullptr ? nullptr : substitute(instance);
  return other == nullptr ? *this : *other;
}

std::span<const ElementKind> element_kinds() { return kElementKinds; }

const ElementKind* find_element_kind(std::string_view name) {
  for (const ElementKind& kind : kElementKinds) {
    if (kind.is_named && kind.name == name) return &kind;
  }
  return nullptr;
}

const ElementKind& element_kind(std::string_view name) {
  if (const ElementKind* kind = find_element_kind(name)) return *kind;
  throw ModelError("unknown kind of element '", name, "'; ",
                   suggestion(std::string(name), element_kind_names()));
}

std::vector<std::string> element_kind_names(bool ElementKind::*flag) {
  std::vector<std::string> names;
  for (const ElementKind& kind : kElementKinds) {
    if (kind.*flag) names.emplace_back(kind.name);
  }
  return names;
}

}  // namespace yasps
