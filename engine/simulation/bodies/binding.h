#pragma once

// Ties an instance's vertices to the nodes that carry its DOFs.

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Embeds the solid in the tets of the given cage, or of a lattice around it. The cage gets the elasticity,
// and a mass matrix that has the solid's exact mass, centre and inertia.
void bind_to_cage(ModelContext& context, Instance& instance, double density);

// With the given weights, or by inverse distance from the nearest handles.
void bind_to_handles(const HostScope& host, Instance& instance);

}  // namespace yasps
