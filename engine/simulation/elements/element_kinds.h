#pragma once

// The kinds of elements that a formula can be `over`. Each is one entry of the table in element_kinds.cpp,
// which the scene's keys, energies, primitives and fields all read.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yasps {

class ElementNames;
struct Instance;

struct ElementKind {
  std::string_view name;                // as a scene writes it, and of the primitive that holds them
  std::string_view singular;            // for "tet 12 of 'jelly'"
  std::string_view description = name;  // for "an energy over ..."
  int corners = 0;
  int planar_corners = corners;

  // The corners of an instance's elements, in the user's order, as indices of its points.
  std::vector<int> (*list)(const Instance&) = nullptr;
  // Defines the names that formulas see, beyond those that all kinds share.
  void (*define_names)(const ElementNames&) = nullptr;
  // The kind that takes this one's place on an instance, or null if it is itself there.
  const ElementKind* (*substitute)(const Instance&) = nullptr;

  bool is_named = true;            // scenes can write it; otherwise it is only a substitute
  bool is_topology = false;        // a primitive's `indices` can name it
  bool is_simplex = false;         // it has a length, area or volume, which a perturbation must not invert
  bool is_whole_body = false;      // an element is the DOFs of a body or a node, and has no corners in space
  bool is_vertex = false;          // its fields lie on vertices, and not on cells
  bool is_load = false;            // its energies act from outside, so they add nothing to the stress
  bool uses_proxy_tets = false;    // an instance's proxy tets take the place of its mesh's cells
  bool follows_triangles = false;  // element k belongs to the mesh's triangle k
  bool is_solid = false;           // it fills space
  bool is_quadratic = false;  // an element is one of Gauss's points, with all its nodes; see quadrature.h

  // The kind that this one means on an instance. The members below, and the flags, are for such a kind.
  const ElementKind& on(const Instance& instance) const;
  int corner_count(int dimension) const { return dimension == 2 ? planar_corners : corners; }
};

// Kinds are compared by their addresses, which ascend in this order.
std::span<const ElementKind> element_kinds();
// Null if scenes have no such word.
const ElementKind* find_element_kind(std::string_view name);
// Throws ModelError instead.
const ElementKind& element_kind(std::string_view name);
// Of the kinds that have this flag.
std::vector<std::string> element_kind_names(bool ElementKind::*flag = &ElementKind::is_named);

}  // namespace yasps
