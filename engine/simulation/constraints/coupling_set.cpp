#include "engine/simulation/constraints/coupling_set.h"

#include <algorithm>

#include "engine/simulation/context/tuning.h"

namespace yasps {
namespace {

const LinkDefinition& coupling_definition() {
  static const LinkDefinition definition = [] {
    LinkDefinition result;
    result.name = "couplings";
    result.built_in = true;
    result.coordinate = Formula();
    return result;
  }();
  return definition;
}

// The joints that couplings read, as one UNION.
class CoupledJoints {
 public:
  struct Place {
    const JointSet* set;
    const Joint* joint;
    int index;  // in the union
  };

  CoupledJoints(ModelContext& context, Mesh& mesh, std::span<JointSet* const> sets)
      : worlds_(context.world_count()) {
    std::set<std::string> wanted;
    for (const CouplingSpec& coupling : context.spec().couplings) {
      for (const CouplingSpec::Term& term : coupling.terms) wanted.insert(term.joint.name);
    }
    std::vector<Domain*> members;
    std::vector<Matrix> coordinates;
    std::vector<Matrix> velocities;
    int first = 0;
    for (const JointSet* set : sets) {
      bool is_read = false;
      for (int j = 0; set->has_coordinate() && j < count_of(set->joints()) / worlds_; ++j) {
        const Joint& joint = set->joints()[j];
        by_name_[joint.spec->name] = {set, &joint, first + j};
        is_read = is_read || wanted.contains(joint.spec->name);
      }
      if (!is_read) continue;
      members.push_back(&set->primitive());
      coordinates.emplace_back(set->coordinate());
      velocities.emplace_back(set->velocity());
      first += set->primitive().count();
    }
    for (const CouplingSpec& coupling : context.spec().couplings) {
      for (const CouplingSpec::Term& term : coupling.terms) {
        if (by_name_.contains(term.joint.name)) continue;
        throw InputError(term.joint.where, "there is no joint with a coordinate that is named '",
                         term.joint.name, "'; ", suggestion(term.joint.name, names_of(by_name_)));
      }
    }
    all = &mesh.add_union("joints", members);
    coordinate = &all->stack("coordinate", coordinates);
    velocity = &all->stack("velocity", velocities);
  }

  Place find(const CouplingSpec::Term& term, int world) const {
    Place place = by_name_.at(term.joint.name);
    const int before = world * count_of(place.set->joints()) / worlds_;
    return {place.set, place.joint + before, place.index + before};
  }

  PrimitiveUnion* all = nullptr;
  const Attribute* coordinate = nullptr;
  const Attribute* velocity = nullptr;

 private:
  int worlds_;
  std::map<std::string, Place> by_name_;
};

// c₁ d + c₂ d² + c₃ d³ + c₄ d⁴, and its slope.
template <class Number>
std::pair<Number, Number> polynomial(const std::array<Number, 4>& c, Number d) {
  return {d * (c[0] + d * (c[1] + d * (c[2] + d * c[3]))),
          c[0] + d * (2 * c[1] + d * (3 * c[2] + 4 * d * c[3]))};
}

}  // namespace

CouplingSet::CouplingSet(ModelContext& context, const BodyModel& bodies, std::span<JointSet* const> joints,
                         std::string state_name)
    : DrivenSet(context, coupling_definition(), std::move(state_name)) {
  const std::vector<CouplingSpec>& specs = context.spec().couplings;
  Mesh& mesh = context.new_mesh("couplings");
  const CoupledJoints coupled(context, mesh, joints);
  int arity = 0;
  int next_place = count_of(context.spec().joints);
  for (const CouplingSpec& spec : specs) {
    arity = std::max(arity, count_of(spec.terms));
    places_.push_back(spec.is_equality ? -1 : next_place++);
  }

  std::vector<Driven> driven;
  std::vector<TiedParts> parts;
  std::vector<int> indices;
  std::vector<JointSet::Scale> scales;
  for (int k = 0; k < count_of(specs) * context.world_count(); ++k) {
    const CouplingSpec& spec = specs[k % specs.size()];
    const int world = k / count_of(specs);
    Driven& link = driven.emplace_back(Driven{&spec.name, &spec, world, 0});
    JointSet::Scale& scale = scales.emplace_back(JointSet::Scale{kInfinity, 0, 1});
    const int owner = bodies.index_of(coupled.find(spec.terms[0], world).joint->free_side());
    for (int t = 0; t < arity; ++t) {
      // A term that is not there reads the first joint again, with no weight.
      const CouplingSpec::Term& term = spec.terms[t < count_of(spec.terms) ? t : 0];
      const auto [set, joint, index] = coupled.find(term, world);
      indices.push_back(index);
      if (t >= count_of(spec.terms)) continue;
      const auto [square, cube, fourth] = term.higher;
      link.start +=
          polynomial<double>({term.weight, square, cube, fourth}, joint->spec->start - term.zero).first;
      links_.push_back({owner, bodies.index_of(joint->free_side())});
      // The joint that gives way most easily sets the scale.
      const JointSet::Scale own = set->scale_of(*joint);
      const double weight = term.weight != 0 ? std::fabs(term.weight) : 1;
      if (own.inertia < scale.inertia * weight * weight)
        scale = {own.inertia / (weight * weight), own.tolerance * weight, own.lever / weight};
    }
    parts.push_back(links_.back());
  }
  primitive_ = &mesh.add_primitive("couplings", count_of(driven));
  add_history(bodies, std::move(driven), parts);
  const Connectivity& terms = primitive_->add_connectivity("terms", *coupled.all, arity, indices);

  const auto term_of = [&](int k, int t) {
    const CouplingSpec& spec = specs[k % specs.size()];
    return t < count_of(spec.terms) ? &spec.terms[t] : nullptr;
  };
  const bool is_curved = std::ranges::any_of(specs, [](const CouplingSpec& spec) {
    return std::ranges::any_of(spec.terms, [](const auto& term) {
      return term.higher != std::array{0.0, 0.0, 0.0};
    });
  });
  Expr value;
  Expr rate;
  for (int t = 0; t < arity; ++t) {
    std::array<Expr, 4> c;
    c[0] = add_setting(text("weight ", t),
                       [&](int k) { return term_of(k, t) != nullptr ? &term_of(k, t)->weight : nullptr; });
    for (int power = 2; is_curved && power <= 4; ++power)
      c[power - 1] = add_number(text("power ", power, " of ", t), [&](int k) {
        return term_of(k, t) != nullptr ? term_of(k, t)->higher[power - 2] : 0;
      });
    const Expr zero = add_number(text("zero ", t),
                                 [&](int k) { return term_of(k, t) != nullptr ? term_of(k, t)->zero : 0; });
    const auto [share, slope] = polynomial(c, gather(terms, *coupled.coordinate, t)[0] - zero);
    value += share;
    rate += slope * gather(terms, *coupled.velocity, t)[0];
  }
  if (is_curved) value = operation(Op::linearized, {value});

  Tie hard = Tie::hard(context, add_number("inertia", [&](int k) { return scales[k].inertia; }),
                       add_number("tolerance", [&](int k) { return scales[k].tolerance; }));
  hard.lever = add_number("lever", [&](int k) { return scales[k].lever; });
  const std::vector<Tie> ties = drive(value, hard, 1);
  tie(Matrix::vector(std::vector(ties.size(), value)), ties, parts, "joints");
  report_wrenches(bodies, {}, parts);
  if (context.spec().has_armature()) set_rate(rate);

  const Expr unit = add_number("unit", [&](int k) {
    return coupled.find(specs[k % specs.size()].terms[0], 0).set->is_angular() ? context.spec().angle_unit()
                                                                               : 1;
  });
  followers_ = &primitive_->add_computed(
      "followers", Matrix::vector({(gather(terms, *coupled.coordinate)[0] + motor_position_ - value) / unit,
                                   (gather(terms, *coupled.velocity)[0] - rate) / unit}));
}

std::string CouplingSet::describe(int instance, int tie) const {
  const std::vector<CouplingSpec>& specs = context_->spec().couplings;
  const CouplingSpec& spec = specs[instance % specs.size()];
  if (!spec.is_equality)
    return text(tie == kMotor ? "the motor" : "the limit", " of tendon '", spec.name, "'");
  std::vector<std::string> names;
  for (const CouplingSpec::Term& term : spec.terms) names.push_back("'" + term.joint.name + "'");
  return text("the coupling of ", names.size() > 1 ? "joints " : "joint ", joined(names, " and "));
}

void CouplingSet::report(Segment worlds, std::span<Frame> frames) const {
  if (std::ranges::max(places_) < 0) return;
  report_states(worlds, frames, [&](Frame& frame, int k) -> JointState* {
    if (places_[k] < 0) return nullptr;
    frame.joints.resize(std::max(count_of(frame.joints), places_[k] + 1));
    return &frame.joints[places_[k]];
  });
}

}  // namespace yasps
