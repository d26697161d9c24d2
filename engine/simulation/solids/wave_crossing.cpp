#include "engine/simulation/solids/wave_crossing.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// That of a square plate with the solid's volume V and surface A, which is a cube's side for a cube. In n
// dimensions, a plate of thickness t and width w has A / 2V = 1 / t + (n - 1) / w.
double plate_thickness(const Instance& instance) {
  constexpr int kRounds = 20;
  const double sides = instance.shape->dimension - 1;
  const double cube = std::pow(instance.volume, 1 / (sides + 1));
  const double slenderness = instance.boundary() / (2 * instance.volume);
  double thickness = 0;
  for (int round = 0; round < kRounds; ++round)
    thickness = 1 / greater(slenderness - sides * std::pow(thickness / instance.volume, 1 / sides), 1 / cube);
  return thickness;
}

void add_moduli(const Buffer<WaveCrossing::Sample>& samples, const double* of_cells, double* of_instances) {
  const WaveCrossing::Sample* sample = samples.data();
  for_each(samples.device(), samples.count(),
           [=] YASPS_HD(int k) { of_instances[sample[k].instance] += of_cells[sample[k].cell]; });
}

// A wave goes at √(E / ρ), and Young's modulus E is two to three shear moduli.
void find_times(const double* inertias, const double* moduli, const SchemeView& schemes,
                Buffer<WaveTimes>& times) {
  constexpr double kYoungInShears = 2.6;
  WaveTimes* time = times.data();
  const int count = times.count();
  for_each(times.device(), count, [=] YASPS_HD(int i) {
    time[i] = moduli[i] > 0 ? WaveTimes{std::sqrt(inertias[i] / (kYoungInShears * moduli[i])),
                                        moduli[count + i] * schemes.weights_of(i).step / moduli[i]}
                            : WaveTimes{};
  });
}

}  // namespace

WaveCrossing::WaveCrossing(ModelContext& context, const BodyModel& bodies)
    : context_(&context),
      bodies_(&bodies),
      inertias_(context.device()),
      moduli_(context.device()),
      times_(context.device(), bodies.instances().size()) {
  std::vector<double> inertias;
  for (const Instance& instance : bodies.instances()) {
    const bool deforms = instance.is_free() && instance.shape->is_solid() && !instance.uniform_strain;
    inertias.push_back(deforms ? instance.mass / instance.volume * std::pow(plate_thickness(instance), 2)
                               : 0);
  }
  inertias_.upload(inertias);
}

void WaveCrossing::add(const SolidEnergy& energy, bool is_damping) {
  const ElementSet& elements = energy.elements();
  std::vector<Sample> samples;
  int first = 0;
  for (std::size_t i = 0; i < elements.instances().size(); ++i) {
    const Instance& instance = *elements.instances()[i];
    const int cells = count_of(elements.sites()[i].rows);
    if (cells > 0 && !instance.uniform_strain) samples.push_back({bodies_->index_of(instance), first});
    first += cells;
  }
  if (samples.empty()) return;
  materials_.push_back({&elements.primitive().add_computed("shear modulus", energy.shear_modulus(is_damping)),
                        is_damping, Buffer<Sample>(context_->device(), samples)});
  context_->evaluator().prepare(*materials_.back().shear_modulus);
}

void WaveCrossing::measure() {
  double* moduli = moduli_.zero(2 * times_.size());
  for (const auto& [shear_modulus, is_damping, samples] : materials_)
    add_moduli(samples, context_->evaluator().values(*shear_modulus),
               moduli + (is_damping ? times_.size() : 0));
  find_times(inertias_.data(), moduli, bodies_->history().view(), times_);
}

}  // namespace yasps
