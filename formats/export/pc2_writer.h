#pragma once

#include "formats/export/motion_spool.h"

namespace yasps {

// The start of the names of these files, by which a later run knows them.
constexpr std::string_view kBodyFilePrefix = "body_";

// For each surface, the name of its files without the extension. They differ in any letter case.
std::vector<std::string> body_file_names(std::span<const Surface> surfaces);

// For each surface an OBJ file of its first frame and, if it moves, a PC2 cache of all its frames.
void write_pc2_files(const std::filesystem::path& folder, MotionSpool& spool);

}  // namespace yasps
