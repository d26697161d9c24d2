#pragma once

// What is particular to an energy over the cells of solids: whether it locks, and its stress.

#include "engine/simulation/solids/nodal_pressure.h"
#include "engine/simulation/solids/solid_formula.h"

namespace yasps {

class SolidEnergy {
 public:
  SolidEnergy(ModelContext& context, const BodyModel& bodies, SolidFormula formula, InitialValues& values);

  const ElementSet& elements() const { return *formula_.elements; }
  // A formula for that of a cell, in the plane of x and y. For damping it is the viscosity over `dt_base`.
  Expr shear_modulus(bool of_damping) const {
    return probe_.curvature(of_damping ? formula_.energy : elastic_, probe_.shears()[1]) / formula_.volume;
  }
  // Its least shear modulus in each instance, on average.
  const std::map<const Instance*, double>& shear_moduli() const { return shear_moduli_; }

  // If any cell would lock, puts a nodal pressure in place of `term`, which is among the context's energies,
  // and returns the cells' new energy. `all_shear` has the shear moduli of all energies together.
  const Attribute* unlock(const EnergyTerm& term, const std::map<const Instance*, double>& all_shear,
                          InitialValues& values, InitialValues& disturbed);

  // A cell's energy, and then by rows Cauchy's stress times its present volume.
  Matrix energy_and_virial() const;

 private:
  // Of one cell, in pascals.
  struct Sample {
    int cell;
    const Instance* instance;
    double bulk;  // λ + 2μ / dimension
    double least_shear;
    double most_shear;
    int softest;  // that shear's place among the probe's
  };
  // Why cells have a nodal pressure.
  struct Need {
    Sample sample;
    bool is_stiff;  // its bulk modulus is far above any shear modulus
    bool is_live;
  };

  std::vector<Expr> moduli() const;
  static Sample sample_from(int cell, const Instance* instance, std::span<const double> moduli);
  void take_samples(InitialValues& values);
  std::optional<Need> find_need(const std::map<const Instance*, double>& all_shear, InitialValues& values,
                                InitialValues& disturbed) const;
  Expr working_shear(int shear) const;
  Expr kept_share(const Sample& sample, const VolumeSplit& split,
                  const std::map<const Instance*, double>& all_shear) const;
  Expr excess_along_z(Expr formula) const;
  void find_stress_along_z(InitialValues& values);

  ModelContext* context_;
  SolidFormula formula_;
  MaterialProbe probe_;
  Expr elastic_;
  std::vector<Sample> samples_;
  std::map<const Instance*, double> shear_moduli_;
  Expr solved_energy_;
  Expr stored_energy_;
  bool has_small_strain_ = false;  // it takes any turn for a small one, as linear elasticity does
  // The virial along z is this share of the mean of the other two, and this more.
  Expr z_share_;
  Expr z_excess_;
};

}  // namespace yasps
