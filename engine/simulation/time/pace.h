#pragma once

// How one clock goes through one of the scene's steps. See StepControl.

#include <cmath>

#include "engine/simulation/context/tuning.h"
#include "engine/spec/host_scope.h"

namespace yasps {

// Of a clock's bodies, in the step that was solved.
struct StepErrors {
  double error = 0;  // over what is tolerated
  double turn = 0;   // likewise
  // At either end, or of a strike, since a long step may leave a body far slower than a short one does.
  double speed = 0;
  double resolving_step = kInfinity;  // that follows the elastic wave in a solid which bounces
  bool was_unforeseen = false;        // a solid was struck whose barrier was not ready

  YASPS_HD StepErrors operator+(const StepErrors& other) const {
    return {greater(error, other.error), greater(turn, other.turn), greater(speed, other.speed),
            lesser(resolving_step, other.resolving_step), was_unforeseen || other.was_unforeseen};
  }
};

class Pace {
 public:
  enum class Stage : std::uint8_t {
    done,
    // `tried` is a proposal, which scripts and motors must allow.
    probing,
    // It is all that remains, to see how far a motor jumps.
    probing_jump,
    ready,
  };
  enum class Judgement : std::uint8_t {
    none,
    kept,
    again,
    // A goal or the barrier's stiffness has jumped, so a shorter step only makes things faster. The scene's
    // step must start again.
    from_start,
  };

  Pace() = default;
  // Unless it `adapts`, a step is divided only where it fails. `wanted` is the length of the first one.
  YASPS_HD Pace(Clock whole, bool adapts, double wanted, bool is_rough)
      : whole_(whole),
        remaining_(whole.step),
        longest_(is_rough ? whole.step : wanted),
        shortest_(lesser(usual_shortest(), wanted)),
        adapts_(adapts),
        is_rough_(is_rough),
        stage_(Stage::ready) {}

  YASPS_HD Stage stage() const { return stage_; }
  YASPS_HD Judgement judgement() const { return judgement_; }
  YASPS_HD Clock whole() const { return whole_; }
  YASPS_HD Clock tried() const { return tried_; }
  // The step is to be taken by implicit Euler, whatever its error.
  YASPS_HD bool is_rough() const { return is_rough_; }
  YASPS_HD int steps() const { return steps_; }
  // After a step was kept: the length for the next.
  YASPS_HD double wanted() const { return wanted_; }
  // It was kept only because no shorter one is allowed.
  YASPS_HD bool turns_too_fast() const { return turns_too_fast_; }
  YASPS_HD bool is_last_try() const {
    constexpr int kMost = tuning::kMostStepHalvings;
    return adapts_ ? failures_ >= 2 * kMost || is_down_to(shortest_ / (1 << kMost)) : halvings_ == kMost;
  }
  // A long step dissipates the energy that stiffening puts into a barrier, but a short one turns it into
  // speed.
  YASPS_HD bool may_gain_by_stiffening() const {
    return !is_rough_ && tried_.step <= whole_.step / tuning::kJumpSpeed;
  }

  // A parameter that grows would add energy in the same way. So it waits for the end of the scene's step, by
  // when the strain of a brief impact has passed.
  YASPS_HD bool defers_growth() const {
    return adapts_ && may_gain_by_stiffening() && tried_.time != whole_.time;
  }

  YASPS_HD void stop() {
    stage_ = Stage::done;
    judgement_ = Judgement::none;
  }

  YASPS_HD void propose() {
    judgement_ = Judgement::none;
    if (stage_ == Stage::done) return;
    if (adapts_) {
      stage_ = is_rough_ ? Stage::probing_jump : Stage::probing;
      tried_ = evenly(is_rough_ ? remaining_ : longest_);
      return;
    }
    const int ticks = kTicks >> halvings_;
    tried_ = {whole_.time - (kTicks - ticks_ - ticks) * whole_.step / kTicks, ticks * whole_.step / kTicks};
  }

  // `turn` is the furthest that a motor is to turn in the proposal, and `deviation` how far a script strays
  // from its chord, over what is allowed. `largest_turn` is for accuracy, and `furthest_turn` the most that a
  // motor can.
  YASPS_HD void refine(double turn, double deviation, double largest_turn, double furthest_turn) {
    if (stage_ == Stage::probing_jump) {
      // A motor that jumps still gets there within the scene's step.
      tried_ = evenly(
          lesser(longest_, remaining_ / std::ceil(greater(turn / furthest_turn, 1.0)) / kStretch * 1.001));
      stage_ = Stage::ready;
    }
    if (stage_ != Stage::probing) return;
    const double excess = greater(turn / largest_turn, is_finite(deviation) ? deviation : 0);
    if (excess <= 1.1) {
      stage_ = Stage::ready;
    } else if (is_down_to(usual_shortest())) {
      is_rough_ = true;
      longest_ = whole_.step;
      propose();
    } else {
      tried_ = evenly(greater(tried_.step * lesser(greater(1 / excess, 0.1), 0.8), usual_shortest()));
    }
  }

  // After a failure that was not its last try.
  YASPS_HD void halve() {
    judgement_ = Judgement::again;
    ++(adapts_ ? failures_ : halvings_);
    longest_ = tried_.step / 2;
    troubled_until_ = greater(troubled_until_, tried_.time);
  }

  // After a step has been solved.
  YASPS_HD void judge(const StepErrors& errors, bool has_gained_by_stiffening) {
    turns_too_fast_ = false;
    if (!adapts_) return keep_half();
    if (has_gained_by_stiffening) return start_again();
    if (errors.was_unforeseen && !is_rough_) {
      judgement_ = Judgement::again;
      return;
    }
    const double shortest = shortest_for(errors);
    shortest_ = lesser(shortest_, shortest);
    const double shortening = greater(std::sqrt(errors.error), errors.turn);
    if (is_rough_ || shortening <= tuning::kRefusedStep) return keep(errors);
    if (first_speed_ == kInfinity) first_speed_ = errors.speed;
    if (errors.speed > tuning::kJumpSpeed * first_speed_ &&
        tried_.step < whole_.step / (2 * tuning::kJumpSpeed))
      return start_again();
    if (is_down_to(shortest)) {
      turns_too_fast_ = errors.turn > tuning::kRefusedStep;
      return keep(errors);
    }
    longest_ = greater(tried_.step * greater(0.9 / shortening, 0.25), shortest);
    troubled_until_ = tried_.time;
    judgement_ = Judgement::again;
  }

 private:
  // A step may be this much longer than is wanted, if that saves one.
  static constexpr double kStretch = 1.04;
  // The shortest halves in a step of a stated length.
  static constexpr int kTicks = 1 << tuning::kMostStepHalvings;

  YASPS_HD double usual_shortest() const { return tuning::kShortestStep * whole_.step; }

  // The impact of a small, stiff solid is over within the usual shortest step. It may go below that, but only
  // until the clock has taken as many steps as those would make, so the greatest cost merely doubles.
  YASPS_HD double shortest_for(const StepErrors& errors) const {
    if (steps_ * tuning::kShortestStep >= 1) return usual_shortest();
    return greater(lesser(usual_shortest(), errors.resolving_step), tuning::kShortestStep * usual_shortest());
  }

  // The longest step of at most this length that divides what remains evenly.
  YASPS_HD Clock evenly(double longest) const {
    const double steps = std::ceil(remaining_ / (kStretch * longest));
    if (steps <= 1) return {whole_.time, remaining_};
    return {whole_.time - remaining_ + remaining_ / steps, remaining_ / steps};
  }

  // Whether `evenly` could have made the tried step of this length. Without the margin for its round-off, a
  // refused step could be tried again unchanged for ever.
  YASPS_HD bool is_down_to(double length) const { return tried_.step <= (1 + 1e-9) * kStretch * length; }

  YASPS_HD void start_again() {
    *this = Pace(whole_, true, whole_.step, true);
    judgement_ = Judgement::from_start;
  }

  YASPS_HD void count_step(bool is_last) {
    ++steps_;
    judgement_ = Judgement::kept;
    if (is_last) stage_ = Stage::done;
  }

  // Once both halves of a step have been taken, the next is as long as that step.
  YASPS_HD void keep_half() {
    ticks_ += kTicks >> halvings_;
    while (halvings_ > 0 && ticks_ % (kTicks >> (halvings_ - 1)) == 0) --halvings_;
    count_step(ticks_ == kTicks);
  }

  YASPS_HD void keep(const StepErrors& errors) {
    const double growth = 1 / greater(greater(std::sqrt(errors.error), errors.turn), 0.5);
    const double least = lesser(shortest_for(errors), 2 * tried_.step);
    wanted_ = lesser(greater(tried_.step * (is_rough_ ? greater(growth, 1.0) : growth), least), whole_.step);
    remaining_ = tried_.time == whole_.time ? 0 : remaining_ - tried_.step;
    const bool is_troubled = tried_.time < troubled_until_ - tried_.step / 2;
    failures_ = 0;
    longest_ = is_troubled ? lesser(longest_, wanted_) : (is_rough_ ? whole_.step : wanted_);
    count_step(remaining_ == 0);
  }

  Clock whole_;
  Clock tried_;
  double remaining_ = 0;
  double longest_ = 0;   // the length of the next try
  double shortest_ = 0;  // that accuracy has been allowed so far
  double wanted_ = 0;
  double troubled_until_ = -kInfinity;  // the end of the last step that was refused, before which none grows
  double first_speed_ = kInfinity;      // in the first step that was refused
  int steps_ = 0;
  int failures_ = 0;  // in a row
  int halvings_ = 0;
  int ticks_ = 0;
  bool adapts_ = false;
  bool is_rough_ = false;
  bool turns_too_fast_ = false;
  Stage stage_ = Stage::done;
  Judgement judgement_ = Judgement::none;
};

}  // namespace yasps
