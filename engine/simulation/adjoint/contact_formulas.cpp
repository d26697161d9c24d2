#include "engine/simulation/adjoint/contact_formulas.h"

namespace yasps {

ContactFormulas::ContactFormulas(ModelContext& context, const BodyModel& bodies, ContactModel& contact,
                                 Explanations& explanations)
    : context_(&context),
      bodies_(&bodies),
      contact_(&contact),
      pairs_(contact.energies().all.value().primitive),
      remembers_(!context.spec().contact.slip_velocity),
      closest_(&pairs_->add_constant("closest points", shape_of_row<ClosestPoints>())),
      facts_(&pairs_->add_constant("facts", shape_of_row<PairFacts>())),
      bodies_of_(&pairs_->add_unset_connectivity("bodies", context.clocks().instances(), 2)),
      followers_(&pairs_->add_unset_connectivity("followers", context.clocks().instances(), 2)),
      area_vertex_(&pairs_->add_unset_connectivity("vertex of the area", bodies.points(), 1)) {
  add_traits();
  if (const Attribute* rules = contact.settings().of_pairs())
    rules_ = &pairs_->add_unset_connectivity("rules", rules->domain(), 3);
  const ContactEnergies& energies = contact.energies();
  const Attribute& terms = *energies.all.value().terms;
  explanations.formulas[closest_] = closest_points();
  explanations.formulas[&terms] = barrier_terms();
  for (const ContactRows& rows : energies.stencils) {
    pair_of_stencil_.push_back(&rows.primitive->add_unset_connectivity("pair", *pairs_, 1));
    // Their energies measure the distance by themselves.
    Matrix shown = gather(*pair_of_stencil_.back(), terms);
    shown[offsetof(BarrierTerms, distance) / sizeof(double)] = 0;
    explanations.formulas[rows.terms] = shown;
  }
  if (!energies.friction) return;
  Primitive& rubbing = *energies.friction->primitive;
  pair_of_friction_ = &rubbing.add_unset_connectivity("pair", *pairs_, 1);
  earlier_force_ = &rubbing.add_constant("earlier force", kVector3);
  explanations.formulas[energies.friction->terms] = friction_terms();
  friction_force_ = &pairs_->add_constant("force of friction", kVector3);
  explanations.totals[friction_force_] = {{{pair_of_friction_, 0}, energies.friction_force}};
}

// What the set-up has worked out for contact, and keeps outside the model.
void ContactFormulas::add_traits() {
  Device& device = context_->device();
  const CollisionShapes shapes = contact_->broad_phase().shapes();
  const std::vector<ContactBody>& bodies = contact_->pair_table().bodies();
  const std::vector<BodyStiffness> stiffness = contact_->stiffness().download();
  const std::vector<double> caps = shapes.area_caps == nullptr
                                       ? std::vector<double>(bodies.size())
                                       : download(device, shapes.area_caps, bodies.size());
  std::vector<double> traits;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    traits.insert(traits.end(), {bodies[i].offset, bodies[i].distance, bodies[i].self_distance,
                                 stiffness[i].initial, caps[i]});
  }
  traits_ = &context_->clocks().instances().add_constant("traits of contact", {kTraits, 1}, traits);
  PrimitiveUnion& points = bodies_->points();
  vertex_areas_ = &points.add_constant("area of contact", kScalar,
                                       {shapes.vertex_area, static_cast<std::size_t>(points.count())});

  const std::size_t each = shapes.each.edges;
  const std::vector<double> all = download(device, shapes.edge_area, each * context_->world_count());
  std::vector<double> areas;
  for (int world = 0; world < context_->world_count(); ++world) {
    std::ranges::copy(std::span(all).subspan(world * each, each), std::back_inserter(areas));
    areas.push_back(0);
  }
  Primitive& edges = context_->scene().add_mesh("collision").add_primitive("edges", count_of(areas));
  edge_areas_ = &edges.add_constant("area", kScalar, areas);
  area_edge_ = &pairs_->add_unset_connectivity("edge of the area", edges, 1);
}

Expr ContactFormulas::of_body(Column column, int side) const {
  const Attribute* settings = contact_->settings().of_bodies();
  return settings == nullptr ? 0 : gather(*bodies_of_, settings->stored(), side)[column];
}

Expr ContactFormulas::of_rule(Column column) const {
  return rules_ == nullptr ? 0 : gather(*rules_, contact_->settings().of_pairs()->stored(), column)[column];
}

// See PairTable::View::settings.
Expr ContactFormulas::friction() const {
  const Expr a = of_body(kFrictionColumn, 0);
  const Expr b = of_body(kFrictionColumn, 1);
  const Expr mean = select(compare(Op::equal, a, b), (a + b) / 2, select(a * b, sqrt(a * b), 0));
  return following(fact(offsetof(PairFacts, friction)),
                   select(fact(offsetof(PairFacts, has_friction_rule)), of_rule(kFrictionColumn), mean));
}

Expr ContactFormulas::restitution() const {
  return following(fact(offsetof(PairFacts, restitution)),
                   select(fact(offsetof(PairFacts, has_restitution_rule)), of_rule(kRestitutionColumn),
                          max(of_body(kRestitutionColumn, 0), of_body(kRestitutionColumn, 1))));
}

Matrix ContactFormulas::force() const {
  const Matrix pressing = contact_->energies().normal_force->stored() * normal();
  return friction_force_ == nullptr ? pressing : pressing + *friction_force_;
}

Expr ContactFormulas::contact_distance() const {
  const Matrix numbers = members_at(*facts_, offsetof(PairFacts, numbers), {2, 1});
  return select(compare(Op::equal, numbers[0], numbers[1]), trait(kSelfDistance, 0),
                min(trait(kDistance, 0), trait(kDistance, 1)));
}

// The weights slide along the closest features to where the separation is least. That is one linear solve, in
// up to two unknowns, for every kind of pair.
Matrix ContactFormulas::closest_points() const {
  const Matrix x = transpose(join(corners(), bodies_->world()));
  const Matrix slides = members_at(*facts_, offsetof(PairFacts, slides), {2, 4});
  const Matrix u = x * row(slides, 0);
  const Matrix v = x * row(slides, 1);
  const Matrix before = x * weights();
  const Expr uu = select(squared_norm(row(slides, 0)), squared_norm(u), 1);
  const Expr has_two = squared_norm(row(slides, 1));
  const Expr vv = select(has_two, squared_norm(v), 1);
  const Expr size = select(has_two, squared_norm(cross(u, v)), uu);
  const Matrix along_u = (dot(u, v) * dot(v, before) - vv * dot(u, before)) / size;
  const Matrix along_v = (dot(u, v) * dot(u, before) - uu * dot(v, before)) / size;
  const Matrix separation = before + along_u * u + along_v * v;
  return concatenated({weights() + along_u * row(slides, 0) + along_v * row(slides, 1),
                       separation / norm(separation), norm(separation)});
}

// An adaptive stiffness is a fixed multiple of its first value. Where a body's own elements are within its
// thickness at rest, their offset and reach follow that gap too, which is left out.
Matrix ContactFormulas::barrier_terms() const {
  const Matrix own = *contact_->energies().all.value().terms;
  const auto is = [this](std::size_t offset, int kind) { return compare(Op::equal, fact(offset), kind); };
  constexpr std::size_t kArea = offsetof(PairFacts, area);
  const Expr area = select(is(kArea, PairFacts::kOfCap), trait(kAreaCap, 1),
                           select(is(kArea, PairFacts::kOfEdge), gather(*area_edge_, *edge_areas_)[0],
                                  gather(*area_vertex_, *vertex_areas_)[0]));
  Expr stiffness = trait(kStiffness, 0);
  for (const auto& [kind, source] : {std::pair(PairFacts::kOfSecond, trait(kStiffness, 1)),
                                     {PairFacts::kOfScene, of_body(kStiffnessColumn, 0)},
                                     {PairFacts::kOfRule, of_rule(kStiffnessColumn)}})
    stiffness = select(is(offsetof(PairFacts, stiffness), kind), source, stiffness);
  const Matrix rest = join(corners(), bodies_->rest());
  const Expr lengths = squared_norm(row(rest, 1) - row(rest, 0)) * squared_norm(row(rest, 3) - row(rest, 2));
  return Matrix::vector(
      {in_proportion(in_proportion(member_at(own, offsetof(BarrierTerms, scale)), area), stiffness),
       in_proportion(member_at(own, offsetof(BarrierTerms, offset)), trait(kOffset, 0) + trait(kOffset, 1)),
       in_proportion(member_at(own, offsetof(BarrierTerms, reach)), contact_distance()),
       in_proportion(member_at(own, offsetof(BarrierTerms, threshold)), lengths), 0,
       member_at(*closest_, offsetof(ClosestPoints, distance))});
}

// See new_row. The slip that gives the force f is creep (1 - sqrt(1 - |f| / bound)). Its slope is infinite at
// the bound, where a steady slide stays, so this near to that it counts as sliding.
Matrix ContactFormulas::lead_of_friction(Expr creep, Expr bound) const {
  constexpr double kSliding = 1 - 1e-4;
  const auto of_pair = [this](const Matrix& formula) { return gather(*pair_of_friction_, formula); };
  const auto level = [this](int steps_back) {
    return transpose(join(*contact_->energies().friction->corners, bodies_->history().positions(steps_back)));
  };
  Matrix lead = (of_pair(fact(offsetof(PairFacts, last))) * (level(0) - level(1)) +
                 of_pair(fact(offsetof(PairFacts, older))) * (level(1) - level(2))) *
                of_pair(weights());
  if (!remembers_) return lead;
  const Matrix force = *earlier_force_;
  const Expr size = select(squared_norm(force), norm(force), 0);
  const Expr compliance =
      select(less(size, kSliding * bound), 1 / (bound * (1 + sqrt(1 - size / bound))), 1 / size);
  return lead + only_if(bound, of_pair(fact(offsetof(PairFacts, side))) * Matrix(creep * compliance) * force);
}

Matrix ContactFormulas::friction_terms() const {
  const auto of_pair = [this](const Matrix& formula) { return gather(*pair_of_friction_, formula); };
  const Matrix own = *contact_->energies().friction->terms;
  // Any two tangents give the same energy, so these need only stay at right angles to the normal.
  const Matrix across = Matrix::identity(3) - outer(of_pair(normal()), of_pair(normal()));
  const Matrix tangents = members_at(own, offsetof(FrictionTerms, tangents), {2, 3}) * across;
  const Expr bound = of_pair(friction() * contact_->energies().normal_force->stored()[0])[0];
  Expr creep = member_at(own, offsetof(FrictionTerms, creep));
  if (remembers_) creep = in_proportion(creep, of_pair(contact_distance())[0]);
  // The brakes are off.
  return concatenated({of_pair(weights()), tangents, tangents * lead_of_friction(creep, bound), creep, bound,
                       Matrix(Shape{4, 1})});
}

void ContactFormulas::refresh() {
  Device& device = context_->device();
  write_pair_facts(*contact_, bodies_->history().view(),
                   {reinterpret_cast<ClosestPoints*>(closest_->overwrite()),
                    reinterpret_cast<PairFacts*>(facts_->overwrite()), bodies_of_->overwrite(),
                    followers_->overwrite(), area_vertex_->overwrite(), area_edge_->overwrite(),
                    rules_ == nullptr ? nullptr : rules_->overwrite()});
  const NarrowPhase& narrow = contact_->narrow_phase();
  for (int k = 0; k < kStencils; ++k) {
    const auto stencil = static_cast<Stencil>(k);
    write_sequence(device, narrow.first(stencil), narrow.count(stencil), pair_of_stencil_[k]->overwrite());
  }
  if (pair_of_friction_ == nullptr) return;
  link_friction_rows(*contact_, pair_of_friction_->overwrite(),
                     reinterpret_cast<Vec3*>(earlier_force_->overwrite()));
  device.fill(friction_force_->overwrite(), 0, friction_force_->size() * sizeof(double));
}

}  // namespace yasps
