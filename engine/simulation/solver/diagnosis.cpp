// Turns an island's Outcome into a message that names the bodies, contacts or formulas concerned.

#include "engine/simulation/solver/diagnosis.h"

namespace yasps {
namespace {

std::string tightest_in(const ContactModel* contact, int world) {
  const std::string tightest = contact != nullptr ? contact->describe_tightest(world) : "";
  return tightest.empty() ? "" : "; the tightest contact is between " + tightest;
}

// The contact that cut the island's last step short, or else the tightest one in its world.
std::string obstacle(const ContactModel* contact, const IslandState& island, int root, int world,
                     const Motion& motion) {
  if (island.step.is_cut) {
    const NarrowPhase::Impact impact = contact->narrow_phase().earliest_impact(motion, root);
    if (impact.time < 1) return "; the contact of " + contact->describe(impact.pair) + " blocks it";
  }
  return tightest_in(contact, world);
}

std::string not_finite(const StepProblem& problem, IslandSet& islands, int world) {
  const std::vector<PartState> parts =
      download(islands.device(), islands.view().part, islands.partition().parts());
  std::vector<std::uint8_t> flags;
  for (const PartState& part : parts)
    flags.push_back(problem.bodies->instances()[part.instance].world == world ? 1 : 0);
  const auto fault = problem.minimizer->find_fault(Buffer<std::uint8_t>(islands.device(), flags).data());
  return fault ? explain(*problem.context, *fault)
               : "the linear solve overflowed; look for a stiffness or a mass that is extreme";
}

// For a static solve that does not end: names the body of the point that has moved furthest.
std::string runaway(const StepProblem& problem, int world, double time) {
  const BodyModel& bodies = *problem.bodies;
  const std::vector<Vec3> now = bodies.read_points(bodies.positions(), {world, world + 1});
  const std::vector<Vec3> start = bodies.read_points(bodies.history().past().starts[0], {world, world + 1});
  int furthest = 0;
  const auto travel = [&](int slot) { return norm(now[slot] - start[slot]); };
  for (int slot = 0; slot < count_of(now); ++slot)
    furthest = travel(slot) > travel(furthest) ? slot : furthest;
  return text(
      "'", bodies.instances()[bodies.instance_of()[bodies.slots()[furthest]]].spec->name,
      "' has no equilibrium at t = ", time, " s: it has moved ", travel(furthest),
      " m and nothing supports it. Pin it, rest it on something, or remove its loads (`gravity` is one)");
}

std::string name_of(const StepProblem& problem, const IslandState& island, int root) {
  const std::vector<Instance>& instances = problem.bodies->instances();
  if (root >= count_of(instances)) return "the `primitives`";
  return text("'", instances[root].spec->name, "'", island.traits.parts > 1 ? " and what it touches" : "");
}

}  // namespace

std::string explain(const ModelContext& context, const NotFiniteError& error) {
  const auto term = std::ranges::find(context.energies(), error.attribute, &EnergyTerm::attribute);
  if (term == context.energies().end()) return error.what();
  return text(
      term->where.prefix(), "the energy '", term->name,
      error.in_derivatives ? "' has derivatives that are" : "' is", " NaN or infinite at ",
      term->describe(error.instance),
      error.in_derivatives
          ? " (as norm, sqrt and acos have at the ends of their range)"
          : (term->guarded ? " (it allows no inverted element, or whatever its `positive` forbids)" : ""));
}

std::string diagnose(const StepProblem& problem, IslandSet& islands, int root, int instance,
                     const Motion& motion) {
  const int world = problem.bodies->instances()[instance].world;
  const IslandState island = islands.read(root);
  const std::string held = problem.constraints->pins().describe_all();
  const std::string under = held.empty() ? "" : ", under " + held;
  switch (island.outcome) {
    case Outcome::goal_blocked:
      return text(held, " stays ", island.distance, " m short of its goal",
                  obstacle(problem.contact, island, root, world, motion));
    case Outcome::blocked:
      return "no step is free of collision" + under + obstacle(problem.contact, island, root, world, motion);
    case Outcome::no_descent:
      return "no step along Newton's direction lowers the energy" + under +
             obstacle(problem.contact, island, root, world, motion);
    case Outcome::loose_tie:
      return problem.constraints->describe_loosest(world) +
             " does not hold; the body cannot take that shape, or is blocked" +
             tightest_in(problem.contact, world);
    case Outcome::unbounded_path:
      return "a position has no bounded derivative along the step; look for a division by zero or a root of "
             "zero in "
             "its formula";
    case Outcome::unsupported: return runaway(problem, world, problem.context->clocks().read(instance).time);
    case Outcome::not_finite: return not_finite(problem, islands, world);
    default:
      return text(name_of(problem, island, root), " did not converge in ",
                  islands.view().rules.most_iterations, " Newton iterations",
                  island.step.is_solved ? "" : ", and the last linear solve did not reach its tolerance",
                  tightest_in(problem.contact, world));
  }
}

NewtonRecord record_iteration(const StepProblem& problem, IslandSet& islands) {
  Device& device = islands.device();
  const IslandView view = islands.view();
  const std::vector<IslandState> states = download(device, view.states, view.parts);
  const std::vector<int> roots = download(device, view.root_of, view.parts);
  const std::vector<std::uint8_t> awake = download(device, view.awake, view.parts);
  NewtonRecord record{0, gradient_norm(*problem.minimizer, device), -1, 0,
                      islands.census().linear_iterations};
  for (int root = 0; root < view.parts; ++root) {
    if (roots[root] != root) continue;
    const IslandState& island = states[root];
    record.energy += awake[root] != 0 ? island.step.energy.value : island.progress.energy;
    if (awake[root] == 0 || island.step.size <= record.step) continue;
    record.step = island.step.size;
    record.step_length = island.step_length();
  }
  return record;
}

void trace_unmoved(const StepProblem& problem, IslandSet& islands) {
  if (!problem.context->spec().solver.traces) return;
  NewtonRecord& record = problem.statistics->trace.emplace_back(record_iteration(problem, islands));
  record.step = std::max(record.step, 0.0);
  record.step_length = 0;
}

double gradient_norm(const Minimizer& minimizer, Device& device) {
  const NodeVectors nodes = minimizer.nodes();
  const std::vector<Vec3> gradient = download(device, nodes.gradient, nodes.matrix.size);
  const std::vector<std::uint8_t> held = download(device, nodes.held, nodes.matrix.size);
  double sum = 0;
  for (std::size_t node = 0; node < held.size(); ++node)
    sum += squared_norm(free_part(held[node], gradient[node]));
  return std::sqrt(sum);
}

}  // namespace yasps
