#pragma once

#include <deque>

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/constraints/animation_player.h"
#include "engine/simulation/constraints/script_kernels.h"
#include "engine/simulation/constraints/tie_set.h"
#include "engine/simulation/constraints/twist_holds.h"
#include "engine/simulation/constraints/yielding.h"

namespace yasps {

// Fixed instances, scripted bodies and pins. Where a vertex is a DOF itself, a hard pin holds that DOF and
// gives it a goal, which Newton's steps reach through CCD like any other move. Any other pinned vertex is
// tied to its goal. Either way a pin may hold only some axes, as a roller does.
class Pins final : public TieSet {
 public:
  Pins(ModelContext& context, const BodyModel& bodies);

  // Tells a minimizer over the bodies' targets what is held, now and from now on. The first one also gives
  // the pins' reactions.
  void hold_in(Minimizer& minimizer);
  // Whether any pin holds a DOF, so that the minimizer must record its reactions.
  bool has_reactions() const { return has_reactions_; }
  // Sets the holds of the step, and the goals of the time that the formulas see.
  void aim();
  // Puts the scripted bodies that are `chosen` (null means all) at those goals.
  void place_scripts(const std::uint8_t* chosen);
  // Whether a parameter or the state may move where they start.
  bool has_live_scripts() const { return has_live_scripts_; }

  std::vector<HeldGoals> held_goals() const;
  // The numbers that set the goals of keyframes and animations. No formula reads them.
  std::vector<double> played_values() const;

  bool has_scripts() const { return scripted_.size() > 0; }
  // Null if no body yields.
  const Yielding* yielding() const { return yielding_ ? &*yielding_ : nullptr; }
  enum class Measure { in_time, in_space };
  // Raises each clock's entry of `deviations` to how far its scripts stray from straight lines, over what is
  // allowed, in a step from the present state. That is infinite if a goal is not finite. `spans` has the step
  // of each instance. The formulas are left at some time within it.
  void raise_deviations(const Clock* spans, Measure measure, double* deviations);

  // The scripted bodies and hard pins, for messages.
  std::string describe_all() const;
  std::string describe(int instance, int tie) const override;
  void record_forces() override;
  void report(Segment worlds, std::span<Frame> frames) const override;
  // From each pinned vertex to its goal; before the first step, to itself.
  std::vector<Markers::Arrow> markers(int world, std::span<const Vec3> positions) const;

 private:
  // One pin, or one body's motion, on one instance. Each of its vertices has a row of `goals_`.
  struct Pin {
    const PinSpec* spec;  // null for a body's motion
    const MotionSpec* motion;
    const Instance* instance;
    std::vector<int> vertices;
    int first_row;
    std::vector<int> springs;  // for each vertex: its instance of the ties, or -1 if its DOF is held

    int slot(int k) const { return instance->slots[vertices[k]]; }
    HeldAxes axes() const;
    TimeWindow window() const { return spec == nullptr ? TimeWindow{} : TimeWindow{spec->begin, spec->end}; }
  };

  // One target.
  struct Hold {
    Buffer<std::uint8_t> held;
    Buffer<double> goals;  // only if pins hold it
    Buffer<HeldRow> rows;
  };

  struct Spring {
    int pin;
    int vertex;  // among the pin's
  };

  void add_pin(const PinSpec* spec, const MotionSpec& motion, const Instance& instance,
               std::vector<int> vertices);
  void add_goals(Mesh& mesh);
  Matrix add_keyframes(Mesh& mesh, Primitive& rows, const Matrix& points);
  Matrix add_animations(Primitive& rows, const Matrix& others);
  void add_yielding();
  void add_twist_holds();
  void add_holds();
  void list_scripted_points();
  void label_held_rows();
  const Vec3* present_goals() const;
  void check_goals(Primitive& rows);
  std::span<const Pin> pins_of(Segment worlds) const;
  void add_ties(Mesh& mesh);
  void apply_holds(Minimizer& minimizer) const;
  const BodyGroup& group_of(int slot) const;
  void add_world(int world);
  // Not before the first step.
  bool is_acting(const Pin& pin, double time) const;
  std::vector<Vec3> read_goals(Segment worlds) const;

  ModelContext* context_;
  const BodyModel* bodies_;
  std::vector<Pin> pins_;  // world after world
  int rows_ = 0;
  const Attribute* goals_ = nullptr;
  Attribute* poses_ = nullptr;
  Buffer<Keyframe> keyframes_;
  Buffer<KeyedScript> keyed_scripts_;  // one for each pin
  Attribute* animated_ = nullptr;      // the goals that the players give
  mutable std::map<const Animation*, AnimationPlayer> players_;
  std::optional<Yielding> yielding_;
  std::optional<TwistHolds> twist_holds_;
  std::map<const Attribute*, Hold> holds_;
  std::vector<Spring> springs_;
  std::vector<Minimizer*> minimizers_;
  Buffer<ScriptedPoint> scripted_;
  Buffer<Vec3> chord_starts_;
  Buffer<Vec3> chord_ends_;
  // The forces of held rows, and of springs, under the places of their pins.
  Buffer<ImpulseLedger::Label> held_labels_;
  Buffer<ImpulseLedger::Label> spring_labels_;
  Buffer<HeldNode> held_nodes_;  // for each of `held_labels_`, as are the forces
  Buffer<Vec3> held_forces_;
  Buffer<HeldAxes> counting_axes_;  // for each goal; see hold_rows
  const Attribute* spring_forces_ = nullptr;
  std::unique_ptr<ImpulseLedger> held_ledger_;
  std::unique_ptr<ImpulseLedger> spring_ledger_;
  bool has_pins_ = false;
  bool has_windows_ = false;  // so what is held changes with time
  bool has_aimed_ = false;
  bool has_live_scripts_ = false;
  bool has_reactions_ = false;
  bool has_held_axes_ = false;  // a DOF may be held along only some of its axes
};

}  // namespace yasps
