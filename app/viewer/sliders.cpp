#include "app/viewer/sliders.h"

#include <algorithm>
#include <iomanip>
#include <set>

namespace yasps {
namespace {

constexpr double kLargestCount = 200;

std::optional<double> literal(const Formula& formula) {
  const bool negated =
      formula.kind == Formula::Kind::call && formula.arguments.size() == 1 && !is_identifier(formula.name);
  if ((negated ? formula.arguments[0] : formula).kind != Formula::Kind::number) return std::nullopt;
  return Scope().evaluate(formula)[0].value();
}

Slider around(const std::string& group, const std::string& label, const std::string& path, double value) {
  Slider slider{group,       label,       path,
                "",          value,       value,
                value / 100, value * 100, value > kLargestCount || (value > 0 && value < 0.05)};
  if (slider.logarithmic) return slider;
  slider.low = std::min(3 * value, 0.0);
  slider.high = value <= 0 ? std::max(1.0, -3 * value) : std::max(1.0, 3 * value);
  return slider;
}

// Brings the ends within the parameter's `valid`, if that depends on nothing else.
void keep_valid(const ParameterDefinition& parameter, Slider& slider) {
  const auto is_valid = [&](double value) {
    Scope scope;
    scope.define(parameter.name, value);
    return !scope.evaluate(*parameter.valid)[0].is(0);
  };
  try {
    for (double* end : {&slider.low, &slider.high}) {
      const double step = (slider.value - *end) / 200;
      for (int k = 0; k < 200 && !(is_valid(*end) && (k == 0 || is_valid(*end - step / 2))); ++k)
        *end += step;
    }
  } catch (const InputError&) {  // it does, and a bad value is then refused when it is tried
  }
}

// The names that an energy reads on one instance: in its formula, its bound, its state and its fields,
// through its `let`, and through the defaults of the parameters that the scene leaves out.
std::set<std::string> names_read(const EnergyDefinition& definition, const std::set<std::string>& stated) {
  std::set<std::string> names;
  const std::function<void(const Formula&)> visit = [&](const Formula& formula) {
    for (const Formula& part : formula.arguments) visit(part);
    if (formula.kind != Formula::Kind::name || !names.insert(formula.name).second) return;
    for (const auto& [name, value] : definition.let) {
      if (name == formula.name) visit(value);
    }
    const auto parameter = std::ranges::find(definition.parameters, formula.name, &ParameterDefinition::name);
    if (parameter == definition.parameters.end() || stated.contains(formula.name)) return;
    if (parameter->fallback) visit(*parameter->fallback);
    if (parameter->excess) visit(*parameter->excess);
  };
  visit(definition.energy);
  if (definition.positive) visit(*definition.positive);
  for (const Bindings* bindings : {&definition.memory.state, &definition.memory.update, &definition.fields}) {
    for (const auto& binding : *bindings) visit(binding.second);
  }
  return names;
}

// The body's parameters of this energy that matter to some instance. Poisson's ratio does not if both of
// Lamé's parameters are stated, and no value does that every instance replaces with its own.
std::set<std::string> effective_parameters(const BodySpec& body, const EnergyUse& use,
                                           const EnergyDefinition& definition) {
  std::set<std::set<std::string>> replacements;  // instances mostly replace the same ones
  for (const InstanceSpec& instance : body.instances) {
    std::set<std::string> replaced;
    if (instance.energy_arguments.contains(use.name)) {
      for (const Argument& argument : instance.energy_arguments.at(use.name)) replaced.insert(argument.name);
    }
    replacements.insert(std::move(replaced));
  }
  std::set<std::string> effective;
  for (const std::set<std::string>& replaced : replacements) {
    std::set<std::string> stated = replaced;
    for (const Argument& argument : use.arguments) stated.insert(argument.name);
    std::ranges::set_difference(names_read(definition, stated), replaced,
                                std::inserter(effective, effective.end()));
  }
  return effective;
}

std::string path_of(const BodySpec& body, const EnergyUse& use, const std::string& parameter) {
  return text("bodies.", body.name, ".energies.", use.name, ".", parameter);
}

void add_energy_sliders(const BodySpec& body, const EnergyUse& use, const EnergyDefinition& definition,
                        std::vector<Slider>& sliders) {
  const std::set<std::string> effective = effective_parameters(body, use, definition);
  for (const ParameterDefinition& parameter : definition.parameters) {
    const auto given = std::ranges::find(use.arguments, parameter.name, &Argument::name);
    const Formula* formula = given != use.arguments.end()
                                 ? &given->formula
                                 : (parameter.fallback ? &*parameter.fallback : nullptr);
    const std::optional<double> value = formula == nullptr ? std::nullopt : literal(*formula);
    if (!value || !effective.contains(parameter.name)) continue;
    Slider& slider = sliders.emplace_back(
        around(body.name + ": " + use.name, parameter.name, path_of(body, use, parameter.name), *value));
    slider.doc = parameter.doc + (parameter.unit.empty() ? "" : " (" + parameter.unit + ")");
    if (parameter.valid) keep_valid(parameter, slider);
  }
}

}  // namespace

void Slider::set(double wanted) {
  const bool counts = original >= 2 && original <= kLargestCount && original == std::round(original);
  value = counts && wanted >= 1 ? std::round(wanted) : std::stod(text(std::setprecision(3), wanted));
}

std::vector<Slider> find_sliders(const SceneSpec& spec) {
  std::vector<Slider> sliders;
  for (const auto& [name, formula] : spec.parameters) {
    if (const std::optional<double> value = literal(formula); value && !spec.idle_parameters.contains(name))
      sliders.push_back(around("parameters", name, "parameters." + name, *value));
  }
  for (const BodySpec& body : spec.bodies) {
    // A path cannot hold these.
    if (body.name.find_first_of(".=[]") != std::string::npos) continue;
    for (const EnergyUse& use : body.energies) {
      const EnergyDefinition& definition = spec.definitions.energies.at(use.type);
      if (!(definition.dissipative && spec.time.is_static()))
        add_energy_sliders(body, use, definition, sliders);
    }
    const MassSpec& mass = body.instances[0].mass;
    if (!spec.definitions.parameterizations.at(body.parameterization.type).has_dofs() || mass.densities ||
        !mass.matrix.empty())
      continue;
    const std::string key = mass.mass ? "mass" : "density";
    const double value = mass.mass.value_or(mass.density);
    sliders.push_back({body.name, key, "bodies." + body.name + "." + key, mass.mass ? "kg" : "kg/m³", value,
                       value, value / 30, value * 30, true});
  }
  if (spec.contact.enabled && !spec.contact.friction.formula)
    sliders.push_back(around("contact", "friction", "contact.friction", spec.contact.friction));
  return sliders;
}

std::vector<std::string> assignments_of(const Tunings& tunings) {
  std::vector<std::string> assignments;
  for (const auto& [path, value] : tunings) assignments.push_back(path + "=" + exact_decimal(value));
  return assignments;
}

std::map<std::string, std::string> make_parameters_of_sliders(SceneSpec& spec) {
  std::map<std::string, std::string> names;
  for (const auto& parameter : spec.parameters) names["parameters." + parameter.first] = parameter.first;
  const auto promote = [&](const std::string& path, Formula& formula) {
    // No scene can have a name like this.
    const std::string& name = names[path] = text("slider #", names.size());
    spec.parameters.emplace_back(name,
                                 std::exchange(formula, {Formula::Kind::name, 0, name, {}, formula.where}));
  };
  for (BodySpec& body : spec.bodies) {
    for (EnergyUse& use : body.energies) {
      for (Argument& argument : use.arguments) {
        if (literal(argument.formula)) promote(path_of(body, use, argument.name), argument.formula);
      }
    }
  }
  if (Setting& friction = spec.contact.friction; spec.contact.enabled && !friction.formula) {
    friction.range = Setting::Range::non_negative;
    promote("contact.friction", friction.formula.emplace(Formula::of(friction.value)));
  }
  return names;
}

}  // namespace yasps
