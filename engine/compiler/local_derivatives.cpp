// Differentiates an energy at its linear cut, projects the Hessian there, and pulls both derivatives back to
// the variables. Everything here builds expressions, and nothing is evaluated.

#include "engine/compiler/local_derivatives.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/compiler/isotropy.h"
#include "engine/compiler/linear_cut.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// Replaces one diagonal block by its projection, in which each eigenvalue λ becomes λ - mode min(λ, 0). So a
// mode of 0 keeps negative eigenvalues, 1 clamps them, and 2 mirrors them.
void project_block(Matrix& hessian, const std::vector<int>& block, Expr mode) {
  const int n = count_of(block);
  if (n > kMaxProjected) {
    throw ModelError("the Hessian couples ", n, " values and at most ", kMaxProjected,
                     " can be projected; split the energy, or give it `projection: none`");
  }
  if (n == 1) {
    Expr& entry = hessian(block[0], block[0]);
    entry = entry - mode * min(entry, 0);
    return;
  }
  std::vector<Expr> operands{mode};
  for (int i = 0; i < n; ++i) {
    for (int j = i; j < n; ++j) operands.push_back(hessian(block[i], block[j]));
  }
  const Expr projected = operation(Op::project, operands, n);
  for (int i = 0, k = 0; i < n; ++i) {
    for (int j = i; j < n; ++j)
      hessian(block[i], block[j]) = hessian(block[j], block[i]) = part(projected, k++);
  }
}

// Splits the Hessian into the blocks that its structural zeros leave uncoupled, and projects each by itself.
Matrix project_blocks(Matrix hessian, Expr mode) {
  std::vector<bool> placed(hessian.rows());
  for (int first = 0; first < hessian.rows(); ++first) {
    if (placed[first]) continue;
    placed[first] = true;
    std::vector<int> block{first};
    for (std::size_t next = 0; next < block.size(); ++next) {
      for (int j = 0; j < hessian.cols(); ++j) {
        if (placed[j] || hessian(block[next], j).is(0)) continue;
        placed[j] = true;
        block.push_back(j);
      }
    }
    std::ranges::sort(block);
    project_block(hessian, block, mode);
  }
  return hessian;
}

// A Hessian by some values, and the Jacobian of those values by the variables.
struct Factored {
  Matrix hessian;
  Matrix jacobian;
};

// Rewrites the Hessian of an isotropic energy in the frame of the SVD. With F = U S V' and G = U' F V,
// isotropy makes the Hessian by G equal to the Hessian by F taken at F = S. There it has one 3x3 block, for
// the diagonal entries of G, and a 2x2 block for each pair G_ij and G_ji (Teran et al. 2005).
Factored in_svd_frame(const Factored& general, const std::vector<Expr>& inputs, const Matrix& f) {
  const Expr svd = operation(Op::svd, f.entries());
  std::vector<int> place;
  std::vector<Expr> from = f.entries();
  std::vector<Expr> to;
  Matrix u(kMatrix3);
  Matrix v(kMatrix3);
  for (int k = 0; k < 9; ++k) {
    place.push_back(static_cast<int>(std::ranges::find(inputs, f[k]) - inputs.begin()));
    to.push_back(k % 4 == 0 ? part(svd, kSvdValues + k / 4) : 0);
    u[k] = part(svd, kSvdU + k);
    v[k] = part(svd, kSvdV + k);
  }
  // If the energy takes the SVD of F itself, then at F = S that has U = V = I, and the same singular values.
  for (int k = 0; k < kSvdV + 9; ++k) {
    from.push_back(part(svd, k));
    to.push_back(k >= kSvdValues && k < kSvdV ? from.back() : Expr(k % kSvdV % 4 == 0 ? 1 : 0));
  }

  Matrix hessian(Shape{9, 9});
  for (int a = 0; a < 9; ++a) {
    for (int b = 0; b < 9; ++b) {
      const bool coupled = a == b || b == a % 3 * 3 + a / 3 || (a % 4 == 0 && b % 4 == 0);
      if (coupled) hessian(a, b) = general.hessian(place[a], place[b]);
    }
  }
  Matrix jacobian(general.jacobian.shape());
  for (int j = 0; j < jacobian.cols(); ++j) {
    Matrix change(kMatrix3);
    for (int k = 0; k < 9; ++k) change[k] = general.jacobian(place[k], j);
    const Matrix turned = transpose(u) * (change * v);
    for (int k = 0; k < 9; ++k) jacobian(k, j) = turned[k];
  }
  return {{hessian.shape(), substitute(hessian.entries(), from, to)}, jacobian};
}

// Whether the cut reads the variables only as differences of two nodes along the same axis. A shift of all
// nodes then changes nothing.
bool ignores_shifts(const std::vector<Expr>& cut, std::span<const Expr> variables) {
  const auto axis_of = [&](Expr node) {
    const auto found = std::ranges::find(variables, node);
    return found == variables.end() ? -1 : (found - variables.begin()) % 3;
  };
  const std::vector<Expr> read = post_order(cut, [&](Expr node) {
    return node.op() == Op::subtract && axis_of(node.operand(0)) >= 0 &&
           axis_of(node.operand(0)) == axis_of(node.operand(1));
  });
  return std::ranges::find_first_of(read, variables) == read.end();
}

// Returns J' H J. If a shift of all nodes changes nothing, the rows of the first node are minus the sum of
// the others', which is cheaper than their products.
Matrix pull_back(const Factored& factored, bool shift_invariant) {
  const Matrix& jacobian = factored.jacobian;
  const Matrix half = factored.hessian * jacobian;
  const int n = jacobian.cols();
  Matrix result(Shape{n, n});
  for (int i = n - 1; i >= 0; --i) {
    for (int j = n - 1; j >= i; --j) {
      if (shift_invariant && i < 3) {
        for (int k = i + 3; k < n; k += 3) result(i, j) = result(i, j) - result(k, j);
      } else {
        for (int k = 0; k < jacobian.rows(); ++k) result(i, j) += jacobian(k, i) * half(k, j);
      }
      result(j, i) = result(i, j);
    }
  }
  return result;
}

// The outermost linearized values that depend on the variables.
std::vector<Expr> linearized_values(Expr energy, std::span<const Expr> variables) {
  const auto is_linearized = [](Expr node) { return node.op() == Op::linearized; };
  std::vector<Expr> found = post_order({&energy, 1}, is_linearized);
  std::erase_if(found, [&](Expr node) {
    return !is_linearized(node) || is_affine_in({&node, 1}, variables);
  });
  return found;
}

}  // namespace

Derivatives local_derivatives(Expr energy, std::span<const Expr> variables, std::optional<Expr> mode) {
  const int n = count_of(variables);
  // The cut treats each linearized value as one more variable, so the Hessian gets no second derivative of
  // it. That is the Gauss-Newton approximation, and is made only when the Hessian is to be projected.
  const std::vector<Expr> marked = mode ? linearized_values(energy, variables) : std::vector<Expr>{};
  std::vector<Expr> widened(variables.begin(), variables.end());
  for (const Expr node : marked) widened.push_back(node.graph()->new_input());
  const std::span<const Expr> stand_ins = std::span(widened).subspan(n);
  energy = substitute({&energy, 1}, marked, stand_ins)[0];
  std::vector<Expr> cut = narrowest_linear_cut(energy, widened);
  if (cut.empty()) return {Matrix(Shape{n, 1}), Matrix(Shape{n, n})};
  // `outer` is the energy as a function of the cut alone.
  std::vector<Expr> inputs(cut.size());
  for (Expr& input : inputs) input = energy.graph()->new_input();
  const Expr outer = substitute({&energy, 1}, cut, inputs)[0];
  const Derivatives at_cut = differentiate(outer, inputs);

  cut = substitute(cut, stand_ins, marked);
  const Matrix cut_jacobian = jacobian(cut, variables);
  Factored factored{at_cut.hessian, cut_jacobian};
  if (mode) {
    if (const auto f = find_isotropic_matrix(outer, inputs, cut_jacobian))
      factored = in_svd_frame(factored, inputs, *f);
    factored.hessian = project_blocks(factored.hessian, *mode);
  }
  return {Matrix::vector(substitute((transpose(cut_jacobian) * at_cut.gradient).entries(), inputs, cut)),
          {{n, n}, substitute(pull_back(factored, ignores_shifts(cut, variables)).entries(), inputs, cut)}};
}

}  // namespace yasps
