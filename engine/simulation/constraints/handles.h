#pragma once

#include <map>

#include "engine/simulation/constraints/tie_set.h"
#include "engine/simulation/contact/contact_model.h"

namespace yasps {

// Springs that a user holds. They are ties like any other, so what they pull goes through CCD.
class Handles final : public TieSet {
 public:
  Handles(ModelContext& context, const BodyModel& bodies);

  // Those on bodies that are not free do nothing.
  void set(const std::vector<Handle>& handles);
  std::vector<int> held_worlds() const;
  // `contact` may be null.
  void begin_step(const ContactModel* contact);
  std::string describe(int /*instance*/, int /*tie*/) const override { return "a handle"; }
  void record_forces() override {}
  void report(Segment /*worlds*/, std::span<Frame> /*frames*/) const override {}

 private:
  // A handle on a body that deforms pulls a patch of vertices, each to its own offset from the target.
  struct Spring {
    Handle point;
    Vec3 offset;
  };
  struct Grip {
    const Instance* instance;
    double size;  // of the body
    Vec3 target;
    std::vector<Spring> springs;
    double boost = 1;
  };

  Vec3 read_point(const Handle& handle) const;
  Grip take_hold(const Handle& handle, const Instance& instance) const;

  ModelContext* context_;
  const BodyModel* bodies_;
  Primitive* primitive_;
  Connectivity* corners_;
  Attribute* weights_;
  Attribute* anchors_;
  Attribute* stiffnesses_;
  std::map<int, Grip> grips_;
};

}  // namespace yasps
