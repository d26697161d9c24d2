#pragma once

#include <string>
#include <string_view>

#include "engine/simulation/frame.h"

namespace yasps {

// The start of both kinds of file, by which a later run knows them for its own.
constexpr std::string_view kVtkSignature = "<?xml version=\"1.0\"?>\n<!-- yasps-sim -->\n";

// An unstructured grid with the frame's fields.
std::string vtu_text(const CellMesh& mesh, const Frame& frame);

// ParaView's index of a series: each frame's time and file.
std::string pvd_text(std::span<const std::pair<double, std::string>> frames);

}  // namespace yasps
