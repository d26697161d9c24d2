#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace yasps {

// Moves files from a run's folder into the next numbered folder of its `earlier`. They gather in a folder
// with a fixed name, which gets its number in one rename once it has them all. So wherever the process dies,
// the next one sees that a move was under way, and what it had moved.
class MoveToEarlier {
 public:
  static constexpr const char* kFolder = "earlier";

  MoveToEarlier(const std::filesystem::path& run_folder, const std::string& gathering_name);

  const std::filesystem::path& gathering_folder() const { return gathering_; }
  bool is_under_way() const;
  // Begins the move or goes on with it, and returns the numbered folder. The `copied` files stay too. Throws
  // InputError if `earlier` is not a folder, and otherwise std::system_error.
  std::filesystem::path complete(std::span<const std::filesystem::path> moved,
                                 std::span<const std::filesystem::path> copied = {}) const;

 private:
  void gather(std::span<const std::filesystem::path> moved,
              std::span<const std::filesystem::path> copied) const;
  std::filesystem::path place_for(const std::filesystem::path& file) const;
  std::filesystem::path give_number() const;

  std::filesystem::path run_folder_;
  std::filesystem::path earlier_;
  std::filesystem::path gathering_;
};

}  // namespace yasps
