#pragma once

#include <deque>

#include "engine/collision/collision_shapes.h"
#include "engine/minimizer/minimizer.h"
#include "engine/simulation/bodies/body_group.h"
#include "engine/simulation/bodies/history.h"

namespace yasps {

class RodFrames;

// All bodies in the symbolic model. The rest of the simulation sees one UNION of their points, whatever
// moves each of them.
class BodyModel {
 public:
  explicit BodyModel(ModelContext& context);
  ~BodyModel();
  BodyModel(const BodyModel&) = delete;
  BodyModel& operator=(const BodyModel&) = delete;

  // World after world.
  const std::vector<Instance>& instances() const { return instances_; }
  std::span<const Instance> instances_in(int world) const;
  // Those of the body at this place in the scene.
  std::span<const Instance> instances_of(int body, int world) const;
  // Those of the body with this name, or the one instance. `find` may give none; `named` throws InputError.
  std::span<const Instance> find(const std::string& name, int world) const;
  std::span<const Instance> named(const NameAt& name, int world) const;
  int index_of(const Instance& instance) const { return static_cast<int>(&instance - instances_.data()); }
  const std::deque<BodyGroup>& groups() const { return groups_; }
  // Those that move the points.
  std::vector<Attribute*> targets() const;
  // The twist of rods, which has one more. Null if no rod twists.
  RodFrames* rods() const { return rods_.get(); }

  PrimitiveUnion& points() const { return *points_; }
  // What energies read. It has two entries in a planar scene; all other values of points have three.
  const Attribute& position() const { return *position_; }
  const Attribute& world() const { return *world_; }
  const Attribute& rest() const { return *rest_; }
  const std::vector<Vec3>& rest_points() const { return rest_points_; }
  // At the start of the step.
  Attribute& previous() const { return history_->previous(); }
  Attribute& velocity() const { return history_->velocity(); }
  History& history() const { return *history_; }
  const Vec3* positions() const { return context_->evaluator().values_as<Vec3>(*world_); }
  std::vector<Vec3> read_positions() const {
    return download(context_->device(), positions(), points_->count());
  }

  // A world's own numbering of its points is the one that frames have.
  const WorldRows& point_rows() const { return *point_rows_; }
  // World after world, and in that numbering: the slot of each point. It is on the host and on the device.
  const std::vector<int>& slots() const { return slots_; }
  const int* device_slots() const { return device_slots_.data(); }
  // From an array by slot, in device memory, the values of some worlds in the same order.
  std::vector<Vec3> read_points(const Vec3* values, Segment worlds) const;

  // The instance and the point of each slot.
  const std::vector<int>& instance_of() const { return instance_of_; }
  std::string describe_point(int slot) const;

  // Of each target's instances: the index of the instance of a body that they belong to.
  std::map<const Attribute*, std::vector<int>> owners() const;

  // Has the minimizer's steps follow the rotations of bodies that are affine in a matrix.
  void follow_turns(Minimizer& minimizer) const;
  // For each point, how far it may stray from a straight line (see Motion) as the targets go from their
  // present values along these lengths of the minimizer's step. Null if all paths are straight.
  const Sway* sway(const Minimizer& minimizer, StepLengths lengths);

 private:
  ModelContext* context_;
  std::vector<Instance> instances_;
  std::deque<BodyGroup> groups_;
  PrimitiveUnion* points_ = nullptr;
  const Attribute* position_ = nullptr;
  const Attribute* world_ = nullptr;
  const Attribute* rest_ = nullptr;
  const Attribute* sway_ = nullptr;
  std::unique_ptr<History> history_;
  std::unique_ptr<RodFrames> rods_;
  std::vector<int> instance_of_;
  std::vector<Vec3> rest_points_;
  std::map<std::string, Segment> by_name_;  // in the first world
  std::vector<int> body_starts_{0};         // likewise
  std::optional<WorldRows> point_rows_;
  std::vector<int> slots_;
  Buffer<int> device_slots_;
};

}  // namespace yasps
