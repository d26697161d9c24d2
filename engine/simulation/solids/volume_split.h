#pragma once

// Finds, in a material's formula, the part that resists a change of volume.

#include "engine/simulation/solids/material_probe.h"

namespace yasps {

// The energy is `soft` + `stiff`, and `stiff` depends on the deformation only through `measure`. That is
// whatever the material takes for its volume: det F, or the trace of some strain.
struct VolumeSplit {
  Expr soft;
  Expr stiff;
  Expr measure;
};

// Looks among the terms of the energy's sum for those that are functions of one such measure, and takes the
// stiffest in this cell. `depth` may be an input that the measure reads too; see SolidFormula.
std::optional<VolumeSplit> split_by_terms(const MaterialProbe& probe, InitialValues& values, Expr energy,
                                          int cell, Expr depth = {});

// For any other formula. The stiff part is the energy of the pure dilation that has the same measure, which
// is the one of the usual measures that leaves the softest rest.
std::optional<VolumeSplit> split_by_dilation(const MaterialProbe& probe, InitialValues& values, Expr energy,
                                             const Matrix& gradient, int cell);

// Without the terms that have no value before the first step, as a rate of strain has none.
Expr elastic_terms(const MaterialProbe& probe, InitialValues& values, Expr energy);

// The second derivative of the stiff part by its measure, at rest, scaled as a bulk modulus times a volume.
Expr bulk_stiffness(const MaterialProbe& probe, const VolumeSplit& split);

}  // namespace yasps
