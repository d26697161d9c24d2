#pragma once

// From bodies to what the collision code takes. A contact body is an instance, by the same index.

#include "engine/collision/broad_phase.h"
#include "engine/simulation/bodies/body_model.h"

namespace yasps {

CollisionMesh make_collision_mesh(const BodyModel& bodies);
CollisionSetup make_collision_setup(ModelContext& context, const BodyModel& bodies,
                                    const CollisionMesh& mesh);
// The instances of a joint between a free body and scenery, the lower first, unless it states `collide`.
std::optional<std::pair<int, int>> scenery_pair(const JointSpec& joint, const BodyModel& bodies);
// `parted` says, for each of the scene's joints, whether its bodies pass through each other.
PairTable make_pair_table(const ModelContext& context, const BodyModel& bodies,
                          std::span<const std::uint8_t> parted);

// What automatic stiffness is sized for: the scene's gravity, or the Earth's if that is more.
double reference_acceleration(const SceneSpec& spec);

// The stiffness in pascals at which each instance's barrier starts: from its own mass and area alone.
std::vector<double> initial_stiffness(const SceneSpec& spec, const BodyModel& bodies,
                                      const CollisionSetup& setup);

}  // namespace yasps
