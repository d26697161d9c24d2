#include "engine/simulation/context/parameter_set.h"

#include <algorithm>

namespace yasps {

ParameterSet::ParameterSet(const HostScope& host, const Definition& definition,
                           std::vector<ParameterDefinition> parameters, std::vector<Argument> arguments,
                           int instances, SourceLocation where)
    : host_(&host),
      definition_(&definition),
      parameters_(std::move(parameters)),
      instances_(instances),
      where_(std::move(where)),
      shapes_(&host.scope(definition.built_in)),
      values_(&host.scope(definition.built_in)),
      live_values_(&host.live_scope(definition.built_in)) {
  std::vector<std::string> names;
  for (const ParameterDefinition& parameter : parameters_) names.push_back(parameter.name);
  for (Argument& argument : arguments) {
    if (std::ranges::count(names, argument.name) == 0) {
      throw InputError(argument.where, "'", definition.name, "' has no parameter '", argument.name, "'; ",
                       suggestion(argument.name, names));
    }
    const bool may_grow =
        std::ranges::find(parameters_, argument.name, &ParameterDefinition::name)->excess.has_value();
    if (may_grow && argument.formula.kind == Formula::Kind::name &&
        lower_case(argument.formula.name) == "auto") {
      arguments_.erase(argument.name);
    } else {
      arguments_[argument.name] = std::move(argument);
    }
  }
  for (Scope* scope : {&shapes_, &values_, &live_values_})
    scope->define("node", host.scope(true).value_of("X"));
  for (const ParameterDefinition& parameter : parameters_) {
    if (parameter.fallback && !parameter.shape) {
      shapes_.define_formula(parameter.name, *parameter.fallback);
    } else {
      shapes_.define(parameter.name, Matrix(parameter.shape.value_or(kScalar)));
    }
    values_.define_lazily(parameter.name, [this, &parameter] {
      if (arguments_.contains(parameter.name)) return given_value(arguments_.at(parameter.name));
      if (parameter.fallback) return values_.evaluate(*parameter.fallback);
      throw InputError(where_, "'", definition_->name, "' needs `", parameter.name, "`",
                       parameter.doc.empty() ? "" : ": " + parameter.doc);
    });
    live_values_.define_lazily(parameter.name, [this, &parameter] { return live_value(parameter); });
  }
}

Matrix ParameterSet::given_value(const Argument& argument) {
  const Shape wanted = shape(argument.name);
  const Matrix value = host_->scope().evaluate(argument.formula);
  const bool fits = value.shape() == wanted ||
                    (value.size() == wanted.size() && value.shape().is_vector() && wanted.is_vector());
  if (fits && !argument.listed) return reshape(value, wanted);
  if (value.cols() != wanted.size() || !value.is_constant()) {
    throw InputError(argument.formula.where, "`", argument.name, "` must be ", wanted.name(),
                     ", or a list of numbers with one such for each element, but this is ",
                     value.shape().name());
  }
  Matrix inputs = Matrix(wanted).map([&](Expr) { return host_->graph().new_input(); });
  lists_.push_back({&argument, inputs, value});
  return inputs;
}

Matrix ParameterSet::live_value(const ParameterDefinition& parameter) const {
  Matrix folded = values_.value_of(parameter.name);
  if (arguments_.contains(parameter.name)) {
    const Argument& argument = arguments_.at(parameter.name);
    if (std::ranges::count(lists_, &argument, &List::argument) > 0) return folded;
    return reshape(host_->evaluate_live(argument.formula), folded.shape());
  }
  try {
    return reshape(live_values_.evaluate(parameter.fallback.value()), folded.shape());
  } catch (const std::runtime_error&) {  // it needs the numbers, as an index or a size does
    return folded;
  }
}

FormulaRun ParameterSet::run_of(const Matrix& formula, const Sites& sites) const {
  return {formula, count_of(sites.points),
          [this, &sites](const Matrix& formulas, std::vector<double>& values) {
            evaluate(formulas, sites, {}, values);
          }};
}

FormulaRun ParameterSet::live(const std::string& name, const Sites& sites) const {
  return run_of(live_values_.value_of(name), sites);
}

FormulaRun ParameterSet::live_check(const std::string& name, const Sites& sites) const {
  Expr holds = 1;
  const Matrix value = live_values_.value_of(name);
  for (const Expr entry : value.entries()) holds = both(holds, less(abs(entry), kInfinity));
  for (const ParameterDefinition& parameter : parameters_) {
    if (parameter.valid && values_.was_used(parameter.name))
      holds = both(holds, values_.evaluate_as(*parameter.valid, kScalar)[0]);
  }
  return run_of(select(holds, 0, kInfinity), sites);
}

bool ParameterSet::varies_in_space(const std::string& name) const {
  const Matrix formula = values_.value_of(name);
  return host_->varies_in_space(formula) || std::ranges::any_of(lists_, [&](const List& list) {
           return list.rows.rows() != instances_ && reads_any(formula, list.inputs.entries());
         });
}

int ParameterSet::row_of(const List& list, const Sites& sites, int site) const {
  const int rows = list.rows.rows();
  if (rows == sites.row_count && sites.rows[site] < rows) return sites.rows[site];
  if (rows == sites.row_count * instances_ && sites.rows[site] < sites.row_count)
    return sites.instance * sites.row_count + sites.rows[site];
  if (rows == instances_) return sites.instance;
  throw InputError(list.argument->formula.where, "`", list.argument->name, "` lists ", rows, " values; give ",
                   shape(list.argument->name).name(), ", or one for each of the ", sites.row_count,
                   " elements", instances_ > 1 ? text(" or ", instances_, " instances") : "");
}

void ParameterSet::evaluate(const Matrix& formula, const Sites& sites, Clock clock,
                            std::vector<double>& result) const {
  std::vector<Expr> variables = host_->variables();
  std::vector<const List*> lists;
  for (const List& list : lists_) {
    if (!reads_any(formula, list.inputs.entries())) continue;
    lists.push_back(&list);
    std::ranges::copy(list.inputs.entries(), std::back_inserter(variables));
  }
  const bool varies = !lists.empty() || host_->varies_in_space(formula);
  if (sites.regions.empty() && !sites.points.empty() && host_->reads_region(formula)) {
    throw InputError(where_, "'", definition_->name,
                     "' uses `region`, but its elements have none; regions belong to the tets "
                     "or triangles of a soft body, from a .ele file's last column or the mesh's `regions`");
  }
  Interpreter interpreter(formula.entries(), variables);
  std::span<const double> value;
  for (int site = 0; site < count_of(sites.points); ++site) {
    if (varies || site == 0) {
      std::vector<double> inputs = HostScope::values(clock, sites.points[site], sites.center,
                                                     sites.regions.empty() ? 0 : sites.regions[site]);
      for (const List* list : lists) {
        for (int k = 0; k < list->inputs.size(); ++k)
          inputs.push_back(list->rows(row_of(*list, sites, site), k).value());
      }
      value = interpreter(inputs);
    }
    result.insert(result.end(), value.begin(), value.end());
  }
}

SourceLocation ParameterSet::place_of(const std::string& name) const {
  return arguments_.contains(name) ? arguments_.at(name).formula.where : where_;
}

void ParameterSet::validate(const ParameterDefinition& parameter, const Sites& sites, Clock clock) const {
  const Matrix value = values_.value_of(parameter.name);
  const Expr holds = values_.evaluate_as(*parameter.valid, kScalar)[0];
  if (holds.is(1)) return;
  std::vector<double> results;
  evaluate(Matrix::vector({holds, value[0]}), sites, clock, results);
  for (std::size_t site = 0; site < sites.points.size(); ++site) {
    if (results[2 * site] != 0) continue;
    throw InputError(place_of(parameter.name), "'", definition_->name, "' needs ", parameter.valid_text,
                     value.size() == 1 ? text(", but `", parameter.name, "` is ", results[2 * site + 1]) : "",
                     varies_in_space(parameter.name) ? text(" at element ", sites.rows[site]) : "",
                     varies_in_time(parameter.name) ? text(" at t = ", clock.time) : "");
  }
}

void ParameterSet::append(const std::string& name, const Sites& sites, Clock clock,
                          std::vector<double>& result) const {
  const Matrix formula = values_.value_of(name);
  for (const ParameterDefinition& parameter : parameters_) {
    if (parameter.valid && values_.was_used(parameter.name)) validate(parameter, sites, clock);
  }
  const std::size_t first = result.size();
  evaluate(formula, sites, clock, result);
  for (std::size_t k = first; k < result.size(); ++k) {
    if (is_finite(result[k])) continue;
    throw InputError(place_of(name), "`", name, "` of '", definition_->name, "' is not finite at element ",
                     sites.rows[(k - first) / formula.size()], " at t = ", clock.time);
  }
}

void ParameterSet::require_all_used() const {
  for (const auto& [name, argument] : arguments_) {
    if (values_.was_used(name)) continue;
    for (const ParameterDefinition& other : parameters_) {
      if (!other.fallback || !arguments_.contains(other.name) || !other.fallback->mentions(name)) continue;
      throw InputError(argument.where, "`", name, "` has no effect when `", other.name,
                       "` is given too; remove one of them");
    }
  }
}

namespace {

std::vector<double> values_at(const SiteRuns& runs, const std::string& name, Clock clock) {
  std::vector<double> values;
  for (const auto& [parameters, sites] : runs) parameters->append(name, sites, clock, values);
  return values;
}

}  // namespace

const Attribute& add_initial_parameter(ModelContext& context, Domain& domain, const std::string& name,
                                       const SiteRuns& runs) {
  return domain.add_constant("parameter " + name, runs[0].first->shape(name),
                             values_at(runs, name, context.clock()));
}

const Attribute& add_parameter(ModelContext& context, Domain& domain, const std::string& name,
                               const SiteRuns& runs) {
  values_at(runs, name, context.clock());  // for its checks
  std::vector<FormulaRun> values;
  for (const auto& [parameters, sites] : runs) {
    values.push_back(parameters->live(name, sites));
    values.back().formula = reshape(values.back().formula, parameters->shape(name));
  }
  if (std::ranges::any_of(runs, [&](const auto& run) { return run.first->varies_in_time(name); })) {
    std::vector<FormulaRun> checks;
    for (const auto& [parameters, sites] : runs) checks.push_back(parameters->live_check(name, sites));
    context.require_finite(add_live(context, domain, "check of " + name, checks),
                           [&runs, name](Clock clock) { values_at(runs, name, clock); });
  }
  return add_live(context, domain, "parameter " + name, values);
}

}  // namespace yasps
