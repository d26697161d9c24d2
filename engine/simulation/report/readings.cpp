#include "engine/simulation/report/readings.h"

#include <algorithm>
#include <cstddef>

#include "engine/simulation/constraints/coupling_set.h"
#include "engine/simulation/context/reading_names.h"

namespace yasps {
namespace {

using Of = ArrayName::Of;

RowShape row_shape(Shape shape) {
  if (shape.size() == 1) return {};
  return shape.is_vector() ? RowShape{shape.size()} : RowShape{shape.rows, shape.cols};
}

// A body with no mesh of its own has the vertices of what collides.
Segment points_of(const Instance& instance, Readings::Mesh mesh) {
  if (instance.is_plane()) return {};
  if (!instance.collider || (mesh == Readings::Mesh::own && instance.vertex_count() > 0))
    return {0, instance.vertex_count()};
  return {instance.first_collider_point,
          instance.first_collider_point + count_of(instance.collider->mesh.vertices)};
}

void require_among(const std::string& name, const std::vector<std::string>& known,
                   const std::string& missing) {
  if (std::ranges::count(known, name) == 0)
    throw ModelError(missing, " '", name, "'; ", suggestion(name, known));
}

}  // namespace

Readings::Readings(ModelContext& context, const BodyModel& bodies, const Constraints& constraints,
                   const ContactModel* contact)
    : context_(&context),
      bodies_(&bodies),
      contact_(contact),
      yielding_(constraints.pins().yielding()),
      entries_(context.device()),
      starts_(context.device()),
      placements_(context.device()),
      readings_(context.device()) {
  for (JointSet* set : constraints.joints()) {
    for (int j = 0; j < count_of(set->joints()) / context.world_count(); ++j) {
      if (set->has_coordinate()) joints_[set->joints()[j].spec->name] = {set, j, set};
    }
  }
  for (int k = 0; k < count_of(context.spec().couplings); ++k) {
    const CouplingSpec& coupling = context.spec().couplings[k];
    if (!coupling.is_equality) joints_[coupling.name] = {constraints.couplings(), k, nullptr};
  }
  for (const auto& entry : context.requested_readings()) {
    const ReadingRequest& request = entry.second;
    if (!request.vertex) continue;
    const int count = vertices_of(request.owner).count;
    if (*request.vertex < 0 || *request.vertex >= count)
      throw InputError(request.where, "there is no vertex ", *request.vertex, ": '", request.owner, "' has ",
                       count);
  }
}

Segment Readings::instances_named(const std::string& name) const {
  const std::span<const Instance> found = bodies_->find(name, 0);
  if (found.empty()) require_among(name, readable_bodies(context_->spec()), "there is no body or instance");
  return {bodies_->index_of(found.front()), bodies_->index_of(found.back()) + 1};
}

WorldSlice Readings::in_all_worlds(const std::string& body) const {
  return {{0, context_->world_count()}, instances_named(body), context_->clocks().in_world()};
}

Readings::JointPlace Readings::joint_named(const std::string& name) const {
  if (!joints_.contains(name))
    require_among(name, names_of(joints_), "there is no joint with a coordinate that is named");
  return joints_.at(name);
}

PointList Readings::vertices_of(const std::string& name, Mesh mesh) {
  if (!vertices_.contains({name, mesh})) {
    std::vector<int> places;
    const Segment instances = instances_named(name);
    for (int i = instances.begin; i < instances.end; ++i) {
      const Instance& instance = bodies_->instances()[i];
      const Segment points = points_of(instance, mesh);
      for (int point = points.begin; point < points.end; ++point)
        places.push_back(bodies_->point_rows().own(instance.slots[point]));
    }
    vertices_.try_emplace({name, mesh}, context_->device(), places);
  }
  const Buffer<int>& places = vertices_.at({name, mesh});
  return {places.data(), places.count(), bodies_->device_slots(), bodies_->point_rows().in_world(),
          context_->world_count()};
}

Weighing Readings::weighing() {
  if (starts_.size() == 0) {
    std::vector<BulkMeter::MassEntry> entries;
    std::vector<int> starts{0};
    std::vector<Placement> placements;
    for (const Instance& instance : bodies_->instances()) {
      BulkMeter::list_weights(instance, entries);
      starts.push_back(count_of(entries));
      placements.push_back({instance.center, instance.spec->rotation});
    }
    entries_.upload(entries);
    starts_.upload(starts);
    placements_.upload(placements);
  }
  Evaluator& evaluator = context_->evaluator();
  return {entries_.data(),
          starts_.data(),
          placements_.data(),
          evaluator.values_as<Vec3>(bodies_->rest()),
          bodies_->positions(),
          evaluator.values_as<Vec3>(bodies_->velocity()),
          context_->spec().angle_unit()};
}

std::vector<BodyReading> Readings::read_instances(Segment worlds) {
  const int in_world = context_->clocks().in_world();
  last_read_ = {};
  read_bodies(weighing(), {worlds, {0, in_world}, in_world}, false, readings_);
  return readings_.download();
}

const BodyReading* Readings::read_body(const std::string& name) {
  const WorldSlice instances = in_all_worlds(name);
  if (last_read_ != std::pair(name, context_->scene().now()))
    read_bodies(weighing(), instances, true, readings_);
  last_read_ = {name, context_->scene().now()};
  return readings_.data();
}

RowShape Readings::shape(const ArrayName& name) {
  const SceneSpec& spec = context_->spec();
  if (name.of == Of::joint) {
    joint_named(name.owner);
    require_among(name.quantity, {"coordinate", "velocity", "motor_force"}, "a joint has no array");
    return {};
  }
  if (name.of != Of::body) {
    if (name.of == Of::state) require_among(name.owner, names_of(spec.state), "the scene's `state` has no");
    if (name.of == Of::parameter) require_among(name.owner, spec.parameter_names(), "there is no parameter");
    return row_shape(context_->host().live_scope().value_of(name.owner).shape());
  }
  instances_named(name.owner);
  if (name.quantity == "positions" || name.quantity == "velocities")
    return {vertices_of(name.owner).count, 3};
  if (name.quantity == "vertex_forces") return {vertices_of(name.owner, Mesh::collider).count, 3};
  require_among(name.quantity,
                {"center_of_mass", "velocity", "angular_velocity", "orientation", "contact_force",
                 "positions", "velocities", "vertex_forces", "yielded"},
                "a body has no array");
  if (name.quantity == "yielded") return {};
  return name.quantity == "orientation" ? RowShape{3, 3} : RowShape{3};
}

void Readings::read(const ArrayName& name, double* values) {
  const std::size_t width = size_of(shape(name));
  Device& device = context_->device();
  if (name.of == Of::body) return read_of_body(name, values);
  if (name.of == Of::parameter) return read_parameter(name.owner, values);
  if (name.of == Of::state)
    return device.copy(values, context_->parameters().state(name.owner).values(),
                       width * context_->world_count() * sizeof(double));
  const JointPlace place = joint_named(name.owner);
  const JointQuantity quantity = name.quantity == "coordinate" ? JointQuantity::coordinate
                                 : name.quantity == "velocity" ? JointQuantity::velocity
                                                               : JointQuantity::motor_force;
  read_joints(device, place.set->readout(), place.joint, context_->world_count(), quantity, values);
}

void Readings::read_parameter(const std::string& name, double* values) {
  const HostScope& host = context_->host();
  const Matrix live = host.live_scope().value_of(name);
  const HostScope::Entry* entry = host.entry_of(live[0]);
  // One that is written as numbers needs no kernel.
  const bool is_given = entry != nullptr && entry->kind == HostScope::Entry::Kind::given;
  const Attribute& attribute = is_given ? context_->parameters().given(name) : context_->present_value(name);
  copy_columns(context_->device(), context_->evaluator().values(attribute), attribute.shape().size(),
               context_->world_count(), live.size(), values);
}

void Readings::read_of_body(const ArrayName& name, double* values) {
  Device& device = context_->device();
  auto* vectors = reinterpret_cast<Vec3*>(values);
  const std::string& quantity = name.quantity;
  if (quantity == "positions" || quantity == "velocities") {
    const Attribute& by_slot = quantity == "positions" ? bodies_->world() : bodies_->velocity();
    return read_points(device, vertices_of(name.owner), context_->evaluator().values_as<Vec3>(by_slot),
                       vectors);
  }
  if (quantity == "yielded") {
    device.fill(values, 0, context_->world_count() * sizeof(double));
    if (yielding_ != nullptr) yielding_->read(instances_named(name.owner), values);
    return;
  }
  if (quantity == "contact_force")
    return read_contact_forces(device,
                               contact_ == nullptr ? LedgerView() : LedgerView::of(contact_->pair_forces()),
                               in_all_worlds(name.owner), vectors);
  if (quantity == "vertex_forces") {
    if (contact_ != nullptr && contact_->vertex_forces() == nullptr)
      throw ModelError("the forces on vertices are not kept; set the scene's `keeps_vertex_forces`");
    return read_vertex_forces(device, vertices_of(name.owner, Mesh::collider),
                              contact_ == nullptr ? LedgerView() : LedgerView::of(*contact_->vertex_forces()),
                              vectors);
  }
  const std::size_t offset = quantity == "center_of_mass"     ? offsetof(BodyReading, center_of_mass)
                             : quantity == "velocity"         ? offsetof(BodyReading, velocity)
                             : quantity == "angular_velocity" ? offsetof(BodyReading, angular_velocity)
                                                              : offsetof(BodyReading, orientation);
  copy_columns(device, reinterpret_cast<const double*>(read_body(name.owner)) + offset / sizeof(double),
               sizeof(BodyReading) / sizeof(double), context_->world_count(),
               quantity == "orientation" ? 9 : 3, values);
}

void Readings::answer_requests() {
  // Taking them all first keeps the model's stamp still, so that each body is measured once.
  std::vector<double*> places;
  for (const auto& entry : context_->requested_readings()) places.push_back(entry.second.values->overwrite());
  auto place = places.begin();
  for (const auto& entry : context_->requested_readings()) {
    const ReadingRequest& request = entry.second;
    double* values = *place++;
    if (request.vertex) {
      PointList vertex = vertices_of(request.owner);
      vertex.places += *request.vertex;
      vertex.count = 1;
      read_points(context_->device(), vertex, bodies_->positions(), reinterpret_cast<Vec3*>(values));
    } else {
      const bool is_joint = is_joint_reading(context_->spec(), request.owner, request.quantity);
      read({is_joint ? Of::joint : Of::body, request.owner, request.quantity}, values);
    }
  }
}

}  // namespace yasps
