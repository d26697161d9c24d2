#include "engine/simulation/context/live_formula.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// A formula as a skeleton of the nodes that must be computed on the device, with coefficients for its leaves.
class Skeleton {
 public:
  Skeleton(const HostScope& host, const Matrix& formula) : host_(&host), formula_(formula) {
    NodeMap<bool> is_live;
    for (const Expr node : post_order(formula.entries())) {
      const std::vector<Expr> operands = node.operands();
      is_live[node] = node.op() == Op::input
                          ? host.entry_of(node) != nullptr || host.varies_in_time(node)
                          : std::ranges::any_of(operands, [&](Expr operand) { return is_live.get(operand); });
    }
    // A condition is no number, so it cannot be a coefficient.
    const auto stays = [&](Expr node) {
      return is_live.get(node) || (node.op() >= Op::less && node.op() <= Op::opposite);
    };
    nodes_ = post_order(formula.entries(), [&](Expr node) { return !stays(node); });
    std::erase_if(nodes_, [&](Expr node) { return !stays(node); });
    const auto list = [&](std::span<const Expr> used) {
      std::ranges::copy_if(used, std::back_inserter(coefficients_), [&](Expr e) { return !stays(e); });
    };
    for (const Expr node : nodes_) list(node.operands());
    list(formula.entries());
  }

  bool is_live() const { return !nodes_.empty(); }
  const std::vector<Expr>& coefficients() const { return coefficients_; }

  // The formula in the scene's graph, with the entries of `stored` for its coefficients.
  std::vector<Expr> in_scene(const std::function<Expr(const HostScope&, Expr)>& variable,
                             const Matrix& stored) const {
    NodeMap<Expr> image;
    int next = 0;
    const auto images_of = [&](std::vector<Expr> used) {
      for (Expr& e : used) e = image.contains(e) ? image.get(e) : stored[next++];
      return used;
    };
    for (const Expr node : nodes_) {
      const Expr made = node.op() == Op::input
                            ? variable(*host_, node)
                            : operation(node.op(), images_of(node.operands()), node.index());
      image[node] = made;
    }
    return images_of(formula_.entries());
  }

 private:
  const HostScope* host_;
  Matrix formula_;
  std::vector<Expr> nodes_;         // each after its operands
  std::vector<Expr> coefficients_;  // one for each use
};

// Each instance's row of a parameter that lists them.
Matrix gather_listed(ModelContext& context, Domain& domain, const std::string& name,
                     const HostScope::Entry& entry, std::span<const FormulaRun> runs) {
  const auto rows = static_cast<int>(entry.argument);
  const Attribute& list = context.parameters().listed(entry.name, rows);
  std::vector<int> indices;
  for (int k = 0; k < count_of(runs); ++k) {
    const int world = k / (count_of(runs) / context.world_count());
    for (int i = 0; i < runs[k].instances; ++i)
      indices.push_back(world * rows + runs[k].row_of(entry.name, i));
  }
  return gather(
      domain.add_connectivity(text("row of ", entry.name, " for ", name), list.domain(), 1, indices), list);
}

Expr is_in_range(Expr value, Setting::Range range) {
  const Expr is_bounded =
      range == Setting::Range::fraction ? compare(Op::less_equal, value, 1) : less(abs(value), kInfinity);
  if (range == Setting::Range::any) return is_bounded;
  return both(is_bounded, compare(range == Setting::Range::positive ? Op::less : Op::less_equal, 0, value));
}

[[noreturn]] void refuse_setting(const Setting& setting, const HostScope& host, Clock clock) {
  constexpr std::array kDemands{"finite", "zero or more", "positive", "from 0 to 1"};
  const Formula& formula = setting.formula.value();
  throw InputError(formula.where, "must be ", kDemands[static_cast<int>(setting.range)], ", not ",
                   host.evaluate(host.scope().evaluate(formula), clock)[0], ", at t = ", clock.time);
}

}  // namespace

FormulaRun uniform_run(const HostScope& host, const Matrix& formula, int instances) {
  return {&host, formula, instances, [&host, instances](const Matrix& formulas, std::vector<double>& values) {
            const std::vector<double> once = host.evaluate(formulas, {});
            for (int k = 0; k < instances; ++k) values.insert(values.end(), once.begin(), once.end());
          }};
}

const Attribute& add_live(ModelContext& context, Domain& domain, const std::string& name,
                          std::span<const FormulaRun> runs) {
  // The instances of one body follow each other, and mostly share a formula. So do the worlds.
  const std::size_t in_world = std::max<std::size_t>(runs.size() / context.world_count(), 1);
  std::vector<Skeleton> skeletons;
  std::vector<int> skeleton_of;
  int width = 1;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const auto is_like = [&](std::size_t before) {
      return k >= before && runs[k].formula.entries() == runs[k - before].formula.entries();
    };
    if (is_like(1) || is_like(in_world)) {
      skeleton_of.push_back(skeleton_of[k - (is_like(1) ? 1 : in_world)]);
      continue;
    }
    skeleton_of.push_back(count_of(skeletons));
    width = std::max(width, count_of(skeletons.emplace_back(*runs[k].host, runs[k].formula).coefficients()));
  }
  std::vector<double> values;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    std::vector<Expr> coefficients = skeletons[skeleton_of[k]].coefficients();
    coefficients.resize(width);
    runs[k].evaluate(Matrix::vector(std::move(coefficients)), values);
  }
  const Shape shape = runs[0].formula.shape();
  if (std::ranges::none_of(skeletons, &Skeleton::is_live)) return domain.add_constant(name, shape, values);

  // Formulas that differ only in their coefficients become the same nodes.
  const Matrix stored = domain.add_constant(name + " coefficients", {width, 1}, values);
  std::map<std::string, Matrix> listed;
  const auto variable = [&](const HostScope& host, Expr on_host) {
    const HostScope::Entry* entry = host.entry_of(on_host);
    if (entry == nullptr || entry->kind != HostScope::Entry::Kind::listed)
      return context.variable(host, on_host);
    if (!listed.contains(entry->name))
      listed[entry->name] = gather_listed(context, domain, name, *entry, runs);
    return listed.at(entry->name)[entry->index];
  };
  std::vector<std::vector<Expr>> forms;
  std::vector<int> form_of;
  for (const Skeleton& skeleton : skeletons) {
    const std::vector<Expr> form = skeleton.in_scene(variable, stored);
    form_of.push_back(static_cast<int>(std::ranges::find(forms, form) - forms.begin()));
    if (form_of.back() == count_of(forms)) forms.push_back(form);
  }
  std::vector<Expr> result = forms[0];
  if (forms.size() > 1) {
    std::vector<double> choices;
    for (std::size_t k = 0; k < runs.size(); ++k)
      choices.insert(choices.end(), runs[k].instances, form_of[skeleton_of[k]]);
    const Expr choice = domain.add_constant(name + " form", kScalar, choices).value()[0];
    for (int form = 1; form < count_of(forms); ++form) {
      for (int e = 0; e < shape.size(); ++e)
        result[e] = select(compare(Op::equal, choice, form), forms[form][e], result[e]);
    }
  }
  const Attribute& attribute = domain.add_computed(name, Matrix(shape, std::move(result)));
  context.evaluator().prepare(attribute);
  return attribute;
}

Expr add_settings(ModelContext& context, Domain& domain, const std::string& name,
                  std::span<const Setting* const> settings, double fallback) {
  const HostScope& host = context.host();
  std::vector<FormulaRun> values;
  std::vector<FormulaRun> checks;
  bool is_live = false;
  bool is_timed = false;
  for (const Setting* setting : settings) {
    const bool has_formula = setting != nullptr && setting->formula;
    const Expr value = has_formula ? setting->unit * host.evaluate_live(*setting->formula)[0]
                                   : Expr(setting != nullptr ? setting->value : fallback);
    values.push_back(uniform_run(host, value));
    checks.push_back(
        uniform_run(host, has_formula ? select(is_in_range(value, setting->range), 0, kInfinity) : 0));
    is_live = is_live || has_formula;
    is_timed = is_timed || host.varies_in_time(value);
  }
  const auto in_all_worlds = [&](const std::string& label,
                                 const std::vector<FormulaRun>& once) -> const Attribute& {
    std::vector<FormulaRun> runs;
    for (int world = 0; world < context.world_count(); ++world)
      runs.insert(runs.end(), once.begin(), once.end());
    return add_live(context, domain, label, runs);
  };
  if (is_live) {
    context.require_finite(in_all_worlds("check of " + name, checks), is_timed,
                           [all = std::vector(settings.begin(), settings.end())](
                               const HostScope& now, Clock clock, int /*world*/, int row) {
                             refuse_setting(*all[row % all.size()], now, clock);
                           });
  }
  return in_all_worlds(name, values).stored()[0];
}

}  // namespace yasps
