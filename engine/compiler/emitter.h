#pragma once

// The last stage of the compiler, which turns expressions into source code for NVRTC or the host's compiler.

#include <string>

#include "engine/compiler/kernel_builder.h"

namespace yasps {

// Returns a kernel's whole source, and lists in `kernel` the attributes and connectivities that it reads. The
// body is the same for both back ends, and only the header from runtime/ differs. No name from the model
// reaches the source, so equal formulas share one compiled kernel.
std::string emit_kernel(const KernelBuilder& builder, const std::vector<KernelBuilder::Output>& outputs,
                        int first_attribute_word, Backend backend, GeneratedKernel& kernel);

}  // namespace yasps
