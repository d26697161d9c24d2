#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// One scalar operation on numbers; unused operands are ignored.
double calculate(Op op, double a, double b, double c);

// The results of Op::svd: U and V are rotations, and the last value has the determinant's sign.
std::array<double, 21> signed_svd(const std::array<double, 9>& matrix);

// Evaluates expressions on the host, with no compiler: for set-up, and as a reference in tests.
class Interpreter {
 public:
  // `inputs` must hold every input that `outputs` use.
  Interpreter(std::span<const Expr> outputs, std::span<const Expr> inputs);

  // The result is valid until the next call.
  std::span<const double> operator()(std::span<const double> inputs);

 private:
  struct Instruction {
    Op op;
    int result;
    std::array<int, 9> operands;
  };

  std::vector<Instruction> instructions_;
  std::vector<double> registers_;
  std::vector<int> output_registers_;
  std::vector<double> outputs_;
};

}  // namespace yasps
