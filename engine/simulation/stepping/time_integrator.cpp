#include "engine/simulation/stepping/time_integrator.h"

#include "engine/simulation/stepping/step_kernels.h"

namespace yasps {
namespace {

Vec3* points_of(Attribute& attribute) { return reinterpret_cast<Vec3*>(attribute.overwrite()); }
const Vec3* read_points(const Attribute& attribute) {
  return reinterpret_cast<const Vec3*>(attribute.values());
}

}  // namespace

TimeIntegrator::TimeIntegrator(ModelContext& context, const BodyModel& bodies)
    : context_(&context),
      bodies_(&bodies),
      older_positions_(context.device()),
      older_velocities_(context.device()),
      carriers_(context.device()),
      carrier_masses_(context.device()),
      carrier_starts_(context.device()),
      instance_of_(context.device(), bodies.instance_of()),
      falling_(context.device()) {
  Mesh& mesh = context.new_mesh("inertia");
  weight_ = &mesh.add_constant("weight", kScalar);
  predicted_ = &bodies.points().add_constant("predicted", kVector3);
  guess_ = &bodies.points().add_constant("guess", kVector3);
  add_energies(mesh);

  std::vector<int> carriers;
  std::vector<double> masses;
  std::vector<int> starts{0};
  std::vector<std::uint8_t> falling;
  for (const Instance& instance : bodies.instances()) {
    const std::vector<double> point_masses = instance.point_masses();
    std::vector<bool> carries(instance.points.size());
    for (const Tet& tet : instance.proxy_tets) {
      for (const int point : tet) carries[point] = true;
    }
    for (std::size_t point = 0; instance.is_free() && point < carries.size(); ++point) {
      if (!carries[point] && point_masses[point] == 0) continue;
      carriers.push_back(instance.slots[point]);
      masses.push_back(point_masses[point]);
    }
    starts.push_back(count_of(carriers));
    falling.push_back(instance.body->pins.empty() ? 1 : 0);
  }
  carriers_.upload(carriers);
  carrier_masses_.upload(masses);
  carrier_starts_.upload(starts);
  falling_.upload(falling);

  Primitive& fitted = mesh.add_primitive("guess", count_of(carriers));
  const Connectivity& point = fitted.add_connectivity("point", bodies.points(), 1, carriers);
  guess_energy_ = &fitted.add_computed(
      "misfit", squared_norm(gather(point, bodies.position()) - context.spatial(gather(point, *guess_))));
  if (!context.spec().time.is_static()) return;
  const Matrix drop = gather(point, bodies.position()) - context.spatial(gather(point, bodies.rest()));
  const Matrix work =
      fitted.add_constant("mass", kScalar, masses) * dot(context.scope(true).value_of("gravity"), drop);
  context.add_energy({"gravity",
                      {},
                      &fitted.add_computed("potential", -work),
                      {Projection::none},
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
      for (std::size_t k = 0; instance.mass_elements.empty() && k < part.points.size(); ++k) {
        by_matrix_size[1].slots.push_back(instance.slots[part.points[k]]);
        by_matrix_size[1].masses.push_back(instance.shares[part.points[k]]);
      }
    }
  }
  for (const auto& [size, batch] : by_matrix_size) {
    const int side = static_cast<int>(std::lround(std::sqrt(size)));
    const int arity = std::min(side, 4);
    Primitive& elements = mesh.add_primitive(text("masses ", side), count_of(batch.slots) / arity);
    const Connectivity& points = elements.add_connectivity("points", bodies_->points(), arity, batch.slots);
    const Matrix lag = join(points, bodies_->position()) - context_->spatial(join(points, *predicted_));
    const Matrix mass = elements.add_constant("mass", {side, side}, batch.masses);
    const Matrix energy =
        *weight_ * context_->call("half_mass_norm", {reshape(lag, {side, lag.size() / side}), mass});
    const auto describe = [this, &points, arity](int element) {
      return bodies_->describe_point(
          download(context_->device(), points.indices() + static_cast<std::size_t>(element) * arity, 1)[0]);
    };
    context_->add_energy(
        {"inertia", {}, &elements.add_computed("energy", energy), {Projection::none}, describe, false});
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
        throw InputError(instance.parts[0].definition->position.where, "the position of ",
                         bodies_->describe_point(instance.slots[point]), " is not finite at the start");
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
  bodies_->previous().set(flat(positions));
  predicted_->set(flat(positions));
  bodies_->velocity().set(flat(velocities));
  older_positions_.upload(positions);
  older_velocities_.upload(velocities);
  weight_->set(std::pow(context_->spec().time.dt, -2));
}

void TimeIntegrator::begin_step(double dt, const double* supported, int stride) {
  // BDF2 needs a step behind it, and is stable only while steps at most double.
  const bool second_order = context_->spec().time.integrator == Integrator::bdf2 && dt < 2.1 * previous_dt_;
  const double ratio = second_order ? dt / previous_dt_ : 0;
  dt_ = dt;
  memory_ = ratio * ratio / (1 + 2 * ratio);
  h_ = dt * (1 + ratio) / (1 + 2 * ratio);
  weight_->set(1 / (h_ * h_));
  const StepHistory history{read_points(bodies_->previous()),
                            read_points(bodies_->velocity()),
                            older_positions_.data(),
                            older_velocities_.data(),
                            memory_,
                            h_};
  predict_points(context_->device(), bodies_->points().count(), history, context_->spec().gravity,
                 {instance_of_.data(), falling_.data(), supported, stride}, points_of(*predicted_),
                 points_of(*guess_));
}

void TimeIntegrator::transfer(StateArchive archive) {
  archive.transfer("older positions", older_positions_);
  archive.transfer("older velocities", older_velocities_);
  archive.transfer("falling", falling_);
  archive.transfer("previous dt", previous_dt_);
}

void TimeIntegrator::anchor(double weight) {
  weight_->set(weight);
  context_->device().copy(predicted_->overwrite(), bodies_->positions(), predicted_->size() * sizeof(double));
}

void TimeIntegrator::end_step() {
  const Vec3* positions = bodies_->positions();
  if (context_->spec().time.is_static())
    return context_->device().copy(bodies_->previous().overwrite(), positions,
                                   predicted_->size() * sizeof(double));
  find_falling({carriers_.data(), carrier_masses_.data(), carrier_starts_.data()}, positions,
               read_points(*predicted_), 0.1 * h_ * h_ * norm(context_->spec().gravity), falling_);
  advance_points(context_->device(), bodies_->points().count(), positions, memory_, h_,
                 {points_of(bodies_->previous()), points_of(bodies_->velocity()), older_positions_.data(),
                  older_velocities_.data()});
  previous_dt_ = dt_;
}

}  // namespace yasps
