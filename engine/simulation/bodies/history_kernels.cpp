#include "engine/simulation/bodies/history_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// A complex number, which scales and turns a vector about an axis.
struct Phasor {
  double real = 0;
  double imaginary = 0;

  YASPS_HD static Phasor turned(double radians) { return {std::cos(radians), std::sin(radians)}; }
  YASPS_HD Phasor operator+(const Phasor& other) const {
    return {real + other.real, imaginary + other.imaginary};
  }
  YASPS_HD Phasor operator-(const Phasor& other) const {
    return {real - other.real, imaginary - other.imaginary};
  }
  // The part of `arm` along the unit vector `axis` is dropped.
  YASPS_HD Vec3 apply(Vec3 axis, Vec3 arm) const {
    const Vec3 ahead = cross(axis, arm);
    return imaginary * ahead - real * cross(axis, ahead);
  }
};

YASPS_HD Phasor operator*(double scale, const Phasor& z) { return {scale * z.real, scale * z.imaginary}; }

}  // namespace

void spread_weights(const Buffer<int>& instance_of, const SchemeView& view, const std::uint8_t* stepping,
                    Buffer<StepWeights>& by_instance, StepWeights* weights) {
  const int* instances = instance_of.data();
  StepWeights* own = by_instance.data();
  for_each(by_instance.device(), by_instance.count(), [=] YASPS_HD(int i) {
    own[i] = stepping != nullptr && stepping[i] != 0 ? view.weights_of(i) : StepWeights{view.clocks[i].step};
  });
  for_each(instance_of.device(), instance_of.count(),
           [=] YASPS_HD(int i) { weights[i] = own[instances[i]]; });
}

void shift_past_steps(const ClockView& clocks, Buffer<PastSteps>& past) {
  PastSteps* steps = past.data();
  for_each(past.device(), past.count(), [=] YASPS_HD(int i) {
    if (clocks.kept[i] != 0) steps[i] = {clocks.clocks[i].step, steps[i].last};
  });
}

// An arm that turns steadily is e^(iωt). The base that gives it the right velocity is (1 - iωh) e^(iω dt).
void write_turns(const Buffer<int>& instance_of, const SchemeView& view, SpinSources sources,
                 History::Turn* turns) {
  const int* instances = instance_of.data();
  for_each(instance_of.device(), instance_of.count(), [=] YASPS_HD(int i) {
    const int instance = instances[i];
    if (sources.stepping[instance] == 0) return;
    const Vec3 spin = sources.motions[instance].spin;
    const double rate = norm(spin);
    const StepTimes times = view.times_of(instance);
    turns[i] = {};
    if (sources.may_spin[instance] == 0 || view.scheme_of(instance) == Scheme::euler ||
        !(rate > 0 && rate * times.present < History::kLargestTurn))
      return;
    const StepWeights weights = sources.weights[instance];
    const double turn = rate * weights.step;
    const Phasor end = Phasor::turned(rate * times.present);
    const Phasor missed = end + turn * Phasor{end.imaginary, -end.real} -
                          weights.base(Phasor{1, 0}, Phasor::turned(-rate * times.last),
                                       Phasor::turned(-rate * (times.last + times.older)));
    const Vec3 axis = spin / rate;
    const Vec3 arm = sources.positions[i] - sources.motions[instance].center;
    const Vec3 shift = missed.apply(axis, arm);
    turns[i] = {shift, cross(spin, shift), -turn * turn * end.apply(axis, arm)};
  });
}

}  // namespace yasps
