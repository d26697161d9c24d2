#pragma once

// The twist of rods (Bergou, Audoly, Vouga, Wardetzky and Grinspun, "Discrete viscous threads", 2010). Each
// edge has a *reference* normal, which follows the edge from step to step without turning about it, and one
// DOF: the angle from that normal to the section's own.

#include "engine/simulation/bodies/history.h"
#include "engine/simulation/bodies/nearest_rotation.h"

namespace yasps {

// A vector at right angles to the unit vector `from`, after the least rotation that takes that to `to`.
Matrix transported(const Matrix& v, const Matrix& from, const Matrix& to);

class RodFrames {
 public:
  // An array of the state that a checkpoint has only if its rods twist.
  static constexpr const char* kStateName = "rods/frames";

  // Whether an energy of its bends reads `twist` or `directors`.
  static bool twists(const SceneSpec& spec, const Instance& instance);

  // The instances must have their slots, and at least one must twist. `position` is of the points.
  RodFrames(ModelContext& context, const std::vector<Instance>& instances, const Attribute& position,
            const Attribute& rest, const History& history);

  // The angle times the section's radius of gyration. That makes it a length whose mass is the edge's own, so
  // the solver can weigh it as it does a vertex.
  Attribute& target() const { return *target_; }
  // For each edge: the index of its instance, and its middle at rest.
  const std::vector<int>& owners() const { return owners_; }
  const Attribute& places() const { return *places_; }
  // Of an instance's first edge; negative if it does not twist.
  int first_edge(const Instance& instance) const { return firsts_[&instance - instances_->data()].edge; }
  int first_bend(const Instance& instance) const { return firsts_[&instance - instances_->data()].bend; }

  // The section at a bend, as a vector: its normal, its other axis, and the angle by which it twists from the
  // first edge to the second. `x` has the corners, and `bend` leads to one of the bends here.
  Matrix section(const Matrix& x, const Connectivity& bend) const;
  const Attribute& rest_section() const { return *rest_section_; }
  Domain& bends() const { return *bends_; }

  // What a pin needs of the edge that `edge` leads to.
  struct EdgeView {
    Expr angle;
    Expr radius;
    // At the start of the step.
    Expr start_angle;
    Matrix tangent;
    Matrix normal;
    Matrix rest_tangent;
    Matrix rest_normal;
  };
  EdgeView view(const Connectivity& edge) const;

  // The energy of the sections' spin. In statics, `damping` has the weights of the points.
  const Attribute& add_inertia(const Attribute* damping) const;
  // An energy whose Hessian is their mass.
  const Attribute& add_mass_norm() const;
  // The kinetic energy of each edge's spin, between steps; and for each instance, what the step so far adds
  // to that. Both are null in statics.
  const Attribute* spin_energy() const { return spin_energy_; }
  const Attribute* spin_gain() const { return spin_gain_; }
  std::string describe(int edge) const;

  // Turns the sections to suit rods that are at these positions, which are by slot, and have no history.
  void seat(const std::vector<Vec3>& positions);
  // The same at the start, where they take their instances' angular velocities too.
  void start(const std::vector<Vec3>& positions);
  // Carries the reference normals of the instances that are `chosen` to where their edges now are, which
  // changes no energy. A static step may turn an edge right round, and no way there from its start would be
  // the shortest.
  void catch_up(const std::uint8_t* chosen);
  // After the instances that are `chosen` were moved from outside, roughly by these turns. Both are in device
  // memory.
  void follow(const Quaternion* turns, const std::uint8_t* chosen);

 private:
  struct Firsts {
    int edge = -1;
    int bend = -1;
  };

  void add_edges(Mesh& mesh, Domain& points);
  void add_bends(Mesh& mesh, Domain& points);
  void add_updates(const Attribute& position);
  void add_spin_energy(Expr rate);

  ModelContext* context_;
  const std::vector<Instance>* instances_;
  const History* history_;
  std::vector<Firsts> firsts_;  // for each instance
  std::vector<int> owners_;
  std::vector<Vec3> rest_normals_;

  Primitive* edges_ = nullptr;
  const Connectivity* ends_ = nullptr;
  Attribute* target_ = nullptr;
  Attribute* frames_ = nullptr;  // the tangent and the reference normal at the start of the step
  Attribute* past_ = nullptr;    // the target and its rate, at the starts of this step and two before
  const Attribute* next_frames_ = nullptr;
  const Attribute* rest_frames_ = nullptr;
  const Attribute* places_ = nullptr;
  Matrix angle_;
  const Attribute* radius_ = nullptr;
  const Attribute* mass_ = nullptr;
  const Attribute* spin_energy_ = nullptr;
  const Attribute* spin_gain_ = nullptr;
  Attribute* turns_ = nullptr;  // of the instances
  const Attribute* turned_frames_ = nullptr;

  Primitive* bends_ = nullptr;
  const Connectivity* corners_ = nullptr;
  const Connectivity* bend_edges_ = nullptr;
  const Attribute* signs_ = nullptr;
  Attribute* reference_ = nullptr;  // the twist of the reference normals, with its whole turns
  const Attribute* next_reference_ = nullptr;
  const Attribute* rest_section_ = nullptr;
  const Attribute* rest_twist_ = nullptr;
};

}  // namespace yasps
