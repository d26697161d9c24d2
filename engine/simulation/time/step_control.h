#pragma once

#include "engine/simulation/solver/scheme_control.h"

namespace yasps {

// Divides each of the scene's steps into as many as the automatic integrator needs.
//
// A scheme's error grows with the square of ω dt, where ω is the frequency of a motion. That shows in the
// second difference of a body's velocity, which is (ω dt)² times its speed. Only the bulk motion is looked
// at, so the ringing of single elements, which no step could follow, does not count. Nor does an impact
// between bodies that do not yield, which is over at once at any step. A step is also short enough that
// nothing turns far in it, and that scripts and motors keep to their paths.
class StepControl {
 public:
  enum class Judgement {
    accepted,
    too_long,
    // A goal or the barrier's stiffness has jumped, so a shorter step only makes things faster. The scene's
    // step must start again.
    jumped,
  };

  StepControl(const StepProblem& problem, const SchemeControl& schemes);

  // For one of the scene's steps.
  void begin(Clock whole);
  bool is_finished() const { return remaining_ == 0; }
  // The step to try next. It may change the model's clock.
  Clock next();
  // Whether that step is to be taken by implicit Euler, whatever its error.
  bool is_rough() const { return is_rough_; }

  // After that step has failed. Returns false if no shorter one is to be tried.
  bool halve();
  // After it has been solved, and before the model's updates. Unless it is accepted, the state must be
  // restored.
  Judgement judge();

  // How a body's bulk motion has been changing.
  struct Trend {
    Vec3 acceleration;
    Vec3 angular_acceleration;
    Mat3 swell_rate;
  };
  // Of an instance; it never changes.
  struct Shape {
    double size;
    double contact_distance;
    bool yields;
    bool is_solid;
  };
  // Of all bodies, in the step that was solved.
  struct Errors {
    double error = 0;  // over what is tolerated
    double turn = 0;   // likewise
    double speed = 0;
    YASPS_HD Errors operator+(const Errors& other) const {
      return {greater(error, other.error), greater(turn, other.turn), greater(speed, other.speed)};
    }
  };

 private:
  double shortest() const { return tuning::kShortestStep * whole_.step; }
  double largest_turn() const;
  // The longest step of at most this length that divides what remains evenly.
  Clock evenly(double longest) const;
  Errors measure();
  bool has_gained_by_stiffening() const;
  void accept(const Errors& errors);

  StepProblem problem_;
  const SchemeControl* schemes_;
  Buffer<Shape> shapes_;
  Buffer<Trend> trends_;
  Buffer<Trend> next_trends_;
  double wanted_;  // the length of the next step
  bool has_warned_ = false;

  // Within the scene's step.
  Clock whole_;
  Clock tried_;
  double remaining_ = 0;
  double longest_ = 0;         // the length of the next try
  double troubled_until_ = 0;  // the end of the last step that was refused, before which none grows
  double first_speed_ = 0;     // in the first step that was refused
  int failures_ = 0;
  bool is_rough_ = false;
};

}  // namespace yasps
