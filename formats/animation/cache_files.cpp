#include "formats/animation/cache_files.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iomanip>

#include "engine/base/bytes.h"
#include "engine/base/files.h"
#include "formats/mesh/mesh_file.h"
#include "formats/mesh/mesh_input.h"

namespace yasps {
namespace {

constexpr std::size_t kPc2PointBytes = 3 * sizeof(float);

// A file's name with a number in it. It is never given to printf.
struct NumberedName {
  std::string before;
  int width = 0;
  std::string after;

  std::string with(int number) const {
    return text(before, std::setfill('0'), std::setw(width), number, after);
  }

  // Negative if the name is not one of these.
  int number_in(const std::string& name) const {
    int number = -1;
    if (name.starts_with(before))
      std::from_chars(name.data() + before.size(), name.data() + name.size(), number);
    return number >= 0 && name == with(number) ? number : -1;
  }
};

NumberedName parse_numbered_name(const std::string& name, const SourceLocation& where) {
  const std::size_t mark = name.find('%');
  const std::size_t end = mark == std::string::npos ? mark : name.find_first_not_of("0123456789", mark + 1);
  if (end == std::string::npos || name[end] != 'd' || end - mark > 3 ||
      name.find('%', end) != std::string::npos)
    throw InputError(where, "the file's name needs one %d for the frame's number, as in \"walk_%04d.obj\"");
  NumberedName numbered{name.substr(0, mark), 0, name.substr(end + 1)};
  std::from_chars(name.data() + mark + 1, name.data() + end, numbered.width);
  return numbered;
}

}  // namespace

Pc2Header Pc2Header::parse(std::string_view bytes, std::uintmax_t size, const std::string& name) {
  MeshInput input(bytes, name);
  input.is_binary = true;
  if (!bytes.starts_with(kSignature)) input.fail("it is no PC2 file, which starts with POINTCACHE2");
  input.take(kSignature.size());
  if (const long version = input.value<int>(); version != 1)
    input.fail("it is of version ", version, ", and not 1");
  const Pc2Header header{static_cast<int>(input.value<int>()), static_cast<float>(input.value<float>()),
                         static_cast<float>(input.value<float>()), static_cast<int>(input.value<int>())};
  if (header.points < 1 || header.samples < 1 || header.samples > kMostCachedFrames)
    input.fail("it has ", header.samples, " samples of ", header.points, " points; it needs from 1 to ",
               kMostCachedFrames, " samples, and a point");
  if (!(header.frames_per_sample > 0 && is_finite(header.frames_per_sample)))
    input.fail("its samples are ", header.frames_per_sample, " frames apart");
  if (const std::uintmax_t needed = kBytes + kPc2PointBytes * header.points * header.samples; size < needed)
    input.fail("it ends after ", size, " bytes, but its ", header.samples, " samples of ", header.points,
               " points take ", needed);
  return header;
}

std::string Pc2Header::bytes() const {
  static_assert(std::endian::native == std::endian::little);
  return std::string(kSignature) + bytes_of<int>(std::array{1, points}) +
         bytes_of<float>(std::array{first_frame, frames_per_sample}) + bytes_of<int>(std::array{samples});
}

Animation open_pc2(const std::filesystem::path& path, double fps, const SourceLocation& wanted_at) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error)
    throw InputError(wanted_at, "cannot read ", path.string(), ": ", error.message(),
                     "; paths are relative to the scene file");
  const Pc2Header header =
      Pc2Header::parse(read_file(path, Pc2Header::kBytes).value_or(""), size, path.string());
  const auto read = [header, file = std::filesystem::absolute(path)](int frame) {
    std::vector<float> numbers(3 * static_cast<std::size_t>(header.points));
    const std::size_t bytes = kPc2PointBytes * header.points;
    std::ifstream stream(file, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(Pc2Header::kBytes + bytes * frame));
    if (!stream.read(reinterpret_cast<char*>(numbers.data()), static_cast<std::streamsize>(bytes)))
      throw InputError({file.string()}, "cannot read sample ", frame,
                       "; the file has changed during the run");
    std::vector<Vec3> points;
    for (std::size_t k = 0; k < numbers.size(); k += 3) {
      if (!is_finite(points.emplace_back(Vec3{numbers[k], numbers[k + 1], numbers[k + 2]})))
        throw InputError({file.string()}, "point ", k / 3, " of sample ", frame, " is not finite");
    }
    return points;
  };
  return {.cache = {header.samples, header.frames_per_sample / fps, read}, .files = {path}};
}

Animation open_sequence(const std::filesystem::path& pattern, double fps, const SourceLocation& wanted_at) {
  const NumberedName name = parse_numbered_name(pattern.filename().string(), wanted_at);
  const std::filesystem::path folder = std::filesystem::absolute(pattern).parent_path();
  std::vector<int> numbers;
  std::error_code absent;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder, absent)) {
    if (const int number = name.number_in(file.filename().string()); number >= 0) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  if (numbers.empty())
    throw InputError(wanted_at, "there is no file such as ", (pattern.parent_path() / name.with(1)).string(),
                     "; paths are relative to the scene file");
  if (count_of(numbers) > kMostCachedFrames)
    throw InputError(wanted_at, "a sequence may have at most ", kMostCachedFrames, " files");
  Animation animation;
  for (int k = 0; k < count_of(numbers); ++k) {
    if (numbers[k] - numbers[0] != k)
      throw InputError(wanted_at, name.with(numbers[0] + k),
                       " is missing from the sequence, which goes on to ", name.with(numbers.back()));
    animation.files.push_back(folder / name.with(numbers[k]));
  }
  animation.cache = {count_of(numbers), 1 / fps, [=, first = numbers[0]](int frame) {
                       return read_listed_mesh(folder / name.with(first + frame), {.welds = false}, wanted_at,
                                               [](const std::string&) {})
                           .mesh.vertices;
                     }};
  return animation;
}

}  // namespace yasps
