#include "engine/simulation/time/time_integrator.h"

#include "engine/simulation/bodies/rod_frames.h"

namespace yasps {

TimeIntegrator::TimeIntegrator(ModelContext& context, const BodyModel& bodies)
    : context_(&context),
      bodies_(&bodies),
      predicted_(bodies.history().predicted()),
      carriers_(context.device()),
      carrier_masses_(context.device()),
      carrier_starts_(context.device()),
      falling_(context.device()) {
  Mesh& mesh = context.new_mesh("inertia");
  PrimitiveUnion& points = bodies.points();
  context.state().add("integrator/falling", falling_, context.clocks().instances());
  if (context.spec().time.is_static()) {
    damping_ = &points.add_constant("damping", kScalar);
    predicted_ = anchor_ = &points.add_constant("anchor", kVector3);
  }
  add_energies(mesh);
  add_guess(mesh);
}

void TimeIntegrator::add_guess(Mesh& mesh) {
  const BodyModel& bodies = *bodies_;
  std::vector<int> carriers;
  std::vector<double> masses;
  std::vector<double> weights;
  std::vector<int> starts{0};
  std::vector<std::uint8_t> falling;
  for (const Instance& instance : bodies.instances()) {
    const std::vector<double> point_masses = instance.point_masses();
    std::vector<bool> carries(instance.points.size());
    for (const Tet& tet : instance.proxy_tets) {
      for (const int point : tet) carries[point] = true;
    }
    const bool is_quadratic = instance.shape->quadratic && instance.proxy_tets.empty();
    // The corners of a frame have no mass of their own, or any, although the matrix between them is definite.
    const double frame_share =
        instance.mass / static_cast<double>(std::max<std::ptrdiff_t>(std::ranges::count(carries, true), 1));
    for (std::size_t point = 0; instance.is_free() && point < carries.size(); ++point) {
      const double share = is_quadratic ? instance.shares[point] : point_masses[point];
      if (!carries[point] && share == 0) continue;
      carriers.push_back(instance.slots[point]);
      masses.push_back(point_masses[point]);
      weights.push_back(carries[point] ? frame_share : share);
    }
    // A body that yields has DOFs too. In statics these masses would be its weight.
    for (std::size_t point = 0; instance.yields() && point < carries.size(); ++point) {
      carriers.push_back(instance.slots[point]);
      weights.push_back(instance.nominal_mass / count_of(carries));
      masses.push_back(context_->spec().time.is_static() ? 0 : weights.back());
    }
    starts.push_back(count_of(carriers));
    falling.push_back(instance.body->pins.empty() ? 1 : 0);
  }
  carriers_.upload(carriers);
  carrier_masses_.upload(masses);
  carrier_starts_.upload(starts);
  falling_.upload(falling);

  guess_ = &bodies.points().add_constant("guess", kVector3);
  Primitive& fitted = mesh.add_primitive("guess", count_of(carriers));
  const Connectivity& point = fitted.add_connectivity("point", bodies.points(), 1, carriers);
  fitted.belong_to(point);
  const Matrix misfit = gather(point, bodies.position()) - context_->spatial(gather(point, *guess_));
  guess_energy_ = &fitted.add_computed(
      "misfit", fitted.add_constant("weight", kScalar, weights).value()[0] / 2 * squared_norm(misfit));
  const Matrix drop = gather(point, bodies.position()) - context_->spatial(gather(point, bodies.rest()));
  const Matrix work =
      fitted.add_constant("mass", kScalar, masses) * dot(context_->scope(true).value_of("gravity"), drop);
  weight_energy_ = &fitted.add_computed("potential", -work);
  if (!context_->spec().time.is_static()) return;
  // It is linear in the points. But if no energy asked for projection, the curvature of their paths would get
  // none, and Stability needs a Hessian that is positive.
  const Projection policy = context_->spec().solver.seeks_stability ? Projection::clamp : Projection::none;
  context_->add_energy({"gravity",
                        {},
                        weight_energy_,
                        {policy},
                        [&bodies, carriers](int k) { return bodies.describe_point(carriers[k]); },
                        false});
}

void TimeIntegrator::add_energies(Mesh& mesh) {
  struct Batch {
    std::vector<int> slots;
    std::vector<double> masses;
  };
  std::map<std::size_t, Batch> by_matrix_size;
  for (const Instance& instance : bodies_->instances()) {
    if (!instance.is_free()) continue;
    for (const auto& [points, matrix] : instance.mass_elements) {
      Batch& batch = by_matrix_size[matrix.size()];
      for (const int point : points) batch.slots.push_back(instance.slots[point]);
      batch.masses.insert(batch.masses.end(), matrix.begin(), matrix.end());
    }
    for (const Part& part : instance.parts) {
      for (std::size_t k = 0; instance.mass_elements.empty() && !part.is_carried && k < part.points.size();
           ++k) {
        by_matrix_size[1].slots.push_back(instance.slots[part.points[k]]);
        by_matrix_size[1].masses.push_back(instance.shares[part.points[k]]);
      }
    }
  }
  for (const auto& [size, batch] : by_matrix_size) {
    const int side = static_cast<int>(std::lround(std::sqrt(size)));
    const int arity = side == 12 ? 4 : side;
    Primitive& elements = mesh.add_primitive(text("masses ", side), count_of(batch.slots) / arity);
    const Connectivity& points = elements.add_connectivity("points", bodies_->points(), arity, batch.slots);
    elements.belong_to(points);
    const Matrix lag = join(points, bodies_->position()) - context_->spatial(join(points, *predicted_));
    const Matrix mass = elements.add_constant("mass", {side, side}, batch.masses);
    const Matrix weight =
        damping_ != nullptr ? gather(points, *damping_) : Matrix(1 / pow(bodies_->history().step(points), 2));
    const Matrix energy =
        weight * context_->call("half_mass_norm", {reshape(lag, {side, lag.size() / side}), mass});
    const Matrix x = join(points, bodies_->position());
    mass_norms_.push_back(&elements.add_computed(
        "mass norm",
        context_->call("half_mass_norm", {reshape(x - x.map(frozen), {side, x.size() / side}), mass})));
    const auto describe = [this, &points, arity](int element) {
      return bodies_->describe_point(
          download(context_->device(), points.indices() + static_cast<std::size_t>(element) * arity, 1)[0]);
    };
    context_->add_energy({"inertia",
                          {},
                          &elements.add_computed("energy", energy),
                          {Projection::none},
                          describe,
                          false,
                          false,
                          false});
  }
  if (const RodFrames* rods = bodies_->rods()) {
    mass_norms_.push_back(&rods->add_mass_norm());
    context_->add_energy({"inertia",
                          {},
                          &rods->add_inertia(damping_),
                          {Projection::none},
                          [rods](int edge) { return rods->describe(edge); },
                          false,
                          false,
                          false});
  }
}

void TimeIntegrator::start() {
  const std::vector<Vec3> positions = bodies_->read_positions();
  std::vector<Vec3> velocities(positions.size());
  for (const Instance& instance : bodies_->instances()) {
    const std::vector<double> masses = instance.point_masses();
    Vec3 center;
    for (std::size_t point = 0; point < masses.size(); ++point) {
      const Vec3 position = positions[instance.slots[point]];
      if (!is_finite(position)) {
        throw InputError(instance.parts[0].definition->position.where, context_->world_prefix(instance.world),
                         "the position of ", bodies_->describe_point(instance.slots[point]),
                         " is not finite at the start");
      }
      center += masses[point] * position;
    }
    for (std::size_t point = 0;
         instance.is_free() && !context_->spec().time.is_static() && point < masses.size(); ++point) {
      const int slot = instance.slots[point];
      velocities[slot] = instance.spec->velocity +
                         cross(instance.spec->angular_velocity, positions[slot] - center / instance.mass);
    }
  }
  bodies_->history().start(positions, velocities);
  if (RodFrames* rods = bodies_->rods()) rods->start(positions);
  guess_->set(flat(positions));
  if (anchor_ != nullptr) anchor_->set(flat(positions));
}

Prediction TimeIntegrator::prediction() const {
  const History& history = bodies_->history();
  return {context_->evaluator().values_as<Vec3>(*predicted_),
          history.turns(),
          history.instance_of(),
          history.weights(),
          context_->clocks().view(),
          context_->gravity()};
}

void TimeIntegrator::guess(const double* supported, int stride) {
  if (anchor_ != nullptr) return;
  guess_points(context_->device(), bodies_->points().count(), prediction(),
               {falling_.data(), supported, stride}, reinterpret_cast<Vec3*>(guess_->overwrite()));
}

void TimeIntegrator::end_step() {
  if (anchor_ != nullptr) return;
  find_falling({carriers_.data(), carrier_masses_.data(), carrier_starts_.data()}, bodies_->positions(),
               prediction(), falling_);
}

}  // namespace yasps
