#include "engine/simulation/constraints/twist_holds.h"

#include <algorithm>

#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/constraints/ties.h"
#include "engine/symbolic/derivatives.h"

namespace yasps {
namespace {

// A roller along one axis only keeps a rod in a plane, where it may still twist.
std::vector<int> edges_held_by(const TwistHolds::Pin& pin) {
  std::vector<int> held;
  if (pin.spec->axes.size() == 1 && !pin.spec->twist) return held;
  const std::vector<Edge>& edges = pin.instance->shape->mesh.edges;
  for (int e = 0; e < count_of(edges); ++e) {
    if (std::ranges::all_of(edges[e], [&](int end) { return std::ranges::binary_search(pin.vertices, end); }))
      held.push_back(e);
  }
  return held;
}

// The gradient of the motion by rows, and then the twist in radians. An animation's gradient is unknown, and
// zero.
Matrix gradient_and_twist(const ModelContext& context, const PinSpec& pin) {
  const HostScope& host = context.host();
  Matrix gradient = pin.motion.animation ? Matrix(kMatrix3) : Matrix::identity(3);
  if (pin.motion.formula)
    gradient = jacobian(host.evaluate_live(*pin.motion.formula).entries(),
                        std::span(host.variables()).subspan(2, 3));
  std::vector<Expr> entries = gradient.entries();
  if (pin.twist) host.scope().evaluate_as(*pin.twist, kScalar);  // for its shape
  entries.push_back(pin.twist ? context.spec().angle_unit() * host.evaluate_live(*pin.twist)[0] : 0);
  return Matrix::vector(entries);
}

// The angle of an edge's section, were it carried by a motion with this gradient. It is the one nearest to
// `before`, which stands in where the motion flattens the section, or has no gradient.
Expr carried_angle(const RodFrames::EdgeView& edge, const Matrix& gradient, Expr before) {
  const Matrix along = gradient * edge.rest_tangent;
  const Matrix tangent = along / norm(along);
  const Matrix image = gradient * edge.rest_normal;
  const Matrix across = image - Matrix(dot(image, tangent)) * tangent;
  // The reference normal takes the same way back.
  const Matrix normal = transported(across, tangent, edge.tangent);
  const Matrix change = rotation(-before) * Matrix::vector({dot(normal, edge.normal),
                                                            dot(normal, cross(edge.tangent, edge.normal))});
  const Expr size = norm(change);
  return select(both(less(1e-6 * norm(along), size), less(size, kInfinity)),
                before + operation(Op::atan2, {change[1], change[0]}), before);
}

}  // namespace

TwistHolds::TwistHolds(ModelContext& context, const BodyModel& bodies, std::span<const Pin> pins,
                       const Attribute* poses)
    : context_(&context),
      bodies_(&bodies),
      rows_(context.device()),
      held_(context.device()),
      counting_(context.device()),
      target_goals_(context.device()) {
  const RodFrames* rods = bodies.rods();
  std::vector<Grip> grips;
  std::map<const PinSpec*, bool> has_edges;
  for (const Pin& pin : pins) {
    Grip grip{pin, rods != nullptr && rods->first_edge(*pin.instance) >= 0 ? edges_held_by(pin)
                                                                           : std::vector<int>()};
    has_edges[pin.spec] |= !grip.edges.empty();
    if (!grip.edges.empty()) grips.push_back(std::move(grip));
  }
  for (const Pin& pin : pins) {
    if (!pin.spec->twist || has_edges[pin.spec]) continue;
    throw InputError(
        pin.spec->twist->where,
        "`twist` turns the edges of a rod that have both ends in this pin, and there are none; the rod "
        "needs `rod_bending` and three dimensions, and the pin two neighbouring vertices");
  }
  if (rods == nullptr) return;
  std::vector<HeldAxes> fixed;
  for (const int owner : rods->owners())
    fixed.push_back(bodies.instances()[owner].is_free() ? 0 : kWhollyHeld);
  held_.upload(fixed);
  if (!grips.empty()) add_goals(grips, poses);
}

Matrix TwistHolds::add_motions(Primitive& rows, const std::vector<Grip>& grips) {
  const std::size_t in_world = grips.size() / context_->world_count();
  std::vector<FormulaRun> runs;
  for (const Grip& grip : grips) {
    // A formula is live, so every world shares that of the first.
    runs.push_back({&context_->host(),
                    runs.size() < in_world ? gradient_and_twist(*context_, *grip.pin.spec)
                                           : runs[runs.size() - in_world].formula,
                    count_of(grip.edges), [&](const Matrix& steady, std::vector<double>& values) {
                      const Instance& instance = *grip.pin.instance;
                      std::vector<Edge> edges;
                      for (const int e : grip.edges) edges.push_back(instance.shape->mesh.edges[e]);
                      const Sites sites = instance.element_sites(flat(edges), 2);
                      std::ranges::copy(context_->host().evaluate_at(steady, {}, sites.points, sites.center),
                                        std::back_inserter(values));
                    }});
  }
  return add_live(*context_, rows, "motion", runs).stored();
}

void TwistHolds::add_goals(const std::vector<Grip>& grips, const Attribute* poses) {
  const RodFrames& rods = *bodies_->rods();
  std::vector<int> edges;
  std::vector<int> scripts;
  std::vector<double> windows;
  std::vector<HeldRow> held;
  std::vector<const PinSpec*> specs;
  for (const auto& [pin, own] : grips) {
    for (const int e : own) {
      const int edge = rods.first_edge(*pin.instance) + e;
      if (!pin.spec->stiffness)
        held.push_back({edge,
                        count_of(edges),
                        {pin.spec->begin, pin.spec->end},
                        false,
                        rods.owners()[edge],
                        false,
                        kWhollyHeld});
      edges.push_back(edge);
      scripts.push_back(pin.script);
      windows.insert(windows.end(), {pin.spec->begin, pin.spec->end});
      specs.push_back(pin.spec);
    }
  }
  std::ranges::stable_sort(held, {}, &HeldRow::row);
  rows_.upload(held);
  counting_.zero(edges.size());
  if (!held.empty()) target_goals_.zero(rods.target().size());

  Primitive& rows = context_->new_mesh("twist pins").add_primitive("edges", count_of(edges));
  const Connectivity& to_edge = rows.add_connectivity("edge", rods.target().domain(), 1, edges);
  rows.belong_to(to_edge);
  const RodFrames::EdgeView edge = rods.view(to_edge);
  const Matrix motion = add_motions(rows, grips);
  Matrix gradient(kMatrix3, {motion.entries().begin(), motion.entries().begin() + 9});
  if (poses != nullptr) {
    const Matrix pose = gather(rows.add_connectivity("script", poses->domain(), 1, scripts), *poses);
    for (int k = 0; k < 9; ++k) gradient[k] += pose[k];
  }
  // Outside its window, a pin's formulas need not be finite.
  const Matrix window = rows.add_constant("window", {2, 1}, windows);
  const Expr is_open = is_within(*context_, window[0], window[1]);
  const Attribute& twist = rows.add_computed("twist", select(is_open, motion[9], 0));
  if (std::ranges::any_of(specs, [](const PinSpec* spec) { return spec->twist.has_value(); })) {
    context_->require_finite(twist, true, [specs](const HostScope&, Clock clock, int, int row) {
      throw InputError(specs[row]->twist.value().where, "the twist is not finite at t = ", clock.time);
    });
  }
  Attribute& last_twist = rows.add_constant("last twist", kScalar);
  context_->state().add("pins/twist", last_twist);
  context_->add_update(last_twist, twist);
  const Expr angle =
      carried_angle(edge, gradient, edge.start_angle - last_twist.value()[0]) + twist.value()[0];
  goals_ = &rows.add_computed("goal", Matrix::vector({edge.radius * angle, 0, 0}));
  context_->evaluator().prepare(*goals_);
  if (held.size() < edges.size())
    add_springs(rows, grips, select(is_open, edge.angle - goals_->stored()[0] / edge.radius, 0));
}

// A pin of springs resists twist as much as its two springs resist a turn of the edge.
void TwistHolds::add_springs(Primitive& rows, const std::vector<Grip>& grips, Expr lag) {
  std::vector<const Setting*> stiffnesses;
  std::vector<double> levers;
  std::vector<int> edges;
  for (const auto& [pin, own] : grips) {
    for (const int e : own) {
      const auto [a, b] = pin.instance->shape->mesh.edges[e];
      if (pin.instance->world == 0) stiffnesses.push_back(setting_in(pin.spec->stiffness));
      levers.push_back(norm(pin.instance->points[b] - pin.instance->points[a]) / 2);
      edges.push_back(bodies_->rods()->first_edge(*pin.instance) + e);
    }
  }
  const Expr energy = add_settings(*context_, rows, "stiffness", stiffnesses) *
                      pow(rows.add_constant("lever", kScalar, levers).value()[0] * lag, 2);
  context_->add_energy({"pins",
                        {},
                        &rows.add_computed("energy", energy),
                        {Projection::none},
                        [rods = bodies_->rods(), edges](int row) { return rods->describe(edges[row]); },
                        false});
}

void TwistHolds::hold_in(Minimizer& minimizer) const {
  const RodFrames* rods = bodies_->rods();
  if (rods == nullptr || std::ranges::count(minimizer.targets(), &rods->target()) == 0) return;
  minimizer.hold(rods->target(), {held_.data(), held_.size()},
                 rows_.size() == 0 ? nullptr : target_goals_.data());
}

void TwistHolds::list_goals(std::vector<HeldGoals>& all) const {
  if (rows_.size() > 0) all.push_back({&bodies_->rods()->target(), goals_, &rows_, counting_.data()});
}

void TwistHolds::aim() {
  if (rows_.size() == 0) return;
  hold_rows(rows_, context_->clocks().view().clocks, context_->evaluator().values_as<Vec3>(*goals_), 1,
            held_.data(), target_goals_.data(), counting_.data());
}

}  // namespace yasps
