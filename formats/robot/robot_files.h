#pragma once

// Finds and reads the files that a robot is made of.

#include "formats/robot/robot_model.h"
#include "formats/xml/xml_tree.h"

namespace yasps::robot {

struct FileOptions {
  std::map<std::string, std::filesystem::path> packages;  // by name
  std::vector<std::filesystem::path> package_folders;     // which hold packages
  std::optional<bool> is_convex;                          // by default, as the format has it
  bool reads_visuals = true;
  int segments = 24;  // around what is round
};

class Files {
 public:
  explicit Files(FileOptions options) : options_(std::move(options)) {}

  const FileOptions& options() const { return options_; }
  const std::vector<std::filesystem::path>& read_so_far() const { return read_; }
  // Of what the XML files say, whatever their comments and blanks.
  const std::string& xml_hashes() const { return xml_hashes_; }

  // The file that a name stands for: within one of some folders, or within a package for `package://`. Letter
  // case and the direction of slashes need not match. Throws InputError.
  std::filesystem::path locate(std::string name, const std::vector<std::filesystem::path>& folders,
                               const SourceLocation& where) const;
  XmlElement xml(const std::filesystem::path& path, const SourceLocation& where);
  // Only triangles, which share their vertices.
  const SimplexMesh& mesh(const std::filesystem::path& path, const SourceLocation& where);

  // What `read` gives; or, where that fails, nothing and an entry in the model's note.
  SimplexMesh for_show(Model& model, const std::function<SimplexMesh()>& read);

 private:
  FileOptions options_;
  std::vector<std::filesystem::path> read_;
  std::map<std::filesystem::path, SimplexMesh> meshes_;
  std::string xml_hashes_;
  std::string first_visual_fault_;
};

// URDF or MJCF, by its root element. All three throw InputError.
Model read_model(const std::filesystem::path& path, Files& files, const SourceLocation& wanted_at);
Model read_urdf(const XmlElement& root, Files& files);
Model read_mjcf(XmlElement root, Files& files);

}  // namespace yasps::robot
