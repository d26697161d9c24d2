// Files that hold a position for each vertex in each frame. Only the frame that is asked for is in memory.
#pragma once

#include "engine/base/error.h"
#include "engine/spec/animation.h"

namespace yasps {

constexpr int kMostCachedFrames = 1'000'000;

// The header of a PC2 file, which is followed by three floats for each point of each sample.
struct Pc2Header {
  static constexpr std::string_view kSignature{"POINTCACHE2\0", 12};
  static constexpr std::size_t kBytes = 32;

  int points = 0;
  float first_frame = 0;
  float frames_per_sample = 1;
  int samples = 0;

  // `size` is that of the whole file. Throws InputError at `name`.
  static Pc2Header parse(std::string_view bytes, std::uintmax_t size, const std::string& name);
  std::string bytes() const;
};

// Both give the files' own vertices and coordinates, and a `duration` of 0. They throw InputError, at
// `wanted_at` unless the fault is within a file.
Animation open_pc2(const std::filesystem::path& path, double fps, const SourceLocation& wanted_at);
// The name in `pattern` has a %d, or one such as %04d, for the numbers of mesh files.
Animation open_sequence(const std::filesystem::path& pattern, double fps, const SourceLocation& wanted_at);

}  // namespace yasps
