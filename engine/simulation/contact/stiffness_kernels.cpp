#include "engine/simulation/contact/stiffness_kernels.h"

#include "engine/device/parallel.h"
#include "engine/simulation/contact/contact_setup.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {
namespace {

// Over a body's first stiffness. Within a short step it grows less, since the body's other contacts stiffen
// too and would fling it away. To keep a crushed gap open, it grows as far as is needed.
constexpr double kLargestGrowth = 1e7;
constexpr double kLargestSuddenGrowth = 1e4;
// Shares of the contact distance. A body's contact with itself carries less of its weight, in more pairs.
constexpr double kTightOuter = 0.1;
constexpr double kTightInner = 0.002;
// Each step that CCD cuts leaves a tenth of a gap. So from here it takes only a few to reach round-off, as
// when a heavy body falls on a grain whose barrier is as weak as the grain is light.
constexpr double kCrushed = 1e-4;
// A step of fewer iterations leaves it to the next ones to lower a stiffness.
constexpr int kFirstRelaxation = 32;

// For each body, its least gap to others and then to itself, as shares of the contact distance.
const double* least_gaps(const Buffer<Contact>& contacts, int bodies, Buffer<double>& gaps) {
  const Contact* contact = contacts.data();
  double* gap = gaps.resize(2 * bodies);
  for_each(gaps.device(), gaps.count(), [=] YASPS_HD(int i) { gap[i] = 1; });
  for_each(gaps.device(), contacts.count(), [=] YASPS_HD(int i) {
    const int inner = contact[i].bodies[0] == contact[i].bodies[1] ? 1 : 0;
    for (const int body : contact[i].bodies)
      atomic_lower(&gap[2 * body + inner], greater(contact[i].gap / contact[i].reach, 0.0));
  });
  return gap;
}

// A barrier's force is nearly inverse to a small gap, so scaling by `tight / gap` reopens it to `tight`.
// Any more would pump energy into the body. A gap that stays as it was is a clearance, which no stiffness
// opens. Gaps are shares of the contact distance.
YASPS_HD bool adapt(BodyStiffness::Adaptive& stiffness, double initial, double gap, double tight,
                    double elapsed, double& raised_at) {
  constexpr double kSameGap = 0.02;
  const double old = stiffness.pascals;
  stiffness.tight_for = gap < tight ? stiffness.tight_for + elapsed : 0;
  if (stiffness.tight_for > 0.5 && std::fabs(gap - raised_at) > kSameGap * gap) {
    raised_at = gap;
    stiffness.pascals = lesser(old * lesser(std::pow(16.0, lesser(elapsed, 1.0)), tight / gap),
                               greater(old, kLargestGrowth * initial));
  }
  if (gap > tuning::kOpenGap) stiffness.pascals = greater(initial, old / 2);
  return stiffness.pascals != old;
}

// The step, in times to fall through the contact distance.
YASPS_HD double elapsed_for(const PairTable::View& table, const StepPace& pace, int body) {
  if (pace.gravity == nullptr) return 1;
  return pace.clocks.clocks[body].step * std::sqrt(reference_acceleration(pace.gravity[body])) /
         std::sqrt(table.bodies[body].distance);
}

YASPS_HD void grade(BodyStiffness& body) {
  if (!(body.initial > 0)) return;
  body.outer.pascals = body.initial * tuning::graded(body.outer.pascals / body.initial);
  body.inner.pascals = body.initial * tuning::graded(body.inner.pascals / body.initial);
}

// Returns whether it has raised it. Newton's method no more than doubles a gap in an iteration, however stiff
// the barrier is, so a gap stays small long after it has been provided for. It is therefore left alone while
// it opens, which after a short step is only slightly. `last_gap` is that of the iteration before, or zero.
YASPS_HD bool reopen(BodyStiffness::Adaptive& stiffness, double initial, double gap, double tight,
                     double elapsed, int iterations, double step_length, double& last_gap) {
  constexpr double kLongestWait = 16;
  const double before = last_gap > 0 ? lesser(last_gap, kCrushed) : kCrushed;
  const bool opens = last_gap > 0 && gap >= (1 + 0.1 * lesser(step_length, 1.0)) * last_gap;
  last_gap = gap;
  if (opens) return false;
  const double old = stiffness.pascals;
  const auto raise = [&](double factor, double growth) {
    stiffness.pascals =
        greater(stiffness.pascals, lesser(lesser(greater(factor, 4.0), 256.0) * old, growth * initial));
  };
  const double wait = 2.5 / elapsed;
  if (iterations >= lesser(wait, kLongestWait) && gap < tight / 10)
    raise(tight / 10 / gap, wait > kLongestWait ? kLargestSuddenGrowth : kLargestGrowth);
  if (gap < kCrushed) raise(before / gap, tuning::kStiffestBarrier);
  return stiffness.pascals != old;
}

// What was raised for a load that has passed would leave a wall, along which Newton's method creeps.
YASPS_HD bool relax(BodyStiffness::Adaptive& stiffness, double initial, double gap) {
  if (gap <= tuning::kOpenGap || stiffness.pascals <= initial) return false;
  stiffness.pascals = greater(initial, stiffness.pascals / 16);
  return true;
}

}  // namespace

bool adapt_stiffness(const Buffer<Contact>& contacts, PairTable::View table, const StepPace& pace,
                     Buffer<double>& gaps, Buffer<double>& raised_at, Buffer<BodyStiffness>& stiffness) {
  double* raised = raised_at.data();
  const double* gap = least_gaps(contacts, stiffness.count(), gaps);
  BodyStiffness* body = stiffness.data();
  return 1 == reduce(stiffness.device(), stiffness.count(), 0, Greatest{}, [=] YASPS_HD(int i) {
           if (!table.is_awake(i)) return 0;
           const double elapsed = elapsed_for(table, pace, i);
           const bool outer =
               adapt(body[i].outer, body[i].initial, gap[2 * i], kTightOuter, elapsed, raised[2 * i]);
           const bool inner =
               adapt(body[i].inner, body[i].initial, gap[2 * i + 1], kTightInner, elapsed, raised[2 * i + 1]);
           if (pace.is_graded && (outer || inner)) grade(body[i]);
           return outer || inner ? 1 : 0;
         });
}

bool reopen_gaps(const Buffer<Contact>& contacts, PairTable::View table, const StepPace& pace, int iterations,
                 const double* step_lengths, Buffer<double>& gaps, Buffer<double>& last_gaps,
                 Buffer<BodyStiffness>& stiffness) {
  double* last = last_gaps.data();
  const double* gap = least_gaps(contacts, stiffness.count(), gaps);
  BodyStiffness* body = stiffness.data();
  return 1 == reduce(stiffness.device(), stiffness.count(), 0, Greatest{}, [=] YASPS_HD(int i) {
           if (!table.is_awake(i)) return 0;
           const double elapsed = elapsed_for(table, pace, i);
           const bool outer = reopen(body[i].outer, body[i].initial, gap[2 * i], kTightOuter, elapsed,
                                     iterations, step_lengths[i], last[2 * i]);
           const bool inner = reopen(body[i].inner, body[i].initial, gap[2 * i + 1], kTightInner, elapsed,
                                     iterations, step_lengths[i], last[2 * i + 1]);
           bool has_changed = outer || inner;
           if (has_changed) set_flag(&pace.clocks.attempt_of(i).has_stiffened);
           if (iterations >= kFirstRelaxation) {
             has_changed |= relax(body[i].outer, body[i].initial, gap[2 * i]);
             has_changed |= relax(body[i].inner, body[i].initial, gap[2 * i + 1]);
           }
           if (pace.is_graded && has_changed) grade(body[i]);
           return has_changed ? 1 : 0;
         });
}

}  // namespace yasps
