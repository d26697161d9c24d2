#pragma once

#include "engine/simulation/constraints/handles.h"
#include "engine/simulation/constraints/pins.h"

namespace yasps {

class CouplingSet;
class JointSet;

// All pins, scripts, joints, attachments and handles of a scene, through the steps.
class Constraints {
 public:
  Constraints(ModelContext& context, const BodyModel& bodies);

  Pins& pins() { return *pins_; }
  const Pins& pins() const { return *pins_; }
  // Null unless the scene takes them.
  Handles* handles() { return handles_; }
  const std::vector<JointSet*>& joints() const { return joints_; }
  // Null if the scene has none.
  CouplingSet* couplings() const { return couplings_; }
  // Pairs of the instances that those tie together, in all worlds.
  std::span<const TiedParts> coupled_parts() const;
  // The instances on both sides of each joint between two free ones that can turn with no servo to guide it.
  std::vector<int> limp_links() const;
  // The instances that a joint's motor moves exactly, with no bound on its force.
  std::vector<int> forced_links() const;
  // The free ones that pins or ties join to the ground, to scenery or to such a link. Handles do not count.
  std::vector<int> anchored_instances() const;
  bool has_ties() const { return !ties_.empty(); }

  const std::vector<Ties*>& ties() const { return ties_; }
  // Between steps: sets the holds and the springs of the present time, which a state does not have.
  void prepare_vibration();

  // See DrivenSet.
  void take_velocities(const std::uint8_t* chosen);
  // `contact` may be null.
  void begin_step(const ContactModel* contact);
  void refresh(const std::uint8_t* chosen);
  void follow(const TieMove& move);
  void tighten(const double* growth);
  void end_step();

  // The times at which a pin or a link takes hold of an instance, or lets go of it.
  const Buffer<Switch>& switches() const { return switches_; }
  bool has_turning_motors() const;
  // Raises each clock's entry to the furthest that one of its motors is to turn; see DrivenSet.
  void raise_motor_turns(double* turns);

  // The hard tie of a world that is furthest from holding, as last measured.
  std::string describe_loosest(int world) const;
  void report(Segment worlds, std::span<Frame> frames) const;

 private:
  void list_switches(const BodyModel& bodies);

  ModelContext* context_;
  const BodyModel* bodies_;
  Buffer<Switch> switches_;
  std::vector<std::unique_ptr<TieSet>> sets_;
  std::vector<JointSet*> joints_;
  CouplingSet* couplings_ = nullptr;
  std::vector<Ties*> ties_;
  Pins* pins_;
  Handles* handles_ = nullptr;
};

}  // namespace yasps
