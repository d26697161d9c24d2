#pragma once

#include "formats/export/motion_spool.h"

namespace yasps {

// What follows the headers of the file and of its first chunk, by which a later run knows it.
constexpr std::size_t kGlbHeaderBytes = 20;
constexpr std::string_view kGlbSignature = R"({"asset":{"generator":"yasps-sim")";

// Throws InputError if the scene's frames cannot fit in one GLB file.
void require_room_in_glb(const SceneSpec& spec, std::span<const Surface> surfaces);

// One binary glTF file with one animation. A body that moves as a whole is a node that does, and any other
// has a morph target for each frame.
void write_glb(const std::filesystem::path& path, MotionSpool& spool);

}  // namespace yasps
