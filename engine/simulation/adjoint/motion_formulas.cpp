#include "engine/simulation/adjoint/motion_formulas.h"

namespace yasps {

BulkFormulas::BulkFormulas(const Matrix& moments) : mass(moments[0]) {
  const auto mean = [&](int first, Shape shape) {
    return members_at(moments, first * sizeof(double), shape) / mass;
  };
  center = mean(1, kVector3);
  velocity = mean(4, kVector3);
  spread = mean(7, kMatrix3) - outer(center, center);
  flow = mean(16, kMatrix3) - outer(velocity, center);
  const Expr squared_radius = trace(spread);
  // As in motion_of, a straight rod gets a little inertia about itself.
  inverse_inertia =
      only_if(less(0, squared_radius),
              inverse((1 + 1e-9) * Matrix::identity(3) - spread / squared_radius) / squared_radius);
  spin = inverse_inertia *
         Matrix::vector({flow(2, 1) - flow(1, 2), flow(0, 2) - flow(2, 0), flow(1, 0) - flow(0, 1)});
}

MotionFormulas::MotionFormulas(ModelContext& context, const BodyModel& bodies, Explanations& explanations)
    : context_(&context),
      bodies_(&bodies),
      facts_(&context.clocks().instances().add_constant("facts of the step", shape_of_row<StepFacts>())) {
  std::vector<int> slots;
  std::vector<double> masses;
  std::vector<std::vector<int>> lists;
  for (const Instance& instance : bodies.instances()) {
    lists.emplace_back();
    std::vector<BulkMeter::MassEntry> entries;
    BulkMeter::list_weights(instance, entries);
    for (const BulkMeter::MassEntry& entry : entries) {
      lists.back().push_back(count_of(masses));
      slots.insert(slots.end(), {entry.first, entry.second});
      masses.push_back(entry.mass);
    }
  }
  Primitive& entries = context.scene().add_mesh("mass matrix").add_primitive("entries", count_of(masses));
  ends_ = &entries.add_connectivity("ends", bodies.points(), 2, slots);
  masses_ = &entries.add_constant("mass", kScalar, masses);
  entries_of_ = &context.clocks().instances().add_lists("entries of the mass matrix", entries, lists);

  const auto first = [this](const Attribute& attribute) { return gather(*ends_, attribute.stored(), 0); };
  at_start_ = &add_moments("at the start", bodies.previous(), first(bodies.velocity()));
  const Attribute* end_velocity = bodies.history().end_velocity();
  at_end_ = &add_moments("at the end", bodies.world(),
                         first(end_velocity != nullptr ? *end_velocity : bodies.velocity()));
  at_present_ = &add_moments("at present", bodies.world(), first(bodies.velocity()));
  of_pose_ = &add_moments("of the pose", bodies.rest(), first(bodies.world()) - first(bodies.rest()));
  if (bodies.history().turn_attribute() != nullptr) explain_turns(explanations);
}

const Attribute& MotionFormulas::add_moments(const std::string& name, const Attribute& positions,
                                             const Matrix& vector) {
  const Matrix mass = *masses_;
  const Matrix arm = mass * gather(*ends_, positions, 1);
  const Attribute& terms = ends_->from().add_computed(
      "moments " + name,
      concatenated({mass, arm, mass * vector, outer(gather(*ends_, positions, 0), arm), outer(vector, arm)}));
  return entries_of_->from().reduction(*entries_of_, terms, Attribute::Kind::sum);
}

// See write_turns. The shift is b ω × r - a ω × (ω × r), with a and b from what the formula misses of
// e^(iωt).
void MotionFormulas::explain_turns(Explanations& explanations) {
  // Below this turn in a step, round-off would outweigh the shift.
  constexpr double kLeastTurn = 1e-6;
  const BulkFormulas start(*at_start_);
  const Matrix times = members_at(*facts_, offsetof(StepFacts, times), kVector3);
  const Matrix weights = members_at(*facts_, offsetof(StepFacts, weights), kVector3);
  const Expr rate = norm(start.spin);
  const auto phasor = [&](Expr time) { return Matrix::vector({cos(rate * time), sin(rate * time)}); };
  const Matrix end = phasor(times[0]);
  const Matrix last = phasor(-times[1]);
  const Matrix base = phasor(0) + Matrix(weights[1]) * (phasor(0) - last) +
                      Matrix(weights[2]) * (last - phasor(-times[1] - times[2]));
  const Matrix missed = end + Matrix(rate * weights[0]) * Matrix::vector({end[1], -end[0]}) - base;
  const Expr turns =
      both(fact(offsetof(StepFacts, spins)),
           both(less(kLeastTurn, rate * times[0]), less(rate * times[0], History::kLargestTurn)));
  const Matrix turn =
      context_->clocks()
          .instances()
          .add_computed("steady turn",
                        only_if(turns, concatenated({start.spin, start.center, missed[0] / (rate * rate),
                                                     missed[1] / rate})))
          .stored();

  const Matrix spin = members_at(turn, 0, kVector3);
  const Matrix ahead = cross(spin, bodies_->previous().value() - members_at(turn, sizeof(Vec3), kVector3));
  const Matrix shift = Matrix(turn[7]) * ahead - Matrix(turn[6]) * cross(spin, ahead);
  // The last row only serves the guess.
  explanations.formulas[bodies_->history().turn_attribute()] =
      concatenated({shift, cross(spin, shift), Matrix(kVector3)});
}

void MotionFormulas::refresh(const std::uint8_t* falling) {
  write_step_facts(context_->clocks().view(), bodies_->history(), falling, context_->device(),
                   reinterpret_cast<StepFacts*>(facts_->overwrite()));
}

}  // namespace yasps
