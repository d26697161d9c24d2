#pragma once

#include <map>

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// The parts, of any bodies, that share one parameterization, as primitives of the model: launches do not
// grow with the number of bodies.
class BodyGroup {
 public:
  struct Member {
    Instance* instance;
    Part* part;
    int index;  // of the instance, among all
  };

  // Parts with equal keys can share a group.
  static std::string key_of(const Part& part);

  // `name` is for its entries of the state.
  BodyGroup(ModelContext& context, std::vector<Member> members, const std::string& name);

  // A primitive of points for the UNION.
  struct Points {
    Primitive* primitive;
    Matrix position;  // with as many entries as the scene has dimensions
    Matrix world;     // with three
    Matrix sway;      // as Sway; zero if its paths are straight
  };
  const std::vector<Points>& points() const { return points_; }
  // Tells the instances their slots, given the index in the UNION of the first point.
  void assign_slots(int first);

  const std::vector<Member>& members() const { return members_; }
  const std::vector<Attribute*>& targets() const { return targets_; }
  // Whether its position is not affine in its DOFs.
  bool is_curved() const { return is_curved_; }
  // If it is affine in them, and one is a square matrix, that one and then the others that turn with it; see
  // Minimizer::follow_turns.
  const std::vector<const Attribute*>& turning() const { return turning_; }
  // Each target that `sway` depends on, with the constant that must hold its step if the group is curved, and
  // otherwise its bend.
  const std::vector<std::pair<const Attribute*, Attribute*>>& steps() const { return steps_; }
  // For each instance of a target, the index of its member.
  std::vector<int> owners(const Attribute& target) const;

  // For each instance of a target, whether it never moves: its body is fixed, or no element has its vertex.
  std::vector<std::uint8_t> fixed_rows(const Attribute& target) const;
  // Of a target on vertices or nodes; otherwise null.
  const Attribute* rest_positions(const Attribute& target) const;

  // Where the DOFs of whole bodies are: on an instance each or, failing that, on each node. Null if neither.
  Primitive* carriers() const;
  const std::map<std::string, Attribute*>& carried() const {
    return carriers() == instances_ ? on_instances_ : on_nodes_;
  }
  // The target that is itself the position of the group's points, if there is one.
  Attribute* direct_target() const { return direct_target_; }
  int first_slot() const { return first_slot_; }
  // Applies the parameterization's `rebase` between steps, to the instances that are `chosen`.
  void rebase(const std::uint8_t* chosen) const { context_->assign_together(rebased_, new_bases_, chosen); }

 private:
  Attribute& add_initial(Primitive& primitive, const std::string& name, const SiteRuns& runs, bool is_dof);
  const Attribute& parameter(const std::string& name);
  const Attribute& centers();
  Matrix evaluate(const Formula& formula, const Scope& outer,
                  const std::function<void(Scope&)>& define_names) const;
  Matrix position_at(int slot, bool of_nodes);
  void find_turning();
  Matrix sway_of(const Matrix& position);
  void make_primitives();
  void add_rebase();

  ModelContext* context_;
  const ParameterizationDefinition* definition_;
  std::vector<Member> members_;
  SiteRuns instance_sites_;
  SiteRuns vertex_sites_;
  SiteRuns node_sites_;
  Primitive* instances_ = nullptr;
  Primitive* vertices_ = nullptr;
  Primitive* nodes_ = nullptr;
  const Connectivity* vertex_instance_ = nullptr;
  const Connectivity* node_instance_ = nullptr;
  const Connectivity* vertex_nodes_ = nullptr;
  const Attribute* centers_ = nullptr;
  std::map<std::string, Attribute*> on_instances_;
  std::map<std::string, Attribute*> on_vertices_;
  std::map<std::string, Attribute*> on_nodes_;
  std::map<std::string, const Attribute*> parameters_;
  std::vector<Attribute*> targets_;
  std::vector<Attribute*> rebased_;
  std::vector<const Attribute*> new_bases_;
  bool is_curved_ = false;
  std::vector<const Attribute*> turning_;
  std::vector<std::pair<const Attribute*, Attribute*>> steps_;
  std::vector<Points> points_;
  Attribute* direct_target_ = nullptr;
  int first_slot_ = 0;
};

}  // namespace yasps
