#include "engine/simulation/adjoint/rebound_adjoint.h"

#include <algorithm>
#include <numeric>

#include "engine/simulation/adjoint/dual.h"
#include "engine/simulation/constraints/joint_set.h"

namespace yasps {
namespace {

struct DualNumbers {
  using Real = dual::Real;
  using Vector = dual::Vector;
  using Tensor = dual::Tensor;

  struct Load {
    Vector force;
    Vector torque;
  };
};

// The inputs of a row are its point, force and torque, then its restitution, friction and two speeds, and its
// slip. Those of a body are its inverse inertia, its inverse mass and its centre.
constexpr std::size_t kRowInputs = 16;
constexpr std::size_t kBodyInputs = 13;
constexpr std::size_t kChanges = 6;

// One island, whose bodies and rows are numbered from 0.
class DualIsland {
 public:
  DualIsland(const Restitution::Impacts& impacts, const Restitution::Impacts::Island& island)
      : slowest_(island.slowest), members_(island.rows.size()) {
    std::iota(members_.begin(), members_.end(), 0);
    for (const int r : island.rows) {
      const ReboundRow& row = impacts.rows[r];
      rows_.push_back({{place_of(impacts, row.bodies[0]), place_of(impacts, row.bodies[1])},
                       dual_of(row.point),
                       {dual_of(row.axis.force), dual_of(row.axis.torque)},
                       row.is_joint,
                       row.restitution,
                       row.friction,
                       row.speed_at_impact,
                       row.speed_after,
                       dual_of(row.slip)});
    }
  }

  // Adds to the adjoints of all rows' and all bodies' inputs.
  void pull_back(std::span<const int> rows, std::span<const double> changes, std::span<double> of_rows,
                 std::span<double> of_bodies) {
    if (!solve(nullptr, changes)) return;
    for (std::size_t r = 0; r < rows_.size(); ++r) {
      Row& row = rows_[r];
      const std::vector<dual::Real*> inputs =
          listed({&row.point, &row.axis.force, &row.axis.torque},
                 {&row.restitution, &row.friction, &row.speed_at_impact, &row.speed_after}, row.slip);
      for (std::size_t k = 0; k < kRowInputs; ++k)
        of_rows[kRowInputs * rows[r] + k] += *solve(inputs[k], changes);
    }
    for (std::size_t b = 0; b < bodies_.size(); ++b) {
      Body& body = bodies_[b];
      if (body.inverse_mass == 0) continue;
      auto& inertia = body.inverse_inertia.rows;
      const std::vector<dual::Real*> inputs =
          listed({inertia.data(), &inertia[1], &inertia[2]}, {&body.inverse_mass}, body.center);
      for (std::size_t k = 0; k < kBodyInputs; ++k)
        of_bodies[kBodyInputs * instances_[b] + k] += *solve(inputs[k], changes);
    }
  }

 private:
  using Body = BasicReboundBody<DualNumbers>;
  using Row = BasicReboundRow<DualNumbers>;

  static dual::Vector dual_of(Vec3 v) { return {v.x, v.y, v.z}; }
  static std::vector<dual::Real*> listed(std::initializer_list<dual::Vector*> first,
                                         std::initializer_list<dual::Real*> then, dual::Vector& last) {
    std::vector<dual::Real*> all;
    for (dual::Vector* v : first) all.insert(all.end(), {&v->x, &v->y, &v->z});
    all.insert(all.end(), then);
    all.insert(all.end(), {&last.x, &last.y, &last.z});
    return all;
  }

  int place_of(const Restitution::Impacts& impacts, int instance) {
    const auto place = static_cast<int>(std::ranges::find(instances_, instance) - instances_.begin());
    if (place < count_of(instances_)) return place;
    const ReboundBody& body = impacts.bodies[instance];
    const Mat3& inverse = body.inverse_inertia;
    instances_.push_back(instance);
    bodies_.push_back({body.inverse_mass,
                       {{dual_of(inverse.x), dual_of(inverse.y), dual_of(inverse.z)}},
                       dual_of(body.center),
                       {}});
    return place;
  }

  // The derivative of adjoints · changes by one input, or nothing if the island does not rebound.
  std::optional<double> solve(dual::Real* input, std::span<const double> adjoints) const {
    if (input != nullptr) input->slope = 1;
    std::vector<Body> bodies = bodies_;
    std::vector<Row> rows = rows_;
    if (input != nullptr) input->slope = 0;
    if (!Rebound<DualNumbers>(bodies.data(), rows.data(), members_.data(), count_of(rows), slowest_, true)
             .solve())
      return std::nullopt;
    dual::Real sum;
    for (std::size_t b = 0; b < bodies.size(); ++b) {
      if (bodies[b].inverse_mass == 0) continue;
      const double* own = &adjoints[kChanges * instances_[b]];
      sum += dot({own[0], own[1], own[2]}, bodies[b].change.velocity) +
             dot({own[3], own[4], own[5]}, bodies[b].change.spin);
    }
    return sum.slope;
  }

  double slowest_;
  std::vector<int> members_;
  std::vector<int> instances_;
  std::vector<Body> bodies_;
  std::vector<Row> rows_;
};

Matrix vector_at(const Matrix& row, int place) { return members_at(row, place * sizeof(Vec3), kVector3); }

void seed_from_host(ReverseSweep& sweep, const Attribute& attribute, std::span<const double> adjoints) {
  Device& device = attribute.domain().scene().device();
  add_scaled(device, attribute.size(), 1, Buffer<double>(device, adjoints).data(), sweep.seed(attribute));
}

}  // namespace

ReboundAdjoint::ReboundAdjoint(const StepProblem& problem, Restitution& restitution,
                               const MotionFormulas& motions, const ContactFormulas& contact)
    : problem_(problem),
      restitution_(&restitution),
      changes_(&problem.context->clocks().instances().add_constant("rebound", {kChanges, 1})) {
  const BodyModel& bodies = *problem.bodies;
  Primitive& instances = problem.context->clocks().instances();
  std::vector<double> flags;
  for (const Instance& instance : bodies.instances()) flags.push_back(instance.is_free() ? 1 : 0);
  is_free_ = instances.add_constant("is free", kScalar, flags);

  const Matrix ends = bulk_motion(motions.at_end(), "bulk motion at the end");
  effects_ = &bodies.points().add_computed(
      "rebound",
      vector_at(*changes_, 0) + cross(vector_at(*changes_, 1), bodies.world().value() - vector_at(ends, 2)));
  const BulkFormulas end(motions.at_end());
  bodies_ = &instances.add_computed("inputs of a rebound",
                                    concatenated({end.inverse_inertia / end.mass, 1 / end.mass, end.center}));
  rows_ = &contact.pairs().add_computed("inputs of a rebound", contact_row(motions, contact, ends));
}

// The velocity, the spin and the centre. They are zero unless the instance is free.
Matrix ReboundAdjoint::bulk_motion(const Attribute& moments, const std::string& name) const {
  const BulkFormulas bulk(moments);
  return moments.domain()
      .add_computed(name, only_if(is_free_[0], concatenated({bulk.velocity, bulk.spin, bulk.center})))
      .stored();
}

// See ImpactSources.
Matrix ReboundAdjoint::contact_row(const MotionFormulas& motions, const ContactFormulas& contact,
                                   const Matrix& ends) const {
  const BodyModel& bodies = *problem_.bodies;
  const auto of_side = [&](int side, const Matrix& formula) {
    return gather(contact.bodies(), formula, side);
  };
  const Matrix starts = bulk_motion(motions.at_start(), "bulk motion at the start");
  const Matrix x = join(contact.corners(), bodies.world());
  const Matrix moves = x - join(contact.corners(), bodies.previous());
  const Matrix weights = contact.weights();
  const Matrix normal = contact.normal();
  const Expr first_points = contact.fact(offsetof(PairFacts, first_points));
  const Expr step = gather(contact.followers(), motions.fact(offsetof(StepFacts, times)))[0];

  Matrix point(kVector3);
  Matrix of_scenery(kVector3);
  for (int k = 0; k < 4; ++k) {
    const Expr is_first = less(k, first_points);
    point = point + only_if(is_first, Matrix(weights[k]) * row(x, k));
    of_scenery = of_scenery + only_if(1 - select(is_first, of_side(0, is_free_)[0], of_side(1, is_free_)[0]),
                                      Matrix(weights[k] / step) * row(moves, k));
  }
  const auto velocity = [&](const Matrix& bulk) {
    const auto at_point = [&](int side) {
      return of_side(side, vector_at(bulk, 0)) +
             cross(of_side(side, vector_at(bulk, 1)), point - of_side(side, vector_at(ends, 2)));
    };
    return of_scenery + at_point(0) - at_point(1);
  };
  const Matrix after = velocity(ends);
  const Expr before = dot(normal, velocity(starts));
  const Matrix falls = is_free_[0] * motions.fact(offsetof(StepFacts, falls));
  const Matrix gravity = problem_.context->scope(true).value_of("gravity");
  const Expr acceleration =
      (of_side(1, falls) - of_side(0, falls))[0] * dot(problem_.context->spatial(normal), gravity);
  const Matrix shift = vector_at(ends, 2) - vector_at(starts, 2);
  const Expr travel = min(max(-dot(normal, of_side(0, shift) - of_side(1, shift)), 0),
                          max(acceleration * step - before, 0) * step);
  const Expr squared_speed = before * before + 2 * acceleration * travel;
  const Expr at_impact =
      select(less(before, 0), select(less(0, squared_speed), -sqrt(squared_speed), 0), before);
  return concatenated({point, normal, Matrix(kVector3), contact.restitution(), contact.friction(), at_impact,
                       dot(normal, after), after - Matrix(dot(normal, after)) * normal});
}

bool ReboundAdjoint::seed_effects(const std::uint8_t* falling, const double* velocity_adjoints,
                                  ReverseSweep& sweep) {
  if (velocity_adjoints == nullptr || !restitution_->find(falling)) return false;
  impacts_ = restitution_->read();
  std::vector<Vec3> changes;
  for (const ReboundBody& body : std::span(impacts_.bodies).first(changes_->domain().count()))
    changes.insert(changes.end(), {body.change.velocity, body.change.spin});
  changes_->set(flat(changes));
  add_scaled(problem_.context->device(), effects_->size(), 1, velocity_adjoints, sweep.seed(*effects_));
  return true;
}

void ReboundAdjoint::seed_causes(const double* change_adjoints, ReverseSweep& sweep) const {
  const std::vector<double> changes = download(problem_.context->device(), change_adjoints, changes_->size());
  std::vector<double> of_rows(kRowInputs * impacts_.rows.size());
  std::vector<double> of_bodies(bodies_->size());
  for (const Restitution::Impacts::Island& island : impacts_.islands)
    DualIsland(impacts_, island).pull_back(island.rows, changes, of_rows, of_bodies);
  seed_from_host(sweep, *bodies_, of_bodies);
  seed_from_host(sweep, *rows_, std::span(of_rows).first(rows_->size()));

  // A joint has its point, and then a force and a torque for each row.
  const double* row = of_rows.data() + rows_->size();
  for (const JointSet* joints : problem_.constraints->joints()) {
    const Attribute& axes = joints->axes_attribute();
    const std::size_t width = axes.shape().size();
    std::vector<double> adjoints(axes.size());
    for (std::size_t first = 0; first < adjoints.size(); first += width) {
      for (std::size_t load = 3; load < width; load += 6, row += kRowInputs) {
        for (std::size_t k = 0; k < 9; ++k) adjoints[first + (k < 3 ? k : load + k - 3)] += row[k];
      }
    }
    seed_from_host(sweep, axes, adjoints);
  }
}

}  // namespace yasps
