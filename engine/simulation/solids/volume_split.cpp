#include "engine/simulation/solids/volume_split.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// How the nodes of a formula depend on some variables.
class Dependence {
 public:
  Dependence(Expr formula, std::span<const Expr> variables) : formula_(formula) {
    for (const Expr variable : variables) gates_[variable] = variable;
    for (const Expr node : post_order({&formula, 1}, [](Expr e) { return e.op() == Op::frozen; })) {
      if (node.op() == Op::frozen) continue;
      std::optional<Expr> gate;
      for (const Expr operand : node.operands()) {
        if (varies(operand)) gate = !gate || *gate == gate_of(operand) ? gate_of(operand) : node;
      }
      // A routine with many results is no number.
      if (gate) gates_[node] = node.op() == Op::part ? node : *gate;
    }
  }

  bool varies(Expr node) const { return !node.is_constant() && gates_.contains(node); }
  // The innermost node through which alone it depends on them.
  Expr gate_of(Expr node) const { return gates_.get(node); }

  // What is left to add when the formula's sums are opened, and constant factors are multiplied out.
  std::vector<Expr> terms() const {
    std::vector<Expr> found = post_order({&formula_, 1}, [this](Expr node) { return !is_linear(node); });
    std::erase_if(found, [this](Expr node) { return is_linear(node) || !varies(node); });
    return found;
  }

  // The formula as a sum of two: the parts that are not chosen, and those that are. A chosen part is not
  // opened.
  std::array<Expr, 2> divide(const std::function<bool(Expr)>& is_chosen) const {
    NodeMap<std::array<Expr, 2>> parts;
    const auto parts_of = [&](Expr node) {
      return varies(node) ? parts.get(node) : std::array{node, Expr()};
    };
    const auto is_whole = [&](Expr node) { return !is_linear(node) || is_chosen(node); };
    for (const Expr node : post_order({&formula_, 1}, is_whole)) {
      if (!varies(node)) continue;
      std::array<Expr, 2> own{};
      for (int side = 0; side < 2 && !is_whole(node); ++side) {
        std::vector<Expr> operands = node.operands();
        for (int k = 0; k < count_of(operands); ++k) {
          if (!is_factor(node, k)) operands[k] = parts_of(operands[k])[side];
        }
        own[side] = operation(node.op(), operands);
      }
      if (is_whole(node)) own[is_chosen(node) ? 1 : 0] = node;
      parts[node] = own;
    }
    return parts_of(formula_);
  }

 private:
  bool is_linear(Expr node) const {
    if (!varies(node)) return false;
    switch (node.op()) {
      case Op::add:
      case Op::subtract:
      case Op::negate: return true;
      case Op::multiply: return !varies(node.operand(0)) || !varies(node.operand(1));
      case Op::divide: return !varies(node.operand(1));
      case Op::select: return !varies(node.operand(0));
      default: return false;
    }
  }

  // Of a linear node: whether this operand scales or chooses among the others.
  bool is_factor(Expr node, int operand) const {
    if (node.op() == Op::select) return operand == 0;
    return (node.op() == Op::multiply || node.op() == Op::divide) && !varies(node.operand(operand));
  }

  Expr formula_;
  NodeMap<Expr> gates_;
};

// A dilation changes it, and to first order no shear does.
bool measures_volume(const MaterialProbe& probe, InitialValues& values, Expr measure, int cell) {
  constexpr double kStrain = 1e-5;
  std::vector<Expr> changes;
  std::vector<Matrix> strains = probe.shears();
  strains.push_back(probe.dilation());
  for (const Matrix& strain : strains)
    changes.push_back(abs(probe.deformed(measure, probe.stretch(kStrain * strain)) - probe.at_rest(measure)));
  const std::vector<double> sizes = probe.evaluate(values, changes, cell);
  // The square of a strain is no measure, although only dilation may change it.
  const double slope = probe.evaluate(values, std::array{probe.slope(measure, probe.dilation())}, cell)[0];
  return sizes.back() > 0 && sizes.back() < 2 * kStrain * std::fabs(slope) &&
         std::all_of(sizes.begin(), sizes.end() - 1, [&](double size) { return size < 0.01 * sizes.back(); });
}

}  // namespace

Expr bulk_stiffness(const MaterialProbe& probe, const VolumeSplit& split) {
  constexpr double kChange = 1e-4;
  const Expr at_rest = probe.at_rest(split.measure);
  const Expr step = kChange * probe.slope(split.measure, probe.dilation());
  const auto at = [&](Expr measure) {
    return substitute({&split.stiff, 1}, {&split.measure, 1}, {&measure, 1})[0];
  };
  return probe.at_rest((at(at_rest + step) + at(at_rest - step) - 2 * at(at_rest)) / (kChange * kChange));
}

std::optional<VolumeSplit> split_by_terms(const MaterialProbe& probe, InitialValues& values, Expr energy,
                                          int cell, Expr depth) {
  std::vector<Expr> variables = probe.positions().entries();
  if (!depth.is_constant()) variables.push_back(depth);
  const Dependence on_positions(energy, variables);
  std::vector<Expr> measures;
  std::optional<VolumeSplit> best;
  double stiffest = -kInfinity;
  for (const Expr term : on_positions.terms()) {
    const Expr measure = on_positions.gate_of(term);
    if (std::ranges::count(measures, measure) > 0) continue;
    measures.push_back(measure);
    if (!measures_volume(probe, values, measure, cell)) continue;
    const auto [soft, stiff] =
        on_positions.divide([&](Expr node) { return on_positions.gate_of(node) == measure; });
    const VolumeSplit split{soft, stiff, measure};
    const double stiffness = probe.evaluate(values, std::array{bulk_stiffness(probe, split)}, cell)[0];
    if (!(stiffness > stiffest)) continue;
    stiffest = stiffness;
    best = split;
  }
  return best;
}

std::optional<VolumeSplit> split_by_dilation(const MaterialProbe& probe, InitialValues& values, Expr energy,
                                             const Matrix& gradient, int cell) {
  const int n = probe.dimension();
  const Matrix one = Matrix::identity(n);
  // A turn, with a shear and a swelling that are far from small.
  Matrix distortion = one;
  distortion(0, 0) = 1.15;
  distortion(0, 1) = -0.4;
  distortion(1, 0) = 0.2;
  Expr mean_stretch;
  const Matrix stretches = singular_values(gradient);
  for (const Expr stretch : stretches.entries()) mean_stretch += stretch / n;
  // Each measure, with the stretch of the dilation that has it.
  const std::array<std::pair<Expr, Expr>, 4> measures{
      {{det(gradient), pow(det(gradient), 1.0 / n)},
       {trace(gradient), trace(gradient) / n},
       {squared_norm(gradient), sqrt(squared_norm(gradient) / n)},
       {mean_stretch, mean_stretch}}};
  std::optional<VolumeSplit> best;
  double softest = kInfinity;
  for (const auto& [measure, stretch] : measures) {
    const Expr stiff = probe.deformed(energy, Matrix(stretch) * one);
    const Expr soft = energy - stiff;
    const std::vector<double> found =
        probe.evaluate(values,
                       std::array{probe.deformed(soft, distortion), probe.curvature(energy, probe.dilation()),
                                  probe.curvature(soft, probe.dilation(), distortion)},
                       cell);
    const double left = std::fabs(found[0]) + 0.01 * std::fabs(found[2]);
    if (!(left < softest && left < 0.01 * found[1])) continue;
    softest = left;
    best = {soft, stiff, measure};
  }
  return best;
}

Expr elastic_terms(const MaterialProbe& probe, InitialValues& values, Expr energy) {
  const auto has_value = [&](Expr formula) {
    return is_finite(probe.evaluate(values, std::array{probe.at_rest(formula)}, 0)[0]);
  };
  if (has_value(energy)) return energy;
  const Dependence on_positions(energy, probe.positions().entries());
  Expr sum;
  for (const Expr term : on_positions.terms()) {
    const Expr alone = on_positions.divide([&](Expr node) { return node == term; })[1];
    if (has_value(alone)) sum += alone;
  }
  return sum;
}

}  // namespace yasps
