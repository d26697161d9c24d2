#pragma once

// How an instance's mass is found, and spread over its points.

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Sets the mass, volume, centre and shares. Returns the mass for each unit of its elements' measure.
double weigh(Instance& instance);

// Adds four points whose motion gives the whole body's, with the exact 12x12 mass matrix between them; in a
// planar scene, three.
void add_affine_frame(Instance& instance);

// The exact mass matrix of each element, for vertices that do not move independently.
void add_consistent_mass(Instance& instance, double density);
// The same for quadratic cells. It weighs the instance again, since those may be curved.
void add_quadratic_mass(Instance& instance);

}  // namespace yasps
