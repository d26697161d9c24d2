#include "engine/symbolic/numeric.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/symbolic/matrix_functions.h"
#include "engine/symbolic/traversal.h"

namespace yasps {

double calculate(Op op, double a, double b, double c) {
  const auto truth = [](bool holds) { return holds ? 1.0 : 0.0; };
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::negate: return 0 - a;
    case Op::power: return std::pow(a, b);
    case Op::sqrt: return std::sqrt(a);
    case Op::exp: return std::exp(a);
    case Op::log: return std::log(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan2: return std::atan2(a, b);
    case Op::tanh: return std::tanh(a);
    case Op::floor: return std::floor(a);
    case Op::less: return truth(a < b);
    case Op::less_equal: return truth(a <= b);
    case Op::equal: return truth(a == b);
    case Op::both: return truth(a != 0 && b != 0);
    case Op::either: return truth(a != 0 || b != 0);
    case Op::opposite: return truth(a == 0);
    case Op::select: return a != 0 ? b : c;
    case Op::linearized:
    case Op::frozen:
    case Op::detached: return a;
    default: throw std::logic_error("not a scalar operation");
  }
}

Interpreter::Interpreter(std::span<const Expr> outputs, std::span<const Expr> inputs)
    : registers_(inputs.size()), outputs_(outputs.size()) {
  std::unordered_map<int, int> register_of;
  for (int i = 0; i < count_of(inputs); ++i) register_of[inputs[i].id()] = i;
  const auto place = [&](Expr e) {
    if (!e.is_constant()) return register_of.at(e.id());
    registers_.push_back(e.value());
    return count_of(registers_) - 1;
  };
  const std::vector<Expr> lowered = lower_spectral(outputs);
  for (const Expr node : post_order(lowered)) {
    if (node.op() == Op::input) {
      if (!register_of.contains(node.id()))
        throw ModelError("the formula uses a value that is not known here");
    } else if (node.op() == Op::part) {
      register_of[node.id()] = place(node.operand(0)) + node.index();
    } else {
      Instruction instruction{node.op(), 0, {}};
      for (int i = 0; i < node.arity(); ++i) instruction.operands.at(i) = place(node.operand(i));
      instruction.result = register_of[node.id()] = count_of(registers_);
      registers_.resize(registers_.size() + (node.op() == Op::svd ? kSvdV + 9 : 1));
      instructions_.push_back(instruction);
    }
  }
  for (const Expr output : lowered) output_registers_.push_back(place(output));
}

std::span<const double> Interpreter::operator()(std::span<const double> inputs) {
  std::copy(inputs.begin(), inputs.end(), registers_.begin());
  for (const auto& [op, result, operands] : instructions_) {
    if (op == Op::svd) {
      std::array<double, 9> matrix{};
      for (int i = 0; i < 9; ++i) matrix[i] = registers_[operands[i]];
      std::ranges::copy(signed_svd(matrix), registers_.begin() + result);
    } else {
      registers_[result] =
          calculate(op, registers_[operands[0]], registers_[operands[1]], registers_[operands[2]]);
    }
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i] = registers_[output_registers_[i]];
  return outputs_;
}

}  // namespace yasps
