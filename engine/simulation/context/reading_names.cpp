#include "engine/simulation/context/reading_names.h"

#include <algorithm>

namespace yasps {

std::vector<std::string> readable_bodies(const SceneSpec& spec) {
  std::vector<std::string> names;
  for (const BodySpec& body : spec.bodies) {
    names.push_back(body.name);
    for (const InstanceSpec& instance : body.instances) {
      if (instance.name != body.name) names.push_back(instance.name);
    }
  }
  return names;
}

std::vector<std::string> readable_joints(const SceneSpec& spec) {
  std::vector<std::string> names;
  for (const JointSpec& joint : spec.joints) {
    if (spec.definitions.joints.at(joint.type).coordinate) names.push_back(joint.name);
  }
  for (const CouplingSpec& coupling : spec.couplings) {
    if (!coupling.is_equality) names.push_back(coupling.name);
  }
  return names;
}

bool is_joint_reading(const SceneSpec& spec, const std::string& owner, const std::string& quantity) {
  if (std::ranges::count(readable_joints(spec), owner) == 0) return false;
  if (std::ranges::count(readable_bodies(spec), owner) == 0) return true;
  if (quantity == "velocity")
    throw ModelError("'", owner,
                     "' names both a body and a joint, and each has a velocity; rename one of them");
  return quantity == "coordinate" || quantity == "motor_force";
}

Shape shape_of_reading(const SceneSpec& spec, const std::string& owner, const std::string& quantity,
                       bool has_vertex) {
  const bool is_joint = is_joint_reading(spec, owner, quantity);
  if (std::vector<std::string> known = readable_bodies(spec);
      !is_joint && std::ranges::count(known, owner) == 0) {
    std::ranges::copy(readable_joints(spec), std::back_inserter(known));
    throw ModelError("there is no body, instance or joint with a coordinate that is named '", owner, "'; ",
                     suggestion(owner, known));
  }
  const std::vector<std::string> quantities =
      is_joint ? std::vector<std::string>{"coordinate", "velocity", "motor_force"}
               : std::vector<std::string>{"center_of_mass", "velocity",      "angular_velocity",
                                          "orientation",    "contact_force", "x"};
  if (std::ranges::count(quantities, quantity) == 0)
    throw ModelError("'", owner, "' has no reading '", quantity, "'; ", suggestion(quantity, quantities));
  if (quantity == "x" && !has_vertex) throw ModelError("name one vertex, as in ", owner, ".x[0]");
  return is_joint ? kScalar : (quantity == "orientation" ? kMatrix3 : kVector3);
}

}  // namespace yasps
