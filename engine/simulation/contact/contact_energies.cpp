#include "engine/simulation/contact/contact_energies.h"

#include <algorithm>
#include <cstddef>

#include "engine/simulation/contact/friction_kernels.h"
#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

Expr field(const ContactRows& rows, std::size_t byte_offset) {
  return rows.terms->value()[static_cast<int>(byte_offset / sizeof(double))];
}

Matrix fields(const ContactRows& rows, std::size_t byte_offset, Shape shape) {
  Matrix result(shape);
  for (int k = 0; k < shape.size(); ++k) result[k] = field(rows, byte_offset + k * sizeof(double));
  return result;
}

// Dividing by ŝ² / d̂ makes the barrier a length, so that stiffness is a pressure (as in ipc-toolkit).
Expr barrier_energy(const ModelContext& context, const ContactRows& rows, Expr squared_distance) {
  const BarrierDefinition& barrier = context.spec().definitions.barriers.at(context.spec().contact.barrier);
  const Expr offset = field(rows, offsetof(BarrierTerms, offset));
  const Expr reach = field(rows, offsetof(BarrierTerms, reach));
  const Expr s = squared_distance - offset * offset;
  const Expr s_hat = (2 * offset + reach) * reach;
  Scope given(&context.scope(barrier.built_in));
  given.define("s", s);
  given.define("s_hat", s_hat);
  Scope scope(&given);
  scope.define_formulas(barrier.let);
  const Expr scale = field(rows, offsetof(BarrierTerms, scale)) * reach / (s_hat * s_hat);
  return select(less(s, s_hat), scale * scope.evaluate_as(barrier.value, kScalar)[0], 0);
}

// With c the linearised gap and s its least value: the barrier, continued below s by its Taylor parabola,
// plus μ/2 min(0, c - s - λ/μ)². It is finite however deep the trial state penetrates.
Expr obstacle_energy(const ModelContext& context, const BodyModel& bodies, const ContactRows& rows) {
  const auto square = [](Expr x) { return x * x; };
  const Expr offset = field(rows, offsetof(BarrierTerms, offset));
  const auto barrier = [&](Expr gap) { return barrier_energy(context, rows, square(gap + offset)); };
  const Matrix separation = transpose(join(*rows.corners, bodies.position())) *
                            fields(rows, offsetof(ObstacleTerms, weights), {4, 1});
  const Expr gap =
      dot(context.spatial(fields(rows, offsetof(ObstacleTerms, normal), kVector3)), separation) - offset;
  const Expr least = field(rows, offsetof(ObstacleTerms, least_gap));
  const Expr value = barrier(least);
  const Expr slope = jacobian({&value, 1}, {&least, 1})[0];
  const Expr curvature = jacobian({&slope, 1}, {&least, 1})[0];
  const Expr shortfall = select(less(gap, least), gap - least, 0);
  const Expr penalty = field(rows, offsetof(ObstacleTerms, penalty));
  const Expr slack = gap - least - field(rows, offsetof(ObstacleTerms, multiplier)) / penalty;
  const Expr drift = gap - field(rows, offsetof(ObstacleTerms, present_gap));
  return barrier(select(less(gap, least), least, gap)) + (slope + curvature / 2 * shortfall) * shortfall +
         penalty / 2 *
             (select(less(slack, 0), square(slack), 0) +
              field(rows, offsetof(ObstacleTerms, memory)) * square(drift));
}

std::function<std::string(int)> describer(const ModelContext& context, const BodyModel& bodies,
                                          const ContactRows& rows) {
  return [&context, &bodies, corners = rows.corners](int instance) {
    const int arity = corners->arity();
    const std::vector<int> slots =
        download(context.device(), corners->indices() + static_cast<std::size_t>(instance) * arity, arity);
    return "the pair of " + bodies.describe_point(slots[0]) + " and " +
           bodies.describe_point(slots[arity == 4 ? 2 : 1]);
  };
}

}  // namespace

ContactRows::ContactRows(Mesh& mesh, const std::string& name, const BodyModel& bodies, int arity,
                         std::size_t row_bytes)
    : primitive(&mesh.add_dynamic_primitive(name)),
      corners(&primitive->add_connectivity("corners", bodies.points(), arity)),
      terms(&primitive->add_constant("terms", {static_cast<int>(row_bytes / sizeof(double)), 1})) {
  primitive->belong_to(*corners);
}

bool ContactRows::resize(int count) const {
  if (count != primitive->count()) {
    primitive->resize_for_overwrite(count);
    corners->overwrite();
    terms->overwrite();
  }
  return count > 0;
}

ContactEnergies::ContactEnergies(ModelContext& context, const BodyModel& bodies) {
  const ContactSpec& contact = context.spec().contact;
  Mesh& mesh = context.new_mesh("contact");
  const SourceLocation where = context.spec().definitions.barriers.at(contact.barrier).value.where;
  const bool planar = context.dimension() == 2;
  const auto mollifier = [&](const ContactRows& rows) -> Expr {
    if (planar) return 1;
    return context.call("edge_mollifier", {join(*rows.corners, bodies.position()),
                                           field(rows, offsetof(BarrierTerms, threshold))})[0];
  };

  const std::array<std::string, kStencils> names{"point_point", "point_edge", "point_triangle", "edge_edge",
                                                 "point_plane"};
  for (int k = 0; k < kStencils; ++k) {
    const auto stencil = static_cast<Stencil>(k);
    const ContactRows& rows =
        stencils.emplace_back(mesh, names[k], bodies, arity_of(stencil), sizeof(BarrierTerms));
    if (planar && (stencil == Stencil::point_triangle || stencil == Stencil::edge_edge)) continue;
    std::vector<Matrix> arguments{join(*rows.corners, bodies.position())};
    if (stencil == Stencil::edge_edge) arguments.emplace_back(field(rows, offsetof(BarrierTerms, ends)));
    const std::string formula = planar && stencil == Stencil::point_plane ? "point_line" : names[k];
    Expr energy = barrier_energy(context, rows, context.call(formula + "_squared_distance", arguments)[0]);
    if (stencil == Stencil::edge_edge) energy = mollifier(rows) * energy;
    context.add_energy({"contact", where, &rows.primitive->add_computed("barrier", energy), contact.options,
                        describer(context, bodies, rows)});
  }

  if (contact.method == ContactMethod::augmented_lagrangian) {
    const ContactRows& rows = obstacles.emplace(mesh, "obstacles", bodies, 4, sizeof(ObstacleTerms));
    context.add_energy({"obstacles", where,
                        &rows.primitive->add_computed("lagrangian", obstacle_energy(context, bodies, rows)),
                        contact.options, describer(context, bodies, rows), false, false, false});
  }

  all.emplace(mesh, "all", bodies, 4, sizeof(BarrierTerms));
  const Expr distance = field(*all, offsetof(BarrierTerms, distance));
  const Expr energy = mollifier(*all) * barrier_energy(context, *all, distance * distance);
  normal_force = &all->primitive->add_computed("force", -jacobian({&energy, 1}, {&distance, 1}));
  context.evaluator().prepare(*normal_force);
  if (!context.spec().has_friction()) return;

  friction.emplace(mesh, "friction", bodies, 4, sizeof(FrictionTerms));
  const Matrix tangents = fields(*friction, offsetof(FrictionTerms, tangents), {2, 3});
  const Matrix moves = join(*friction->corners, bodies.position()) -
                       context.spatial(join(*friction->corners, bodies.previous()));
  const Matrix slip = context.spatial(tangents) *
                          (transpose(moves) * fields(*friction, offsetof(FrictionTerms, weights), {4, 1})) -
                      fields(*friction, offsetof(FrictionTerms, lead), {2, 1});
  const Matrix creep = field(*friction, offsetof(FrictionTerms, creep));
  const Matrix any_slip = mesh.add_constant("slip", {2, 1});  // a variable to differentiate by
  const Expr dissipation =
      field(*friction, offsetof(FrictionTerms, bound)) * context.call("smoothed_slip", {any_slip, creep})[0];
  const auto at_slip = [&](const Matrix& formula) {
    return Matrix(formula.shape(), substitute(formula.entries(), any_slip.entries(), slip.entries()));
  };
  const Expr braked = dot(fields(*friction, offsetof(FrictionTerms, brake), {2, 1}), any_slip) -
                      field(*friction, offsetof(FrictionTerms, braked_slip));
  // It is convex, so there is nothing to project.
  context.add_energy(
      {"friction",
       {},
       &friction->primitive->add_computed("dissipation", at_slip(dissipation + braked * braked / 2)),
       {Projection::none, contact.options.assembly},
       describer(context, bodies, *friction),
       false,
       false,
       false});
  friction_force = &friction->primitive->add_computed(
      "force", at_slip(-transpose(jacobian({&dissipation, 1}, any_slip.entries()) * tangents)));
  context.evaluator().prepare(*friction_force);
}

}  // namespace yasps
