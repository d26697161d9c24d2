#pragma once

#include <string>

#include "engine/compiler/kernel_builder.h"

namespace yasps {

// Writes a kernel's whole source and lists in `kernel` what it reads. The body is the same for both back
// ends; only the header from runtime/ differs. No name from the model reaches the source.
std::string emit_kernel(const KernelBuilder& builder, const std::vector<KernelBuilder::Output>& outputs,
                        int first_attribute_word, Backend backend, GeneratedKernel& kernel);

}  // namespace yasps
