// Works out each part's traits from its body, and the solver's rules from the scene's settings.

#include "engine/simulation/solver/part_traits.h"

#include <algorithm>
#include <set>

#include "engine/base/disjoint_sets.h"
#include "engine/linear/jointed_blocks.h"
#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/constraints/joint_set.h"

namespace yasps {
namespace {

PartState part_of(const BodyModel& bodies, const Instance& instance) {
  PartState part;
  part.is_body = true;
  part.instance = bodies.index_of(instance);
  if (!instance.is_free() && !instance.yields()) return part;
  part.mass = instance.is_free() ? instance.mass : 0;
  Traits& traits = part.traits;
  traits.has_free = true;
  traits.size = instance.size();
  traits.contact_distance = instance.contact_distance;
  traits.is_thin =
      !instance.uniform_strain && !instance.shape->is_solid() && instance.shape->elements != Elements::points;
  return part;
}

double extent_of(std::span<const Instance> instances) {
  Bounds bounds;
  double largest = 0;
  for (const Instance& instance : instances) {
    bounds = bounds + bounds_of(instance.points);
    largest = std::max(largest, instance.size());
  }
  const double extent = std::max(largest, max_abs(bounds.size()));
  return extent > 0 ? extent : 1;
}

// The joints of one world whose mechanisms are too large for an exact block in the preconditioner. Where
// there is such a block, no motion can hide behind the joints' stiffness.
std::vector<const LinkSpec*> joints_without_blocks(const StepProblem& problem,
                                                   std::span<const PartState> parts) {
  std::vector<const Joint*> joints;
  for (const JointSet* set : problem.constraints->joints()) {
    for (const Joint& joint :
         std::span(set->joints()).first(set->joints().size() / problem.context->world_count()))
      joints.push_back(&joint);
  }
  const auto part = [&](const Instance* side) { return problem.bodies->index_of(*side); };
  const auto is_free = [](const Instance* side) { return side != nullptr && side->is_free(); };
  DisjointSets mechanisms(parts.size());
  std::set<std::pair<int, int>> pairs;
  for (const Joint* joint : joints) {
    if (!std::ranges::all_of(joint->sides, is_free)) continue;
    pairs.insert(std::minmax({part(joint->sides[0]), part(joint->sides[1])}));
    mechanisms.unite(part(joint->sides[0]), part(joint->sides[1]));
  }
  // A connected graph has one loop for each edge that a tree would not have.
  std::vector<MechanismSize> sizes(parts.size(), {.rows = 0, .loops = 1});
  for (const auto& pair : pairs) ++sizes[mechanisms.find(pair.first)].loops;
  for (int k = 0; k < count_of(parts); ++k) {
    sizes[mechanisms.find(k)].rows += parts[k].traits.nodes;
    --sizes[mechanisms.find(k)].loops;
  }
  std::vector<const LinkSpec*> result;
  for (const Joint* joint : joints) {
    if (problem.context->spec().solver.preconditioner == Preconditioner::block_jacobi ||
        !gets_exact_block(problem.context->device(), sizes[mechanisms.find(part(&joint->free_side()))]))
      result.push_back(joint->spec);
  }
  return result;
}

void mark_linked(const StepProblem& problem, std::span<PartState> parts) {
  std::vector<const LinkSpec*> links = joints_without_blocks(problem, parts);
  for (const AttachmentSpec& attachment : problem.context->spec().attachments) {
    if (!attachment.stiffness) links.push_back(&attachment);
  }
  for (const LinkSpec* link : links) {
    for (const NameAt* name : {&link->first, &link->second}) {
      for (int world = 0; world < problem.context->world_count(); ++world) {
        for (const Instance& instance : problem.bodies->find(name->name, world))
          parts[problem.bodies->index_of(instance)].traits.is_linked = instance.is_free();
      }
    }
  }
}

}  // namespace

PartList list_parts(const StepProblem& problem) {
  const BodyModel& bodies = *problem.bodies;
  const int worlds = problem.context->world_count();
  PartList list{{}, {}, {}, bodies.owners()};
  if (const RodFrames* rods = bodies.rods()) list.owners[&rods->target()] = rods->owners();
  for (const Instance& instance : bodies.instances()) {
    const bool is_scripted = instance.body->motion && !instance.spec->fixed;
    list.roles.push_back(
        instance.is_free() || instance.yields() ? Role::free : (is_scripted ? Role::scripted : Role::fixed));
    list.parts.push_back(part_of(bodies, instance));
  }

  std::map<const Domain*, int> primitives;
  for (const Attribute* target : problem.minimizer->targets()) {
    if (!list.owners.contains(target)) {
      const auto [entry, is_new] = primitives.try_emplace(&target->domain(), count_of(list.parts));
      for (int world = 0; is_new && world < worlds; ++world) {
        list.roles.push_back(Role::free);
        list.parts.push_back(
            {.traits = {.has_free = true}, .instance = world * problem.context->clocks().in_world()});
      }
      const int count = target->domain().count();
      for (int row = 0; row < count; ++row)
        list.owners[target].push_back(entry->second + row / (count / worlds));
    }
    for (const int owner : list.owners[target]) list.parts[owner].traits.nodes += blocks_in(*target);
  }
  mark_linked(problem, list.parts);
  const std::vector<double> extents = by_world<double>(
      *problem.context,
      [&](int world, std::vector<double>& all) { all.push_back(extent_of(bodies.instances_in(world))); });
  for (PartState& part : list.parts)
    part.world_extent = extents[list.world_of.emplace_back(bodies.instances()[part.instance].world)];
  return list;
}

Rules rules_of(const StepProblem& problem) {
  const SceneSpec& spec = problem.context->spec();
  const SolverSpec& solver = spec.solver;
  const bool is_static = spec.time.is_static();
  const int friction_iterations = is_static ? tuning::kStaticFrictionIterations : tuning::kFrictionIterations;
  return {.tolerance = solver.newton_tolerance.value_or(0),
          .is_static = is_static,
          .linear = spec.linear_options(),
          .most_iterations = solver.newton_iterations.value_or(SolverSpec::kNewtonIterations),
          .most_friction_lags = spec.contact.friction_iterations.value_or(friction_iterations) - 1,
          .reuse_nodes =
              problem.context->device().is_cuda() ? tuning::kReuseNodesOnGpu : tuning::kReuseNodesOnCpu,
          .hessian_reuse = is_static ? 0 : solver.hessian_reuse,
          .judges_friction = !is_static && !spec.contact.friction_iterations,
          .is_multistep = problem.bodies->history().is_multistep(),
          .follows_spin = spec.time.integrator == Integrator::automatic,
          .keeps_unconverged = solver.newton_iterations.has_value(),
          .bounds_force = !solver.linear_tolerance,
          .accelerates = solver.accelerates && !is_static,
          .looks_ahead = spec.contact.enabled && !is_static &&
                         spec.contact.method == ContactMethod::augmented_lagrangian};
}

}  // namespace yasps
