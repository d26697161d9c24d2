#include "engine/simulation/bodies/carried_vertices.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

void blend_rows(const Buffer<CarriedVertices::Row>& rows, const std::uint8_t* chosen, const Vec3* positions,
                Vec3* places) {
  const CarriedVertices::Row* row = rows.data();
  for_each(rows.device(), rows.count(), [=] YASPS_HD(int i) {
    if (chosen[row[i].instance] == 0) return;
    Vec3 sum;
    for (int k = 0; k < 4; ++k) sum += row[i].weights[k] * positions[row[i].slots[k]];
    places[i] = sum;
  });
}

void copy_chosen_rows(const Buffer<CarriedVertices::Row>& rows, const std::uint8_t* chosen, const Vec3* from,
                      Vec3* places) {
  const CarriedVertices::Row* row = rows.data();
  for_each(rows.device(), rows.count(), [=] YASPS_HD(int i) {
    if (chosen[row[i].instance] != 0) places[i] = from[i];
  });
}

}  // namespace

CarriedVertices::CarriedVertices(ModelContext& context, const BodyModel& bodies)
    : bodies_(&bodies), rows_(context.device()) {
  for (const BodyGroup& group : bodies.groups()) {
    if (group.members()[0].part->is_carried) group_ = &group;
  }
  if (group_ == nullptr) return;
  std::vector<Row> rows;
  for (const BodyGroup::Member& member : group_->members()) {
    for (const CarriedVertex& vertex : member.instance->shape->carried) {
      Row& row = rows.emplace_back(Row{{}, {}, member.index});
      for (int k = 0; k < 4; ++k) {
        row.slots[k] = member.instance->slots[member.instance->shape->mesh.tets[vertex.tet][k]];
        row.weights[k] = vertex.weights[k];
      }
    }
  }
  rows_.upload(rows);
  // Their position is the formula X, so this is what the rest of the model reads.
  places_ = &group_->points()[0].primitive->attribute("rest position");
  context.state().add("bodies/carried vertices", *places_);
}

void CarriedVertices::follow(const std::uint8_t* chosen) {
  if (group_ == nullptr) return;
  const Vec3* positions = bodies_->positions();
  blend_rows(rows_, chosen, positions, reinterpret_cast<Vec3*>(places_->overwrite()));
}

Updates CarriedVertices::as_update() const {
  Updates updates;
  if (group_ == nullptr) return updates;
  std::vector<int> slots;
  std::vector<double> weights;
  for (const Row& row : rows_.download()) {
    slots.insert(slots.end(), row.slots, row.slots + 4);
    weights.insert(weights.end(), row.weights, row.weights + 4);
  }
  Domain& vertices = places_->domain();
  updates.add(*places_, transpose(join(vertices.add_connectivity("tet", bodies_->points(), 4, slots),
                                       bodies_->world())) *
                            vertices.add_constant("weights in the tet", {4, 1}, weights));
  return updates;
}

void CarriedVertices::put(const Vec3* positions, const std::uint8_t* chosen) {
  if (group_ != nullptr)
    copy_chosen_rows(rows_, chosen, positions + group_->first_slot(),
                     reinterpret_cast<Vec3*>(places_->overwrite()));
}

}  // namespace yasps
