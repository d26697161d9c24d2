#pragma once

#include <deque>

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/bodies/script.h"
#include "engine/simulation/frame.h"

namespace yasps {

// Fixed instances, scripted bodies and pins. Where a vertex is a DOF itself, a hard pin holds that DOF and
// gives it a goal, which Newton's steps reach through CCD like any other move. Any other vertex is held by
// an augmented Lagrangian: a stiff spring whose anchor is shifted until the vertex is on its goal.
class Constraints {
 public:
  Constraints(ModelContext& context, const BodyModel& bodies);

  // Sets the holds, goals and anchors for the end of a step.
  void begin_step(Clock clock, std::span<Minimizer* const> minimizers);
  // After Newton has converged: shifts the anchors of hard pins, and returns the one that is furthest from
  // holding, or nothing if all hold.
  std::optional<std::string> tighten();
  bool has_springs() const { return !springs_.empty(); }
  // The scripted bodies and hard pins, for messages.
  std::string describe() const;
  // Adds each pin to its body in the frame, which must have its positions.
  void report(const Minimizer& minimizer, Frame& frame) const;
  // From each pinned vertex to its goal; before the first step, to itself.
  std::vector<Markers::Arrow> markers(std::span<const Vec3> positions) const;
  void transfer(StateArchive archive);

 private:
  struct Pin {
    const PinSpec* spec;  // null for a body's motion
    const Instance* instance;
    Script script;
    std::vector<int> slots;
    std::vector<int> springs;  // for each slot: its spring, or -1 if its DOF is held
    std::vector<Vec3> goals;   // empty while it is not active

    bool is_active(Clock clock) const;
  };

  struct Hold {
    std::vector<std::uint8_t> fixed;
    std::vector<std::uint8_t> held;
    std::vector<double> goals;  // only if pins hold it
    Buffer<double> device_goals;
  };

  void add_pin(const PinSpec* spec, const MotionSpec& motion, const Instance& instance,
               const std::vector<int>& vertices);
  const BodyGroup& group_of(int slot) const;
  void upload_springs();

  ModelContext* context_;
  const BodyModel* bodies_;
  std::deque<Pin> pins_;
  std::map<const Attribute*, Hold> holds_;

  struct Spring {
    int slot;
    const Pin* pin;
    Vec3 goal;
    Vec3 shift;
    double stiffness = 0;
  };
  std::vector<Spring> springs_;
  double hardness_ = 1;  // grows if hard pins are slow to hold
  double last_error_ = 0;
  int rounds_ = 0;  // of tightening, in this step
  Attribute* anchors_ = nullptr;
  Attribute* stiffnesses_ = nullptr;
};

}  // namespace yasps
