#pragma once

#include <compare>
#include <map>
#include <memory>
#include <vector>

#include "engine/model/primitive.h"

namespace yasps {

// What an input of the scene's graph stands for: one entry of an attribute at the end of a route.
struct Reference {
  const Attribute* attribute;
  Route route;
  int component;

  // With `auto`, nvcc 12.2 refuses this under GCC 11.
  std::strong_ordering operator<=>(const Reference&) const = default;
};

// A namespace for primitives, with attributes of its own that they all see.
class Mesh final : public Domain {
 public:
  // Made by Scene.
  Mesh(Scene& scene, std::string name);

  Primitive& add_primitive(const std::string& name, int count);
  // Starts with no instances.
  Primitive& add_dynamic_primitive(const std::string& name);
  // One that other domains belong to, as the bodies of a batch do to its worlds; see Domain::belong_to.
  Primitive& add_ambient_primitive(const std::string& name, int count);
  PrimitiveUnion& add_union(const std::string& name, std::vector<Domain*> members);

 private:
  friend class Scene;

  template <class Child>
  Child& adopt(std::unique_ptr<Child> child);

  std::map<std::string, std::unique_ptr<Domain>> children_;
};

// The root of a symbolic model. It owns all of it: references stay valid for its lifetime.
class Scene final : public Domain {
 public:
  // The most JOINs between an instance and a value that it reads.
  static constexpr int kMaxRoute = 16;

  explicit Scene(Device& device) : Domain(*this, nullptr, "scene"), device_(&device) {}

  Device& device() const { return *device_; }
  Mesh& add_mesh(const std::string& name);
  // The data and the constants of all primitives and unions that are not dynamic.
  std::vector<const Attribute*> fixed_arrays() const;

  Expr symbol(const Reference& reference);
  const Reference& reference(Expr input) const;

  // The clock advances with every change of values, connectivity or counts.
  Stamp tick() { return ++clock_; }
  Stamp now() const { return clock_; }

 private:
  Device* device_;
  Graph graph_;
  std::map<Reference, int> symbols_;
  std::vector<const Reference*> references_;
  std::map<std::string, Mesh> meshes_;
  Stamp clock_ = 0;
};

}  // namespace yasps
