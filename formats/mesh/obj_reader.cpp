#define TINYOBJLOADER_USE_DOUBLE
#include <tiny_obj_loader.h>

#include <sstream>

#include "engine/geometry/topology.h"
#include "formats/mesh/mesh_file.h"
#include "formats/mesh/text_lines.h"

namespace yasps {
namespace {

// TinyOBJLoader reads a coordinate that is no number as 0, and rounds the others slightly wrong.
std::vector<Vec3> read_vertices(const std::string& content, const std::string& name) {
  std::vector<Vec3> vertices;
  for (TextLines lines(content, name); lines.next();) {
    if (lines.word() == "v") vertices.push_back({lines.number(), lines.number(), lines.number()});
  }
  return vertices;
}

}  // namespace

SimplexMesh parse_obj(const std::string& content, const std::string& name) {
  SimplexMesh mesh{read_vertices(content, name)};
  if (mesh.vertices.empty()) throw InputError({name}, "the file has no vertices (lines that start with v)");
  tinyobj::attrib_t attributes;
  std::vector<tinyobj::shape_t> shapes;
  std::vector<tinyobj::material_t> materials;
  std::string warnings;
  std::string errors;
  std::istringstream stream(content);
  const bool loaded = tinyobj::LoadObj(&attributes, &shapes, &materials, &warnings, &errors, &stream);
  if (!loaded) throw InputError({name}, errors.substr(0, errors.find('\n')));
  // It drops, with only a warning, a polygon that it cannot triangulate for want of a vertex.
  for (const char* fault : {"Vertex indices out of bounds", "invalid vertex index", "Degenerated face"}) {
    if (warnings.find(fault) != std::string::npos)
      throw InputError({name}, "a face has fewer than three vertices, or names one beyond the ",
                       mesh.vertices.size(), " in the file");
  }
  for (std::size_t k = 0; k < attributes.texcoords.size(); k += 2)
    mesh.uvs.push_back({attributes.texcoords[k], attributes.texcoords[k + 1], 0});
  for (const tinyobj::shape_t& shape : shapes) {
    std::vector<int> used;
    const auto vertex = [&](const tinyobj::index_t& index) {
      if (index.vertex_index < 0 || index.vertex_index >= count_of(mesh.vertices)) {
        throw InputError({name}, "vertex ", index.vertex_index + 1, " is used, but the file has ",
                         mesh.vertices.size());
      }
      return used.emplace_back(index.vertex_index);
    };
    const std::vector<tinyobj::index_t>& corners = shape.mesh.indices;
    for (std::size_t k = 0; k + 2 < corners.size(); k += 3) {
      mesh.triangles.push_back({vertex(corners[k]), vertex(corners[k + 1]), vertex(corners[k + 2])});
      if (!mesh.uvs.empty())
        mesh.texture.push_back(
            {mesh.triangles.back(),
             {corners[k].texcoord_index, corners[k + 1].texcoord_index, corners[k + 2].texcoord_index}});
    }
    std::size_t first = 0;
    for (const int length : shape.lines.num_line_vertices) {
      for (int k = 1; k < length; ++k)
        mesh.edges.push_back(
            {vertex(shape.lines.indices[first + k - 1]), vertex(shape.lines.indices[first + k])});
      first += length;
    }
    if (shape.name.empty()) continue;
    used.insert(used.end(), mesh.groups[shape.name].begin(), mesh.groups[shape.name].end());
    mesh.groups[shape.name] = used_vertices(used);
  }
  return mesh;
}

}  // namespace yasps
