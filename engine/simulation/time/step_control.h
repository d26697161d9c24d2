#pragma once

#include "engine/simulation/time/bounces.h"
#include "engine/simulation/time/pace.h"

namespace yasps {

// Divides each of the scene's steps into as many as the automatic integrator needs, or any other after a
// failure. Every clock has a Pace of its own, on the device. In each *round*, all that have not finished try
// a step.
//
// A scheme's error grows with the square of ω dt, where ω is the frequency of a motion. That shows in the
// second difference of a body's velocity, which is (ω dt)² times its speed. Only the bulk motion is looked
// at, so the ringing of single elements, which no step could follow, does not count. Nor does an impact
// between bodies that do not yield, which is over at once at any step. While points of a solid land, a step
// is short beside the time in which a wave crosses it. A step is also short enough that nothing turns far in
// it, and that scripts and motors keep to their paths.
class StepControl {
 public:
  // How many clocks there are of each kind. Those that are named are the lowest, by an instance.
  struct Tally {
    static constexpr int kNone = 1 << 30;

    int unfinished = 0;
    int probing = 0;
    int kept = 0;
    int again = 0;
    int from_start = 0;
    int turning_too_fast = kNone;
    int unconverged = kNone;

    YASPS_HD Tally operator+(const Tally& other) const {
      return {unfinished + other.unfinished,
              probing + other.probing,
              kept + other.kept,
              again + other.again,
              from_start + other.from_start,
              lesser(turning_too_fast, other.turning_too_fast),
              lesser(unconverged, other.unconverged)};
    }
  };

  // What one world is to do.
  struct Order {
    Clock whole;  // the scene's step
    bool is_rough = false;
    bool is_stopped = false;
  };

  // `schemes` is null if there is only one, and `bounces` if no solid has any.
  StepControl(const StepProblem& problem, const SchemeControl* schemes, Bounces* bounces);

  // For one of the scene's steps.
  void begin(std::span<const Order> orders);
  // The same step again, for the clocks of the instances that are `chosen`.
  void begin_again(const std::uint8_t* chosen);
  // Nothing more is tried in that world.
  void stop(int world);
  const Tally& tally() const { return tally_; }
  Pace pace_of(int instance) const;

  // Sets the clocks of a round, and which instances are stepping and solving.
  void propose();
  // Has all instances be `solving` whose tries have not failed, and returns those flags.
  const std::uint8_t* solve_all_again();
  // Marks an attempt as failed, from outside a solve.
  void fail(int instance);
  // After the round has been solved, and before the model's updates. Sets which instances are `kept`. The
  // others that were stepping must be restored.
  void judge();
  // For each instance, in device memory: whether it goes back to the start of its step, or of the scene's.
  const std::uint8_t* again() const { return again_.data(); }
  const std::uint8_t* from_start() const { return from_start_.data(); }
  // Once all have finished: gives every clock the scene's step again, and counts the worlds' steps.
  void finish();

  // How a body's bulk motion has been changing.
  struct Trend {
    Vec3 acceleration;
    Vec3 angular_acceleration;
    Mat3 swell_rate;
    double landing_speed = 0;  // of a solid's points, which fades as their wave crosses it
    double bounce_left = 0;    // the time for which its last bounce may still go on
  };
  // Of an instance; it never changes.
  struct Shape {
    double size;
    double contact_distance;
    bool yields;
    bool moves;
    bool is_in_limp_chain = false;
  };

 private:
  double largest_turn() const;

  const Tally& count();

  StepProblem problem_;
  const SchemeControl* schemes_;
  Bounces* bounces_;
  bool adapts_;
  Buffer<Shape> shapes_;
  Buffer<Trend> trends_;
  Buffer<Trend> next_trends_;
  Buffer<double> wanted_;  // for each instance, the length of its next step
  Buffer<Order> orders_;
  Buffer<Pace> paces_;     // by the clock's root
  Buffer<double> probes_;  // likewise: the turns of motors, and then the deviations of scripts
  Buffer<std::uint8_t> again_;
  Buffer<std::uint8_t> from_start_;
  Tally tally_;
  bool has_divided_ = false;  // some clock's step may differ from the scene's
};

}  // namespace yasps
