#pragma once

#include <filesystem>

#include "formats/mesh/file_mesh.h"

namespace yasps {

constexpr std::size_t kMostMeshBytes = std::size_t{2} << 30;

// By the file's extension. What is mended goes to `note`. Throws InputError, at `wanted_at` unless the fault
// is on a line of the file.
SimplexMesh read_mesh_file(
    const std::filesystem::path& path, const MeshFileOptions& options = {},
    const SourceLocation& wanted_at = {}, const Warn& note = [](const std::string&) {});

// The same, before its repeated cells are dropped.
ListedMesh read_listed_mesh(const std::filesystem::path& path, const MeshFileOptions& options,
                            const SourceLocation& wanted_at, const Warn& note);

}  // namespace yasps
