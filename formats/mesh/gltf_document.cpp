#include "formats/mesh/gltf_document.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "engine/base/files.h"
#include "formats/mesh/mesh_file.h"
#include "formats/mesh/mesh_input.h"

namespace yasps {
namespace {

template <class Stored>
double gltf_component(const unsigned char* bytes, bool is_normalized) {
  static_assert(std::endian::native == std::endian::little);
  Stored value;
  std::memcpy(&value, bytes, sizeof(value));
  if (!is_normalized || std::is_floating_point_v<Stored>) return value;
  return std::max(static_cast<double>(value) / std::numeric_limits<Stored>::max(), -1.0);
}

bool is_image_file(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 6> kImages{".png", ".jpg", ".jpeg", ".webp", ".ktx2", ".dds"};
  return std::ranges::count(kImages, lower_case(path.extension().string())) > 0;
}

struct GltfFolder {
  std::string folder;
  std::vector<std::filesystem::path>* read;
};

// The library's own would also look in the working folder, and would read a device without end. It is a
// template because later versions have one more function.
template <class Callbacks>
Callbacks gltf_file_access(GltfFolder& files) {
  Callbacks access{};
  access.user_data = &files;
  access.FileExists = [](const std::string& path, void* data) {
    std::error_code absent;
    return path.starts_with(static_cast<GltfFolder*>(data)->folder) && !is_image_file(path) &&
           std::filesystem::is_regular_file(path, absent) &&
           std::filesystem::file_size(path, absent) <= kMostMeshBytes;
  };
  access.ExpandFilePath = [](const std::string& path, void* /*data*/) { return path; };
  access.ReadWholeFile = [](std::vector<unsigned char>* bytes, std::string* /*error*/,
                            const std::string& path, void* data) {
    const std::optional<std::string> whole = read_file(path);
    if (whole) bytes->assign(whole->begin(), whole->end());
    static_cast<GltfFolder*>(data)->read->emplace_back(path);
    return whole.has_value();
  };
  access.WriteWholeFile = tinygltf::WriteWholeFile;
  if constexpr (requires { access.GetFileSizeInBytes; }) {
    access.GetFileSizeInBytes = [](std::size_t* size, std::string* /*error*/, const std::string& path,
                                   void* /*data*/) {
      std::error_code absent;
      *size = std::filesystem::file_size(path, absent);
      return !absent;
    };
  }
  return access;
}

}  // namespace

GltfDocument::GltfDocument(std::string_view content, const std::string& name) : name_(name) {
  constexpr std::size_t kGlbHeader = 20;
  const bool is_binary = content.starts_with("glTF");
  if (is_binary) {
    MeshInput header(content, name);
    header.is_binary = true;
    header.take(4);
    if (const long version = header.value<std::uint32_t>(); version != 2)
      fail("it is of glTF version ", version, "; export it as glTF 2.0");
    if (const long length = header.value<std::uint32_t>(); length > std::ssize(content))
      fail("it ends after ", content.size(), " of its ", length, " bytes");
    require_shallow(content.substr(std::min(kGlbHeader, content.size()), header.value<std::uint32_t>()));
  } else {
    if (content.starts_with("version https://git-lfs")) fail("it is a Git LFS pointer; run `git lfs pull`");
    require_shallow(content);
  }
  load(content, is_binary);
  if (!model_.asset.version.starts_with("2."))
    fail("it is of glTF version ", quoted_word(model_.asset.version), "; export it as glTF 2.0");
  require_known_extensions();

  auto bytes = static_cast<double>(content.size());
  for (const tinygltf::Buffer& buffer : model_.buffers) bytes += static_cast<double>(buffer.data.size());
  allowed_ = std::min(1e6 + 1000 * bytes, 4e8);
}

// The library recurses into whatever it does not know.
void GltfDocument::require_shallow(std::string_view json) const {
  int depth = 0;
  bool in_string = false;
  for (std::size_t k = 0; k < json.size(); ++k) {
    if (json[k] == '"') in_string = !in_string;
    if (in_string && json[k] == '\\') ++k;
    if (in_string) continue;
    if (json[k] == ']' || json[k] == '}') --depth;
    if ((json[k] == '[' || json[k] == '{') && ++depth > kMostNesting)
      fail("its JSON is nested more than ", kMostNesting, " deep");
  }
}

void GltfDocument::load(std::string_view content, bool is_binary) {
  tinygltf::TinyGLTF loader;
  loader.SetImageLoader([](tinygltf::Image*, int, std::string*, std::string*, int, int, const unsigned char*,
                           int, void*) { return true; },
                        nullptr);
  GltfFolder files{(std::filesystem::absolute(name_).parent_path() / "").string(), &buffer_files_};
  loader.SetFsCallbacks(gltf_file_access<tinygltf::FsCallbacks>(files));

  // Its check of a GLB's last chunk leaves out that chunk's header, so it may read that much too far.
  const std::string padded = std::string(content).append(8, '\0');
  const auto size = static_cast<unsigned>(content.size());
  std::string error;
  std::string warning;
  bool is_loaded = false;
  try {
    is_loaded =
        is_binary ? loader.LoadBinaryFromMemory(&model_, &error, &warning,
                                                reinterpret_cast<const unsigned char*>(padded.data()), size,
                                                files.folder)
                  : loader.LoadASCIIFromString(&model_, &error, &warning, padded.data(), size, files.folder);
  } catch (const std::logic_error& failure) {
    error = failure.what();
  }
  if (is_loaded) return;
  // A compressed file fails for the data that it seems to lack.
  require_known_extensions();
  std::ranges::replace_if(
      error, [](unsigned char letter) { return letter < ' '; }, ' ');
  error.erase(error.find_last_not_of(" .") + 1);
  fail("it is not valid glTF 2.0: ", error.substr(0, 300));
}

void GltfDocument::require_known_extensions() const {
  for (const std::string& extension : model_.extensionsRequired) {
    const bool is_for_show =
        std::ranges::any_of(std::array{"material", "texture", "lights"},
                            [&](const char* word) { return extension.find(word) != std::string::npos; });
    if (!is_for_show && extension != "KHR_mesh_quantization")
      fail("it needs the extension ", quoted_word(extension),
           ", which is not read; export it without that, and "
           "without compression");
  }
}

void GltfDocument::spend(double numbers) {
  if ((spent_ += numbers) > allowed_)
    fail("it unpacks to more than ", static_cast<long>(allowed_),
         " numbers, the limit for a file of its size");
}

std::vector<double> GltfDocument::unpack(const Layout& layout, const std::string& use) const {
  using Component = double (*)(const unsigned char*, bool);
  const std::map<int, Component> components{
      {TINYGLTF_COMPONENT_TYPE_BYTE, gltf_component<std::int8_t>},
      {TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE, gltf_component<std::uint8_t>},
      {TINYGLTF_COMPONENT_TYPE_SHORT, gltf_component<std::int16_t>},
      {TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT, gltf_component<std::uint16_t>},
      {TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT, gltf_component<std::uint32_t>},
      {TINYGLTF_COMPONENT_TYPE_FLOAT, gltf_component<float>}};
  if (!components.contains(layout.component_type))
    fail(use, " have the unknown component type ", layout.component_type);
  const tinygltf::BufferView& view = at(model_.bufferViews, layout.view, "buffer view");
  const std::vector<unsigned char>& bytes = at(model_.buffers, view.buffer, "buffer").data;
  const std::size_t size = tinygltf::GetComponentSizeInBytes(layout.component_type);
  const std::size_t stride = view.byteStride != 0 ? view.byteStride : size * layout.width;
  const auto real = [](std::size_t number) { return static_cast<double>(number); };
  if (layout.offset < 0 || real(view.byteOffset) + real(view.byteLength) > real(bytes.size()) ||
      layout.offset + (layout.count - 1) * real(stride) + real(size) * layout.width > real(view.byteLength))
    fail(use, " reach past the end of their buffer; the file is damaged");

  const unsigned char* first = bytes.data() + view.byteOffset + static_cast<std::size_t>(layout.offset);
  const Component component = components.at(layout.component_type);
  std::vector<double> values(static_cast<std::size_t>(layout.count) * layout.width);
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = component(first + k / layout.width * stride + k % layout.width * size, layout.is_normalized);
    if (!is_finite(values[k])) fail(use, " hold a number that is not finite");
  }
  return values;
}

const std::vector<double>& GltfDocument::numbers(int accessor, int width, const std::string& use) {
  const tinygltf::Accessor& source = at(model_.accessors, accessor, "accessor");
  const std::string named = text(use, " (accessor ", accessor, ")");
  if (tinygltf::GetNumComponentsInType(source.type) != width)
    fail(named, " must have ", width, " numbers each");
  if (unpacked_.contains(accessor)) return unpacked_.at(accessor);
  const auto count = static_cast<double>(source.count);
  if (count == 0) fail(named, " are empty");
  spend(count * width);
  Layout layout{source.bufferView,
                static_cast<double>(source.byteOffset),
                source.componentType,
                source.normalized,
                width,
                count};
  std::vector<double> values =
      source.bufferView < 0 ? std::vector<double>(source.count * width) : unpack(layout, named);
  if (const auto& sparse = source.sparse; sparse.isSparse) {
    if (sparse.count < 1 || sparse.count > count)
      fail(named, " have ", sparse.count, " sparse entries of ", count);
    layout.view = sparse.values.bufferView;
    layout.offset = sparse.values.byteOffset;
    layout.count = sparse.count;
    const std::vector<double> entries = unpack(layout, named);
    const std::vector<double> places = unpack({sparse.indices.bufferView, 1.0 * sparse.indices.byteOffset,
                                               sparse.indices.componentType, false, 1, layout.count},
                                              named);
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (places[k] < 0 || places[k] >= count)
        fail(named, " have a sparse entry at ", places[k], " of ", count);
      std::copy_n(&entries[k * width], width, &values[static_cast<std::size_t>(places[k]) * width]);
    }
  }
  return unpacked_[accessor] = std::move(values);
}

}  // namespace yasps
