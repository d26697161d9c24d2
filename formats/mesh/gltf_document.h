#pragma once

#include <tiny_gltf.h>

#include <filesystem>
#include <map>

#include "engine/base/error.h"

namespace yasps {

// A glTF file as TinyGLTF reads it, which checks few of its indices and none of its offsets. This checks them
// all. Everything throws InputError at the file.
class GltfDocument {
 public:
  static constexpr int kMostNesting = 100;

  // `content` is text or GLB. Buffers are looked for beside `name`; images are never read.
  GltfDocument(std::string_view content, const std::string& name);

  const tinygltf::Model& model() const { return model_; }
  const std::vector<std::filesystem::path>& buffer_files() const { return buffer_files_; }

  // An accessor's numbers, of which each element must have `width`. They are finite.
  const std::vector<double>& numbers(int accessor, int width, const std::string& use);

  // A few bytes can stand for any number of zeros, or of copies of a mesh. So whatever is unpacked counts
  // against a limit, which follows the file's size.
  void spend(double numbers);

  template <class Item>
  const Item& at(const std::vector<Item>& items, double index, const char* kind) const {
    if (!(index >= 0 && index < count_of(items)))
      fail("it names ", kind, " ", index, ", but has ", items.size(), " of those");
    return items[static_cast<std::size_t>(index)];
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw InputError({name_}, parts...);
  }

 private:
  // Evenly spaced elements of a buffer view.
  struct Layout {
    int view;
    double offset;
    int component_type;
    bool is_normalized;
    int width;
    double count;
  };

  void require_shallow(std::string_view json) const;
  void load(std::string_view content, bool is_binary);
  void require_known_extensions() const;
  std::vector<double> unpack(const Layout& layout, const std::string& use) const;

  std::string name_;
  tinygltf::Model model_;
  std::vector<std::filesystem::path> buffer_files_;
  std::map<int, std::vector<double>> unpacked_;
  double allowed_ = 0;
  double spent_ = 0;
};

}  // namespace yasps
