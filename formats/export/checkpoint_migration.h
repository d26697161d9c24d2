#pragma once

#include "engine/spec/scene_spec.h"
#include "formats/export/checkpoint.h"

namespace yasps {

// Turns a checkpoint of version 1 into that of version 2. Throws ModelError if it is damaged.
void migrate_from_version_1(Checkpoint& checkpoint);

// A run goes on with the defaults that it began with. If those are not the present ones, this gives them to
// the scene, and marks its fingerprint so that its later checkpoints say so too.
void adopt_defaults(const Checkpoint& checkpoint, SceneSpec& spec);

}  // namespace yasps
