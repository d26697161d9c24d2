#include "engine/model/scene.h"

#include "engine/base/error.h"
#include "engine/base/portable.h"

namespace yasps {

Mesh::Mesh(Scene& scene, std::string name) : Domain(scene, &scene, std::move(name)) {}

template <class Child>
Child& Mesh::adopt(std::unique_ptr<Child> child) {
  Child& result = *child;
  if (children_.contains(result.name())) throw ModelError("'", result.path(), "' exists already");
  children_[result.name()] = std::move(child);
  return result;
}

Primitive& Mesh::add_primitive(const std::string& name, int count) {
  return adopt(std::make_unique<Primitive>(*this, name, count, Primitive::Kind::fixed));
}

Primitive& Mesh::add_dynamic_primitive(const std::string& name) {
  return adopt(std::make_unique<Primitive>(*this, name, 0, Primitive::Kind::dynamic));
}

Primitive& Mesh::add_ambient_primitive(const std::string& name, int count) {
  return adopt(std::make_unique<Primitive>(*this, name, count, Primitive::Kind::ambient));
}

PrimitiveUnion& Mesh::add_union(const std::string& name, std::vector<Domain*> members) {
  return adopt(std::make_unique<PrimitiveUnion>(*this, name, std::move(members)));
}

Mesh& Scene::add_mesh(const std::string& name) {
  const auto [entry, is_new] = meshes_.try_emplace(name, *this, name);
  if (!is_new) throw ModelError("the mesh '", name, "' exists already");
  return entry->second;
}

std::vector<const Attribute*> Scene::fixed_arrays() const {
  std::vector<const Attribute*> arrays;
  for (const auto& mesh : meshes_) {
    for (const auto& child : mesh.second.children_) {
      for (const Attribute& attribute : child.second->attributes()) {
        if (attribute.holds_values() && !child.second->is_dynamic()) arrays.push_back(&attribute);
      }
    }
  }
  return arrays;
}

Expr Scene::symbol(const Reference& reference) {
  if (count_of(reference.route) > kMaxRoute) {
    throw ModelError("'", reference.attribute->path(), "' is reached through more than ", kMaxRoute,
                     " JOINs");
  }
  const auto [entry, is_new] = symbols_.try_emplace(reference, count_of(references_));
  if (is_new) references_.push_back(&entry->first);
  return graph_.input(entry->second);
}

const Reference& Scene::reference(Expr input) const {
  if (input.graph() != &graph_) throw ModelError("values from different scenes cannot be combined");
  return *references_[input.index()];
}

}  // namespace yasps
