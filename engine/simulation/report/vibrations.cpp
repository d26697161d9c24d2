#include "engine/simulation/report/vibrations.h"

#include <algorithm>

#include "engine/minimizer/derivative_check.h"
#include "engine/simulation/report/lowest_modes.h"

namespace yasps {
namespace {

using SparseMatrix = Eigen::SparseMatrix<double>;

// Hard ties are made this much stiffer than all else that acts on their DOFs.
constexpr double kHardOverSoft = 1e4;

// The rows and columns of these values; see Vibrations::list_values.
SparseMatrix part_of_matrix(Device& device, const SystemMatrix& matrix, std::span<const int> values) {
  std::vector<int> place_of(3 * static_cast<std::size_t>(matrix.size), -1);
  for (int k = 0; k < count_of(values); ++k) place_of[values[k]] = k;
  std::vector<Eigen::Triplet<double>> entries;
  for (const BlockRows& rows : {matrix.lasting, matrix.changing}) {
    const std::vector<int> offsets = download(device, rows.offsets, matrix.size + 1);
    const std::vector<int> columns = download(device, rows.columns, offsets.back());
    const std::vector<Mat3> blocks = download(device, rows.blocks, offsets.back());
    for (const int value : values) {
      for (int k = 3 * offsets[value / 3]; k < 3 * offsets[value / 3 + 1]; ++k) {
        const int column = place_of[3 * columns[k / 3] + k % 3];
        const double entry = blocks[k / 3][value % 3][k % 3];
        if (!is_finite(entry))
          throw SolverError("the stiffness is not finite in this state, so it has no modes");
        if (column >= 0 && entry != 0) entries.emplace_back(place_of[value], column, entry);
      }
    }
  }
  SparseMatrix result(count_of(values), count_of(values));
  result.setFromTriplets(entries.begin(), entries.end());
  return result;
}

}  // namespace

Vibrations::Vibrations(ModelContext& context, const BodyModel& bodies, Stepper& stepper)
    : context_(&context),
      bodies_(&bodies),
      stepper_(&stepper),
      hardening_(&context.scene().add_constant("hardening of ties", kScalar)) {
  std::vector<const Attribute*> stored;
  std::vector<const Attribute*> inertial = stepper.integrator().mass_norms();
  std::set<const Domain*> tied;
  for (const Ties* ties : stepper.constraints().ties()) {
    const auto [springs, inertia] = ties->add_vibration(hardening_->value()[0]);
    stored.push_back(springs);
    inertial.push_back(inertia);
    tied.insert(&springs->domain());
  }
  for (const EnergyTerm& term : context.energies()) {
    if (term.is_potential && !tied.contains(&term.attribute->domain())) stored.push_back(term.attribute);
  }
  if (!context.spec().time.is_static()) stored.push_back(&stepper.integrator().weight_energy());
  stiffness_.emplace(stepper.minimizer(), stored);
  mass_.emplace(stepper.minimizer(), inertial);
}

std::vector<int> Vibrations::list_values(int world) const {
  Device& device = context_->device();
  const Minimizer& minimizer = stepper_->minimizer();
  const std::vector<HeldAxes> held = download(device, mass_.value().held(), mass_.value().matrix().size);
  std::vector<int> values;
  for (const Attribute* target : minimizer.targets()) {
    const NodeSpace::Placement place = minimizer.placement(*target);
    const int each = target->domain().count() / context_->world_count();
    for (int instance = world * each; instance < (world + 1) * each; ++instance) {
      for (int k = 0; k < target->shape().size(); ++k) {
        const int value = 3 * (place.first + instance * place.stride) + k;
        if (!holds_axis(held[value / 3], value % 3)) values.push_back(value);
      }
    }
  }
  return values;
}

Modes Vibrations::find(int world, int count, std::span<const int> points) {
  Device& device = context_->device();
  stepper_->constraints().prepare_vibration();
  const auto assembled = [&](ExactHessian& hessian, std::span<const int> values) {
    hessian.assemble();
    return part_of_matrix(device, hessian.matrix(), values);
  };
  mass_.value().assemble();
  std::vector<int> values = list_values(world);
  hardening_->set(0);
  SparseMatrix mass = part_of_matrix(device, mass_.value().matrix(), values);
  SparseMatrix stiffness = assembled(stiffness_.value(), values);
  // So much that the difference is not lost in round-off.
  hardening_->set(kHardOverSoft);
  SparseMatrix ties = (assembled(stiffness_.value(), values) - stiffness).pruned();

  double hardening = 1;
  double fastest = 0;
  for (int k = 0; k < count_of(values); ++k) {
    const double own = std::fabs(stiffness.coeff(k, k));
    if (ties.coeff(k, k) > 1e-9 * own)
      hardening = std::max(hardening, kHardOverSoft * own / ties.coeff(k, k));
  }
  ties *= hardening;
  stiffness += ties;
  for (int k = 0; k < count_of(values); ++k) {
    if (mass.coeff(k, k) > 0)
      fastest = std::max(fastest, std::fabs(stiffness.coeff(k, k)) / mass.coeff(k, k));
    // Nothing reads this value.
    if (mass.coeff(k, k) == 0 && stiffness.coeff(k, k) == 0) stiffness.coeffRef(k, k) = 1;
  }
  const double round_off = 1e-15 * (fastest > 0 ? fastest : 1);
  const EigenPairs pairs = lowest_modes(stiffness, mass, count, 1e3 * round_off);

  Modes modes;
  for (std::size_t k = 0; k < pairs.values.size(); ++k) {
    const Eigen::VectorXd& mode = pairs.vectors[k];
    const double value = pairs.values[k];
    // The rest would only stretch hard ties.
    if (value > 1e6 * round_off && mode.dot(ties * mode) > 0.5 * value * mode.dot(mass * mode)) break;
    modes.frequencies.push_back(
        std::fabs(value) < 4 * round_off ? 0 : std::copysign(std::sqrt(std::fabs(value)), value) / (2 * kPi));
    const std::vector<Vec3> moves = shape_of(world, values, {mode.data(), values.size()});
    std::vector<Vec3>& shape = modes.shapes.emplace_back();
    for (const int point : points) shape.push_back(moves[point]);
  }
  return modes;
}

std::vector<Vec3> Vibrations::shape_of(int world, std::span<const int> values, std::span<const double> mode) {
  constexpr double kSmallMove = 1e-6;
  Minimizer& minimizer = stepper_->minimizer();
  Device& device = context_->device();
  const double largest = std::ranges::max(mode, {}, [](double entry) { return std::fabs(entry); });
  std::vector<Vec3> step(minimizer.nodes().matrix.size);
  for (std::size_t k = 0; k < values.size(); ++k) step[values[k] / 3][values[k] % 3] = -mode[k] / largest;
  const auto read = [&] { return bodies_->read_points(bodies_->positions(), {world, world + 1}); };
  const std::vector<Vec3> before = read();
  minimizer.aim();
  minimizer.set_step(Buffer<Vec3>(device, step).data());
  minimizer.move(StepLengths{kSmallMove});
  std::vector<Vec3> moves = read();
  minimizer.move(StepLengths{0});

  const auto at = [&](const Instance& instance, int point) {
    return bodies_->point_rows().own(instance.slots[point]);
  };
  double furthest = 0;
  for (std::size_t k = 0; k < moves.size(); ++k) moves[k] -= before[k];
  for (const Instance& instance : bodies_->instances_in(world)) {
    for (const CarriedVertex& vertex : instance.shape->carried) {
      Vec3& move = moves[at(instance, vertex.vertex)] = {};
      for (int k = 0; k < 4; ++k)
        move += vertex.weights[k] * moves[at(instance, instance.shape->mesh.tets[vertex.tet][k])];
    }
    for (int v = 0; v < instance.vertex_count(); ++v)
      furthest = std::max(furthest, norm(moves[at(instance, v)]));
  }
  for (Vec3& move : moves) move = furthest > 0 ? move / furthest : Vec3{};
  return moves;
}

}  // namespace yasps
