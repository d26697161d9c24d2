#include "engine/simulation/context/parameter_set.h"

#include <algorithm>

#include "engine/symbolic/numeric.h"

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

std::unique_ptr<ParameterSet> ParameterSet::in(const HostScope& host) const {
  std::vector<Argument> arguments;
  for (const auto& entry : arguments_) arguments.push_back(entry.second);
  return std::make_unique<ParameterSet>(host, *definition_, parameters_, std::move(arguments), instances_,
                                        where_);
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
    if (std::ranges::count(lists_, &argument, &List::argument) > 0) {
      if (const std::optional<Matrix> row = host_->listed_row(argument.formula))
        return reshape(*row, folded.shape());
      host_->fix(argument.formula);
      return folded;
    }
    return reshape(host_->evaluate_live(argument.formula), folded.shape());
  }
  try {
    return reshape(live_values_.evaluate(parameter.fallback.value()), folded.shape());
  } catch (const std::runtime_error&) {  // it needs the numbers, as an index or a size does
    for (const auto& [name, argument] : arguments_) {
      if (parameter.fallback->mentions(name)) host_->fix(argument.formula);
    }
    return folded;
  }
}

FormulaRun ParameterSet::run_of(const Matrix& formula, const Sites& sites) const {
  return {host_, formula, count_of(sites.points),
          [this, &sites](const Matrix& formulas, std::vector<double>& values) {
            evaluate(formulas, sites, {}, values);
          },
          [this, &sites](const std::string& parameter, int site) {
            const auto list = std::ranges::find(lists_, parameter,
                                                [](const List& own) { return own.argument->formula.name; });
            return list == lists_.end() ? 0 : row_of(*list, sites, site);
          }};
}

Matrix ParameterSet::live(const std::string& name) const {
  return reshape(live_values_.value_of(name), shape(name));
}

Matrix ParameterSet::live_check(const std::string& name) const {
  Expr holds = 1;
  const Matrix value = live_values_.value_of(name);
  for (const Expr entry : value.entries()) holds = both(holds, less(abs(entry), kInfinity));
  for (const ParameterDefinition& parameter : parameters_) {
    if (parameter.valid && values_.was_used(parameter.name))
      holds = both(holds, live_values_.evaluate_as(*parameter.valid, kScalar)[0]);
  }
  return select(holds, 0, kInfinity);
}

bool ParameterSet::is_live(const std::string& name) const { return host_->is_live(live_check(name)); }

bool ParameterSet::varies_in_space(const Matrix& formula) const {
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
  Interpreter interpreter(host_->at_time(formula, clock.time).entries(), variables);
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

std::span<const SiteRuns::value_type> runs_of(const ModelContext& context, const SiteRuns& runs, int world) {
  const std::size_t each = runs.size() / context.world_count();
  return std::span(runs).subspan(world * each, each);
}

// A formula that is the same all over each run is worked out once for it, on a primitive of runs.
class RunFormulas {
 public:
  RunFormulas(ModelContext& context, Domain& domain, const SiteRuns& runs)
      : context_(&context), domain_(&domain), runs_(&runs) {}

  // `formula_of` is called once for each set. The result is of the domain, or of the runs.
  const Attribute& add(const std::string& name,
                       const std::function<Matrix(const ParameterSet&)>& formula_of) {
    std::map<const ParameterSet*, Matrix> formulas;
    bool is_uniform = domain_->count() > count_of(*runs_);
    bool is_live = false;
    for (const auto& [parameters, sites] : *runs_) {
      is_uniform = is_uniform && !sites.points.empty();
      if (formulas.contains(parameters.get())) continue;
      const Matrix& formula = formulas[parameters.get()] = formula_of(*parameters);
      is_uniform = is_uniform && !parameters->varies_in_space(formula);
      is_live = is_live || parameters->host().is_live(formula);
      is_timed_ = is_timed_ || parameters->host().varies_in_time(formula);
    }
    const bool by_run = is_uniform && is_live;
    if (by_run && first_sites_.empty()) add_primitive();
    std::vector<FormulaRun> values;
    for (const auto& [parameters, sites] : *runs_)
      values.push_back(
          parameters->run_of(formulas.at(parameters.get()), by_run ? first_sites_[values.size()] : sites));
    return add_live(*context_, by_run ? *primitive_ : *domain_, name, values);
  }

  // Whether any of those formulas reads the time.
  bool is_timed() const { return is_timed_; }

  const Attribute& on_domain(const Attribute& attribute) const {
    if (&attribute.domain() == domain_) return attribute;
    std::vector<int> run_of;
    for (int run = 0; run < count_of(*runs_); ++run)
      run_of.insert(run_of.end(), (*runs_)[run].second.points.size(), run);
    const Connectivity& run = domain_->add_connectivity("run of " + attribute.name(), *primitive_, 1, run_of);
    const Attribute& spread = domain_->add_computed(attribute.name(), gather(run, attribute));
    context_->evaluator().prepare(spread);
    return spread;
  }

 private:
  void add_primitive() {
    std::vector<int> firsts;
    int next = 0;
    for (const auto& [parameters, sites] : *runs_) {
      first_sites_.push_back(
          {{sites.points[0]}, {sites.rows[0]}, sites.row_count, sites.instance, sites.center});
      firsts.push_back(std::exchange(next, next + count_of(sites.points)));
    }
    primitive_ = &context_->new_mesh("runs").add_primitive("runs", count_of(firsts));
    primitive_->belong_to(primitive_->add_connectivity("first", *domain_, 1, firsts));
  }

  ModelContext* context_;
  Domain* domain_;
  const SiteRuns* runs_;
  Domain* primitive_ = nullptr;
  std::vector<Sites> first_sites_;
  bool is_timed_ = false;
};

// The check of a parameter that may change, or differ from world to world.
void add_check(ModelContext& context, RunFormulas& formulas, const std::string& name, const SiteRuns& runs) {
  const Attribute& check =
      formulas.add("check of " + name, [&](const ParameterSet& set) { return set.live_check(name); });
  context.require_finite(check, formulas.is_timed(),
                         [&context, &runs, name](const HostScope& host, Clock clock, int world, int /*row*/) {
                           std::vector<double> values;
                           for (const auto& [parameters, sites] : runs_of(context, runs, world))
                             parameters->in(host)->append(name, sites, clock, values);
                         });
}

}  // namespace

const Attribute& add_initial_parameter(ModelContext& context, Domain& domain, const std::string& name,
                                       const SiteRuns& runs) {
  return domain.add_constant("parameter " + name, runs[0].first->shape(name),
                             initial_values(context, name, runs));
}

std::vector<double> initial_values(const ModelContext& context, const std::string& name,
                                   const SiteRuns& runs) {
  return by_world<double>(context, [&](int world, std::vector<double>& values) {
    for (const auto& [parameters, sites] : runs_of(context, runs, world))
      parameters->append(name, sites, {0, context.spec().time.dt}, values);
  });
}

const Attribute& add_parameter(ModelContext& context, Domain& domain, const std::string& name,
                               const SiteRuns& runs) {
  const auto first_world = runs_of(context, runs, 0);
  std::vector<double> unused;
  for (const auto& [parameters, sites] : first_world)
    parameters->append(name, sites, {0, context.spec().time.dt}, unused);  // for its checks
  RunFormulas formulas(context, domain, runs);
  if (std::ranges::any_of(first_world, [&](const auto& run) { return run.first->is_live(name); })) {
    add_check(context, formulas, name, runs);
  } else if (!std::ranges::all_of(std::span(context.worlds()).subspan(1), &World::repeats)) {
    initial_values(context, name, runs);
  }
  return formulas.on_domain(
      formulas.add("parameter " + name, [&](const ParameterSet& set) { return set.live(name); }));
}

}  // namespace yasps
