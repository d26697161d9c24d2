#pragma once

#include <deque>

#include "engine/simulation/solids/solid_energy.h"

namespace yasps {

// The entries of all bodies' `energies`. Those of one type and policy share a primitive and its kernels.
class BodyEnergies {
 public:
  BodyEnergies(ModelContext& context, const BodyModel& bodies);

  struct Term {
    const ElementSet* elements;
    const Attribute* energy;
    std::map<const FieldSpec*, const Attribute*> fields;  // those of the scene that name this energy
    SolidEnergy* solid = nullptr;                         // if it is over the cells of solids
    bool is_dissipative = false;
  };
  const std::vector<Term>& terms() const { return terms_; }

  // Raises the parameters that have an `excess`, where that is above 1, for the clocks that are `solving`.
  // Only those in which any has grown go on solving. Returns whether there are such.
  bool grow_parameters();

 private:
  struct Growth {
    Attribute* factor;
    const Attribute* ratio;
  };

  void unlock_solids(InitialValues& values, InitialValues& disturbed);
  void add_growth(Attribute& factor, Expr excess);

  ModelContext* context_;
  std::vector<Growth> growths_;
  Buffer<std::uint8_t> growing_;
  std::vector<Term> terms_;
  // These back the updates of parameters and the descriptions of elements.
  std::deque<ElementSet> elements_;
  std::deque<SiteRuns> sites_;
  std::deque<SolidEnergy> solids_;
};

}  // namespace yasps
