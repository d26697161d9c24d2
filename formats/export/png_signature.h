#pragma once

#include <string_view>

namespace yasps {

// A whole tEXt chunk, which follows the header of every PNG frame. By it a later run knows the file.
constexpr std::size_t kPngHeaderBytes = 33;
constexpr std::string_view kPngSignature{
    "\0\0\0\x12tEXtSoftware\0yasps-sim"
    "\x8C\x67\x77\x24",
    30};

}  // namespace yasps
