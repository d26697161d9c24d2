#include "formats/export/vtu_writer.h"

#include <bit>

#include "engine/base/text.h"

namespace yasps {
namespace {

constexpr const char* kByteOrder = std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian";

// Names are identifiers, so they need no escaping.
class Arrays {
 public:
  template <class T>
  std::string add(const char* type, const std::string& name, int width, std::span<const T> values) {
    const std::size_t offset = bytes_.size();
    const std::uint64_t size = values.size_bytes();
    bytes_.append(reinterpret_cast<const char*>(&size), sizeof(size));
    bytes_.append(reinterpret_cast<const char*>(values.data()), size);
    return text("<DataArray type=\"", type, "\" Name=\"", name,
                width > 1 ? text("\" NumberOfComponents=\"", width) : "", "\" NumberOfTuples=\"",
                values.size() / width, R"(" format="appended" offset=")", offset, "\"/>\n");
  }

  std::string add(const std::vector<Field>& fields, Field::On place) {
    std::string tags;
    for (const Field& field : fields) {
      if (field.on == place) tags += add<double>("Float64", field.name, field.width, field.values);
    }
    return tags;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace

std::string vtu_bytes(const CellMesh& mesh, const Frame& frame) {
  // VTK's numbers for a vertex, a line, a triangle and a tet.
  constexpr std::array<std::uint8_t, 4> kTypes{1, 3, 5, 10};
  std::vector<std::uint8_t> types;
  for (std::size_t c = 0; c < mesh.ends.size(); ++c)
    types.push_back(kTypes[mesh.ends[c] - (c == 0 ? 0 : mesh.ends[c - 1]) - 1]);
  std::vector<Vec3> points;
  for (const int slot : mesh.slots) points.push_back(frame.positions[slot]);

  Arrays arrays;
  std::string xml = text(
      kVtkSignature, R"(<VTKFile type="UnstructuredGrid" version="1.0" header_type="UInt64" byte_order=")",
      kByteOrder, "\">\n<UnstructuredGrid>\n<FieldData>\n");
  xml += arrays.add<double>("Float64", "TimeValue", 1, {&frame.time, 1});
  xml += arrays.add(frame.fields, Field::On::primitive);
  xml += text("</FieldData>\n<Piece NumberOfPoints=\"", points.size(), "\" NumberOfCells=\"", types.size(),
              "\">\n");
  xml += "<Points>\n" + arrays.add("Float64", "Points", 3, flat(points)) + "</Points>\n<Cells>\n";
  xml += arrays.add<int>("Int32", "connectivity", 1, mesh.corners);
  xml += arrays.add<int>("Int32", "offsets", 1, mesh.ends);
  xml += arrays.add<std::uint8_t>("UInt8", "types", 1, types) + "</Cells>\n";
  xml += "<PointData>\n" + arrays.add(frame.fields, Field::On::vertices) + "</PointData>\n";
  xml += "<CellData>\n" + arrays.add(frame.fields, Field::On::cells) + "</CellData>\n";
  return xml + "</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_" + arrays.bytes() +
         "\n</AppendedData>\n</VTKFile>\n";
}

std::string pvd_text(std::span<const std::pair<double, std::string>> frames) {
  std::string xml = text(kVtkSignature, "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n");
  for (const auto& [time, file] : frames)
    xml += text("<DataSet timestep=\"", exact_decimal(time), "\" file=\"", file, "\"/>\n");
  return xml + "</Collection>\n</VTKFile>\n";
}

}  // namespace yasps
