#pragma once

// Keeps nearly incompressible solids from locking. A mesh has five or six tets for each vertex, and so more
// volumes to keep than ways to move. So the stiff part of the energy, U, is taken of the mean change of
// volume in a *patch*: the cells about a vertex (Bonet and Burton 1998), or the points of a quadratic cell.
// Each cell keeps a small share α of U for itself, without which its pressure could alternate from vertex to
// vertex:
//
//   E = Σ_cells (soft + α U(v)) + Σ_patches (1 - α) U(mean v)
//
// The part of U that is linear in v stays whole with the cells, since it balances their soft parts at rest.
//
// The patches' pressure p, held constant, times v is added to the cells and taken from the patches. That
// changes neither the energy nor its derivatives. But the patches then have no gradient, so their Hessian is
// only U'' ∇v ∇v', and each cell's is projected with the pressure that really acts on it.

#include "engine/simulation/solids/volume_split.h"

namespace yasps {

struct NodalPressure {
  Expr cell_energy;                // in place of the material's
  const Attribute* patch_energy;   // to be added
  std::vector<int> cell_of_patch;  // one of its own
  Expr stored_energy;              // of a cell, with its share of the patches'
  Expr force;                      // the derivative of `cell_energy` by the measure
};

// `kept` is α, a formula of the cells. Unless it `is_live`, it is worked out once, and cells that keep all
// have no patches. `volume` is that of a cell at rest.
NodalPressure add_nodal_pressure(ModelContext& context, const MaterialProbe& probe, InitialValues& values,
                                 const VolumeSplit& split, Expr volume, Expr kept, bool is_live);

}  // namespace yasps
