#include "formats/export/earlier_runs.h"

#include <algorithm>
#include <charconv>

#include "engine/base/error.h"

namespace yasps {

namespace fs = std::filesystem;

MoveToEarlier::MoveToEarlier(const fs::path& run_folder, const std::string& gathering_name)
    : run_folder_(run_folder), earlier_(run_folder / kFolder), gathering_(earlier_ / gathering_name) {}

bool MoveToEarlier::is_under_way() const {
  std::error_code absent;
  return fs::is_directory(gathering_, absent);
}

fs::path MoveToEarlier::complete(std::span<const fs::path> moved, std::span<const fs::path> copied) const {
  if (fs::exists(fs::symlink_status(earlier_)) && !fs::is_directory(earlier_))
    throw InputError({}, earlier_.string(),
                     " is not a folder, and earlier results would be kept there; move it, choose another "
                     "--out, or delete those results with --overwrite");
  try {
    // Files that were put there since the move began must not replace those that it has gathered.
    if (std::ranges::any_of(moved, [&](const fs::path& file) { return fs::exists(place_for(file)); }))
      give_number();
    gather(moved, copied);
    return give_number();
  } catch (const fs::filesystem_error& error) {
    // This succeeds only if nothing has moved, and then no later run has anything to complete.
    std::error_code not_empty;
    fs::remove(gathering_, not_empty);
    throw std::system_error(error.code(), text("cannot keep the earlier results in ", earlier_.string(),
                                               "; none is lost. At ", error.path1().string()));
  }
}

fs::path MoveToEarlier::place_for(const fs::path& file) const {
  return gathering_ / file.lexically_relative(run_folder_);
}

void MoveToEarlier::gather(std::span<const fs::path> moved, std::span<const fs::path> copied) const {
  fs::create_directories(gathering_);
  const auto prepared = [this](const fs::path& file) {
    fs::create_directories(place_for(file).parent_path());
    return place_for(file);
  };
  for (const fs::path& file : copied)
    fs::copy_file(file, prepared(file), fs::copy_options::overwrite_existing);
  for (const fs::path& file : moved) fs::rename(file, prepared(file));
}

// One past the highest, so that numbers keep their order when some folders have been deleted.
fs::path MoveToEarlier::give_number() const {
  long highest = 0;
  for (const fs::path& entry : fs::directory_iterator(earlier_)) {
    const std::string name = entry.filename().string();
    long number = 0;
    const bool is_number =
        name.size() < 18 &&
        std::from_chars(name.data(), name.data() + name.size(), number).ptr == name.data() + name.size();
    if (is_number) highest = std::max(highest, number);
  }
  fs::path numbered = earlier_ / std::to_string(highest + 1);
  fs::rename(gathering_, numbered);
  return numbered;
}

}  // namespace yasps
