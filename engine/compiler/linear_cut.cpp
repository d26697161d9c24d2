// Finds the cut as a minimum vertex cut of the expression graph. Each affine node gets a capacity of one, and
// a maximum flow from the nonlinear nodes to the variables then shows the fewest nodes that separate them.

#include "engine/compiler/linear_cut.h"

#include <algorithm>

#include "engine/base/portable.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// How a node depends on the variables.
enum Degree { kConstant, kAffine, kNonlinear };

Degree degree_of(Expr node, const NodeMap<Degree>& degree) {
  const auto of = [&](int i) { return degree.get(node.operand(i)); };
  Degree highest = kConstant;
  for (int i = 0; i < node.arity(); ++i) highest = std::max(highest, of(i));
  if (highest == kConstant) return kConstant;
  switch (node.op()) {
    case Op::add:
    case Op::subtract:
    case Op::linearized:
    case Op::negate: return highest;
    case Op::multiply: return of(0) == kConstant || of(1) == kConstant ? highest : kNonlinear;
    case Op::divide: return of(1) == kConstant ? highest : kNonlinear;
    case Op::select: return of(0) == kConstant ? highest : kNonlinear;
    default: return kNonlinear;
  }
}

NodeMap<Degree> degrees(const std::vector<Expr>& order, std::span<const Expr> variables) {
  NodeMap<Degree> degree;
  for (const Expr variable : variables) degree[variable] = kAffine;
  for (const Expr node : order) {
    if (node.op() == Op::input) continue;
    const Degree found = degree_of(node, degree);
    degree[node] = found;
  }
  return degree;
}

// Maximum flow by shortest augmenting paths, from vertex 0 to vertex 1. Edges are stored in pairs, so the
// reverse of edge e is e ^ 1.
class FlowNetwork {
 public:
  explicit FlowNetwork(int vertices) : edges_at_(vertices) {}

  void add_edge(int from, int to, int capacity) {
    edges_at_[from].push_back(count_of(edges_));
    edges_.push_back({to, capacity});
    edges_at_[to].push_back(count_of(edges_));
    edges_.push_back({from, 0});
  }

  // Pushes flow, one unit at a time, until no path is left. Returns for each vertex whether it can still be
  // reached from the source. Those vertices are the source's side of the minimum cut that is nearest to it.
  std::vector<bool> saturate() {
    while (true) {
      std::vector<bool> reached(edges_at_.size());
      std::vector<int> arrival(edges_at_.size());
      std::vector<int> queue{0};
      reached[0] = true;
      for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const int e : edges_at_[queue[next]]) {
          if (edges_[e].capacity == 0 || reached[edges_[e].to]) continue;
          reached[edges_[e].to] = true;
          arrival[edges_[e].to] = e;
          queue.push_back(edges_[e].to);
        }
      }
      if (!reached[1]) return reached;
      for (int vertex = 1; vertex != 0; vertex = edges_[arrival[vertex] ^ 1].to) {
        --edges_[arrival[vertex]].capacity;
        ++edges_[arrival[vertex] ^ 1].capacity;
      }
    }
  }

 private:
  struct Edge {
    int to;
    int capacity;
  };

  std::vector<Edge> edges_;
  std::vector<std::vector<int>> edges_at_;
};

}  // namespace

bool is_affine_in(std::span<const Expr> outputs, std::span<const Expr> variables) {
  const NodeMap<Degree> degree = degrees(post_order(outputs), variables);
  return std::ranges::none_of(outputs, [&](Expr output) { return degree.get(output) == kNonlinear; });
}

std::vector<Expr> narrowest_linear_cut(Expr function, std::span<const Expr> variables) {
  const std::vector<Expr> order = post_order({&function, 1});
  const NodeMap<Degree> degree = degrees(order, variables);
  std::vector<Expr> affine;
  NodeMap<int> entry;  // each affine node is an edge of capacity one, from `entry` to `entry + 1`
  for (const Expr node : order) {
    if (degree.get(node) != kAffine) continue;
    affine.push_back(node);
    entry[node] = 2 * count_of(affine);
  }

  // Flow runs from the nonlinear nodes down to the variables.
  const int unbounded = count_of(variables) + 1;
  FlowNetwork network(2 * count_of(affine) + 2);
  if (entry.contains(function)) network.add_edge(0, entry[function], unbounded);
  for (const Expr node : order) {
    const bool is_affine = entry.contains(node);
    if (is_affine) network.add_edge(entry[node], entry[node] + 1, 1);
    if (is_affine && node.op() == Op::input) network.add_edge(entry[node] + 1, 1, unbounded);
    for (const Expr operand : node.operands()) {
      if (entry.contains(operand))
        network.add_edge(is_affine ? entry[node] + 1 : 0, entry[operand], unbounded);
    }
  }
  const std::vector<bool> reached = network.saturate();
  // The cut is the nodes whose own edge leads from the source's side to the other.
  std::erase_if(affine, [&](Expr node) { return !reached[entry[node]] || reached[entry[node] + 1]; });
  return affine;
}

}  // namespace yasps
