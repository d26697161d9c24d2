#pragma once

#include <deque>
#include <map>

#include "engine/collision/near_pairs.h"
#include "engine/simulation/elements/element_set.h"
#include "engine/simulation/energies/memory.h"

namespace yasps {

// The scene's `primitives`: populations of the user's own, with their JOINs, UNIONs, DOFs and energies.
class UserPrimitives {
 public:
  UserPrimitives(ModelContext& context, const BodyModel& bodies);

  const std::vector<Attribute*>& targets() const { return targets_; }
  // A formula in the names of one primitive.
  const Attribute& attribute_of(const NameAt& primitive, const Formula& formula);
  // A formula under constant() has no port where it reads, so the minimizer cannot see that two parts belong
  // together. If any primitive has one, gives all instances that primitives point at, and then
  // `own_parts`, which are the primitives' own DOFs.
  // Those are of one world, as is `own_parts`.
  std::vector<int> watched_parts(int world, std::span<const int> own_parts) const;
  // Refills the primitives that hold pairs within a distance.
  void find_near_pairs();
  bool has_near_pairs() const;
  // The states that such pairs have, each with its memory.
  std::vector<PairMemory*> pair_memories();
  // After the updates of a step: those pairs keep their state, for the instances whose step is `kept`.
  void remember_pairs(const std::uint8_t* kept);

 private:
  // A primitive that a connectivity can point at, with the names that it has.
  struct Place {
    explicit Place(const Scope& outer) : scope(&outer) {}

    Primitive* primitive = nullptr;
    Scope scope;
    const ElementSet* elements = nullptr;  // if it is a body's
    std::optional<Memory> memory;          // otherwise
    std::optional<PairMemory> pairs;       // if it holds those within a distance
  };

  struct Link {
    const ConnectionSpec* spec;
    Primitive* from;
    std::vector<Place*> members;
    Domain* target = nullptr;                         // the only member, or their UNION
    std::vector<std::vector<int>> rows;               // of one world, in its own numbering
    std::shared_ptr<Buffer<int>> world_of = nullptr;  // for each of the target's instances, for those pairs
    Connectivity* fixed = nullptr;
    Connectivity* lists = nullptr;
    const Attribute* position = nullptr;  // for pairs within a distance
    std::map<std::string, const Attribute*> by_name;
  };

  Place& place_named(const NameAt& name);
  Place& add_body_place(const NameAt& name);
  Place& add_user_place(const PrimitiveSpec& spec);
  int in_world(const Domain& domain) const { return domain.count() / context_->world_count(); }
  void list_rows(Link& link) const;
  std::vector<std::vector<int>> rows_in_all_worlds(const Link& link) const;

  int count_of_instances(const PrimitiveSpec& spec, std::span<Link* const> links) const;
  Memory memory_of(const PrimitiveSpec& spec, Place& place, const std::string& suffix) const;
  void add_energy(const PrimitiveSpec& spec, const PrimitiveEnergySpec& energy, Place& place);
  void define_values(const PrimitiveSpec& spec, Place& place);
  const Attribute& attribute_at(Link& link, const Formula& formula);
  Matrix gather_through(Link& link, const std::string& kind, const Formula& formula);

  ModelContext* context_;
  const BodyModel* bodies_;
  Mesh* mesh_;
  std::deque<ElementSet> elements_;
  std::map<std::string, Place> places_;
  std::deque<Link> links_;
  std::vector<Attribute*> targets_;
  bool reads_constants_ = false;
  NearPairs near_pairs_;
  int names_made_ = 0;
};

}  // namespace yasps
