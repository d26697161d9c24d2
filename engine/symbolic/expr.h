#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace yasps {

enum class Op : std::uint8_t {
  constant,
  input,
  add,
  subtract,
  multiply,
  divide,
  negate,
  power,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan2,
  tanh,
  floor,
  // Conditions. Only `select` and other conditions use them; as numbers they are select(c, 1, 0).
  less,
  less_equal,
  equal,
  both,
  either,
  opposite,
  select,
  frozen,      // a formula's constant(e): no derivative, and held during a line search
  detached,    // no derivative; it is gone from any formula that has been differentiated
  linearized,  // its operand, whose own curvature a projected Hessian leaves out
  spectral,    // a 3x3 matrix by rows -> one entry of a function of it; see matrix_functions.h
  svd,         // a 3x3 matrix by rows -> U by rows, three singular values, V by rows
  project,     // a mode, then an upper triangle by rows -> the projected upper triangle
  part,        // one of the many results of the two above
};

constexpr int kSvdU = 0;
constexpr int kSvdValues = 9;
constexpr int kSvdV = 12;

class Graph;

// A scalar: a number, or a node of a graph. Cheap to copy. Equal expressions compare equal.
class Expr {
 public:
  Expr(double value = 0) : value_(value) {}  // NOLINT(google-explicit-constructor)
  Expr(Graph& graph, int id) : graph_(&graph), id_(id) {}

  bool is_constant() const { return graph_ == nullptr; }
  bool is(double value) const { return is_constant() && value_ == value; }
  double value() const { return value_; }
  Graph* graph() const { return graph_; }
  int id() const { return id_; }

  Op op() const;
  int arity() const;
  Expr operand(int i) const;
  std::vector<Expr> operands() const;
  // An input's symbol, or which result a part is.
  int index() const;

  bool operator==(const Expr&) const = default;

 private:
  Graph* graph_ = nullptr;
  int id_ = -1;
  double value_ = 0;
};

// Owns nodes, and keeps one copy of each. Operands have smaller ids than their users.
class Graph {
 public:
  // Bounds the time and memory that any one formula and its derivatives can take.
  static constexpr int kMaxNodes = 2'000'000;

  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Expr input(int symbol) { return node(Op::input, {}, symbol); }
  // An input that differs from every other.
  Expr new_input() { return input(symbols_); }
  // With no simplification: use `operation`.
  Expr node(Op op, std::span<const Expr> operands, int index);
  int size() const { return static_cast<int>(nodes_.size()); }

 private:
  friend class Expr;

  struct Node {
    Op op;
    int index;
    int first_operand;
    int arity;
  };

  std::vector<Node> nodes_;
  std::vector<Expr> operands_;
  std::unordered_multimap<std::uint64_t, int> by_hash_;
  int symbols_ = 0;
};

inline Op Expr::op() const { return is_constant() ? Op::constant : graph_->nodes_[id_].op; }
inline int Expr::arity() const { return is_constant() ? 0 : graph_->nodes_[id_].arity; }
inline Expr Expr::operand(int i) const { return graph_->operands_[graph_->nodes_[id_].first_operand + i]; }
inline int Expr::index() const { return graph_->nodes_[id_].index; }

// Builds a node, folding constants and identities.
Expr operation(Op op, std::span<const Expr> operands, int index = 0);
Expr operation(Op op, std::initializer_list<Expr> operands, int index = 0);

inline Expr operator+(Expr a, Expr b) { return operation(Op::add, {a, b}); }
inline Expr operator-(Expr a, Expr b) { return operation(Op::subtract, {a, b}); }
inline Expr operator*(Expr a, Expr b) { return operation(Op::multiply, {a, b}); }
inline Expr operator/(Expr a, Expr b) { return operation(Op::divide, {a, b}); }
inline Expr operator-(Expr a) { return operation(Op::negate, {a}); }
inline Expr& operator+=(Expr& a, Expr b) { return a = a + b; }
inline Expr pow(Expr a, Expr b) { return operation(Op::power, {a, b}); }
inline Expr sqrt(Expr a) { return operation(Op::sqrt, {a}); }
inline Expr exp(Expr a) { return operation(Op::exp, {a}); }
inline Expr log(Expr a) { return operation(Op::log, {a}); }
inline Expr sin(Expr a) { return operation(Op::sin, {a}); }
inline Expr cos(Expr a) { return operation(Op::cos, {a}); }
inline Expr frozen(Expr a) { return operation(Op::frozen, {a}); }
inline Expr linearized(Expr a) { return operation(Op::linearized, {a}); }
inline Expr part(Expr routine, int index) { return operation(Op::part, {routine}, index); }

// Truth values are the numbers 1 and 0; any number but 0 is true.
Expr compare(Op comparison, Expr a, Expr b);
inline Expr less(Expr a, Expr b) { return compare(Op::less, a, b); }
Expr both(Expr a, Expr b);
Expr either(Expr a, Expr b);
// The branch not taken may be NaN; it reaches neither the value nor the derivatives.
Expr select(Expr truth, Expr a, Expr b);
inline Expr min(Expr a, Expr b) { return select(less(b, a), b, a); }
inline Expr max(Expr a, Expr b) { return select(less(a, b), b, a); }
inline Expr abs(Expr a) { return select(less(a, 0), -a, a); }

}  // namespace yasps
