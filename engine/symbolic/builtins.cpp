#include "engine/symbolic/builtins.h"

#include <cmath>
#include <map>

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/symbolic/matrix_functions.h"
#include "engine/symbolic/scope.h"

namespace yasps {
namespace {

using Arguments = const std::vector<Matrix>&;

struct Builtin {
  int fewest;
  int most;
  std::function<Matrix(Arguments)> call;
};

constexpr int kAny = 1000;

int whole_number(const Matrix& value) {
  const Expr number = value.scalar();
  if (!number.is_constant() || number.value() != std::round(number.value()) ||
      std::fabs(number.value()) > 1e9) {
    throw ModelError("an index or a size must be a whole number, written in the formula itself");
  }
  return static_cast<int>(number.value());
}

Shape bounded_shape(long rows, long cols) {
  if (rows < 1 || cols < 1 || rows * cols > Scope::kMaxEntries) {
    throw ModelError("a matrix has from 1 to ", Scope::kMaxEntries, " entries, not ", rows, "x", cols);
  }
  return {static_cast<int>(rows), static_cast<int>(cols)};
}

Builtin unary(const std::function<Expr(Expr)>& function) {
  return {1, 1, [function](Arguments x) { return x[0].map(function); }};
}

Builtin unary(Op op) {
  return unary([op](Expr e) { return operation(op, {e}); });
}

Builtin binary(const char* verb, const std::function<Expr(Expr, Expr)>& function) {
  return {2, 2, [=](Arguments x) { return zip(x[0], x[1], verb, function); }};
}

Builtin comparison(Op op, bool swapped) {
  return binary("compare", [=](Expr a, Expr b) { return swapped ? compare(op, b, a) : compare(op, a, b); });
}

// Over the entries of one argument, or entry by entry over several.
Builtin fold(Expr (*function)(Expr, Expr)) {
  return {1, kAny, [function](Arguments x) {
            Matrix result = x.size() == 1 ? Matrix(x[0][0]) : x[0];
            for (int i = 1; x.size() == 1 && i < x[0].size(); ++i) result = function(result[0], x[0][i]);
            for (std::size_t i = 1; i < x.size(); ++i) result = zip(result, x[i], "compare", function);
            return result;
          }};
}

Matrix product(Arguments x) {
  if (x[0].size() > 1 && x[1].size() > 1) bounded_shape(x[0].rows(), x[1].cols());
  return x[0] * x[1];
}

Matrix power(Arguments x) {
  if (!x[0].shape().is_vector()) {
    throw ModelError("^ works on scalars and the entries of vectors, not on ", x[0].shape().name(),
                     "; write A * A or hadamard(A, A)");
  }
  return x[0].map([&](Expr base) { return pow(base, x[1].scalar()); });
}

Builtin of_symmetric(Spectral kind) {
  return {1, 1, [kind](Arguments x) { return symmetric_function(kind, x[0]); }};
}

Matrix matrix_power(Arguments x) {
  return symmetric_function(Spectral::exp, Matrix(x[1].scalar()) * symmetric_function(Spectral::log, x[0]));
}

Matrix index(Arguments x) {
  const int i = whole_number(x[1]);
  if (x.size() == 3) return row(row(x[0], i), whole_number(x[2]));
  if (!x[0].shape().is_vector()) return row(x[0], i);
  if (i < 0 || i >= x[0].size())
    throw ModelError(x[0].shape().name(), " has no entry ", i, "; indices start at 0");
  return x[0][i];
}

Matrix choose(Arguments x) {
  if (x[0].size() == 1)
    return zip(x[1], x[2], "select between", [&](Expr a, Expr b) { return select(x[0][0], a, b); });
  const auto spread = [&](const Matrix& m) {
    return zip(x[0], m, "select with", [](Expr, Expr e) { return e; });
  };
  Matrix result = spread(x[1]);
  const Matrix otherwise = spread(x[2]);
  for (int i = 0; i < result.size(); ++i) result[i] = select(x[0][i], result[i], otherwise[i]);
  return result;
}

Expr total(const Matrix& a) {
  Expr sum;
  for (const Expr entry : a.entries()) sum += entry;
  return sum;
}

Expr opposite(Expr e) { return select(e, 0, 1); }

const std::map<std::string, Builtin>& builtins() {
  static const std::map<std::string, Builtin> table{
      {"+", {2, 2, [](Arguments x) { return x[0] + x[1]; }}},
      {"-", {2, 2, [](Arguments x) { return x[0] - x[1]; }}},
      {"*", {2, 2, product}},
      {"/", {2, 2, [](Arguments x) { return x[0] / x[1]; }}},
      {"^", {2, 2, power}},
      {"[]", {2, 3, index}},
      {"(negate)", unary(Op::negate)},
      {"<", comparison(Op::less, false)},
      {">", comparison(Op::less, true)},
      {"<=", comparison(Op::less_equal, false)},
      {">=", comparison(Op::less_equal, true)},
      {"==", comparison(Op::equal, false)},
      {"!=", binary("compare", [](Expr a, Expr b) { return opposite(compare(Op::equal, a, b)); })},
      {"and", binary("combine", both)},
      {"or", binary("combine", either)},
      {"not", unary(opposite)},
      {"select", {3, 3, choose}},
      {"sqrt", unary(Op::sqrt)},
      {"exp", unary(Op::exp)},
      {"log", unary(Op::log)},
      {"sin", unary(Op::sin)},
      {"cos", unary(Op::cos)},
      {"tan", unary(Op::tan)},
      {"asin", unary(Op::asin)},
      {"acos", unary(Op::acos)},
      {"tanh", unary(Op::tanh)},
      {"floor", unary(Op::floor)},
      {"constant", unary(Op::frozen)},
      {"linearized", unary(Op::linearized)},
      {"abs", unary([](Expr e) { return abs(e); })},
      {"sign", unary([](Expr e) { return less(0, e) - less(e, 0); })},
      {"atan", unary([](Expr e) {
         return operation(Op::atan2, {e, 1});
       })},
      {"atan2", binary("take atan2 of",
                       [](Expr a, Expr b) {
                         return operation(Op::atan2, {a, b});
                       })},
      {"min", fold(min)},
      {"max", fold(max)},
      {"clamp", {3, 3, [](Arguments x) { return zip(zip(x[0], x[1], "clamp", max), x[2], "clamp", min); }}},
      {"sum", {1, 1, [](Arguments x) { return total(x[0]); }}},
      {"mean", {1, 1, [](Arguments x) { return total(x[0]) / x[0].size(); }}},
      {"dot", {2, 2, [](Arguments x) { return dot(x[0], x[1]); }}},
      {"cross", {2, 2, [](Arguments x) { return cross(x[0], x[1]); }}},
      {"norm", {1, 1, [](Arguments x) { return norm(x[0]); }}},
      {"squared_norm", {1, 1, [](Arguments x) { return squared_norm(x[0]); }}},
      {"normalize", {1, 1, [](Arguments x) { return x[0] / norm(x[0]); }}},
      {"outer",
       {2, 2, [](Arguments x) { return bounded_shape(x[0].size(), x[1].size()), outer(x[0], x[1]); }}},
      {"trace", {1, 1, [](Arguments x) { return trace(x[0]); }}},
      {"det", {1, 1, [](Arguments x) { return det(x[0]); }}},
      {"inverse", {1, 1, [](Arguments x) { return inverse(x[0]); }}},
      {"transpose", {1, 1, [](Arguments x) { return transpose(x[0]); }}},
      {"identity",
       {1, 1,
        [](Arguments x) {
          return Matrix::identity(bounded_shape(whole_number(x[0]), whole_number(x[0])).rows);
        }}},
      {"zeros",
       {1, 2,
        [](Arguments x) {
          return Matrix(bounded_shape(whole_number(x[0]), x.size() == 2 ? whole_number(x[1]) : 1));
        }}},
      {"row", {2, 2, [](Arguments x) { return row(x[0], whole_number(x[1])); }}},
      {"col", {2, 2, [](Arguments x) { return col(x[0], whole_number(x[1])); }}},
      {"reshape",
       {3, 3,
        [](Arguments x) { return reshape(x[0], bounded_shape(whole_number(x[1]), whole_number(x[2]))); }}},
      {"hadamard", {2, 2, [](Arguments x) { return hadamard(x[0], x[1]); }}},
      {"singular_values", {1, 1, [](Arguments x) { return singular_values(x[0]); }}},
      {"eigenvalues", {1, 1, [](Arguments x) { return eigenvalues(x[0]); }}},
      {"polar", {1, 1, [](Arguments x) { return polar(x[0]); }}},
      {"matrix_exp", of_symmetric(Spectral::exp)},
      {"matrix_log", of_symmetric(Spectral::log)},
      {"matrix_sqrt", of_symmetric(Spectral::sqrt)},
      {"matrix_power", {2, 2, matrix_power}},
      {"embed",
       {2, 2,
        [](Arguments x) { return embed(x[0], bounded_shape(whole_number(x[1]), whole_number(x[1])).rows); }}},
      {"rotation",
       {1, 2,
        [](Arguments x) { return x.size() == 1 ? rotation(x[0].scalar()) : rotation(x[0], x[1].scalar()); }}},
  };
  return table;
}

}  // namespace

std::optional<double> builtin_constant(const std::string& name) {
  if (name == "pi") return kPi;
  if (lower_case(name) == "true") return 1;
  if (lower_case(name) == "false") return 0;
  return std::nullopt;
}

bool is_builtin(const std::string& name) { return builtins().contains(name); }

std::vector<std::string> builtin_names() {
  std::vector<std::string> names{"join"};
  for (const auto& [name, builtin] : builtins()) {
    if (is_identifier(name)) names.push_back(name);
  }
  return names;
}

Matrix call_builtin(const std::string& name, const std::vector<Matrix>& arguments) {
  const Builtin& builtin = builtins().at(name);
  if (count_of(arguments) < builtin.fewest || count_of(arguments) > builtin.most) {
    if (name == "[]") throw ModelError("indexing takes one or two indices, as in v[0] or A[0, 1]");
    throw ModelError(name, " takes ", builtin.fewest, builtin.most > builtin.fewest ? " or more" : "",
                     builtin.most == 1 ? " argument" : " arguments", ", not ", arguments.size());
  }
  return builtin.call(arguments);
}

}  // namespace yasps
