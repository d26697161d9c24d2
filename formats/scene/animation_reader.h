#pragma once

#include "formats/scene/values.h"

namespace yasps {

// Whether a `motion` names an animation or a cache.
bool is_animated(const Fields& motion);

// For the vertices of this mesh, which may be null.
MotionSpec read_animated_motion(const YamlNode& node, const std::shared_ptr<const MeshSpec>& mesh,
                                const Numbers& numbers);

// Gives the body's mesh the first pose of its motion, or of a pin's animation from its own file, so that it
// starts where they do. Throws InputError if the body cannot follow its motion.
void take_first_pose(BodySpec& body);

// Adds the files and fingerprints of the scene's animations, and notes on loops that jump.
void describe_animations(SceneSpec& spec);

}  // namespace yasps
