#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "engine/compiler/kernel_builder.h"

namespace yasps {

// Derivatives come in blocks of three entries; an attribute's last block is padded with zeros.
inline int blocks_in(const Attribute& attribute) { return (attribute.shape().size() + 2) / 3; }

// One block of an attribute that a formula reads, and the route to it. Derivative kernels stop at ports:
// what lies behind a UNION or a stored attribute is reached through that attribute's own Jacobian.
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

// The caller's arguments of a derivative kernel.
enum KernelArgument {
  kWeights,     // in: for a curvature kernel, the gradient by the attribute
  kMode,        // in: the bits of the projection mode
  kGradient,    // out: three numbers for each port
  kHessian,     // out: a 3x3 block for each pair
  kPairNodes,   // in, fused only: the two nodes of each pair
  kPairStarts,  // and where its lifted blocks go; or, if merged, its place
  kJacobianOffsets,
  kJacobianBlocks,
  kKernelArguments
};

struct DerivativeKernel {
  GeneratedKernel kernel;
  // A Hessian that does not depend on the targets has its own kernel, with the same arguments.
  GeneratedKernel steady_hessian;
  // For a fixed primitive whose Hessian is in `kernel`: the same without it.
  GeneratedKernel gradient_alone;
  // If it was asked for, and its Hessian is projected: `kernel` with that Hessian in single precision.
  GeneratedKernel single;
  std::vector<Port> ports;
  // The ports of each Hessian block that is not zero. A block B stands for B at (i, j) plus B' at (j, i),
  // so those on the diagonal are halved.
  std::vector<std::pair<int, int>> pairs;
  bool fused = false;
  bool merged = false;  // see runtime/merge.h
};

struct DerivativeOptions {
  bool projects = true;
  bool fused = false;
  bool with_single = false;
};

// The gradient and Hessian of a scalar computed attribute.
DerivativeKernel energy_kernel(Jit& jit, const Attribute& energy, const Varies& varies,
                               DerivativeOptions options);

// The chain rule's second term for one piece of a stored attribute v: the Hessian of g·v, with g held.
// It has no pairs, and no code, where the piece is linear.
DerivativeKernel curvature_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                                  const Varies& varies);

// Writes to argument 0, for each block of the piece, a 3x3 block for each port.
DerivativeKernel jacobian_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                                 const Varies& varies);

}  // namespace yasps
