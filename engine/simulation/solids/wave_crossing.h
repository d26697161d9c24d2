#pragma once

// The time in which an elastic wave crosses each solid. A solid bounces because such a wave runs from the
// contact to its far side and back, so that is the time which the steps of an impact must resolve.

#include "engine/simulation/solids/solid_energy.h"

namespace yasps {

// Of one instance, in seconds. Both are zero for any but a solid that deforms.
struct WaveTimes {
  double crossing = 0;
  double relaxation = 0;  // its viscosity over its shear modulus

  // Above 1, the wave dies before it is back.
  YASPS_HD double damping() const { return relaxation / (3 * crossing); }
};

class WaveCrossing {
 public:
  WaveCrossing(ModelContext& context, const BodyModel& bodies);

  // The moduli of a body's energies add up.
  void add(const SolidEnergy& energy, bool is_damping);

  bool has_solids() const { return !materials_.empty(); }
  // With the present parameters.
  void measure();
  // For each instance, in device memory.
  const WaveTimes* times() const { return times_.data(); }

  // One cell of an instance stands for all.
  struct Sample {
    int instance;
    int cell;
  };

 private:
  struct Material {
    const Attribute* shear_modulus;
    bool is_damping;
    Buffer<Sample> samples;
  };

  ModelContext* context_;
  const BodyModel* bodies_;
  std::vector<Material> materials_;
  Buffer<double> inertias_;  // density times thickness squared
  Buffer<double> moduli_;    // the elastic ones, and then those of damping
  Buffer<WaveTimes> times_;
};

}  // namespace yasps
