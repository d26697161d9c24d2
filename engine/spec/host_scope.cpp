#include "engine/spec/host_scope.h"

#include <algorithm>
#include <bit>

#include "engine/spec/fixed_uses.h"
#include "engine/symbolic/numeric.h"
#include "engine/symbolic/traversal.h"

namespace yasps {

namespace {

using EntryKind = HostScope::Entry::Kind;

// The finaliser of SplitMix64 (Steele, Lea and Flood 2014).
std::uint64_t scrambled(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

Matrix matrix_of(Shape shape, std::span<const double> values) {
  return {shape, {values.begin(), values.end()}};
}

const Formula& formula_named(const Bindings& bindings, const std::string& name) {
  return std::ranges::find(bindings, name, &Bindings::value_type::first)->second;
}

}  // namespace

double random_in_world(int seed, int world, double argument) {
  // Adding zero makes -0 and 0 one argument.
  const std::uint64_t bits =
      scrambled(scrambled(scrambled(seed) ^ world) ^ std::bit_cast<std::uint64_t>(argument + 0.0));
  return std::ldexp(static_cast<double>(bits >> 11), -53);
}

HostScope::HostScope(const SceneSpec& spec, WorldValues world)
    : spec_(&spec), world_(std::move(world)), variables_(9) {
  for (Expr& variable : variables_) variable = graph_.new_input();
  for (const bool is_live : {false, true}) {
    define_library(is_live ? live_library_ : library_, is_live);
    define_world(is_live ? live_world_names_ : world_names_, is_live);
    Scope& scope = is_live ? live_ : scene_;
    for (const auto& [name, function] : spec.definitions.functions) scope.define_function(name, function);
    for (const auto& entry : spec.state) {
      scope.define_lazily(entry.first, [this, &entry] {
        return variables_for(EntryKind::state, entry.first, scene_.evaluate(entry.second).shape());
      });
    }
  }
  for (const auto& entry : spec.parameters) {
    define_parameter(entry.first, [this, &entry](const Scope& scope) {
      return &scope == &live_ ? evaluate_live(entry.second) : scope.evaluate(entry.second);
    });
  }
  for (const TableSpec& table : spec.tables) {
    define_parameter(table.name, [this, &table](const Scope& /*scope*/) {
      return variables_for(EntryKind::table, table.name, {table.width, 1});
    });
  }
}

void HostScope::define_library(Scope& scope, bool is_live) {
  const std::vector<Expr>& v = variables_;
  const auto vector = [n = spec_->dimension](std::vector<Expr> entries) {
    entries.resize(n);
    return Matrix::vector(std::move(entries));
  };
  scope.define("t", v[0]);
  scope.define("dt", v[1]);
  scope.define("X", vector({v[2], v[3], v[4]}));
  scope.define("center", vector({v[5], v[6], v[7]}));
  scope.define("region", v[8]);
  scope.define("dimension", spec_->dimension);
  scope.define_lazily("gravity", [this, vector, is_live] {
    const std::optional<Formula>& formula = spec_->gravity_formula;
    if (!formula) return vector({spec_->gravity.x, spec_->gravity.y, spec_->gravity.z});
    return vector((is_live ? evaluate_live(*formula) : scene_.evaluate(*formula)).entries());
  });
  for (const auto& [name, function] : spec_->definitions.library_functions)
    scope.define_function(name, function);
}

void HostScope::define_world(Scope& scope, bool is_live) {
  scope.define("world", is_live ? variable_for({EntryKind::world, "world"}) : Expr(world_.number));
  scope.define_native("random", [this, is_live](const std::vector<Matrix>& arguments) -> Matrix {
    const double argument = argument_of_random(arguments);
    if (!is_live) return random_in_world(spec_->all_worlds().seed, world_.number, argument);
    return variable_for({EntryKind::random, "random(" + exact_decimal(argument) + ")", 0, argument});
  });
}

double argument_of_random(const std::vector<Matrix>& arguments) {
  if (arguments.size() != 1 || arguments[0].size() != 1 || !arguments[0].is_constant())
    throw ModelError("random takes one plain number, as in random(0); each number gives another draw");
  return arguments[0][0].value();
}

void HostScope::define_parameter(const std::string& name,
                                 const std::function<Matrix(const Scope&)>& formula) {
  scene_.define_lazily(name, [this, name, formula] {
    const Matrix value = formula(scene_);
    const auto given = world_.values.find(name);
    return given == world_.values.end() ? value : matrix_of(value.shape(), given->second);
  });
  live_.define_lazily(name, [this, name, formula] {
    Matrix value = formula(live_);
    Matrix given = variables_for(EntryKind::given, name, value.shape());
    if (value.is_constant()) return given;
    const Expr is_given = variable_for({EntryKind::given, name, value.size()});
    for (int k = 0; k < value.size(); ++k) value[k] = select(is_given, given[k], value[k]);
    return value;
  });
}

Expr HostScope::variable_for(const Entry& entry) const {
  const auto [known, is_new] = variables_by_entry_.try_emplace({entry.kind, entry.name, entry.index});
  if (is_new) {
    known->second = graph_.new_input();
    entries_[known->second.index()] = entry;
  }
  return known->second;
}

Matrix HostScope::variables_for(Entry::Kind kind, const std::string& name, Shape shape) const {
  Matrix variables(shape);
  for (int k = 0; k < shape.size(); ++k) variables[k] = variable_for({kind, name, k});
  return variables;
}

const HostScope::Entry* HostScope::entry_of(Expr variable) const {
  const auto found = variable.op() == Op::input ? entries_.find(variable.index()) : entries_.end();
  return found == entries_.end() ? nullptr : &found->second;
}

Matrix HostScope::evaluate_live(const Formula& formula) const {
  Matrix folded = scene_.evaluate(formula);
  try {
    if (Matrix live = live_.evaluate(formula); live.shape() == folded.shape()) return live;
  } catch (const InputError&) {  // it needs the numbers
  }
  fix(formula);
  return folded;
}

void HostScope::fix(const Formula& formula) const {
  note_use(*spec_, formula, FixedUse::Until::ever, fixed_uses_);
}

std::optional<Matrix> HostScope::listed_row(const Formula& formula) const {
  if (formula.kind != Formula::Kind::name) return std::nullopt;
  const Matrix all = evaluate_live(formula);
  const Entry* first = entry_of(all[0]);
  if (first == nullptr || first->kind != EntryKind::given) return std::nullopt;
  Matrix row(Shape{all.cols(), 1});
  for (int k = 0; k < row.size(); ++k)
    row[k] = variable_for({EntryKind::listed, formula.name, k, static_cast<double>(all.rows())});
  return row;
}

Matrix HostScope::initial_state(const std::string& name) const {
  return evaluate_live(formula_named(spec_->state, name));
}

std::vector<double> HostScope::state_values(const std::string& name) const {
  if (const auto found = world_.values.find(name); found != world_.values.end()) return found->second;
  return evaluate(scene_.evaluate(formula_named(spec_->state, name)), {0, spec_->time.dt});
}

Matrix HostScope::in_middle_of_step(const Matrix& formula) const {
  std::vector<Expr> at_end{variables_[0]};
  std::vector<Expr> in_middle{variables_[0] - variables_[1] / 2};
  for (const Expr input : inputs_of(formula.entries())) {
    const Entry* entry = entry_of(input);
    if (entry == nullptr || entry->kind != EntryKind::table) continue;
    const int width = spec_->find_table(entry->name)->width;
    at_end.push_back(input);
    in_middle.push_back(variable_for({EntryKind::table, entry->name, width + entry->index}));
  }
  return {formula.shape(), substitute(formula.entries(), at_end, in_middle)};
}

Matrix HostScope::at_time(const Matrix& formula, double time) const {
  if (spec_->tables.empty() && spec_->state.empty()) return formula;
  return {formula.shape(), rewrite(formula.entries(), [&](Expr node) -> std::optional<Expr> {
            const Entry* entry = entry_of(node);
            if (entry == nullptr) return std::nullopt;
            if (entry->kind == EntryKind::state) return state_values(entry->name)[entry->index];
            const TableSpec& table = *spec_->find_table(entry->name);
            return TableView{table.times.data(), table.values.data(), count_of(table.times), table.width}.at(
                time, entry->index);
          })};
}

std::vector<double> HostScope::values(Clock clock, Vec3 point, Vec3 center, double region) {
  return {clock.time, clock.step, point.x, point.y, point.z, center.x, center.y, center.z, region};
}

bool HostScope::varies_in_time(const Matrix& formula) const {
  return std::ranges::any_of(inputs_of(formula.entries()), [this](Expr input) {
    const Entry* entry = entry_of(input);
    return entry == nullptr ? input == variables_[0] || input == variables_[1]
                            : entry->kind == EntryKind::table || entry->kind == EntryKind::state;
  });
}

bool HostScope::is_live(const Matrix& formula) const {
  return std::ranges::any_of(inputs_of(formula.entries()), [this](Expr input) {
    return entry_of(input) != nullptr || input == variables_[0] || input == variables_[1];
  });
}
bool HostScope::varies_in_space(const Matrix& formula) const {
  const auto is_listed = [this](Expr input) {
    return entry_of(input) != nullptr && entry_of(input)->kind == EntryKind::listed;
  };
  return reads_any(formula, std::span(variables_).subspan(2, 3)) || reads_region(formula) ||
         std::ranges::any_of(inputs_of(formula.entries()), is_listed);
}
bool HostScope::reads_region(const Matrix& formula) const {
  return reads_any(formula, std::span(variables_).last(1));
}

std::vector<double> HostScope::evaluate(const Matrix& formula, Clock clock) const {
  const Vec3 origin;
  return evaluate_at(formula, clock, {&origin, 1});
}

std::vector<double> HostScope::evaluate_at(const Matrix& formula, Clock clock, std::span<const Vec3> points,
                                           Vec3 center) const {
  Interpreter interpreter(at_time(formula, clock.time).entries(), variables_);
  std::vector<double> inputs = values(clock, {}, center);
  std::vector<double> results;
  results.reserve(points.size() * formula.size());
  for (const Vec3& point : points) {
    for (int k = 0; k < 3; ++k) inputs[2 + k] = point[k];
    std::ranges::copy(interpreter(inputs), std::back_inserter(results));
  }
  return results;
}

bool reads_any(const Matrix& formula, std::span<const Expr> inputs) {
  const std::vector<Expr> read = inputs_of(formula.entries());
  return std::ranges::find_first_of(read, inputs) != read.end();
}

}  // namespace yasps
