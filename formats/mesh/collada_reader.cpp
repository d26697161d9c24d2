#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>

#include "formats/mesh/mesh_parsers.h"
#include "formats/xml/xml_tree.h"

namespace yasps {
namespace {

constexpr long kMostColladaVertices = 50'000'000;

// Nodes may be copies of others. Assimp writes those out, with no end if they form a ring.
class ColladaNodeCount {
 public:
  explicit ColladaNodeCount(const XmlElement& root) {
    list(root);
    visit(root, 0);
  }

 private:
  void list(const XmlElement& element) {
    for (const char* key : {"id", "name"}) {
      if (const std::string* name = element.find(key);
          name != nullptr && (element.name == "node" || element.name == "visual_scene"))
        nodes_.emplace("#" + *name, &element);
    }
    for (const XmlElement& child : element.children) list(child);
  }

  void visit(const XmlElement& element, int depth) {
    if (depth > XmlElement::kMaxDepth || ++count_ > XmlElement::kMaxElements)
      throw InputError(element.where, "its nodes copy each other without end, or more than ",
                       XmlElement::kMaxElements, " times");
    for (const XmlElement& child : element.children) visit(child, depth + 1);
    if (element.name != "instance_node") return;
    const auto [begin, end] = nodes_.equal_range(element.required("url"));
    for (auto node = begin; node != end; ++node) visit(*node->second, depth + 1);
  }

  std::multimap<std::string, const XmlElement*> nodes_;
  int count_ = 0;
};

void add_collada_node(const aiScene& scene, const aiNode& node, const aiMatrix4x4& above, FileMesh& file) {
  const aiMatrix4x4 place = above * node.mTransformation;
  for (const unsigned index : std::span(node.mMeshes, node.mNumMeshes)) {
    const aiMesh& mesh = *scene.mMeshes[index];
    const int first = count_of(file.vertices);
    if (first + long{mesh.mNumVertices} > kMostColladaVertices)
      throw ModelError("it has more than ", kMostColladaVertices, " vertices");
    for (const aiVector3D& own : std::span(mesh.mVertices, mesh.mNumVertices)) {
      const aiVector3D vertex = place * own;
      if (!is_finite(file.vertices.emplace_back(Vec3{vertex.x, vertex.y, vertex.z})))
        throw ModelError("a coordinate is not finite");
    }
    file.labels.push_back({{node.mName.C_Str()}});
    for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      Triangle corners{};
      for (int k = 0; k < 3; ++k) corners[k] = first + static_cast<int>(face.mIndices[k]);
      if (place.Determinant() < 0) std::swap(corners[1], corners[2]);
      file.add_cell(corners, count_of(file.labels) - 1);
    }
  }
  for (const aiNode* child : std::span(node.mChildren, node.mNumChildren))
    add_collada_node(scene, *child, place, file);
}

}  // namespace

FileMesh parse_collada(std::string_view content, const std::string& name) {
  const XmlElement root = parse_xml(content, {name});
  if (root.name != "COLLADA") throw InputError(root.where, "its root is <", root.name, ">, not <COLLADA>");
  const ColladaNodeCount bounded(root);
  Assimp::Importer importer;
  // Robots' files count on the coordinates as they are written.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  const aiScene* scene =
      importer.ReadFileFromMemory(content.data(), content.size(), aiProcess_Triangulate, "dae");
  if (scene == nullptr || scene->mRootNode == nullptr) throw InputError({name}, importer.GetErrorString());
  FileMesh file;
  file.needs_welding = true;
  add_collada_node(*scene, *scene->mRootNode, {}, file);
  return file;
}

}  // namespace yasps
