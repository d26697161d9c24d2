#include "engine/device/cpu/host_compiler.h"

#include <gnu/libc-version.h>

#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "engine/base/files.h"
#include "engine/base/process.h"
#include "engine/base/text.h"

namespace yasps {
namespace {

// The instruction sets are named, not "native", so that machines can share one cache.
std::vector<std::string> compile_flags() {
  std::vector<std::string> flags{"-std=c++17",         "-O2",     "-fno-math-errno", "-fno-trapping-math",
                                 "-ffp-contract=fast", "-shared", "-fPIC",           "-nodefaultlibs",
                                 "-fno-exceptions",    "-w"};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    flags.insert(flags.end(), {"-mavx2", "-mfma"});
  if (__builtin_cpu_supports("avx512dq")) flags.insert(flags.end(), {"-mavx512f", "-mavx512dq"});
#endif
  return flags;
}

std::string run_compiler(std::vector<std::string> arguments) {
  const char* chosen = std::getenv("YASPS_CXX");
  arguments.insert(arguments.begin(), chosen == nullptr ? "c++" : chosen);
  try {
    const ProcessResult result = run_process(arguments);
    if (!result.succeeded)
      throw std::runtime_error(text("the C++ compiler '", arguments[0], "' failed:\n", result.output));
    return result.output;
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        text(error.what(), "; the CPU back end needs a C++ compiler: install g++, or name one in YASPS_CXX"));
  }
}

}  // namespace

// A kernel calls the vector functions that its glibc has, and would not load with an older one.
std::string host_compiler_identity() {
  return text(run_compiler({"--version"}), run_compiler({"-dumpmachine"}), "glibc ", gnu_get_libc_version(),
              "\n", joined(compile_flags(), " "));
}

std::string compile_for_host(const std::string& source, const std::filesystem::path& scratch) {
  const TemporaryFolder folder(std::filesystem::absolute(scratch));
  const auto input = folder.path() / "generated.cpp";
  const auto output = folder.path() / "generated.so";
  write_file_atomically(input, source);
  std::vector<std::string> arguments = compile_flags();
  arguments.insert(arguments.end(), {input.string(), "-o", output.string(), "-lm", "-lc"});
  run_compiler(arguments);
  return read_file(output).value();
}

SharedLibrary load_for_host(const std::string& shared_object, const std::filesystem::path& scratch) {
  const TemporaryFolder folder(std::filesystem::absolute(scratch));
  const auto path = folder.path() / "generated.so";
  write_file_atomically(path, shared_object);
  return SharedLibrary(path);
}

}  // namespace yasps
