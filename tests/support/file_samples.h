#pragma once

#include <bit>
#include <map>
#include <string>

#include "engine/geometry/simplex_mesh.h"
#include "tests/support/gltf_samples.h"

namespace yasps {

template <class T>
std::string packed(std::initializer_list<T> values, std::endian order = std::endian::little) {
  std::string bytes;
  for (const T value : values) {
    const auto one = std::bit_cast<std::array<char, sizeof(T)>>(value);
    order == std::endian::native ? bytes.append(one.begin(), one.end())
                                 : bytes.append(one.rbegin(), one.rend());
  }
  return bytes;
}

// The tet of the origin and the three unit points in every format, by file name. A name that starts with
// "text" is text.
inline std::map<std::string, std::string> mesh_samples() {
  const std::array<Vec3, 4> x{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const std::array<Triangle, 4> faces{{{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {0, 3, 2}}};
  const std::string points = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n";
  const auto ply_header = [](const std::string& format) {
    return "ply\nformat " + format +
           " 1.0\ncomment #1\nelement vertex 4\nproperty double x\nproperty double y\nproperty double z\n"
           "element face 4\nproperty list uchar int vertex_indices\nelement material 1\nproperty short "
           "shine\nend_header\n";
  };
  std::map<std::string, std::string> files{
      {"text.obj",
       "o tet\nv 0 0 0\nv 1 0 0 1 0 0\nv 0 1 0\nvt 0 0\nf 1 3 2\nv 0 0 1\nf 1//1 2//1 -1//1\nf 2/1 3/1 \\\n "
       "4/1\nf 1 4 3 3\n"},
      {"text.ply", ply_header("ascii") + points + "3 0 2 1\n3 0 1 3\n3 1 2 3\n3 0 3 2\n7\n"},
      {"text.mesh",
       "MeshVersionFormatted 2\nDimension 3\nVertices\n4\n0 0 0 0\n1 0 0 0\n0 1 0 0\n0 0 1 0\nCorners 1\n1\n"
       "Triangles\n1\n1 3 2 5\nTetrahedra\n1\n1 2 3 4 5\nEnd\n"},
      {"text2.msh",
       "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n2\n2 5 \"the base\"\n3 5 "
       "\"core\"\n$EndPhysicalNames\n$Nodes\n4\n"
       "40 0 0 1\n10 0 0 0\n20 1 0 0\n30 0 1 0\n$EndNodes\n$Elements\n3\n1 2 2 5 1 10 30 20\n2 4 2 5 1 10 20 "
       "30 40\n"
       "3 4 2 6 1 10 20 30 40\n$EndElements\n"},
      {"text4.msh",
       "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Entities\n0 0 0 1\n1 0 0 0 1 1 1 1 5 "
       "0\n$EndEntities\n$Nodes\n1 4 1 4\n3 1 0 4\n1\n2\n3\n4\n" +
           points + "$EndNodes\n$Elements\n1 1 1 1\n3 1 4 1\n1 1 2 3 4\n$EndElements\n"},
      {"text40.msh",
       "$MeshFormat\n4 0 8\n$EndMeshFormat\n$Entities\n1 0 0 1\n1 0 0 0 0 0 0 0\n2 0 0 0 1 1 1 1 5 "
       "0\n$EndEntities\n"
       "$Nodes\n2 4\n1 2 1 1\n4 0 0 1 0.5 0.5\n2 3 0 3\n1 0 0 0\n2 1 0 0\n3 0 1 0\n$EndNodes\n"
       "$Elements\n1 1\n2 3 4 1\n1 1 2 3 4\n$EndElements\n"},
      {"text_bare.msh", "$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$Elements\n1\n1 4 2 5 1 2 3 4\n"},
      {"text.stl", "solid tet\n"},
      {"binary.stl", std::string("solid, though binary").append(60, ' ') + packed({4})}};
  for (const Triangle& face : faces) {
    files["text.stl"] += "facet normal nan 0 0\nouter loop\n";
    files["binary.stl"] += packed<float>({0, 0, 0});
    for (const int v : face) {
      files["text.stl"] += "vertex " + points.substr(6UL * v, 6);
      for (int axis = 0; axis < 3; ++axis) files["binary.stl"] += packed({static_cast<float>(x[v][axis])});
    }
    files["text.stl"] += "endloop\nendfacet\n";
    files["binary.stl"] += packed<short>({0});
  }
  files["text.stl"] += "endsolid tet\n";

  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const std::string name = order == std::endian::big ? "big" : "little";
    std::string& ply = files[name + ".ply"] = ply_header("binary_" + name + "_endian");
    std::string& two = files[name + "2.msh"] =
        "$MeshFormat\n2.2 1 8\n" + packed({1}, order) + "\n$EndMeshFormat\n$Nodes\n4\n";
    std::string& four = files[name + "4.msh"] =
        "$MeshFormat\n4.1 1 8\n" + packed({1}, order) + "\n$EndMeshFormat\n$Nodes\n" +
        packed<long>({1, 4, 1, 4}, order) + packed({3, 5, 0}, order) + packed<long>({4, 1, 2, 3, 4}, order);
    std::string& forty = files[name + "40.msh"] = "$MeshFormat\n4 1 8\n" + packed({1}, order) +
                                                  "\n$EndMeshFormat\n$Nodes\n" + packed<long>({1, 4}, order) +
                                                  packed({5, 3, 0}, order) + packed<long>({4}, order);
    for (int v = 0; v < 4; ++v) {
      const std::string point = packed({x[v].x, x[v].y, x[v].z}, order);
      ply += point;
      two += packed({v + 1}, order) + point;
      forty += packed({v + 1}, order) + point;
      four += point;
    }
    for (const auto& [a, b, c] : faces) ply += "\3" + packed({a, b, c}, order);
    ply += packed<short>({7}, order);
    two += "\n$EndNodes\n$Elements\n1\n" + packed({4, 1, 2, 1, 5, 1, 1, 2, 3, 4}, order) + "\n$EndElements\n";
    forty += "\n$EndNodes\n$Elements\n" + packed<long>({1, 1}, order) + packed({5, 3, 4}, order) +
             packed<long>({1}, order) + packed({1, 1, 2, 3, 4}, order) + "\n$EndElements\n";
    four += "\n$EndNodes\n$Elements\n" + packed<long>({1, 1, 1, 1}, order) + packed({3, 5, 4}, order) +
            packed<long>({1, 1, 1, 2, 3, 4}, order) + "\n$EndElements\n";
  }
  return files;
}

// Those, and something for each other parser; see `parses`.
inline std::map<std::string, std::string> parser_samples() {
  std::map<std::string, std::string> files = mesh_samples();
  files["a.formula"] =
      "select(1 < 2, det([[1, 2], [3, 4]])^2, norm(cross([1, 0, 0], [0, t, 0]))) * "
      "singular_values(identity(3))[0]";
  files["a.node"] = "4 3\n0 0 0 0\n1 1 0 0\n2 0 1 0\n3 0 0 1@1 4 1\n0 0 1 2 3 7";
  files["a.csv"] = "\"A title\";;\r\n;t;x\r\n;s;m\r\n0;0;\"1,234\"\r\n;;\r\n1;0,5;-2e3\r\n";
  files["a.glb"] = skinned_square().glb();
  // One triangle, with its buffer in the text.
  files["a.gltf"] =
      R"({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0, "scale": [1, -2, 3], "rotation": [0, 0, 0, 1]}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6, "targets": [{"POSITION": 0}]}], "weights": [1]}],
"accessors": [{"bufferView": 0, "componentType": 5120, "count": 3, "type": "VEC3", "normalized": true}],
"bufferViews": [{"buffer": 0, "byteLength": 12, "byteStride": 4}], "images": [{"bufferView": 0, "mimeType": "image/png"}],
"buffers": [{"byteLength": 12, "uri": "data:application/octet-stream;base64,AAAAAH8AAAAAfwAA"}]})";
  files["a.pc2"] = pc2_sample(2, {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0});
  // In CBOR, the least that a state of version 1 holds.
  files["a.checkpoint"] =
      "\xA2\x65scene\xA1\x61k\x61v\x65state\xA4\x6Dpins/hardness\x48hardness\x6Elinks/hardness\x48hardness"
      "\x70pins/stiffnesses\x40\x6Bpins/shifts\x40";
  files["a.yaml"] = R"(
time: {dt: 1e-2, frames: 2 / dt, integrator: bdf2}
parameters: {k: &k 2, up: [0, 1, 0]}
define:
  functions: {twice(v): 2 * v}
  energies: {mine: {over: tets, parameters: {a: {default: 1, shape: [1, 1], valid: a > 0}}, energy: "a * F[0, 0]"}}
meshes:
  m: {vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0]], triangles: [[0, 1, 2]], regions: "X[0] > 0", groups: {g: [0]}}
bodies:
  a: &a
    mesh: {box: {size: [1, 1, twice(k)]}}
    parameterization: {type: cage, cells: *k}
    energies: {mine: {a: {regions: {1: 2, default: 3}}}}
    pins: {p: {select: {group: g}, motion: {keyframes: [{t: 0}, {t: 1, rotate: {axis: up, degrees: 9}}]}}}
  b: {<<: *a, mesh: m, instances: [{scale: 2}]}
joints: {j: {type: hinge, between: [a, b.0], axis: up, limits: [null, 9], motor: {velocity: t}}}
attachments: {s: {between: [a, b], vertices: [[0, 1]]}}
primitives: {p: {connect: {c: {to: a.vertices, indices: [[0, 1]]}}, energies: {e: "sum(c, x)[0]"}}}
contact: {pairs: [{between: [a, b], friction: 0}]}
output: {fields: {f: {over: vertices, value: x}}, checkpoint: {frames: 3}}
)";
  return files;
}

}  // namespace yasps
