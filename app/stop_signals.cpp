#include "app/stop_signals.h"

#include <pthread.h>

#include "engine/base/stopwatch.h"

namespace yasps {
namespace {

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGUSR1);
  return signals;
}

void block_stop_signals() {
  const sigset_t signals = stop_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// This runs before the constructors of libraries, so that threads which they start inherit the mask too.
[[gnu::section(".preinit_array"), gnu::used]] constexpr auto kBlockFirst = &block_stop_signals;

}  // namespace

StopSignals::StopSignals() {
  // A write past a limit on file size, or to a closed pipe, then fails as any other does.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  watcher_ = std::thread([this] { watch(); });
}

StopSignals::~StopSignals() {
  closing_ = true;
  pthread_kill(watcher_.native_handle(), SIGINT);
  watcher_.join();
}

std::string StopSignals::received_name() const {
  return received_ == SIGINT ? "SIGINT" : (received_ == SIGTERM ? "SIGTERM" : "SIGUSR1");
}

void StopSignals::watch() {
  const sigset_t signals = stop_signals();
  Stopwatch since_first;
  for (int signal = 0; sigwait(&signals, &signal) == 0 && !closing_;) {
    if (deferred_ && received_ == 0) {
      received_ = signal;
      since_first = {};
    }
    // `timeout` and batch systems may send one signal twice: to the process, and to its group.
    if (received_ != 0 && since_first.seconds() < 1) continue;
    std::signal(signal, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(signal);
    // A container's first process does not die of that, so it stops as soon as it can.
    block_stop_signals();
    received_ = signal;
  }
}

}  // namespace yasps
