#pragma once

#include <map>
#include <memory>

#include "engine/simulation/context/live_formula.h"

namespace yasps {

// The elements of one instance at which a parameter is wanted.
struct Sites {
  std::vector<Vec3> points;  // X
  std::vector<int> rows;     // each site's number in the user's order
  int row_count = 1;         // how many such elements an instance has
  int instance = 0;          // among its body's
  Vec3 center;
  std::vector<double> regions = {};  // if the sites are elements that have them
};

// The values of a definition's parameters for one use of it. Each is a formula in X and t, or a list with a
// row for each element of an instance, for each element of the body, or for each instance.
class ParameterSet {
 public:
  // Of two arguments with one name the later counts.
  ParameterSet(const HostScope& host, const Definition& definition,
               std::vector<ParameterDefinition> parameters, std::vector<Argument> arguments, int instances,
               SourceLocation where);

  const std::vector<ParameterDefinition>& parameters() const { return parameters_; }
  const HostScope& host() const { return *host_; }
  // The same use, with the values of another world.
  std::unique_ptr<ParameterSet> in(const HostScope& host) const;
  Shape shape(const std::string& name) const { return shapes_.value_of(name).shape(); }
  bool is_stated(const std::string& name) const { return arguments_.contains(name); }
  bool varies_in_space(const std::string& name) const { return varies_in_space(values_.value_of(name)); }
  bool varies_in_space(const Matrix& formula) const;
  bool varies_in_time(const std::string& name) const { return host_->varies_in_time(values_.value_of(name)); }

  // Whether it, or what makes it valid, reads the time or anything that a world has of its own.
  bool is_live(const std::string& name) const;
  // Appends the value at each site. Throws InputError for one that is not finite or not valid.
  void append(const std::string& name, const Sites& sites, Clock clock, std::vector<double>& result) const;

  // The same as a formula for the graph.
  Matrix live(const std::string& name) const;
  // Likewise: zero wherever this parameter is finite and all that are in use are valid, and otherwise not
  // finite.
  Matrix live_check(const std::string& name) const;

  // Any formula of its own. The set and the sites must outlive the result.
  FormulaRun run_of(const Matrix& formula, const Sites& sites) const;

  // Throws for an argument that was given but, because of another, has no effect.
  void require_all_used() const;

 private:
  struct List {
    const Argument* argument;
    Matrix inputs;
    Matrix rows;
  };

  Matrix given_value(const Argument& argument);
  Matrix live_value(const ParameterDefinition& parameter) const;

  int row_of(const List& list, const Sites& sites, int site) const;
  void evaluate(const Matrix& formula, const Sites& sites, Clock clock, std::vector<double>& result) const;
  void validate(const ParameterDefinition& parameter, const Sites& sites, Clock clock) const;
  SourceLocation place_of(const std::string& name) const;

  const HostScope* host_;
  const Definition* definition_;
  std::vector<ParameterDefinition> parameters_;
  std::map<std::string, Argument> arguments_;
  int instances_;
  SourceLocation where_;
  Scope shapes_;
  Scope values_;
  Scope live_values_;
  std::vector<List> lists_;
};

// A parameter's sites over several instances, in the order of a primitive's instances.
using SiteRuns = std::vector<std::pair<std::shared_ptr<const ParameterSet>, Sites>>;

// Adds the parameter as an attribute that follows time and the scene's parameters; read it with `stored`.
// `runs` must outlive the model.
const Attribute& add_parameter(ModelContext& context, Domain& domain, const std::string& name,
                               const SiteRuns& runs);
// Adds a constant with its first values, for what must not change while a scene runs.
const Attribute& add_initial_parameter(ModelContext& context, Domain& domain, const std::string& name,
                                       const SiteRuns& runs);

// Those values.
std::vector<double> initial_values(const ModelContext& context, const std::string& name,
                                   const SiteRuns& runs);

}  // namespace yasps
