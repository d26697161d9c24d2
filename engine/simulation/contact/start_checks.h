#pragma once

#include <set>

#include "engine/simulation/contact/contact_model.h"

namespace yasps {

// The scene starts in a state that contact cannot work from.
class StartError : public InputError {
 public:
  StartError(const SourceLocation& where, const std::string& message, SimplexMesh offending)
      : InputError(where, message), offending_(std::move(offending)) {}

  // The faces, edges or points at fault, in the world.
  const SimplexMesh& offending() const { return offending_; }

 private:
  SimplexMesh offending_;
};

// Throws StartError if bodies that collide cross, touch, lie closer than their thickness, or lie inside a
// solid or behind a plane. `worlds` has a flag for each.
void check_start(const ModelContext& context, const BodyModel& bodies, ContactModel& contact,
                 std::span<const std::uint8_t> worlds);

// The pairs of instances, the lower first, that cross, touch, lie closer than their thickness or behind a
// plane.
std::set<std::pair<int, int>> find_start_faults(const ModelContext& context, const BodyModel& bodies,
                                                ContactModel& contact, std::span<const std::uint8_t> worlds);

// A body collides with the scenery that it is jointed to, if they are apart. This leaves out the pairs that
// are not.
void part_jointed_scenery(const ModelContext& context, const BodyModel& bodies, ContactModel& contact);

}  // namespace yasps
