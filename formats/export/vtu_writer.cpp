#include "formats/export/vtu_writer.h"

#include <yaml-cpp/binary.h>

#include <bit>

#include "engine/base/text.h"

namespace yasps {
namespace {

constexpr const char* kByteOrder = std::endian::native == std::endian::little ? "LittleEndian" : "BigEndian";

// Inline base64, of the count of bytes and then the values. Appended data would be smaller, but VTK built
// with Expat 2.6 or later may fail to read it. Names are identifiers, so they need no escaping.
template <class T>
std::string data_array(const char* type, const std::string& name, int width, std::span<const T> values) {
  const std::uint64_t size = values.size_bytes();
  std::string bytes(reinterpret_cast<const char*>(&size), sizeof(size));
  bytes.append(reinterpret_cast<const char*>(values.data()), size);
  return text("<DataArray type=\"", type, "\" Name=\"", name,
              width > 1 ? text("\" NumberOfComponents=\"", width) : "", "\" NumberOfTuples=\"",
              values.size() / width, R"(" format="binary">)") +
         YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()) +
         "</DataArray>\n";
}

std::string data_arrays(const std::vector<Field>& fields, Field::On place) {
  std::string xml;
  for (const Field& field : fields) {
    if (field.on == place) xml += data_array<double>("Float64", field.name, field.width, field.values);
  }
  return xml;
}

}  // namespace

std::string vtu_text(const CellMesh& mesh, const Frame& frame) {
  // VTK's numbers for a vertex, a line, a triangle, a tet, and the last two of second order, by their nodes.
  constexpr std::array<std::uint8_t, 10> kTypes{1, 3, 5, 10, 0, 22, 0, 0, 0, 24};
  std::vector<std::uint8_t> types;
  for (std::size_t c = 0; c < mesh.ends.size(); ++c)
    types.push_back(kTypes[mesh.ends[c] - (c == 0 ? 0 : mesh.ends[c - 1]) - 1]);
  std::vector<Vec3> points;
  for (const int slot : mesh.slots) points.push_back(frame.positions[slot]);

  std::string xml = text(
      kVtkSignature, R"(<VTKFile type="UnstructuredGrid" version="1.0" header_type="UInt64" byte_order=")",
      kByteOrder, "\">\n<UnstructuredGrid>\n<FieldData>\n");
  xml += data_array<double>("Float64", "TimeValue", 1, {&frame.time, 1});
  xml += data_arrays(frame.fields, Field::On::primitive);
  xml += text("</FieldData>\n<Piece NumberOfPoints=\"", points.size(), "\" NumberOfCells=\"", types.size(),
              "\">\n");
  xml += "<Points>\n" + data_array("Float64", "Points", 3, flat(points)) + "</Points>\n<Cells>\n";
  xml += data_array<int>("Int32", "connectivity", 1, mesh.corners);
  xml += data_array<int>("Int32", "offsets", 1, mesh.ends);
  xml += data_array<std::uint8_t>("UInt8", "types", 1, types) + "</Cells>\n";
  xml += "<PointData>\n" + data_arrays(frame.fields, Field::On::vertices) + "</PointData>\n";
  xml += "<CellData>\n" + data_arrays(frame.fields, Field::On::cells) + "</CellData>\n";
  xml += "</Piece>\n</UnstructuredGrid>\n</VTKFile>\n";
  return xml;
}

std::string pvd_text(std::span<const std::pair<double, std::string>> frames) {
  std::string xml = text(kVtkSignature, "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n");
  for (const auto& [time, file] : frames)
    xml += text("<DataSet timestep=\"", exact_decimal(time), "\" file=\"", file, "\"/>\n");
  return xml + "</Collection>\n</VTKFile>\n";
}

}  // namespace yasps
