#include "formats/export/usd_prim.h"

#include <numeric>

#include "formats/export/usd_text.h"

namespace yasps {
namespace {

std::string linear_color(const Color& color) { return usd::tuple(linear_rgb(color)); }

std::string matrix_of(const Mat3& symmetric) {
  std::vector<std::string> rows;
  for (const Vec3& row : {symmetric.x, symmetric.y, symmetric.z})
    rows.push_back(usd::tuple(std::array{row.x, row.y, row.z, 0.0}));
  return "(" + joined(rows) + ", (0, 0, 0, 1))";
}

std::string extent_of(std::span<const Vec3> points, double width) {
  const Bounds box = bounds_of(points);
  const Vec3 radius = width / 2 * Vec3{1, 1, 1};
  return usd::list(std::array{box.low - radius, box.high + radius});
}

// A mesh, curves or points: the attributes that never change, and the surface's vertices that it shows.
struct Drawable {
  std::string type;
  std::string attributes;
  std::vector<int> vertices;
  double width = 0;

  std::vector<Vec3> own(std::span<const Vec3> of_surface) const {
    std::vector<Vec3> values;
    for (const int vertex : vertices) values.push_back(of_surface[vertex]);
    return values;
  }
};

Drawable mesh_of(const Surface& surface) {
  Drawable mesh{"Mesh",
                text("uniform token subdivisionScheme = \"none\"\nuniform bool doubleSided = true\nint[] "
                     "faceVertexCounts = ",
                     usd::list(std::vector(surface.triangles.size(), 3)),
                     "\nint[] faceVertexIndices = ", usd::list(flat(surface.triangles)), "\n"),
                std::vector<int>(surface.slots.size())};
  std::iota(mesh.vertices.begin(), mesh.vertices.end(), 0);
  if (surface.texture.empty()) return mesh;
  const auto pair = [](Vec3 uv) {
    return usd::tuple(std::array{static_cast<float>(uv.x), static_cast<float>(uv.y)});
  };
  mesh.attributes +=
      text("texCoord2f[] primvars:st = ", usd::list(surface.uvs, pair),
           " (interpolation = \"faceVarying\")\nint[] primvars:st:indices = ",
           usd::list(flat(surface.texture), [](int uv) { return std::to_string(std::max(uv, 0)); }), "\n");
  return mesh;
}

std::vector<Drawable> drawables_of(const Surface& surface) {
  const auto widths = [&](std::size_t count) {
    return text("float[] widths = ", usd::list(std::vector(count, surface.thickness), exact_decimal),
                " (interpolation = \"vertex\")\n");
  };
  std::vector<Drawable> drawables;
  if (!surface.triangles.empty()) drawables.push_back(mesh_of(surface));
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
    drawables.push_back({"BasisCurves",
                         text("uniform token type = \"linear\"\nint[] curveVertexCounts = ",
                              usd::list(lengths), "\n", widths(chained.size())),
                         chained, surface.thickness});
  if (!surface.points.empty())
    drawables.push_back({"Points", widths(surface.points.size()), surface.points, surface.thickness});
  return drawables;
}

void write_samples(OutputFile& file, const std::string& declaration, std::span<const int> frames,
                   const std::function<std::string(std::size_t)>& value) {
  constexpr std::size_t kBufferBytes = 1 << 20;
  std::string buffer = declaration + ".timeSamples = {\n";
  for (std::size_t sample = 0; sample < frames.size(); ++sample) {
    buffer += std::to_string(frames[sample]) + ": " + value(sample) + ",\n";
    if (buffer.size() > kBufferBytes) file.append(std::exchange(buffer, ""));
  }
  file.append(buffer + "}\n");
}

// USD interpolates a quaternion along its arc, but a matrix entry by entry, which shrinks one that turns.
void write_poses(OutputFile& file, const UsdBody& body) {
  const auto write = [&](const std::string& declaration, const auto& format) {
    if (body.surface->moves) {
      write_samples(file, declaration, body.frames, [&](std::size_t k) { return format(body.poses[k]); });
    } else {
      file.append(declaration + " = " + format(body.poses[0]) + "\n");
    }
  };
  write("double3 xformOp:translate", [](const Pose& pose) {
    return usd::tuple(std::array{pose.translation.x, pose.translation.y, pose.translation.z});
  });
  write("quatd xformOp:orient", [](const Pose& pose) { return usd::tuple(pose.orientation); });
  write("matrix4d xformOp:transform:stretch", [](const Pose& pose) { return matrix_of(pose.stretch); });
  file.append(
      "uniform token[] xformOpOrder = [\"xformOp:translate\", \"xformOp:orient\", "
      "\"xformOp:transform:stretch\"]\n");
}

void write_drawable(OutputFile& file, const UsdBody& body, const Drawable& drawable) {
  // An attribute that follows from the places of the surface's vertices.
  const auto write = [&](const std::string& declaration, const auto& format) {
    if (body.points.at) {
      write_samples(file, declaration, body.points.frames,
                    [&](std::size_t k) { return format(body.points.at(k)); });
    } else {
      file.append(declaration + " = " + format(body.fixed_points) + "\n");
    }
  };
  file.append(text(drawable.attributes, "rel material:binding = <", body.material_path,
                   ">\ncolor3f[] primvars:displayColor = [", linear_color(body.color),
                   "]\nfloat[] primvars:displayOpacity = [", usd::number(body.color[3]), "]\n"));
  write("point3f[] points", [&](std::span<const Vec3> x) { return usd::list(drawable.own(x)); });
  write("float3[] extent",
        [&](std::span<const Vec3> x) { return extent_of(drawable.own(x), drawable.width); });
  if (!body.velocities.frames.empty())
    write_samples(file, "vector3f[] velocities", body.velocities.frames,
                  [&](std::size_t k) { return usd::list(drawable.own(body.velocities.at(k))); });
  if (drawable.type != "Mesh") return;
  // Unlike `normals`, a primvar can be indexed, which makes a smooth mesh's six times smaller.
  file.append("normal3f[] primvars:normals (interpolation = \"faceVarying\")\n");
  write("normal3f[] primvars:normals",
        [&](std::span<const Vec3> x) { return usd::list(normals_at(*body.surface, body.normals, x)); });
  file.append("int[] primvars:normals:indices = " + usd::list(body.normals.of_corner) + "\n");
}

std::string opening_of(const Drawable& drawable, const std::string& name) {
  return text("def ", drawable.type, " \"", name, "\" (prepend apiSchemas = [\"MaterialBindingAPI\"])\n{\n");
}

}  // namespace

void write_usd_body(OutputFile& file, const UsdBody& body) {
  const std::vector<Drawable> drawables = drawables_of(*body.surface);
  const bool is_group = drawables.size() != 1;
  file.append(text(
      "\n", is_group ? "def Xform \"" + body.prim_name + "\"\n{\n" : opening_of(drawables[0], body.prim_name),
      "custom string userProperties:body = ", usd::quoted(body.surface->name), "\n"));
  if (!body.poses.empty()) write_poses(file, body);
  for (const Drawable& drawable : drawables) {
    if (is_group) file.append(opening_of(drawable, lower_case(drawable.type)));
    write_drawable(file, body, drawable);
    if (is_group) file.append("}\n");
  }
  file.append("}\n");
}

std::string usd_material(const std::string& parent_path, const std::string& name, const Color& color) {
  return text("def Material \"", name, "\"\n{\ntoken outputs:surface.connect = <", parent_path, "/", name,
              "/surface.outputs:surface>\ndef Shader \"surface\"\n{\nuniform token info:id = "
              "\"UsdPreviewSurface\"\ncolor3f inputs:diffuseColor = ",
              linear_color(color), "\nfloat inputs:opacity = ", usd::number(color[3]),
              "\ntoken outputs:surface\n}\n}\n");
}

}  // namespace yasps
