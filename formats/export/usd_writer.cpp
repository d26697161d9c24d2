#include "formats/export/usd_writer.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iomanip>
#include <numeric>
#include <set>

namespace yasps {
namespace {

// USD's points are floats, and its transforms doubles: the images of the axes, and then of the origin.
using Point = std::array<float, 3>;
using Transform = std::array<Vec3, 4>;

Point point_of(Vec3 v) { return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)}; }

// A body that moves as a whole is written about its centre, which keeps its points precise and its pivot
// useful.
Transform transform_of(const Surface::Carrier& carrier, std::span<const Vec3> positions, int dimension) {
  const auto edges = [](const std::array<Vec3, 4>& x) { return Mat3{x[1] - x[0], x[2] - x[0], x[3] - x[0]}; };
  std::array<Vec3, 4> now;
  for (int k = 0; k < 4; ++k) now[k] = k > dimension ? now[0] + Vec3{0, 0, 1} : positions[carrier.slots[k]];
  const Mat3 axes = inverse(edges(carrier.corners)) * edges(now);
  return {axes.x, axes.y, axes.z, now[0]};
}

template <class Number>
std::string tuple_of(std::initializer_list<Number> numbers) {
  std::string result;
  for (const Number number : numbers) {
    std::array<char, 32> digits{};
    result.append(result.empty() ? "(" : ", ")
        .append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  return result + ")";
}

template <class Range, class Format>
std::string list_of(const Range& items, const Format& format) {
  std::string result = "[";
  for (const auto& item : items) result.append(result.size() == 1 ? "" : ", ").append(format(item));
  return result + "]";
}

std::string list_of(std::span<const int> numbers) {
  return list_of(numbers, [](int number) { return std::to_string(number); });
}

std::string list_of(std::span<const Point> points) {
  return list_of(points, [](const Point& p) { return tuple_of({p[0], p[1], p[2]}); });
}

std::string extent_of(std::span<const Point> points, double width) {
  Bounds box;
  for (const auto& [x, y, z] : points) box = box + Bounds{{x, y, z}, {x, y, z}};
  const Vec3 radius = width / 2 * Vec3{1, 1, 1};
  return list_of(std::array{point_of(box.low - radius), point_of(box.high + radius)});
}

// Prims are named by identifiers; the body's own name goes beside that as a string.
std::string prim_name(const std::string& name, std::set<std::string>& taken) {
  std::string base = name;
  std::replace_if(
      base.begin(), base.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  if (std::isdigit(static_cast<unsigned char>(base[0])) != 0) base.insert(0, "_");
  std::string unique = base;
  for (std::size_t k = taken.size(); !taken.insert(unique).second; ++k) unique = text(base, "_", k);
  return unique;
}

// A mesh, curves or points: the attributes that never change, and the surface's vertices that it shows.
struct Drawable {
  std::string type;
  std::string attributes;
  std::vector<int> vertices;
  double width = 0;
};

Drawable mesh_of(const Surface& surface) {
  Drawable mesh{"Mesh",
                text("uniform token subdivisionScheme = \"none\"\nuniform bool doubleSided = true\nint[] "
                     "faceVertexCounts = ",
                     list_of(std::vector(surface.triangles.size(), 3)),
                     "\nint[] faceVertexIndices = ", list_of(flat(surface.triangles)), "\n"),
                std::vector<int>(surface.slots.size())};
  std::iota(mesh.vertices.begin(), mesh.vertices.end(), 0);
  if (surface.texture.empty()) return mesh;
  mesh.attributes +=
      text("texCoord2f[] primvars:st = ",
           list_of(surface.uvs,
                   [](Vec3 uv) {
                     return tuple_of({point_of(uv)[0], point_of(uv)[1]});
                   }),
           " (interpolation = \"faceVarying\")\nint[] primvars:st:indices = ",
           list_of(flat(surface.texture), [](int uv) { return std::to_string(std::max(uv, 0)); }), "\n");
  return mesh;
}

std::vector<Drawable> shapes_of(const Surface& surface) {
  const auto widths = [&](std::size_t count) {
    return text("float[] widths = ", list_of(std::vector(count, surface.thickness), exact_decimal),
                " (interpolation = \"vertex\")\n");
  };
  std::vector<Drawable> shapes;
  if (!surface.triangles.empty()) shapes.push_back(mesh_of(surface));
  std::vector<int> lengths;
  std::vector<int> chained;
  for (const auto& [from, to] : surface.edges) {
    if (chained.empty() || chained.back() != from) {
      lengths.push_back(1);
      chained.push_back(from);
    }
    ++lengths.back();
    chained.push_back(to);
  }
  if (!chained.empty())
    shapes.push_back({"BasisCurves",
                      text("uniform token type = \"linear\"\nint[] curveVertexCounts = ", list_of(lengths),
                           "\n", widths(chained.size())),
                      chained, surface.thickness});
  if (!surface.points.empty())
    shapes.push_back({"Points", widths(surface.points.size()), surface.points, surface.thickness});
  return shapes;
}

// Writes one surface's prims from its part of each spooled frame.
struct PrimWriter {
  OutputFile& file;
  std::istream& spool;
  std::span<const int> frames;
  std::size_t record_size;
  std::size_t offset;
  const Surface& surface;

  template <class T>
  std::vector<T> read(std::size_t sample, std::size_t count) const {
    std::vector<T> values(count);
    spool.seekg(static_cast<std::streamoff>(sample * record_size + offset));
    spool.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(count * sizeof(T)));
    return values;
  }

  void attribute(const std::string& declaration, bool varies,
                 const std::function<std::string(std::size_t)>& value) const {
    constexpr std::size_t kBufferBytes = 1 << 20;
    if (!varies) return file.append(declaration + " = " + value(0) + "\n");
    std::string buffer = declaration + ".timeSamples = {\n";
    for (std::size_t sample = 0; sample < frames.size(); ++sample) {
      buffer += std::to_string(frames[sample]) + ": " + value(sample) + ",\n";
      if (buffer.size() > kBufferBytes) file.append(std::exchange(buffer, ""));
    }
    file.append(buffer + "}\n");
  }

  void transform() const {
    attribute("matrix4d xformOp:transform", surface.moves, [&](std::size_t sample) {
      std::vector<std::string> rows;
      for (const Vec3& row : read<Vec3>(sample, 4))
        rows.push_back(tuple_of({row.x, row.y, row.z, rows.size() == 3 ? 1.0 : 0.0}));
      return "(" + joined(rows) + ")";
    });
    file.append("uniform token[] xformOpOrder = [\"xformOp:transform\"]\n");
  }

  void shape(const Drawable& shape) const {
    const auto points_at = [&](std::size_t sample) {
      const std::vector<Point> all = read<Point>(sample, surface.carrier ? 0 : surface.slots.size());
      std::vector<Point> points;
      for (const int v : shape.vertices)
        points.push_back(
            surface.carrier ? point_of(surface.carrier->vertices[v] - surface.carrier->corners[0]) : all[v]);
      return points;
    };
    const bool deforms = surface.moves && !surface.carrier;
    file.append(shape.attributes);
    attribute("point3f[] points", deforms, [&](std::size_t sample) { return list_of(points_at(sample)); });
    attribute("float3[] extent", deforms,
              [&](std::size_t sample) { return extent_of(points_at(sample), shape.width); });
  }

  void write(const std::string& name) const {
    const std::vector<Drawable> shapes = shapes_of(surface);
    file.append(text("\ndef ", shapes.size() == 1 ? shapes[0].type : "Xform", " \"", name,
                     "\"\n{\ncustom string userProperties:body = ", std::quoted(surface.name), "\n"));
    if (surface.carrier) transform();
    for (const Drawable& part : shapes) {
      if (shapes.size() > 1) file.append(text("def ", part.type, " \"", lower_case(part.type), "\"\n{\n"));
      shape(part);
      if (shapes.size() > 1) file.append("}\n");
    }
    file.append("}\n");
  }
};

}  // namespace

UsdWriter::UsdWriter(std::filesystem::path spool, int last_kept, std::span<const Surface> surfaces,
                     const SceneSpec& spec)
    : spool_path_(std::move(spool)),
      spool_(spool_path_),
      surfaces_(surfaces),
      dimension_(spec.dimension),
      frames_per_second_(1 / spec.time.at_frame(1)),
      z_is_up_(spec.z_is_up()),
      offsets_{sizeof(int)} {
  for (const Surface& surface : surfaces)
    offsets_.push_back(offsets_.back() +
                       (surface.carrier ? sizeof(Transform) : surface.slots.size() * sizeof(Point)));
  spool_.truncate(offsets_.back() *
                  std::ranges::count_if(spooled_frames(), [&](int frame) { return frame <= last_kept; }));
}

std::vector<int> UsdWriter::spooled_frames() const {
  std::vector<int> frames(std::filesystem::file_size(spool_path_) / offsets_.back());
  std::ifstream spool(spool_path_, std::ios::binary);
  for (std::size_t k = 0; k < frames.size(); ++k)
    spool.seekg(static_cast<std::streamoff>(k * offsets_.back()))
        .read(reinterpret_cast<char*>(&frames[k]), sizeof(int));
  return frames;
}

void UsdWriter::add(const Frame& frame) {
  std::string record;
  const auto append = [&](const auto& value) {
    record.append(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  append(frame.number);
  for (const Surface& surface : surfaces_) {
    if (surface.carrier) {
      append(transform_of(*surface.carrier, frame.positions, dimension_));
    } else {
      for (const int slot : surface.slots) append(point_of(frame.positions[slot]));
    }
  }
  spool_.append(record);
}

void UsdWriter::write(const std::filesystem::path& path) const {
  const std::vector<int> frames = spooled_frames();
  if (frames.empty()) return;
  std::ifstream spool(spool_path_, std::ios::binary);
  spool.exceptions(std::ios::failbit);
  write_file_atomically(path, [&](OutputFile& file) {
    file.append(
        text(kUsdSignature, "(\ndefaultPrim = \"scene\"\nmetersPerUnit = 1\nupAxis = \"",
             z_is_up_ ? "Z" : "Y", "\"\nstartTimeCode = ", frames.front(), "\nendTimeCode = ", frames.back(),
             "\ntimeCodesPerSecond = ", exact_decimal(frames_per_second_),
             "\nframesPerSecond = ", exact_decimal(frames_per_second_), "\n)\n\ndef Xform \"scene\"\n{\n"));
    std::set<std::string> taken;
    for (std::size_t s = 0; s < surfaces_.size(); ++s)
      PrimWriter{file, spool, frames, offsets_.back(), offsets_[s], surfaces_[s]}.write(
          prim_name(surfaces_[s].name, taken));
    file.append("}\n");
  });
}

}  // namespace yasps
