#include "formats/robot/actuation.h"

namespace yasps::robot {
namespace {

bool is_bounded(std::array<double, 2> bounds) { return is_finite(bounds[0]) || is_finite(bounds[1]); }

// factor × formula + constant.
Formula affine_formula(double factor, const Formula& formula, double constant) {
  if (factor == 0 || formula.kind == Formula::Kind::number)
    return Formula::of(factor * formula.number + constant, formula.where);
  const Formula product = Formula::call("*", {Formula::of(factor), formula}, formula.where);
  return Formula::call("+", {product, Formula::of(constant)}, formula.where);
}

Formula clamped_formula(const Formula& formula, std::array<double, 2> bounds) {
  if (!is_bounded(bounds)) return formula;
  if (formula.kind == Formula::Kind::number)
    return Formula::of(std::clamp(formula.number, bounds[0], bounds[1]), formula.where);
  return Formula::call("clamp", {formula, Formula::of(bounds[0]), Formula::of(bounds[1])}, formula.where);
}

// The force u - k q - d dq/dt on a coordinate q, within bounds.
struct Drive {
  std::string name;
  Formula force;
  Formula stiffness;
  Formula damping;
  std::array<double, 2> bounds{-kInfinity, kInfinity};

  void add(const Drive& other) {
    for (Formula Drive::*part : {&Drive::force, &Drive::stiffness, &Drive::damping}) {
      const Formula& more = other.*part;
      this->*part = more.kind == Formula::Kind::number ? affine_formula(1, this->*part, more.number)
                                                       : Formula::call("+", {this->*part, more}, more.where);
    }
  }

  MotorSpec motor() const {
    const auto setting = [](const Formula& formula) {
      Setting result;
      result.range = Setting::Range::non_negative;
      if (formula.kind == Formula::Kind::number && formula.number >= 0) return Setting(formula.number);
      result.formula = formula;
      return result;
    };
    MotorSpec result{.force = force, .stiffness = setting(stiffness), .damping = setting(damping)};
    bound_force(result, bounds);
    return result;
  }
};

Drive drive_of(const Actuator& actuator, const Formula& given, double gear) {
  const Formula control = clamped_formula(given, actuator.controls);
  const auto& [gain, bias] = std::tie(actuator.gain, actuator.bias);
  // A force that does not depend on the motion is bounded beforehand, and then adds to any other.
  if (gain[1] == 0 && gain[2] == 0 && bias[1] == 0 && bias[2] == 0)
    return {
        actuator.name,
        affine_formula(gear, clamped_formula(affine_formula(gain[0], control, bias[0]), actuator.forces), 0)};
  const auto [least, most] = std::minmax({gear * actuator.forces[0], gear * actuator.forces[1]});
  return {actuator.name,
          affine_formula(gear * gain[0], control, gear * bias[0]),
          affine_formula(-gear * gear * gain[1], control, -gear * gear * bias[1]),
          affine_formula(-gear * gear * gain[2], control, -gear * gear * bias[2]),
          {least, most}};
}

// Those without bounds become one, which comes first.
std::vector<Drive> merged_drives(const std::vector<Drive>& drives) {
  std::vector<Drive> result;
  for (const Drive& drive : drives) {
    if (is_bounded(drive.bounds)) {
      result.push_back(drive);
    } else if (result.empty() || is_bounded(result[0].bounds)) {
      result.insert(result.begin(), drive);
    } else {
      result[0].add(drive);
    }
  }
  return result;
}

// Returns the motor of a joint or a tendon. Each further one, with bounds of its own, gets a tendon beside
// it.
MotorSpec share_out(const std::vector<Drive>& all, const CouplingSpec& target, std::array<double, 2> efforts,
                    const SourceLocation& where, std::vector<CouplingSpec>& more) {
  const std::vector<Drive> drives = merged_drives(all);
  if (drives.size() > 1 && is_bounded(efforts))
    throw InputError(where, "'", target.name,
                     "' bounds the sum of several actuators that each have a `forcerange` too, which is not "
                     "supported; remove one of the two");
  for (const Drive& drive : std::span(drives).subspan(1)) {
    CouplingSpec& beside = more.emplace_back();
    beside.name = target.name + "." + drive.name;
    beside.terms = target.terms;
    beside.motor = drive.motor();
  }
  MotorSpec motor = drives[0].motor();
  bound_force(motor, efforts);
  return motor;
}

}  // namespace

void bound_force(MotorSpec& motor, std::array<double, 2> bounds) {
  if (!is_bounded(bounds)) return;
  const double most = motor.max_force.value_or(kInfinity);
  motor.min_force = std::clamp<double>(motor.min_force.value_or(-most), bounds[0], bounds[1]);
  motor.max_force = std::clamp(most, bounds[0], bounds[1]);
}

void actuate(Robot& robot, const std::vector<Formula>& controls, const std::set<std::string>& limp) {
  Model& model = robot.model;
  if (model.unsupported_actuator) throw InputError(*model.unsupported_actuator);
  std::map<std::pair<int, int>, std::vector<Drive>> on_joints;
  std::map<int, std::vector<Drive>> on_tendons;
  for (std::size_t a = 0; a < model.actuators.size(); ++a) {
    const Actuator& actuator = model.actuators[a];
    for (int k = 0;
         actuator.is_enabled && k < (actuator.joint < 0 ? 1 : model.joints[actuator.joint].freedoms()); ++k) {
      if (actuator.gear[k] == 0) continue;
      (actuator.joint < 0 ? on_tendons[actuator.tendon] : on_joints[{actuator.joint, k}])
          .push_back(drive_of(actuator, controls[a], actuator.gear[k]));
    }
  }
  std::vector<CouplingSpec> more;
  for (const auto& [place, drives] : on_joints) {
    const Joint& joint = model.joints[place.first];
    if (robot.motors.contains(place) || limp.contains(joint.name)) continue;
    CouplingSpec alone;
    alone.name = joint.name;
    alone.terms = {{{joint.name, joint.where}}};
    robot.motors[place] = share_out(drives, alone, joint.efforts, joint.where, more);
  }
  for (const auto& [place, drives] : on_tendons) {
    CouplingSpec& tendon = model.couplings[place];
    // The scene's own motor on a joint takes the place of one that pulls it through a tendon too.
    const bool is_replaced = std::ranges::any_of(
        tendon.terms, [&](const CouplingSpec::Term& term) { return limp.contains(term.joint.name); });
    if (!tendon.motor && !is_replaced && !limp.contains(tendon.name))
      tendon.motor =
          share_out(drives, tendon, model.tendon_efforts.at(place), tendon.terms[0].joint.where, more);
  }
  std::ranges::move(more, std::back_inserter(model.couplings));
}

}  // namespace yasps::robot
