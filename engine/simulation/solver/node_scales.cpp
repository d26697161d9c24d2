// Works out each node's weights from the bodies' masses and rest shapes, once, on the host.

#include "engine/simulation/solver/node_scales.h"

namespace yasps {

std::vector<NodeScale> scale_nodes(const StepProblem& problem, std::span<const double> node_masses) {
  const std::vector<Instance>& instances = problem.bodies->instances();
  std::vector<NodeScale> scales(problem.minimizer->nodes().matrix.size);
  for (const BodyGroup& group : problem.bodies->groups()) {
    for (const Attribute* target : group.targets()) {
      const NodeSpace::Placement place = problem.minimizer->placement(*target);
      std::vector<int> owners = group.owners(*target);
      for (int& owner : owners) owner = problem.bodies->index_of(*group.members()[owner].instance);
      for (int k = 0; k < count_of(owners) * blocks_in(*target); ++k) {
        const int node = place.first + k / blocks_in(*target) * place.stride + k % blocks_in(*target);
        const double mass = node_masses[node];
        scales[node].gain = mass > 0 ? instances[owners[k / blocks_in(*target)]].mass / mass : 0;
      }
      // If a target is one vector for each of many places in the body, as a soft body's points are, its nodes
      // share the body's affine motions.
      const Attribute* rest = group.rest_positions(*target);
      if (rest == nullptr || place.stride > 1) continue;
      const auto points =
          download(problem.context->device(), reinterpret_cast<const Vec3*>(rest->values()), owners.size());
      for (int begin = 0, end = 0; begin < count_of(owners); begin = end) {
        const Instance& instance = instances[owners[begin]];
        double mass = 0;
        double spread = 0;
        for (; end < count_of(owners) && owners[end] == owners[begin]; ++end) {
          mass += node_masses[place.first + end];
          spread += node_masses[place.first + end] * squared_norm(points[end] - instance.center);
        }
        for (int k = begin; k < end && mass > 0; ++k) {
          const Vec3 arm =
              spread > 0 ? std::sqrt(instance.mass / spread) * (points[k] - instance.center) : Vec3{};
          const Float4 lever = Float4::from(arm);
          scales[place.first + k].modes = {
              {static_cast<float>(std::sqrt(instance.mass / mass)), lever[0], lever[1], lever[2]}};
        }
      }
    }
  }
  return scales;
}

}  // namespace yasps
