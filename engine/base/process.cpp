#include "engine/base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "engine/base/descriptor.h"

namespace yasps {
namespace {

// A host that ignores SIGCHLD, or that reaps all children, takes their exit status away. So a shell waits for
// the program, and writes its status to this descriptor. It does not parse the arguments.
constexpr int kStatusDescriptor = 3;
constexpr const char* kWaiter =
    R"(if command -v -- "$1" >/dev/null; then (exec "$@" 3>&-); echo $? >&3; else echo missing >&3; fi)";

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    outlet = Descriptor(ends[0]);
    inlet = Descriptor(ends[1]);
  }

  // Waits until all other processes have closed the inlet.
  std::string drain() {
    inlet = Descriptor();
    std::string bytes;
    std::array<char, 4096> chunk{};
    for (ssize_t size = 0;
         (size = TEMP_FAILURE_RETRY(read(outlet.number(), chunk.data(), chunk.size()))) > 0;)
      bytes.append(chunk.data(), size);
    return bytes;
  }

  Descriptor outlet;
  Descriptor inlet;
};

pid_t start_waiter(std::vector<std::string> arguments, const Pipe& output, const Pipe& status) {
  const std::string program = arguments.at(0);
  arguments.insert(arguments.begin(), {"/bin/sh", "-c", kWaiter, "sh"});
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.inlet.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.inlet.number(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, status.inlet.number(), kStatusDescriptor);
  // The caller may have blocked signals, to wait for them, and a compiler must be able to wait for its own
  // children.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int failure = posix_spawn(&child, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "cannot run " + program);
  return child;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments) {
  Pipe output;
  Pipe status;
  const pid_t child = start_waiter(arguments, output, status);
  ProcessResult result{.output = output.drain()};
  const std::string verdict = status.drain();
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  if (verdict == "missing\n")
    throw std::system_error(ENOENT, std::generic_category(), "cannot run " + arguments[0]);
  result.succeeded = verdict == "0\n";
  return result;
}

}  // namespace yasps
