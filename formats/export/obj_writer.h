#pragma once

#include <span>
#include <string>

#include "engine/simulation/frame.h"

namespace yasps {

// The first line of every OBJ file written, by which a later run knows it.
constexpr std::string_view kObjSignature = "# yasps-sim\n";

// One object for each surface. Coordinates read back as the same doubles.
std::string obj_text(std::span<const Surface> surfaces, std::span<const Vec3> positions);
std::string obj_text(const std::string& name, const SimplexMesh& mesh);

}  // namespace yasps
