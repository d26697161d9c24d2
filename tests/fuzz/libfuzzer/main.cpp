#include <cstdint>
#include <cstdlib>

#include "engine/base/files.h"
#include "tests/fuzz/fuzz_targets.h"
#include "tests/support/file_samples.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace {

std::string kind() {
  const char* chosen = std::getenv("YASPS_FUZZ");
  return chosen == nullptr ? "yaml" : chosen;
}

}  // namespace

// Seeds the corpus, if the last argument names one.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (corpus.filename() != kind()) return 0;
  std::filesystem::create_directories(corpus);
  for (const auto& [name, bytes] : yasps::parser_samples()) {
    if (name.ends_with("." + kind())) yasps::write_file_atomically(corpus / name, bytes);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  yasps::parses(kind(), {reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
