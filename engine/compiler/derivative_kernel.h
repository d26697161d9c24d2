#pragma once

// Generates the kernels that compute derivatives, for one instance of a primitive at a time. There are three
// kinds, which together give the chain rule. For an energy E(v) of a stored attribute v(x),
//
//   ∇E = J' g   and   ∇²E = J' H J + ∇²(g·v)
//
// where g and H are the gradient and Hessian by v, and J is the Jacobian of v by x. An energy kernel writes g
// and H, a Jacobian kernel writes J, and a curvature kernel writes the last term, with g held constant.
// engine/minimizer puts them together.

#include <functional>
#include <utility>
#include <vector>

#include "engine/compiler/kernel_builder.h"

namespace yasps {

// Derivatives come in blocks of three entries; an attribute's last block is padded with zeros.
inline int blocks_in(const Attribute& attribute) { return (attribute.shape().size() + 2) / 3; }

// A *port* is one block of three entries of an attribute that a formula reads, together with the route of
// JOINs that leads to it. A kernel differentiates only as far as its ports. Whatever lies behind a UNION or
// another stored attribute is reached later, through that attribute's own Jacobian.
struct Port {
  const Attribute* attribute;
  Route route;
  int block;

  bool operator==(const Port&) const = default;
};

// The most ports that one formula may read.
constexpr int kMaxPorts = 64;

// Says whether an attribute depends on the targets.
using Varies = std::function<bool(const Attribute&)>;

// The arguments that the caller passes to a derivative kernel, by their places.
enum KernelArgument {
  kWeights,          // in: for a curvature kernel, the gradient by the attribute
  kMode,             // in: the bits of the projection mode
  kGradient,         // out: three numbers for each port
  kHessian,          // out: a 3x3 block for each pair
  kPairNodes,        // in, if fused: the two nodes of each pair
  kPairStarts,       // in: if fused, where each pair's lifted blocks go; if merged, each pair's place
  kJacobianOffsets,  // in, if fused: the Jacobian to lift through
  kJacobianBlocks,
  kKernelArguments
};

// The kernels of one formula, and the layout of what they write. A kernel that is not needed has no code.
struct DerivativeKernel {
  GeneratedKernel kernel;
  // If the Hessian does not depend on the targets, this writes it, and `kernel` writes only the gradient.
  // Both take the same arguments.
  GeneratedKernel steady_hessian;
  // For a fixed primitive whose Hessian is in `kernel`, this writes only the gradient. It serves the
  // iterations that reuse an old Hessian.
  GeneratedKernel gradient_alone;
  // The same as `kernel`, but with the Hessian in single precision. It exists if it was asked for and the
  // Hessian needs a projection.
  GeneratedKernel single;
  std::vector<Port> ports;
  // For each block of the Hessian that is not zero, its two ports i <= j. A block B stands for B at (i, j)
  // plus B' at (j, i), so those on the diagonal are written halved.
  std::vector<std::pair<int, int>> pairs;
  bool fused = false;   // the kernel lifts its own blocks through the Jacobian; see runtime/lift.h
  bool merged = false;  // on the CPU, neighbouring instances sum their blocks; see runtime/merge.h
};

struct DerivativeOptions {
  bool projects = true;
  bool fused = false;
  bool with_single = false;
};

// The gradient and Hessian of a scalar computed attribute.
DerivativeKernel energy_kernel(Jit& jit, const Attribute& energy, const Varies& varies,
                               DerivativeOptions options);

// The curvature term for one piece of a stored attribute v. Where the piece is linear, the result has no
// pairs and no code.
DerivativeKernel curvature_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                                  const Varies& varies);

// The Jacobian of one piece of a stored attribute. For each block of the piece, the kernel writes a 3x3 block
// for each port, to its argument 0.
DerivativeKernel jacobian_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                                 const Varies& varies);

}  // namespace yasps
