#pragma once

#include <string>

namespace yasps {

// The release, the commit, the compiler, the back ends and the optional parts.
std::string describe_build();

}  // namespace yasps
