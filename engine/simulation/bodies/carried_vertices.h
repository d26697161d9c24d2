#pragma once

#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// Moves the vertices that soft bodies only carry. They have no DOFs and touch nothing, so they cost the
// solver nothing: each stays where it is during a step, and is put in its place after it.
class CarriedVertices {
 public:
  struct Row {
    int slots[4];
    double weights[4];
    int instance;
  };

  CarriedVertices(ModelContext& context, const BodyModel& bodies);

  // For the instances that are `chosen`, in device memory.
  void follow(const std::uint8_t* chosen);
  // Gives those of the instances that are `chosen` these positions, which are by slot.
  void put(const Vec3* positions, const std::uint8_t* chosen);

  // For gradients: what `follow` does, as an update. It is empty if nothing is carried.
  Updates as_update() const;

 private:
  const BodyModel* bodies_;
  const BodyGroup* group_ = nullptr;
  Attribute* places_ = nullptr;
  Buffer<Row> rows_;
};

}  // namespace yasps
