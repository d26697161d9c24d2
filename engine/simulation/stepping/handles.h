#pragma once

#include <map>

#include "engine/simulation/contact/contact_model.h"
#include "engine/simulation/frame.h"

namespace yasps {

// Springs that a user holds. They are an energy like any other, so what they pull goes through CCD.
class Handles {
 public:
  Handles(ModelContext& context, const BodyModel& bodies);

  // Those on bodies that are not free do nothing.
  void set(const std::vector<Handle>& handles);
  // `contact` may be null.
  void begin_step(Clock clock, const ContactModel* contact);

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
