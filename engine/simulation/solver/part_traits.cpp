#include "engine/simulation/solver/part_traits.h"

#include <algorithm>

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

}  // namespace

PartList list_parts(const StepProblem& problem) {
  const BodyModel& bodies = *problem.bodies;
  const SceneSpec& spec = problem.context->spec();
  const int worlds = problem.context->world_count();
  PartList list{{}, {}, {}, bodies.owners()};
  if (const RodFrames* rods = bodies.rods()) list.owners[&rods->target()] = rods->owners();
  for (const Instance& instance : bodies.instances()) {
    const bool is_scripted = instance.body->motion && !instance.spec->fixed;
    list.roles.push_back(
        instance.is_free() || instance.yields() ? Role::free : (is_scripted ? Role::scripted : Role::fixed));
    list.parts.push_back(part_of(bodies, instance));
  }
  const auto mark_linked = [&](const LinkSpec& link) {
    for (const NameAt* name : {&link.first, &link.second}) {
      for (int world = 0; world < worlds; ++world) {
        for (const Instance& instance : bodies.find(name->name, world))
          list.parts[bodies.index_of(instance)].traits.is_linked = instance.is_free();
      }
    }
  };
  // An exact block in the preconditioner lets no motion hide behind a mechanism's joints.
  const bool has_blocks =
      !problem.context->device().is_cuda() && spec.solver.preconditioner != Preconditioner::block_jacobi;
  for (const JointSet* set : problem.constraints->joints()) {
    for (const Joint& joint : std::span(set->joints()).first(set->joints().size() / worlds)) {
      if (!has_blocks || joint.loops > kMostJointedLoops) mark_linked(*joint.spec);
    }
  }
  for (const AttachmentSpec& attachment : spec.attachments) {
    if (!attachment.stiffness) mark_linked(attachment);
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
