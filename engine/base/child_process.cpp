#include "engine/base/child_process.h"

#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <locale>
#include <new>
#include <system_error>

namespace yasps {
namespace {

// A message is its size and then its bytes. This size stands for an answer that ran out of memory.
constexpr std::uint64_t kOutOfMemory = UINT64_MAX;
constexpr int kMostStarts = 500;

bool send_bytes(int socket, const void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    // A peer that has gone must not raise SIGPIPE.
    const ssize_t sent =
        TEMP_FAILURE_RETRY(send(socket, static_cast<const char*>(bytes) + done, size - done, MSG_NOSIGNAL));
    if (sent < 0) return false;
    done += sent;
  }
  return true;
}

bool receive_bytes(int socket, void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t received =
        TEMP_FAILURE_RETRY(recv(socket, static_cast<char*>(bytes) + done, size - done, 0));
    if (received <= 0) return false;
    done += received;
  }
  return true;
}

bool send_message(int socket, std::string_view message) {
  const std::uint64_t size = message.size();
  return send_bytes(socket, &size, sizeof(size)) && send_bytes(socket, message.data(), size);
}

std::optional<std::string> receive_message(int socket) {
  std::uint64_t size = 0;
  if (!receive_bytes(socket, &size, sizeof(size))) return std::nullopt;
  if (size == kOutOfMemory) throw std::bad_alloc();
  std::string message(size, '\0');
  if (!receive_bytes(socket, message.data(), size)) return std::nullopt;
  return message;
}

// The child starts with all signals blocked. Only those of its own making get through from here on.
void drop_handlers() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t own;
  sigemptyset(&own);
  for (const int signal : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) sigaddset(&own, signal);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
}

// A copy of a pipe or of a locked file would keep it open after the parent has closed it. Returns the
// socket's new number. What the library prints goes nowhere.
int drop_files(int socket) {
  constexpr int kSocket = 3;
  dup2(socket, kSocket);
  const int nowhere = open("/dev/null", O_RDWR);
  for (int standard = 0; standard < kSocket; ++standard) dup2(nowhere, standard);
#ifdef SYS_close_range
  if (syscall(SYS_close_range, kSocket + 1, ~0U, 0) == 0) return kSocket;
#endif
  const long end = std::min(sysconf(_SC_OPEN_MAX), 1L << 16);
  for (int number = kSocket + 1; number < end; ++number) close(number);
  return kSocket;
}

// A lock that another thread held at the fork stays taken here for ever. The C library renews only those of
// malloc, stdio and dlopen, so this takes each of the others that a library may want. If one is not free, the
// alarm ends this child, and the parent starts another with a little more time.
void die_unless_locks_are_free(int attempt) {
  itimerval timer{.it_value = {.tv_usec = 10'000 + 1000 * attempt}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  std::srand(1);
  std::locale::global(std::locale::classic());
  uselocale(LC_GLOBAL_LOCALE);
  tzset();
  std::atexit([] {});
  dl_iterate_phdr([](dl_phdr_info* /*library*/, std::size_t /*size*/, void* /*data*/) { return 1; }, nullptr);
  timer = {};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// In nanoseconds, or -1 if it is not known.
std::int64_t processor_time_of(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) return -1;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// Ends with _exit, since the parent's exit handlers are not the child's to run.
[[noreturn]] void be_child(pid_t parent, int socket, const ChildProcess::Serve& serve, int attempt) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  drop_handlers();
  socket = drop_files(socket);
  die_unless_locks_are_free(attempt);
  try {
    // An empty first message says that the child is ready.
    for (std::string answer; send_message(socket, answer);) {
      const std::optional<std::string> request = receive_message(socket);
      if (!request) break;
      answer = serve(*request);
    }
  } catch (const std::bad_alloc&) {
    send_bytes(socket, &kOutOfMemory, sizeof(kOutOfMemory));
  } catch (...) {  // the missing answer tells the parent
  }
  _exit(0);
}

}  // namespace

ChildProcess::ChildProcess(const std::string& name, const Serve& serve) {
  for (int attempt = 0; attempt < kMostStarts; ++attempt) {
    start(name, serve, attempt);
    if (await_answer().outcome == Outcome::answered) return;
  }
  throw std::system_error(EAGAIN, std::generic_category(), "cannot start " + name);
}

ChildProcess::~ChildProcess() { end(); }

void ChildProcess::start(const std::string& name, const Serve& serve, int attempt) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start " + name);
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  const pid_t parent = getpid();
  // No handler of the parent's may run in the child before it has dropped them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = fork();
  if (child == 0) be_child(parent, far_end.number(), serve, attempt);
  const int cause = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) throw std::system_error(cause, std::generic_category(), "cannot start " + name);
  child_ = child;
}

// If the child has gone, await_answer says so.
void ChildProcess::request(std::string_view bytes) { send_message(socket_.number(), bytes); }

ChildProcess::Answer ChildProcess::await_answer(std::optional<std::chrono::milliseconds> limit,
                                                std::chrono::milliseconds patience) {
  constexpr std::chrono::milliseconds kLook{100};
  const auto begun = std::chrono::steady_clock::now();
  std::int64_t worked = -1;
  // It goes by looks and not by the clock, which runs on while a batch system has both processes suspended.
  std::chrono::milliseconds idle{0};
  pollfd wanted{.fd = socket_.number(), .events = POLLIN};
  // The child's end may stay open after its death, in a process that another thread has forked meanwhile.
  for (bool running = true; true; running = is_running()) {
    const int ready = poll(&wanted, 1, kLook.count());
    if (ready > 0) break;
    const std::int64_t before = std::exchange(worked, processor_time_of(child_));
    if (worked != before || worked < 0) idle = {};
    if (ready == 0) idle += kLook;
    const bool late = limit && std::chrono::steady_clock::now() - begun >= *limit;
    if (running && !late && idle <= patience) continue;
    end();
    return {late ? Outcome::timed_out : Outcome::failed};
  }
  if (std::optional<std::string> bytes = receive_message(socket_.number()))
    return {Outcome::answered, std::move(*bytes)};
  end();
  return {Outcome::failed};
}

// The exit status is never used: a host that ignores SIGCHLD, or that reaps all children, takes it away.
bool ChildProcess::is_running() {
  if (child_ != 0 && waitpid(child_, nullptr, WNOHANG) != 0) child_ = 0;
  return child_ != 0;
}

void ChildProcess::end() {
  if (!is_running()) return;
  kill(child_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child_, nullptr, 0));
  child_ = 0;
}

}  // namespace yasps
