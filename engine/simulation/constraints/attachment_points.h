#pragma once

#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// A weighted sum of points of the UNION. Unused slots repeat the first, with no weight.
struct Blend {
  std::array<int, 4> slots{};
  std::array<double, 4> weights{};
};

// One vertex of an attachment's first body, and where the second takes hold of it.
struct AttachedVertex {
  int slot;
  Vec3 rest;
  Blend nearest;
  double distance;
  // The vertex's own place as the second body carries it: this far along the normal of the blend's triangle.
  // A rod or a particle cannot carry a place off itself, and leaves some slack.
  Blend carried;
  double height = 0;
  double slack = 0;
};

// Throws InputError if there is none.
std::vector<AttachedVertex> find_attached_vertices(const ModelContext& context, const BodyModel& bodies,
                                                   const AttachmentSpec& spec, int world);

}  // namespace yasps
