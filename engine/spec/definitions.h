#pragma once

// What `define` holds, in a scene or in the library.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/energy.h"
#include "engine/symbolic/scope.h"

namespace yasps {

struct ParameterDefinition {
  std::string name;
  std::optional<Formula> fallback;  // the default; may use the other parameters
  std::optional<Formula> valid;     // a condition that its value must meet
  std::optional<Shape> shape;       // if not the default's, or a scalar
  // With this, a parameter of an energy that is not stated grows in each element where this is above 1.
  std::optional<Formula> excess;
  std::string fallback_text;
  std::string valid_text;
  std::string unit;
  std::string doc;
};

// A value given for a parameter or an attribute.
struct Argument {
  std::string name;
  SourceLocation where;  // of the name
  Formula formula;
  bool listed = false;  // written as {values: [...]}, with a row for each element
};

struct Definition {
  std::string name;
  SourceLocation where;
  bool built_in = false;
  std::string doc;
  std::vector<ParameterDefinition> parameters;
  Bindings let;
  std::vector<std::string> let_texts;
};

// What each element or instance remembers: initial values, and the formulas that replace some of them after
// each step.
struct MemorySpec {
  Bindings state;
  Bindings update;
};

struct EnergyDefinition : Definition {
  std::string over = "tets";  // the name of a kind of element
  Formula energy;
  std::string energy_text;
  std::optional<Formula> positive;  // what every step must keep above zero
  bool dissipative = false;         // then statics leaves it out
  EnergyOptions options;            // what `auto` means for it
  MemorySpec memory;
  std::vector<std::string> memory_texts;  // of the states, and then of the updates
  Bindings fields;                        // which a scene that uses it exports
};

struct Selection {
  SourceLocation where;
  std::vector<int> indices;
  std::optional<Formula> condition;  // on X
  std::string group;
};

// An entry of a body's `energies`.
struct EnergyUse {
  std::string name;
  std::string type;
  SourceLocation where;
  std::vector<Argument> arguments;
  EnergyOptions options;
  std::optional<Selection> selection;  // only elements with all their corners in it count
};

// A vertex is at `position`. With nodes, it is at the weighted sum of `position` over the nodes it is bound
// to.
struct ParameterizationDefinition : Definition {
  enum class Nodes { none, cage, handles };

  // Each holds names with their initial values.
  std::vector<ParameterDefinition> dofs;
  std::vector<ParameterDefinition> vertex_dofs;
  std::vector<ParameterDefinition> node_dofs;
  std::vector<ParameterDefinition> state;  // per instance; changed only by `rebase`
  Nodes nodes = Nodes::none;
  Formula position;
  Bindings rebase;  // new values of DOFs and state, for the same position, after each step
  // Instead of all the above: one parameterization for the selected vertices and another for the rest.
  std::vector<std::string> parts;
  std::vector<EnergyUse> energies;  // that a body has unless it says otherwise
  bool self_contact = true;

  bool has_dofs() const {
    return !dofs.empty() || !vertex_dofs.empty() || !node_dofs.empty() || !parts.empty();
  }
};

struct BarrierDefinition : Definition {
  Formula value;  // in s and s_hat
};

// A kind of joint or attachment.
struct LinkDefinition : Definition {
  Formula hold;  // metres, kept at zero
  std::string hold_text;
  std::optional<Formula> coordinate;  // what a joint leaves free
  bool angular = false;
  std::optional<double> stiffness;  // with none it holds exactly, unless its use gives one
};

struct Definitions {
  std::map<std::string, FunctionDefinition> library_functions;
  std::map<std::string, FunctionDefinition> functions;
  std::map<std::string, EnergyDefinition> energies;
  std::map<std::string, ParameterizationDefinition> parameterizations;
  std::map<std::string, BarrierDefinition> barriers;
  std::map<std::string, LinkDefinition> joints;
  std::map<std::string, LinkDefinition> attachments;
};

}  // namespace yasps
